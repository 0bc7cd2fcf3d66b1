pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

kinebench_glob(sources *.c)
add_library(kinebench_machine STATIC ${sources})
target_link_libraries(kinebench_machine PUBLIC kinebench_options PkgConfig::JANSSON
                                        PRIVATE PkgConfig::HWLOC)
