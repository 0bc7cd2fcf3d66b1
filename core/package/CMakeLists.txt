# The library that engines link: the job system, the core and the game rules in one, as
# kinebench::kinebench (static) and kinebench::shared.
include(GNUInstallDirs)
include(notices.cmake)

set(parts kinebench_jobs kinebench_core kinebench_play)
set(header_folders jobs/include core/include core/play/include)
get_property(kernels GLOBAL PROPERTY kinebench_kernel_targets)
list(TRANSFORM header_folders PREPEND ${PROJECT_SOURCE_DIR}/)
set(objects ${parts} ${kernels})
list(TRANSFORM objects REPLACE "^.+$" "$<TARGET_OBJECTS:\\0>")

find_package(Threads REQUIRED)
add_library(kinebench_static STATIC ${objects})
add_library(kinebench_shared SHARED ${objects})
add_library(kinebench::kinebench ALIAS kinebench_static)
add_library(kinebench::shared ALIAS kinebench_shared)
set_target_properties(kinebench_static PROPERTIES EXPORT_NAME kinebench)
set_target_properties(kinebench_shared PROPERTIES EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(library kinebench_static kinebench_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME kinebench LINKER_LANGUAGE C)
    add_dependencies(${library} ${parts})
    target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${header_folders}>"
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PUBLIC Threads::Threads m)
endforeach()

# A DLL exports the functions that the public headers declare. Marking them in the code would make
# every program that links the static library export them too.
if(WIN32)
    set(exports "")
    kinebench_glob(headers ../../jobs/include/kinebench/*.h ../include/kinebench/*.h
                   ../play/include/kinebench/*.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
    foreach(header ${headers})
        file(READ ${header} text)
        string(REGEX MATCHALL "\nKB_API [^(;]*\\(" declarations "${text}")
        list(TRANSFORM declarations REPLACE "^.*[ *\n](kb_[a-z0-9_]+)\\($" "\\1\n")
        string(APPEND exports ${declarations})
    endforeach()
    file(CONFIGURE OUTPUT kinebench.def CONTENT "EXPORTS\n${exports}")
    target_sources(kinebench_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kinebench.def)
endif()

if(NOT KINEBENCH_INSTALL)
    set_target_properties(kinebench_shared PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kinebench)
install(TARGETS kinebench_static kinebench_shared EXPORT kinebench-targets)
install(EXPORT kinebench-targets NAMESPACE kinebench:: DESTINATION ${package_folder})
write_basic_package_version_file(kinebench-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES kinebench-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/kinebench-config-version.cmake
        DESTINATION ${package_folder})
foreach(folder ${header_folders})
    install(DIRECTORY ${folder}/ TYPE INCLUDE)
endforeach()

# Paths are relative to the file itself, so that a tarball works wherever it is unpacked.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(kinebench.pc.in kinebench.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kinebench.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
