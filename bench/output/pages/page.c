#include "output/pages/page.h"

#include "common/output.h"

// The policy lets the page load nothing from outside itself.
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

static void write_title(FILE *stream, const char *title) {
    fputs("<title>", stream);
    for (; *title; title++) {
        if (*title == '<' || *title == '&')
            fprintf(stream, "&#%d;", *title);
        else
            fputc(*title, stream);
    }
    fputs("</title>\n", stream);
}

// Only '<' can end a script element or open a comment in it. In JSON it occurs only inside strings,
// where an escape means the same.
static int write_json(const char *text, size_t size, void *stream) {
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

static bool refuse(const char *option, const char *library, kb_error *error) {
    return kb_fail(error,
                   "%s: this program was built without %s; run `npm ci --omit=dev` in its source "
                   "folder, and build it again",
                   option, library);
}

bool kb_check_pages(bool report, bool replay, kb_error *error) {
    if (report && !*kb_chart_js)
        return refuse("--html", "Chart.js", error);
    return !replay || *kb_three_js || refuse("--replay", "three.js", error);
}

bool kb_write_page(const kb_page *page, const char *path, kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, path, error))
        return false;
    FILE *stream = output.stream;
    fputs(head, stream);
    write_title(stream, page->title);
    fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n%s", page->style, page->body);
    fputs("<script type=\"application/json\" id=\"data\">", stream);
    if (json_dump_callback(page->data, write_json, stream, JSON_COMPACT) != 0) {
        kb_output_discard(&output);
        return kb_fail(error, "%s: out of memory", path);
    }
    fprintf(stream, "</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
            page->library, page->script);
    return kb_output_commit(&output, error);
}
