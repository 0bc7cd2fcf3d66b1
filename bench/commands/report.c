#include "output/report/report.h"
#include "commands/command.h"
#include "common/text.h"
#include "measuring/comparing/result_file.h"

#include <string.h>

// People share the page, so it leaves out folder names unless two files have the same name.
static const char *short_name(const kb_options *options, uint32_t index) {
    const char *name = kb_file_name(options->operands[index]);
    for (uint32_t i = 0; i < options->operand_count; i++)
        if (i != index && !strcmp(name, kb_file_name(options->operands[i])))
            return options->operands[index];
    return name;
}

static kb_exit write_report(const kb_options *options, kb_error *error) {
    kb_budget budget = {.limit = kb_available_memory()};
    kb_result_file files[KB_MAX_LIST] = {0};
    kb_page_source sources[KB_MAX_LIST];
    bool fine = true;
    for (uint32_t i = 0; fine && i < options->operand_count; i++) {
        fine = kb_read_result_file(options->operands[i], &budget, &files[i], error);
        sources[i] = (kb_page_source){short_name(options, i), files[i].document.root};
    }
    fine = fine && kb_write_report_page(sources, options->operand_count, options->html, error);
    for (uint32_t i = 0; i < options->operand_count; i++)
        kb_free_result_file(&files[i]);
    return fine ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
}

const kb_command kb_report_command = {
    .syntax = {.name = "report",
               .operands = "FILE.json...",
               .summary = "Draws result files as one page of plots, which opens offline",
               .details =
                   "The files may come from run, sweep and kinebench-peers, and from several "
                   "machines,\nwhich are then shown side by side.\n",
               .min_operands = 1,
               .max_operands = KB_MAX_LIST,
               .accepted = KB_OPTION_HTML,
               .required = KB_OPTION_HTML},
    .perform = write_report,
};
