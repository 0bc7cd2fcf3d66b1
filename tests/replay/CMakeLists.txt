if(TARGET kinebench_replay)
    kinebench_add_suites(kinebench_replay)
endif()
