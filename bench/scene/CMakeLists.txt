find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_scene STATIC ${sources})
target_link_libraries(kinebench_scene PUBLIC kinebench_common PRIVATE kinebench_workloads PkgConfig::JANSSON)
