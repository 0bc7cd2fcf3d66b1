pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-W")
list(JOIN options " " options)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${config}} ${options}" flags)
string(REGEX REPLACE "([\\\"])" "\\\\\\1" flags "${flags}")
configure_file(build.c.in build.c @ONLY)

# The commit can change without CMake running again, so it is looked up in every build.
add_custom_target(kinebench_commit
                  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR}
                          -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake
                  BYPRODUCTS commit.h
                  COMMENT "Looking up the commit")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kinebench_machine STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/build.c)
add_dependencies(kinebench_machine kinebench_commit)
target_link_libraries(kinebench_machine PUBLIC kinebench_options PkgConfig::JANSSON
                                        PRIVATE PkgConfig::HWLOC)
