cmake_minimum_required(VERSION 3.20)
project(kinebench VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "A data-oriented, multithreaded simulation benchmark")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(KINEBENCH_BENCH "Build the kinebench program" ${top_level})
option(KINEBENCH_MINI "Build kinebench-mini, which needs only libc" ${top_level})
option(KINEBENCH_INSTALL "Make install rules and packages" ${top_level})
option(KINEBENCH_TESTS "Build the tests, and turn the assertions on" OFF)
option(KINEBENCH_WERROR "Treat warnings as errors" OFF)
option(KINEBENCH_EMULATE_AVX512 "Run the 16-lane kernels through SIMDe's portable code" OFF)
set(KINEBENCH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(top_level)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# Every setting here stays inside this directory, so none reaches a project that embeds Kinebench.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden) # only KB_API names leave the shared library
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(BUILD_SHARED_LIBS OFF) # core/package makes the shared library
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# A fused multiply-add rounds once where the other ISAs round twice, which would change the bits.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow)
if(KINEBENCH_WERROR)
    add_compile_options(-Werror)
endif()
if(KINEBENCH_TESTS)
    add_compile_definitions(KB_ASSERTIONS)
endif()
if(KINEBENCH_SANITIZE)
    add_compile_options(-fsanitize=${KINEBENCH_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${KINEBENCH_SANITIZE})
endif()
if(KINEBENCH_SANITIZE MATCHES fuzzer) # bench/ turns it back on: its readers guide the fuzzer
    add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()

add_subdirectory(jobs)
add_subdirectory(core)
add_subdirectory(core/package)
if(KINEBENCH_BENCH OR KINEBENCH_MINI)
    add_subdirectory(bench)
endif()
if(KINEBENCH_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(KINEBENCH_INSTALL AND top_level)
    include(core/package/cpack.cmake)
endif()
