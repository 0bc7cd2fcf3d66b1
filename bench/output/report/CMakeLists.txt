add_library(kinebench_report STATIC report.c)
target_link_libraries(kinebench_report PUBLIC kinebench_pages)
kinebench_embed(kinebench_report kb_report_style page/style.css)
kinebench_embed(kinebench_report kb_report_script page/text.js page/model.js page/machines.js
                page/selection.js page/cards.js page/bars.js page/lines.js page/scores.js
                page/summary.js page/rates.js page/scaling.js page/frames.js page/hardware.js
                page/main.js)
