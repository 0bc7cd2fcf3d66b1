pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(kinebench_pages STATIC page.c)
target_link_libraries(kinebench_pages PUBLIC kinebench_common PkgConfig::JANSSON)
kinebench_embed(kinebench_pages kb_three_js ${three_js_files})
kinebench_embed(kinebench_pages kb_chart_js ${chart_js_files})
