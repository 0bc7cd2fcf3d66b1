# As in core, *_scalar.c is compiled as the scalar ISA, and *_simd.c once for each vector ISA.
# *_reference.c and *_wide.c mean the same.
include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.c tethers/*.c pairs/*.c beams/*.c)
set(simd_sources ${sources})
set(scalar_sources ${sources})
list(FILTER simd_sources INCLUDE REGEX "_(simd|wide)\\.c$")
list(FILTER scalar_sources INCLUDE REGEX "_(scalar|reference)\\.c$")
list(FILTER sources EXCLUDE REGEX "_(simd|wide|scalar|reference)\\.c$")

add_library(kinebench_variants STATIC ${sources})
target_include_directories(kinebench_variants PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(kinebench_variants PUBLIC kinebench_workloads kinebench_common)
kinebench_add_kernels(kinebench_variants REFERENCE ${scalar_sources} WIDE ${simd_sources})
