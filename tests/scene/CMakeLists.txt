if(TARGET kinebench_scene)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
    add_compile_definitions(KB_SCENES="${PROJECT_SOURCE_DIR}/datasets/scenes/")
    kinebench_add_suites(kinebench_scene PkgConfig::JANSSON)
    add_test(NAME scene.simulate COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/simulate.sh
             $<TARGET_FILE:kinebench> ${PROJECT_SOURCE_DIR}/datasets/scenes)
    set_tests_properties(scene.simulate PROPERTIES TIMEOUT 300 LABELS scene)
    if(TINYGLTF_FOUND)
        add_test(NAME scene.gltf COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/gltf.py
                 $<TARGET_FILE:kinebench> ${PROJECT_SOURCE_DIR}/tests/promises/frozen)
        set_tests_properties(scene.gltf PROPERTIES TIMEOUT 300 LABELS scene)
    endif()
endif()
