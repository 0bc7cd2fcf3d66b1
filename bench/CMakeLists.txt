# Each folder with a CMakeLists.txt is one target, and includes the others' headers by their path
# from here. .ci/layers.txt says which folder may include which.
include_directories(.)
if(KINEBENCH_SANITIZE MATCHES fuzzer)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# The recorded checksums are compiled in, so a program needs no file beside it.
set(checksums ${PROJECT_SOURCE_DIR}/datasets/checksums.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${checksums})
file(STRINGS ${checksums} records)
list(POP_FRONT records)
list(TRANSFORM records REPLACE "^(\".+\"),([0-9]+),([0-9]+),\"([0-9a-f]+)\"$"
                               "{\\1, \\2, \\3, 0x\\4},\n")
list(JOIN records "" records)
file(CONFIGURE OUTPUT records.inc CONTENT "${records}")

if(KINEBENCH_BENCH)
    enable_language(CXX)
    find_package(PkgConfig REQUIRED)
    include(output/pages/libraries.cmake)
    kinebench_glob(lists */CMakeLists.txt */*/CMakeLists.txt)
    list(TRANSFORM lists REPLACE "/CMakeLists\\.txt$" "" OUTPUT_VARIABLE folders)
    # The platform comes first, because the others call its CMake functions.
    list(PREPEND folders ${CMAKE_CURRENT_SOURCE_DIR}/common/platform)
    list(REMOVE_DUPLICATES folders)
else()
    set(folders common/platform common workloads scoring programs/mini)
endif()
include(notices.cmake)
foreach(folder ${folders})
    add_subdirectory(${folder})
endforeach()

if(KINEBENCH_INSTALL AND KINEBENCH_BENCH)
    include(GNUInstallDirs)
    install(TARGETS kinebench)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/datasets DESTINATION ${CMAKE_INSTALL_DATADIR}/kinebench
            PATTERN README.md EXCLUDE)
    # The pages keep the places that they have in the source tree, so that their links work.
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC COMPONENT docs PATTERN kinebench.1 EXCLUDE)
    install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC COMPONENT docs)
    install(FILES ${PROJECT_SOURCE_DIR}/datasets/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/datasets
            COMPONENT docs)
    install(FILES ${PROJECT_SOURCE_DIR}/docs/kinebench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
