find_package(Threads REQUIRED)
kinebench_add_suites(kinebench_jobs_private)

# Static copies of the library, in which suites can reach its private functions.
get_target_property(sources kinebench_jobs SOURCES)
function(add_jobs_copy name type)
    add_library(${name} ${type} ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/jobs
                                              ${PROJECT_SOURCE_DIR}/jobs/include)
    target_link_libraries(${name} PUBLIC Threads::Threads)
endfunction()
add_jobs_copy(kinebench_jobs_private STATIC)

# This copy calls the system through test_failures.c.
add_jobs_copy(kinebench_jobs_fallible OBJECT)
foreach(call aligned_alloc free pthread_create pthread_join pthread_key_create pthread_setspecific
        sem_init)
    target_compile_definitions(kinebench_jobs_fallible PRIVATE ${call}=watched_${call})
endforeach()
target_link_libraries(test_jobs_failures PRIVATE kinebench_jobs_fallible)

# This one is built as for a system other than Linux.
add_jobs_copy(kinebench_jobs_portable STATIC)
target_compile_definitions(kinebench_jobs_portable PUBLIC KB_PORTABLE)
add_executable(test_jobs_portable test_stress.c pools.c)
target_include_directories(test_jobs_portable PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_jobs_portable PRIVATE kinebench_jobs_portable PkgConfig::CMOCKA)
add_test(NAME jobs.portable COMMAND test_jobs_portable)
set_tests_properties(jobs.portable PROPERTIES TIMEOUT 300 LABELS jobs)
