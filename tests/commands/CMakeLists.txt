if(NOT TARGET kinebench)
    return()
endif()

kinebench_add_suites(kinebench_machine)

# The real commands, on workloads that are wrong on purpose.
enable_language(CXX) # to link the timing shim
add_executable(kinebench_trial trial/main.c)
target_link_libraries(kinebench_trial PRIVATE kinebench_commands)

foreach(script bad_input end_to_end mesh wrong_results)
    add_test(NAME commands.${script}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:kinebench>
                     $<TARGET_FILE:kinebench_trial>)
    set_tests_properties(commands.${script} PROPERTIES TIMEOUT 300 LABELS commands)
endforeach()

set(mini ${PROJECT_SOURCE_DIR}/bench/programs/mini)
add_executable(kinebench_scored scored/main.c ${mini}/score.c ${mini}/result_file.c)
target_link_libraries(kinebench_scored PRIVATE kinebench_commands)
add_test(NAME commands.scores COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/scores.sh
                                      $<TARGET_FILE:kinebench> $<TARGET_FILE:kinebench_scored>)
set_tests_properties(commands.scores PROPERTIES TIMEOUT 300 LABELS commands)
