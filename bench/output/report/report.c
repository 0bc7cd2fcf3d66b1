#include "output/report/report.h"

#include "common/members.h"
#include "output/pages/page.h"

extern const char kb_report_style[], kb_report_script[];

static const char body[] =
    "<header><h1>Kinebench report</h1><nav aria-label=\"Sections\"></nav></header>\n"
    "<main><noscript>This page draws its plots with JavaScript.</noscript></main>\n";

bool kb_write_report_page(const kb_page_source *sources, uint32_t count, const char *path,
                          kb_error *error) {
    json_t *files = json_array();
    for (const kb_page_source *source = sources; source < sources + count; source++)
        files = kb_append(files, json_pack("{so? sO}", "name", json_string(source->name),
                                           "document", source->document));
    kb_page page = {.title = "Kinebench report",
                    .style = kb_report_style,
                    .body = body,
                    .library = kb_chart_js,
                    .script = kb_report_script,
                    .data = files};
    bool fine = files ? kb_write_page(&page, path, error)
                      : kb_fail(error, "%s: cannot write: out of memory", path);
    json_decref(files);
    return fine;
}
