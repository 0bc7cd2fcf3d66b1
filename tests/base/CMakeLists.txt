include_directories(${PROJECT_SOURCE_DIR}/core)
kinebench_add_suites(kinebench_core)

include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)
add_executable(test_base_lanes lanes/main.c)
target_link_libraries(test_base_lanes PRIVATE kinebench_core)
kinebench_add_kernels(test_base_lanes WIDE lanes/probe_simd.c)
add_test(NAME base.lanes COMMAND test_base_lanes)
set_tests_properties(base.lanes PROPERTIES TIMEOUT 300 LABELS base)
