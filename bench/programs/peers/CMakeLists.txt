option(KINEBENCH_PEERS "Build kinebench-peers, which compares Kinebench with other libraries" OFF)
set(KINEBENCH_PEERS_PREFIX "" CACHE PATH "A conda-forge prefix with embree and jolt-physics")
if(NOT KINEBENCH_PEERS)
    return()
endif()
enable_language(CXX)

add_executable(kinebench-peers main.c means.c ratios.c workloads.cpp kinebench.cpp plain.cpp
                               problems.cpp simulations.cpp sweep_problem.cpp comparison.cpp
                               uneven.cpp captured.cpp)
set_target_properties(kinebench-peers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(kinebench-peers PRIVATE kinebench_variants kinebench_results kinebench_capture)

if(KINEBENCH_INSTALL)
    include(GNUInstallDirs)
    install(TARGETS kinebench-peers OPTIONAL) # bench/run builds only the program that it runs
endif()

# The code around a peer is part of its speed, so it gets everything that this CPU has.
set(peer_options -O3 -march=native -ffp-contract=fast -fno-trapping-math)
set_source_files_properties(plain.cpp PROPERTIES COMPILE_OPTIONS "${peer_options}")

# Builds a peer's files with `peer_options` if it was found, and tells workloads.cpp either way.
function(add_peer name found)
    cmake_parse_arguments(PARSE_ARGV 2 peer "" "" "SOURCES;LIBRARIES;INCLUDES;DEFINITIONS")
    string(TOUPPER KB_HAVE_${name} macro)
    if(NOT found)
        message(STATUS "kinebench-peers: ${name} is missing, and will be skipped")
        target_compile_definitions(kinebench-peers PRIVATE ${macro}=false)
        return()
    endif()
    add_library(kinebench_${name} OBJECT ${peer_SOURCES})
    target_compile_options(kinebench_${name} PRIVATE ${peer_options})
    target_compile_definitions(kinebench_${name} PRIVATE ${peer_DEFINITIONS})
    target_include_directories(kinebench_${name} SYSTEM PRIVATE ${peer_INCLUDES})
    target_link_libraries(kinebench_${name} PRIVATE kinebench_workloads ${peer_LIBRARIES})
    target_link_libraries(kinebench-peers PRIVATE kinebench_${name})
    target_compile_definitions(kinebench-peers PRIVATE ${macro}=true)
endfunction()

# The prefix is read by path, not searched, so that no answer stays in the cache after it has gone.
set(prefix "${KINEBENCH_PEERS_PREFIX}")
function(from_prefix variable file)
    if(prefix AND EXISTS "${prefix}/lib/${file}")
        set(${variable} ${prefix}/lib/${file} PARENT_SCOPE)
    endif()
endfunction()

set(embree_sources embree.cpp embree_rays.cpp embree_scene.cpp)
from_prefix(embree libembree4.so)
if(embree)
    add_peer(embree ON SOURCES ${embree_sources} LIBRARIES ${embree}
             INCLUDES ${prefix}/include DEFINITIONS KB_EMBREE_MAJOR=4)
else()
    find_library(KINEBENCH_EMBREE NAMES embree4 embree3)
    string(REGEX REPLACE ".*embree([34]).*" "\\1" major "${KINEBENCH_EMBREE}")
    add_peer(embree "${KINEBENCH_EMBREE}" SOURCES ${embree_sources}
             LIBRARIES ${KINEBENCH_EMBREE} DEFINITIONS KB_EMBREE_MAJOR=${major})
endif()

from_prefix(jolt libJolt.so)
if(jolt)
    # The library is built in Jolt's Distribution configuration. Its package would add our own
    # configuration's definitions, which change the layout of its classes, so those are stripped.
    include(${prefix}/lib/cmake/Jolt/JoltConfig.cmake)
    get_target_property(definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
    string(GENEX_STRIP "${definitions}" definitions)
    get_target_property(jolt_options Jolt::Jolt INTERFACE_COMPILE_OPTIONS)
    # Its inline functions must match the library's, which rules out -march=native.
    set(native_options ${peer_options})
    set(peer_options -O3 ${jolt_options})
    add_peer(jolt ON SOURCES jolt.cpp jolt_contacts.cpp jolt_sweeps.cpp jolt_world.cpp
             jolt_captured.cpp
             LIBRARIES ${jolt} INCLUDES ${prefix}/include
             DEFINITIONS ${definitions} NDEBUG)
    set(peer_options ${native_options})
else()
    add_peer(jolt OFF)
endif()

find_package(Bullet QUIET)
add_peer(bullet "${BULLET_FOUND}" SOURCES bullet.cpp bullet_captured.cpp
         INCLUDES ${BULLET_INCLUDE_DIRS}
         LIBRARIES ${BULLET_COLLISION_LIBRARY} ${BULLET_MATH_LIBRARY})

# This part of CGAL is only headers.
find_path(KINEBENCH_CGAL CGAL/box_intersection_d.h)
add_peer(cgal "${KINEBENCH_CGAL}" SOURCES cgal.cpp INCLUDES ${KINEBENCH_CGAL} DEFINITIONS NDEBUG)

find_package(OpenMP QUIET COMPONENTS CXX)
add_peer(openmp "${OpenMP_CXX_FOUND}" SOURCES openmp.cpp LIBRARIES OpenMP::OpenMP_CXX)

# A process has room for one libtbb.so.12. Embree 4 needs the prefix's, which is the newer and also
# serves the system's headers.
find_package(TBB 2021 QUIET CONFIG)
set(tbb TBB::tbb)
from_prefix(tbb libtbb.so.12)
add_peer(onetbb "${TBB_FOUND}" SOURCES onetbb.cpp LIBRARIES ${tbb})

# Likewise the prefix's libraries may need its C++ library, which is newer than the system's.
from_prefix(cxx_library libstdc++.so.6)
target_link_libraries(kinebench-peers PRIVATE ${cxx_library})

# At run time the prefix's libgomp and hwloc stand in for the system's too. They are newer and
# compatible, but CMake would warn of it if it chose the search path itself.
if(embree OR jolt)
    set_target_properties(kinebench-peers PROPERTIES SKIP_BUILD_RPATH ON)
    target_link_options(kinebench-peers PRIVATE "LINKER:-rpath,${prefix}/lib")
endif()
