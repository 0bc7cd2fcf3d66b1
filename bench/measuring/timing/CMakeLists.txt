find_package(benchmark 1.7 REQUIRED)

kinebench_glob(sources *.c *.cpp)
add_library(kinebench_timing STATIC ${sources})
target_link_libraries(kinebench_timing PUBLIC kinebench_variants kinebench_results kinebench_capture
                      PRIVATE benchmark::benchmark)
