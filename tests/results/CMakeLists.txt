if(TARGET kinebench_results)
    kinebench_add_suites(kinebench_results kinebench_workloads)
endif()
