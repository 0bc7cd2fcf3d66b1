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
