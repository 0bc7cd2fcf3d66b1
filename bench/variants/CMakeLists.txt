# As in core, *_reference.c is compiled as the scalar ISA, and *_wide.c once for each vector ISA.
include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.c tethers/*.c pairs/*.c beams/*.c)
set(wide_sources ${sources})
set(reference_sources ${sources})
list(FILTER wide_sources INCLUDE REGEX "_wide\\.c$")
list(FILTER reference_sources INCLUDE REGEX "_reference\\.c$")
list(FILTER sources EXCLUDE REGEX "_(wide|reference)\\.c$")

add_library(kinebench_variants STATIC ${sources})
target_include_directories(kinebench_variants PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(kinebench_variants PUBLIC kinebench_workloads)
kinebench_add_kernels(kinebench_variants REFERENCE ${reference_sources} WIDE ${wide_sources})
