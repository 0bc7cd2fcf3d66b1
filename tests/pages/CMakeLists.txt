if(NOT TARGET kinebench)
    return()
endif()

# Each test_*.mjs gets the program's path as its argument. A browser is heavy, so one runs at a time.
file(GLOB scripts CONFIGURE_DEPENDS test_*.mjs)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REGEX REPLACE "^test_" "pages." name ${name})
    add_test(NAME ${name} COMMAND node ${script} $<TARGET_FILE:kinebench>)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS pages RESOURCE_LOCK browser)
endforeach()
