# kinebench_embed(TARGET SYMBOL FILE...) gives TARGET `extern const char SYMBOL[]`: the files in
# order, each followed by a newline, then a NUL. The assembler reads them, which takes no time
# where a C array of a megabyte would take seconds.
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

find_file(KINEBENCH_THREE_JS three.min.js PATH_SUFFIXES share/javascript/three REQUIRED
          DOC "three.js r111, from libjs-three")
find_file(KINEBENCH_ORBIT_JS OrbitControls.js
          PATH_SUFFIXES share/javascript/three/examples/js/controls REQUIRED
          DOC "The camera controls of three.js r111, from libjs-three")
find_file(KINEBENCH_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED
          DOC "Chart.js 3.9, from libjs-chart.js")
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(kinebench_pages STATIC page.c)
target_link_libraries(kinebench_pages PUBLIC kinebench_common PkgConfig::JANSSON)
kinebench_embed(kinebench_pages kb_three_js ${KINEBENCH_THREE_JS} ${KINEBENCH_ORBIT_JS})
kinebench_embed(kinebench_pages kb_chart_js ${KINEBENCH_CHART_JS})
