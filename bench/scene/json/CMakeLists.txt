# Reads JSON by tables of keys, for scene, level and result files.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(kinebench_keys STATIC document.c keys.c values.c)
target_link_libraries(kinebench_keys PUBLIC kinebench_common PRIVATE PkgConfig::JANSSON)
