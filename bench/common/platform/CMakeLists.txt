# Each platform's folder implements platform.h, and has a linking.cmake that defines:
#
# kinebench_embed(TARGET SYMBOL FILE...)  gives TARGET `extern const char SYMBOL[]`: the files in
#                                         order, each followed by a newline, then a NUL
# kinebench_export(TARGET SYMBOL)         makes a program that links TARGET export SYMBOL
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT KINEBENCH_PORTABLE)
    set(platform linux)
    add_compile_definitions(_GNU_SOURCE)
else()
    set(platform portable)
endif()

include(${platform}/linking.cmake)
if(WIN32) # where only kinebench-mini builds, and host/windows.c has the few calls that it makes
    add_library(kinebench_platform INTERFACE)
    return()
endif()
kinebench_glob(sources ${platform}/*.c)
add_library(kinebench_platform STATIC ${sources} libraries.c)
target_link_libraries(kinebench_platform PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(kinebench_platform PUBLIC ../..)
# Other folders see POSIX and the BSD calls that every Unix has. A GNU call there does not compile.
target_compile_definitions(kinebench_platform PUBLIC _DEFAULT_SOURCE)
