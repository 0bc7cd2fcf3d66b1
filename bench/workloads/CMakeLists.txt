kinebench_glob(sources *.c)
add_library(kinebench_workloads STATIC ${sources})
target_include_directories(kinebench_workloads PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(kinebench_workloads PUBLIC kinebench_core kinebench_play)
