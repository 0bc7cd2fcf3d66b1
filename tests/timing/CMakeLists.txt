if(TARGET kinebench_timing)
    kinebench_add_suites(kinebench_timing)
endif()
