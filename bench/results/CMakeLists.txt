file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_results STATIC ${sources})
target_link_libraries(kinebench_results PUBLIC kinebench_machine)
