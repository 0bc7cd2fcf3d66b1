kinebench_glob(sources *.c)
add_library(kinebench_options STATIC ${sources})
target_link_libraries(kinebench_options PUBLIC kinebench_common)
