# The licence notices of others' code that is compiled into ours. Each is taken from the package
# that this build uses, and becomes one file in notices/, which is installed with the docs.

# The comment that opens a header, without its markers.
function(kinebench_opening_comment result header)
    file(READ ${header} text LIMIT 8000)
    if(text MATCHES "^/\\*")
        string(FIND "${text}" "*/" end)
        string(SUBSTRING "${text}" 0 ${end} text)
    else()
        string(REGEX MATCH "^(//[^\n]*\n)+" text "${text}")
    endif()
    string(REGEX REPLACE "\n(/\\*|//| \\*) ?" "\n" text "\n${text}")
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

# kinebench_add_notice(LIST TITLE [HEADER FILE] [TEXT TEXT] [FILES FILE...])
# Makes a notice of the header's opening comment, the text, and those of the files that exist, and
# appends its path to LIST.
function(kinebench_add_notice list title)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;TEXT" "FILES")
    set(notice "")
    if(EXISTS "${arg_HEADER}")
        kinebench_opening_comment(notice ${arg_HEADER})
    endif()
    string(APPEND notice "${arg_TEXT}")
    foreach(file ${arg_FILES})
        if(EXISTS ${file})
            file(READ ${file} text)
            string(APPEND notice "\n${text}")
        endif()
    endforeach()
    if(NOT notice MATCHES "[Cc]opyright")
        message(WARNING "Found no licence notice for ${title}. Add it if you hand out this build.")
    endif()
    string(STRIP "${notice}" notice)
    string(TOLOWER "${title}" name)
    string(REGEX REPLACE "[^a-z0-9.]+" "-" name "${name}")
    set(file ${PROJECT_BINARY_DIR}/notices/${name}.txt)
    file(CONFIGURE OUTPUT ${file} @ONLY CONTENT "==== @title@ ====\n\n@notice@\n")
    if(KINEBENCH_INSTALL)
        install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices COMPONENT notices)
    endif()
    set(${list} ${${list}} ${file} PARENT_SCOPE)
endfunction()

# The library's own, which every program carries too. SIMDe's headers each name their own authors,
# and a package's licence file has them all.
set(notices "")
kinebench_add_notice(notices xxHash HEADER ${XXHASH_INCLUDE_DIR}/xxhash.h)
if(SIMDE_INCLUDE_DIR AND EXISTS ${SIMDE_INCLUDE_DIR}/simde/x86/sse.h)
    get_filename_component(simde ${SIMDE_INCLUDE_DIR}/simde REALPATH)
    kinebench_add_notice(notices SIMDe HEADER ${simde}/x86/sse.h
                         FILES ${simde}/../../share/doc/libsimde-dev/copyright)
endif()
set(kinebench_library_notices ${notices} PARENT_SCOPE)
