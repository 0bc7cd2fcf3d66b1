kinebench_add_suites(kinebench::kinebench)

# A second target is the script's `trial` program.
function(add_promise script target)
    set(trial none)
    if(ARGN)
        set(trial $<TARGET_FILE:${ARGN}>)
    endif()
    add_test(NAME promises.${script}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE:${target}> ${trial})
    set_tests_properties(promises.${script} PROPERTIES TIMEOUT 300 LABELS promises)
endfunction()

if(KINEBENCH_INSTALL) # which builds the shared library
    add_promise(exports kinebench_shared)
endif()
if(TARGET kinebench)
    add_promise(commands kinebench)
    add_promise(files kinebench kinebench_scored)
    add_subdirectory(kernels)
endif()
