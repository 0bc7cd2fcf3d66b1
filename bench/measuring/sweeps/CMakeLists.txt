include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)
kinebench_glob(sources *.c latencies/*.c)
add_library(kinebench_sweeps STATIC ${sources} ceilings/workloads.c features/workloads.c)
target_include_directories(kinebench_sweeps PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(kinebench_sweeps PUBLIC kinebench_timing kinebench_variants)
kinebench_add_kernels(kinebench_sweeps REFERENCE ceilings/loops_scalar.c features/forms_scalar.c
                      WIDE ceilings/loops_simd.c features/forms_simd.c)
