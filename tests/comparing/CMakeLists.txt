if(NOT TARGET kinebench)
    return()
endif()

enable_language(CXX) # to link the timing shim
kinebench_add_suites(kinebench_comparing)

# The real program, except that one workload can take 3% longer.
add_executable(kinebench_heavier heavier/main.c)
target_include_directories(kinebench_heavier PRIVATE ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(kinebench_heavier PRIVATE kinebench_commands kinebench_workloads)

foreach(script files programs)
    add_test(NAME comparing.${script}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:kinebench>
                     $<TARGET_FILE:kinebench_trial> $<TARGET_FILE:kinebench_heavier>)
    set_tests_properties(comparing.${script} PROPERTIES TIMEOUT 300 LABELS comparing)
endforeach()
