# This target needs only libc, so kinebench-mini links it too, on every system.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-W")
list(JOIN options " " options)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${config}} ${options}" flags)
string(REGEX REPLACE "([\\\"])" "\\\\\\1" flags "${flags}")
configure_file(host/build.c.in build.c @ONLY)

# The commit can change without CMake running again, so it is looked up in every build.
add_custom_target(kinebench_commit
                  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR}
                          -P ${CMAKE_CURRENT_SOURCE_DIR}/host/commit.cmake
                  BYPRODUCTS commit.h
                  COMMENT "Looking up the commit" VERBATIM)

kinebench_glob(sources *.c host/*.c)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/input\\.c$")
endif()
add_library(kinebench_common STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/build.c)
add_dependencies(kinebench_common kinebench_commit)
target_link_libraries(kinebench_common PUBLIC kinebench_core kinebench_platform)
target_include_directories(kinebench_common PUBLIC ${PROJECT_SOURCE_DIR}/core) # for base/array.h
if(WIN32)
    target_compile_definitions(kinebench_common PUBLIC _USE_MATH_DEFINES) # for M_PI
endif()
if(KINEBENCH_PORTABLE)
    target_compile_definitions(kinebench_common PRIVATE KB_PORTABLE)
endif()
