# The recorded checksums are compiled in, so the program needs no file beside it.
set(checksums ${PROJECT_SOURCE_DIR}/datasets/checksums.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${checksums})
file(STRINGS ${checksums} records)
list(POP_FRONT records)
list(TRANSFORM records REPLACE "^(\".+\"),([0-9]+),([0-9]+),\"([0-9a-f]+)\"$"
                               "{\\1, \\2, \\3, 0x\\4},\n")
list(JOIN records "" records)
file(CONFIGURE OUTPUT records.inc CONTENT "${records}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(kinebench_commands STATIC ${sources})
target_link_libraries(kinebench_commands PUBLIC kinebench_timing kinebench_scene)

add_executable(kinebench main.c)
target_include_directories(kinebench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kinebench PRIVATE kinebench_commands kinebench_workloads)
set_target_properties(kinebench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    set_property(SOURCE commands.c APPEND PROPERTY COMPILE_DEFINITIONS KB_HAS_${name})
endforeach()
foreach(folder replay pages levels variants sweeps profiling comparing report)
    if(EXISTS ${PROJECT_SOURCE_DIR}/bench/${folder}/CMakeLists.txt)
        target_link_libraries(kinebench_commands PUBLIC kinebench_${folder})
    endif()
endforeach()
