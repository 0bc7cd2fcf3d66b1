option(KINEBENCH_PORTABLE "Leave out all that is particular to Linux, as on any other system" OFF)

find_package(Threads REQUIRED)

kinebench_glob(sources *.c)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/cgroup\\.c$")
endif()
add_library(kinebench_jobs ${sources})
target_include_directories(kinebench_jobs PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(kinebench_jobs PUBLIC Threads::Threads)
if(KINEBENCH_PORTABLE)
    target_compile_definitions(kinebench_jobs PRIVATE KB_PORTABLE)
endif()
