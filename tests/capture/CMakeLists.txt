if(NOT TARGET kinebench)
    return()
endif()

add_compile_definitions(KB_FROZEN="${PROJECT_SOURCE_DIR}/tests/promises/frozen/")
kinebench_add_suites(kinebench_capture)
target_sources(test_capture_file PRIVATE in_cpp.cpp)
set_source_files_properties(in_cpp.cpp PROPERTIES COMPILE_OPTIONS
                            "-Wpedantic;-Wconversion;-Wold-style-cast")

set(peers none)
if(TARGET kinebench-peers)
    set(peers $<TARGET_FILE:kinebench-peers>)
endif()
add_test(NAME capture.commands
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:kinebench> ${peers})
set_tests_properties(capture.commands PROPERTIES TIMEOUT 300 LABELS capture)
