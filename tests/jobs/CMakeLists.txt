find_package(Threads REQUIRED)
kinebench_add_suites(kinebench_jobs_tested)

# Static copies of the library, so that suites can reach its private functions and the linker can
# put failures into its calls. The second is built as it would be on a system other than Linux.
get_target_property(sources kinebench_jobs SOURCES)
foreach(library kinebench_jobs_tested kinebench_jobs_portable)
    add_library(${library} STATIC ${sources})
    target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/jobs
                                                 ${PROJECT_SOURCE_DIR}/jobs/include)
    target_link_libraries(${library} PUBLIC Threads::Threads)
endforeach()
target_compile_definitions(kinebench_jobs_portable PUBLIC KB_PORTABLE)

add_executable(test_jobs_portable test_stress.c pools.c)
target_include_directories(test_jobs_portable PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_jobs_portable PRIVATE kinebench_jobs_portable PkgConfig::CMOCKA)
add_test(NAME jobs.portable COMMAND test_jobs_portable)
set_tests_properties(jobs.portable PROPERTIES TIMEOUT 300 LABELS jobs)

foreach(function aligned_alloc free pthread_create pthread_join pthread_key_create
        pthread_setspecific sem_init)
    target_link_options(test_jobs_failures PRIVATE LINKER:--wrap=${function})
endforeach()
