find_path(SIMDE_INCLUDE_DIR simde/x86/avx2.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# A file's name says how it is compiled: *_wide.c once for each ISA, *_reference.c as the scalar
# ISA with auto-vectorisation off, and any other file once for the baseline CPU.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/play/")
set(wide_sources ${sources})
set(reference_sources ${sources})
list(FILTER wide_sources INCLUDE REGEX "_wide\\.c$")
list(FILTER reference_sources INCLUDE REGEX "_reference\\.c$")
list(FILTER sources EXCLUDE REGEX "_(wide|reference)\\.c$")

include(simd/isas.cmake)

add_library(kinebench_core ${sources})
target_include_directories(kinebench_core PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(kinebench_core PRIVATE .)
target_include_directories(kinebench_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(kinebench_core PUBLIC kinebench_jobs m)
kinebench_add_kernels(kinebench_core REFERENCE ${reference_sources} WIDE ${wide_sources})

add_subdirectory(play)
