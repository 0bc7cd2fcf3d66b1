include(simd/isas.cmake)
include(dependencies.cmake)

# A file's name says how it is compiled: *_simd.c once for each ISA, *_scalar.c as the scalar
# ISA with auto-vectorisation off, and any other file once for the baseline CPU.
kinebench_glob(sources RECURSE *.c)
kinebench_glob(play_sources RECURSE play/*.c)
list(REMOVE_ITEM sources ${play_sources})
set(simd_sources ${sources})
set(scalar_sources ${sources})
list(FILTER simd_sources INCLUDE REGEX "_simd\\.c$")
list(FILTER scalar_sources INCLUDE REGEX "_scalar\\.c$")
list(FILTER sources EXCLUDE REGEX "_(simd|scalar)\\.c$")

add_library(kinebench_core ${sources})
target_include_directories(kinebench_core PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(kinebench_core PRIVATE .)
target_include_directories(kinebench_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(kinebench_core PUBLIC kinebench_jobs m)
kinebench_add_kernels(kinebench_core REFERENCE ${scalar_sources} WIDE ${simd_sources})

add_subdirectory(play)
