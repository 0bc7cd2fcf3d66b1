add_test(NAME setup.bench_run
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/bench_run.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(setup.bench_run PROPERTIES TIMEOUT 300 LABELS setup)

add_test(NAME setup.layers
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR}/.ci/check_layers.sh)
set_tests_properties(setup.layers PROPERTIES TIMEOUT 300 LABELS setup)

add_test(NAME setup.make_meshes
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/make_meshes.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(setup.make_meshes PROPERTIES TIMEOUT 300 LABELS setup)

if(KINEBENCH_BENCH AND NOT KINEBENCH_SANITIZE)
    add_test(NAME setup.configure
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/configure.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR}
                     "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
    set_tests_properties(setup.configure PROPERTIES TIMEOUT 300 LABELS setup)
endif()
