include_directories(${PROJECT_SOURCE_DIR}/core)
kinebench_add_suites(geometry_test_support)
target_sources(test_contacts_events PRIVATE ../query/convex_oracle.c)
