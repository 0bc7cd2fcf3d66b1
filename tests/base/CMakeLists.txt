include_directories(${PROJECT_SOURCE_DIR}/core)
kinebench_add_suites(kinebench_core)

include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)
kinebench_add_kernels(test_base_lanes WIDE lanes/probe_simd.c)
