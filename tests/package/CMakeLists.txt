add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples examples)

if(TARGET kinebench-mini)
    add_test(NAME package.mini COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/mini.sh $<TARGET_FILE:kinebench-mini>)
    set_tests_properties(package.mini PROPERTIES LABELS package)
endif()

if(KINEBENCH_INSTALL AND KINEBENCH_BENCH)
    add_test(NAME package.links COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/links.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
    set_tests_properties(package.links PROPERTIES LABELS package)
endif()

if(KINEBENCH_INSTALL AND KINEBENCH_BENCH AND KINEBENCH_MINI AND KINEBENCH_HAS_PAGES)
    add_test(NAME package.notices
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/notices.sh $<TARGET_FILE:kinebench>
                     $<TARGET_FILE:kinebench-mini> ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
    set_tests_properties(package.notices PROPERTIES LABELS package)
endif()
