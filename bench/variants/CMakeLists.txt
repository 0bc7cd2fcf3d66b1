include(${PROJECT_SOURCE_DIR}/core/simd/isas.cmake)

# Makes a library of variants from the files that follow. As in core, *_scalar.c is compiled as the
# scalar ISA, and *_simd.c once for each vector ISA. *_reference.c and *_wide.c mean the same.
function(kinebench_add_variants target)
    set(sources ${ARGN})
    set(simd_sources ${ARGN})
    set(scalar_sources ${ARGN})
    list(FILTER simd_sources INCLUDE REGEX "_(simd|wide)\\.c$")
    list(FILTER scalar_sources INCLUDE REGEX "_(scalar|reference)\\.c$")
    list(FILTER sources EXCLUDE REGEX "_(simd|wide|scalar|reference)\\.c$")

    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC kinebench_workloads kinebench_common)
    kinebench_add_kernels(${target} REFERENCE ${scalar_sources} WIDE ${simd_sources})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c tethers/*.c pairs/*.c beams/*.c)
kinebench_add_variants(kinebench_variants ${sources})
