add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples examples)

if(TARGET kinebench-mini)
    add_test(NAME package.mini COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/mini.sh $<TARGET_FILE:kinebench-mini>)
    set_tests_properties(package.mini PROPERTIES LABELS package)
endif()
