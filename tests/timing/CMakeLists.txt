if(TARGET kinebench_timing)
    enable_language(CXX) # to link the timing shim
    kinebench_add_suites(kinebench_timing)
endif()
