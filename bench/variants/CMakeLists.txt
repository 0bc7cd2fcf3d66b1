file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_variants STATIC ${sources})
target_link_libraries(kinebench_variants PUBLIC kinebench_workloads kinebench_common)
