kinebench_add_suites(kinebench::kinebench)

if(TARGET kinebench AND NOT KINEBENCH_SANITIZE) # a sanitizer cannot start under a memory cap
    add_test(NAME abuse.limits
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/limits.sh $<TARGET_FILE:kinebench> none)
    set_tests_properties(abuse.limits PROPERTIES TIMEOUT 300 LABELS abuse)
endif()
