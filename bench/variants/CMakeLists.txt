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
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/bench/include)
    kinebench_add_kernels(${target} REFERENCE ${scalar_sources} WIDE ${simd_sources})
endfunction()

kinebench_glob(sources *.c beams/*.c checks/*.c guests/*.c pairs/*.c searches/*.c tethers/*.c)
kinebench_add_variants(kinebench_variants ${sources})

if(KINEBENCH_INSTALL)
    include(GNUInstallDirs)
    install(FILES ../include/kinebench/kernel.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinebench)
endif()
