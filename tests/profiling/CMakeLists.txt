if(TARGET kinebench_profiling)
    enable_language(CXX) # to link the timing shim
    kinebench_add_suites(kinebench_profiling)
    add_test(NAME profiling.command
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:kinebench>
                     $<TARGET_FILE:kinebench_trial> ${PROJECT_SOURCE_DIR}/datasets/scenes)
    set_tests_properties(profiling.command PROPERTIES TIMEOUT 300 LABELS profiling)
endif()
