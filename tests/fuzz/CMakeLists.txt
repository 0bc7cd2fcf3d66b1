# With fuzzer-no-link among KINEBENCH_SANITIZE these are libFuzzer programs: see the `run` script.
# In any build, a test gives each its seeds and all that fuzzing has ever found.
if(NOT TARGET kinebench) # the readers are part of that program
    return()
endif()

set(frozen ../promises/frozen)
set(seeds_scene ../../datasets/scenes/*.json ${frozen}/scene*.json)
set(seeds_obj ../../datasets/scenes/*.obj ${frozen}/*.obj ${frozen}/*.gl*
              comb.obj)
set(seeds_level ../../datasets/levels/*.json ${frozen}/level*.json)
set(seeds_capture ${frozen}/*.kbcap crashed.kbcap)
set(seeds_result ${frozen}/result*.json)

add_custom_target(fuzzers)
add_library(fuzz_mutate_json OBJECT mutate_json.c)
target_link_libraries(fuzz_mutate_json PRIVATE kinebench_common)
foreach(reader scene obj level result capture)
    add_executable(fuzz_${reader} ${reader}.c)
    add_dependencies(fuzzers fuzz_${reader})
    target_link_libraries(fuzz_${reader} PRIVATE kinebench_capture kinebench_levels kinebench_comparing)
    target_compile_definitions(fuzz_${reader} PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/${frozen}")
    if(KINEBENCH_SANITIZE MATCHES fuzzer-no-link)
        target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
        if(NOT reader MATCHES "obj|capture")
            target_link_libraries(fuzz_${reader} PRIVATE fuzz_mutate_json)
        endif()
    else()
        target_sources(fuzz_${reader} PRIVATE main.c)
    endif()
    kinebench_glob(inputs ${seeds_${reader}} findings/${reader}-*)
    if(NOT inputs) # libFuzzer would take that as leave to run for ever
        message(FATAL_ERROR "fuzz_${reader} has no seeds")
    endif()
    list(JOIN inputs "\n" lines)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${reader}.seeds "${lines}\n")
    add_test(NAME fuzz.${reader} COMMAND fuzz_${reader} ${inputs})
    set_tests_properties(fuzz.${reader} PROPERTIES TIMEOUT 300 LABELS fuzz)
endforeach()
