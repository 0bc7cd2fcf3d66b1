if(NOT TARGET kinebench)
    return()
endif()

# The program as another system builds it. It has its own copies of both fallbacks, so the linker
# takes nothing from the Linux libraries.
set(bench ${PROJECT_SOURCE_DIR}/bench)
enable_language(CXX) # to link the timing shim
add_executable(kinebench_portable ${bench}/commands/main.c ${bench}/common/platform/portable/portable.c
                                  $<TARGET_OBJECTS:kinebench_jobs_portable>)
target_include_directories(kinebench_portable PRIVATE ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(kinebench_portable PRIVATE kinebench_commands kinebench_workloads)

# Likewise its own copies of some embedded files. This replaces kinebench_embed from here on.
include(${bench}/common/platform/portable/linking.cmake)
kinebench_embed(kinebench_portable kb_replay_style ${bench}/output/replay/page/style.css)
kinebench_embed(kinebench_portable kb_replay_body ${bench}/output/replay/page/body.html)

add_test(NAME platform.portable
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/portable.sh $<TARGET_FILE:kinebench>
                 $<TARGET_FILE:kinebench_portable> ${PROJECT_SOURCE_DIR}/datasets/scenes)
set_tests_properties(platform.portable PROPERTIES TIMEOUT 300 LABELS platform)
