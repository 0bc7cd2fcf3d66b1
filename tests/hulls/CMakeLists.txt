include_directories(${PROJECT_SOURCE_DIR}/core)
kinebench_add_suites(geometry_test_support)
