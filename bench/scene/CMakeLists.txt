pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

kinebench_glob(sources *.c lists/*.c state/*.c)
add_library(kinebench_scene STATIC ${sources})
target_link_libraries(kinebench_scene PUBLIC kinebench_keys kinebench_play
                      PRIVATE kinebench_levels kinebench_workloads PkgConfig::JANSSON)
