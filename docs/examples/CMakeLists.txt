# A project of its own, as an engine's would be:
#
#     cmake -S docs/examples -B build-examples                               an installed Kinebench
#     cmake -S docs/examples -B build-examples -DKINEBENCH_GIT=URL_OR_PATH   or one fetched with git
cmake_minimum_required(VERSION 3.20)
project(kinebench_examples C)

if(KINEBENCH_GIT)
    include(FetchContent)
    FetchContent_Declare(kinebench GIT_REPOSITORY ${KINEBENCH_GIT} GIT_TAG HEAD)
    FetchContent_MakeAvailable(kinebench)
elseif(NOT TARGET kinebench::kinebench)
    find_package(kinebench REQUIRED)
endif()

enable_testing()
foreach(example swing walk beams pairs own_runtime)
    add_executable(example_${example} ${example}.c)
    target_link_libraries(example_${example} PRIVATE kinebench::kinebench)
    add_test(NAME examples.${example} COMMAND example_${example})
endforeach()
