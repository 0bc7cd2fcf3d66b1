kinebench_glob(sources *.c)
add_library(kinebench_profiling STATIC ${sources})
target_link_libraries(kinebench_profiling PUBLIC kinebench_timing)

foreach(marker begin end region)
    kinebench_export(kinebench_profiling kb_profile_${marker})
endforeach()
