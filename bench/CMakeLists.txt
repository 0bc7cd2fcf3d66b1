# Each folder is one target, and includes the others' headers by their path from here.
include_directories(.)

enable_language(CXX)
find_package(PkgConfig REQUIRED)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
