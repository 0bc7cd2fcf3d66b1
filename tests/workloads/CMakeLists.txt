kinebench_add_suites(kinebench_workloads)

if(TARGET kinebench-peers)
    add_test(NAME workloads.peers
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/peers.sh $<TARGET_FILE:kinebench-peers>)
    set_tests_properties(workloads.peers PROPERTIES TIMEOUT 300 LABELS workloads)
endif()
