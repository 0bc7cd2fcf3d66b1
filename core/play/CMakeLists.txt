# Files are compiled by their names, as in the core. The core's folder is on the include path for
# base/ and simd/ alone, which hold no state: the world is reached through its public API.
kinebench_glob(sources RECURSE *.c)
kinebench_glob(simd_sources RECURSE *_simd.c)
kinebench_glob(scalar_sources RECURSE *_scalar.c)
list(REMOVE_ITEM sources ${simd_sources} ${scalar_sources})

add_library(kinebench_play ${sources})
target_include_directories(kinebench_play PUBLIC
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(kinebench_play PRIVATE ..)
target_link_libraries(kinebench_play PUBLIC kinebench_core)
kinebench_add_kernels(kinebench_play REFERENCE ${scalar_sources} WIDE ${simd_sources})
