pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(kinebench_levels STATIC game_keys.c levels.c)
target_link_libraries(kinebench_levels PUBLIC kinebench_common kinebench_play
                      PRIVATE kinebench_keys PkgConfig::JANSSON)
