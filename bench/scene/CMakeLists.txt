pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

kinebench_glob(sources *.c lists/*.c state/*.c)
add_library(kinebench_scene STATIC ${sources})
target_link_libraries(kinebench_scene PUBLIC kinebench_keys kinebench_play
                      PRIVATE kinebench_levels kinebench_workloads PkgConfig::JANSSON)

# It is a target in every build, so that the linter sees it.
add_library(kinebench_no_gltf OBJECT EXCLUDE_FROM_ALL gltf/absent.c)
target_link_libraries(kinebench_no_gltf PRIVATE kinebench_keys)

pkg_check_modules(TINYGLTF IMPORTED_TARGET tinygltf)
if(TINYGLTF_FOUND)
    target_sources(kinebench_scene PRIVATE gltf/accessor.cpp gltf/gltf.cpp gltf/model.cpp)
    target_link_libraries(kinebench_scene PRIVATE PkgConfig::TINYGLTF)
else()
    message(STATUS "TinyGLTF is missing, so meshes will load only from OBJ files")
    target_sources(kinebench_scene PRIVATE $<TARGET_OBJECTS:kinebench_no_gltf>)
endif()
