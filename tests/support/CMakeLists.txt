# Scenes, oracles and runtimes that the overlap and beam suites share.
add_library(geometry_test_support STATIC oracle.c runtimes.c scene.c)
target_include_directories(geometry_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(geometry_test_support PUBLIC kinebench_core PkgConfig::CMOCKA)
if(KINEBENCH_SANITIZE MATCHES thread)
    target_compile_definitions(geometry_test_support PRIVATE KB_FINDING_RACES)
endif()
