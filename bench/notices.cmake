# What each program carries of others' code, beyond the library's. core/package/notices.cmake makes
# the notices, and a program prints its own with --licenses.
include(GNUInstallDirs)
set(KINEBENCH_RUNTIME_NOTICES "" CACHE STRING
    "TITLE=FILE for each part of the C runtime that is linked into kinebench-mini")
set(common_licences /usr/share/common-licenses) # where Debian keeps the texts that others refer to

# Sets `mini_notices`. STATIC says whether the C library is linked in.
function(kinebench_find_mini_notices static)
    set(notices ${kinebench_library_notices})
    foreach(runtime ${KINEBENCH_RUNTIME_NOTICES})
        string(REGEX MATCH "^([^=]+)=(.+)$" runtime "${runtime}")
        kinebench_add_notice(notices "${CMAKE_MATCH_1}" FILES ${CMAKE_MATCH_2})
    endforeach()
    include(CheckSymbolExists)
    if(static AND NOT KINEBENCH_RUNTIME_NOTICES)
        check_symbol_exists(__GLIBC__ stdio.h KINEBENCH_HAS_GLIBC)
        if(KINEBENCH_HAS_GLIBC)
            kinebench_add_notice(notices "GNU C Library" HEADER /usr/include/stdio.h
                                 FILES /usr/share/doc/libc6-dev/copyright ${common_licences}/LGPL-2.1)
        else()
            kinebench_add_notice(notices "C library" FILES /usr/share/doc/musl-dev/copyright)
        endif()
    endif()
    set(mini_notices ${notices} PARENT_SCOPE)
endfunction()

# Adds a page library's notice to `kinebench_notices`, and puts it before the library's files as a
# comment, so that each page has it too. Chart.js names what it bundles in comments of its own.
function(kinebench_add_page_notice library title)
    if(NOT ${library}_files)
        return()
    endif()
    list(GET ${library}_files 0 script)
    file(READ ${script} script)
    string(REGEX MATCHALL "/\\*!\n( \\* [^\n;]*\n)+" banners "${script}")
    string(REGEX REPLACE ";?/\\*!| \\* " "" banners "${banners}")
    kinebench_add_notice(kinebench_notices ${title} TEXT "${banners}" FILES ${${library}_licence})
    list(GET kinebench_notices -1 notice)
    file(READ ${notice} notice)
    # Nothing in it may end the comment or the script element.
    string(REGEX REPLACE "([*<])([/!])" "\\1 \\2" notice "${notice}")
    set(comment ${CMAKE_CURRENT_BINARY_DIR}/${library}_notice.js)
    file(CONFIGURE OUTPUT ${comment} @ONLY CONTENT "/*!\n@notice@*/\n")
    set(${library}_files ${comment} ${${library}_files} PARENT_SCOPE)
    set(kinebench_notices ${kinebench_notices} PARENT_SCOPE)
endfunction()

if(KINEBENCH_BENCH)
    set(kinebench_notices ${kinebench_library_notices})
    kinebench_add_page_notice(three_js three.js)
    kinebench_add_page_notice(chart_js Chart.js)
    # These are usually shared libraries, but much of their code is in their headers.
    find_file(KINEBENCH_BENCHMARK_HEADER benchmark/benchmark.h)
    find_file(KINEBENCH_TINYGLTF_HEADER tiny_gltf.h)
    mark_as_advanced(KINEBENCH_BENCHMARK_HEADER KINEBENCH_TINYGLTF_HEADER)
    kinebench_add_notice(kinebench_notices "Google Benchmark" HEADER ${KINEBENCH_BENCHMARK_HEADER}
                         FILES ${common_licences}/Apache-2.0)
    if(KINEBENCH_TINYGLTF_HEADER)
        kinebench_add_notice(kinebench_notices TinyGLTF HEADER ${KINEBENCH_TINYGLTF_HEADER})
    endif()
endif()
