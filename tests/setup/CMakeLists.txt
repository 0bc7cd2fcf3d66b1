add_test(NAME setup.bench_run
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/bench_run.sh ${PROJECT_SOURCE_DIR})
set_tests_properties(setup.bench_run PROPERTIES TIMEOUT 300 LABELS setup)
