if(TARGET kinebench_scoring)
    kinebench_add_suites(kinebench_scoring)
endif()
