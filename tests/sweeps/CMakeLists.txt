if(NOT TARGET kinebench)
    return()
endif()

enable_language(CXX) # to link the timing shim
kinebench_add_suites(kinebench_sweeps)

# The program as a user has it after adding the example kernel, and a copy that forgets to damp.
set(variants ${PROJECT_SOURCE_DIR}/bench/variants)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${variants}/list.inc
                                       ${variants}/example/my_tethers.c)
file(READ ${variants}/example/my_tethers.c faulty)
string(REPLACE " + t->damping * scale * speed" "" faulty "${faulty}")
string(REPLACE "my_tethers" "faulty_tethers" faulty "${faulty}")
string(REPLACE "\"mine\"" "\"faulty\"" faulty "${faulty}")
file(CONFIGURE OUTPUT faulty_tethers.c CONTENT "${faulty}")
file(READ ${variants}/list.inc list)
file(CONFIGURE OUTPUT variants/list.inc
     CONTENT "${list}KB_VARIANT(my_tethers)\nKB_VARIANT(faulty_tethers)\n")

add_executable(kinebench_extended ${PROJECT_SOURCE_DIR}/bench/commands/main.c ${variants}/table.c
               ${variants}/example/my_tethers.c ${CMAKE_CURRENT_BINARY_DIR}/faulty_tethers.c)
target_include_directories(kinebench_extended PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                           ${PROJECT_BINARY_DIR}/bench ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(kinebench_extended PRIVATE kinebench_commands)

add_test(NAME sweeps.commands
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:kinebench>
                 $<TARGET_FILE:kinebench_extended>)
add_test(NAME sweeps.hardware_commands
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/hardware.sh $<TARGET_FILE:kinebench> none)
set_tests_properties(sweeps.commands sweeps.hardware_commands PROPERTIES TIMEOUT 300 LABELS sweeps)
