# The assembler reads the files, which takes no time where a C array of a megabyte takes seconds.
function(kinebench_embed target symbol)
    set(files "")
    set(directives "")
    foreach(file ${ARGN})
        get_filename_component(file ${file} ABSOLUTE)
        list(APPEND files ${file})
        string(APPEND directives "        \".incbin \\\"${file}\\\"\\n.byte 10\\n\"\n")
    endforeach()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
__asm__(".pushsection .rodata\n.globl @symbol@\n@symbol@:\n"
@directives@        ".byte 0\n.popsection");
]])
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
    target_sources(${target} PRIVATE ${source})
endfunction()

function(kinebench_export target symbol)
    target_link_options(${target} INTERFACE LINKER:--export-dynamic-symbol=${symbol})
endfunction()
