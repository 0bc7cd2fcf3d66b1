if(NOT TARGET kinebench)
    return()
endif()

# Each test_*.mjs runs in each browser. A browser is heavy, so one runs at a time,
# and they start first.
kinebench_glob(scripts test_*.mjs)
foreach(script ${scripts})
    get_filename_component(page ${script} NAME_WE)
    string(REGEX REPLACE "^test_" "pages." page ${page})
    foreach(browser chromium firefox)
        add_test(NAME ${page}.${browser}
                 COMMAND node ${script} $<TARGET_FILE:kinebench> $<TARGET_FILE:kinebench_trial>
                         $<TARGET_FILE:kinebench_scored>)
        set_tests_properties(${page}.${browser} PROPERTIES TIMEOUT 600 LABELS pages COST 100
                             RESOURCE_LOCK browser ENVIRONMENT KINEBENCH_BROWSER=${browser})
    endforeach()
endforeach()
