kinebench_glob(sources *.c)
add_library(kinebench_comparing STATIC ${sources})
target_link_libraries(kinebench_comparing PUBLIC kinebench_timing kinebench_scene m)
