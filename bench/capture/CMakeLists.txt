pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

kinebench_glob(sources *.c)
add_library(kinebench_capture STATIC ${sources})
target_include_directories(kinebench_capture PUBLIC ../include)
target_link_libraries(kinebench_capture PUBLIC kinebench_scene kinebench_workloads kinebench_options
                      PkgConfig::JANSSON)

if(KINEBENCH_INSTALL)
    include(GNUInstallDirs)
    install(FILES ../include/kinebench/capture.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kinebench)
endif()
