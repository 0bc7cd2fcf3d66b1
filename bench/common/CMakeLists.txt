file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_common STATIC ${sources})
target_link_libraries(kinebench_common PUBLIC kinebench_core kinebench_platform)
target_include_directories(kinebench_common PUBLIC ${PROJECT_SOURCE_DIR}/core) # for base/array.h
