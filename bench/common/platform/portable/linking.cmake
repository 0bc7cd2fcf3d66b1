# The files become a C array, so CMake runs again whenever one of them changes.
function(kinebench_embed target symbol)
    set(digits "")
    foreach(file ${ARGN})
        get_filename_component(file ${file} ABSOLUTE)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
        file(READ ${file} text HEX)
        string(APPEND digits ${text}0a)
    endforeach()
    string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${digits}")
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT "const char @symbol@[] = {@bytes@0};\n")
    target_sources(${target} PRIVATE ${source})
endfunction()

# Linkers share no way to name one symbol, so this exports all that are marked KB_API.
function(kinebench_export target symbol)
    target_link_options(${target} INTERFACE -rdynamic)
endfunction()
