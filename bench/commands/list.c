#include "commands/command.h"
#include "common/text.h"
#include "results/files.h"
#include "timing/plan.h"

#include <string.h>

#define INDENT 15
#define WIDTH 100

static void print_field(const char *label, const char *text) {
    printf("  %-*s", INDENT - 2, label);
    while (strlen(text) > WIDTH - INDENT) {
        const char *space = memrchr(text, ' ', WIDTH - INDENT + 1);
        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - text), text, INDENT, "");
        text = space + 1;
    }
    puts(text);
}

static void print_workload(const kb_workload *workload) {
    puts(workload->name);
    print_field("size counts", workload->counts);
    print_field("one item", workload->item);
    printf("  %-*s", INDENT - 2, "sizes");
    kb_list sizes = kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++)
        printf("%s%s", i ? "  " : "", kb_count_text(sizes.values[i]).text);
    putchar('\n');
}

static json_t *workload_json(const kb_workload *workload) {
    json_t *array = json_array();
    kb_list sizes = kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++)
        json_array_append_new(array, json_integer(sizes.values[i]));
    return json_pack("{ss ss ss ss sb so}", "name", workload->name,  //
                     "size_counts", workload->counts,                //
                     "item", workload->item, "unit", workload->unit, //
                     "scored", workload->scored, "sizes", array);
}

static kb_exit list_workloads(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    if (!kb_check_filter(&suite, options, error))
        return KB_EXIT_BAD_INPUT;
    json_t *document = json_pack("{s[]}", "workloads");
    json_t *rows = json_object_get(document, "workloads");
    bool complete = true;
    for (uint32_t i = 0; i < suite.workload_count; i++) {
        if (!kb_filter_passes(options, suite.workloads[i]->name))
            continue;
        if (kb_stdout_is_free(options))
            print_workload(suite.workloads[i]);
        complete &= !json_array_append_new(rows, workload_json(suite.workloads[i]));
    }
    bool fine = kb_write_records(options, complete ? document : NULL, rows, error);
    json_decref(document);
    return fine ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
}

const kb_command kb_list_command = {
    .syntax = {.name = "list",
               .summary = "Names the workloads, and says what their sizes and items are",
               .accepted = KB_OPTION_FILTER | KB_OPTION_JSON | KB_OPTION_CSV},
    .perform = list_workloads,
};
