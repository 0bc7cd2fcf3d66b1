find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# Reading JSON by tables of keys, which level files share with scenes.
set(key_sources array.c document.c keys.c values.c)
add_library(kinebench_keys STATIC ${key_sources})
target_link_libraries(kinebench_keys PUBLIC kinebench_common PRIVATE PkgConfig::JANSSON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${key_sources})
add_library(kinebench_scene STATIC ${sources})
target_link_libraries(kinebench_scene PUBLIC kinebench_keys kinebench_play
                      PRIVATE kinebench_levels kinebench_workloads PkgConfig::JANSSON)
