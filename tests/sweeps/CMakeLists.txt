if(NOT TARGET kinebench)
    return()
endif()

kinebench_add_suites(kinebench_variants)
