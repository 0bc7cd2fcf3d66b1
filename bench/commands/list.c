#include "commands/command.h"
#include "common/members.h"
#include "common/text.h"
#include "measuring/timing/plan.h"
#include "output/results/files.h"
#include "variants/variant.h"

#define INDENT 15

static void print_variants(const kb_workload *workload) {
    const char *label = "  variants";
    for (const kb_variant *v = NULL; (v = kb_next_variant(workload->name, v)); label = "") {
        char text[512];
        snprintf(text, sizeof text, "%s: %s", v->name, v->why);
        kb_print_wrapped(label, INDENT, text, stdout);
    }
}

static json_t *variants_json(const kb_workload *workload) {
    json_t *array = json_array();
    for (const kb_variant *v = NULL; (v = kb_next_variant(workload->name, v));)
        array = kb_append(array,
                          json_pack("{ss ss so*}", "name", v->name, "why", v->why, "largest_size",
                                    v->largest_size ? json_integer(v->largest_size) : NULL));
    return array;
}

static void print_workload(const kb_workload *workload) {
    puts(workload->name);
    kb_print_wrapped("  size counts", INDENT, workload->counts, stdout);
    kb_print_wrapped("  one item", INDENT, workload->item, stdout);
    printf("  %-*s", INDENT - 2, "sizes");
    kb_list sizes = kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++)
        printf("%s%s", i ? "  " : "", kb_count_text(sizes.values[i]).text);
    putchar('\n');
    if (workload->score_size)
        printf("  %-*s%s on one thread", INDENT - 2, "scored at",
               kb_count_text(workload->score_size).text);
    if (workload->score_size && workload->parallel_size)
        printf(", %s on more", kb_count_text(workload->parallel_size).text);
    if (workload->score_size)
        putchar('\n');
    print_variants(workload);
}

static json_t *size_json(uint32_t size) {
    return size ? json_integer(size) : NULL;
}

static json_t *workload_json(const kb_workload *workload) {
    json_t *array = json_array();
    kb_list sizes = kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++)
        array = kb_append(array, json_integer(sizes.values[i]));
    return json_pack("{ss ss ss ss sb so so so* so*}", "name", workload->name, //
                     "size_counts", workload->counts,                          //
                     "item", workload->item, "unit", workload->unit,           //
                     "scored", workload->score_size > 0, "sizes", array,       //
                     "variants", variants_json(workload),                      //
                     "score_size", size_json(workload->score_size),            //
                     "parallel_size", size_json(workload->parallel_size));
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
               .summary = "Names the workloads and their variants, and says what one item is",
               .accepted = KB_OPTION_FILTER | KB_OPTION_JSON | KB_OPTION_CSV},
    .perform = list_workloads,
};
