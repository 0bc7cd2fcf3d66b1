kinebench_glob(sources *.c)
add_library(kinebench_results STATIC ${sources})
target_link_libraries(kinebench_results PUBLIC kinebench_machine kinebench_scoring)
