include_directories(${PROJECT_SOURCE_DIR}/core)
kinebench_add_suites(kinebench_core)
