kinebench_glob(sources *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(kinebench_commands STATIC ${sources})
target_link_libraries(kinebench_commands PUBLIC kinebench_timing kinebench_scene kinebench_replay
                      kinebench_variants kinebench_sweeps kinebench_profiling kinebench_comparing
                      kinebench_report)
kinebench_embed(kinebench_commands kb_notices ${kinebench_notices})

add_executable(kinebench main.c)
target_include_directories(kinebench PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/..)
target_link_libraries(kinebench PRIVATE kinebench_commands kinebench_workloads)
set_target_properties(kinebench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
