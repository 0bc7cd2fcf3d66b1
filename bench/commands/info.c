#include "commands/command.h"
#include "common/machine/counters.h"
#include "common/members.h"
#include "output/results/files.h"

static kb_exit show_info(const kb_options *options, kb_error *error) {
    kb_machine machine;
    if (!kb_inspect_machine(&machine, error))
        return KB_EXIT_BAD_INPUT;
    kb_counters counters;
    kb_open_counters(&counters, KB_HARDWARE_EVENTS);
    const char *absence = counters.events ? NULL : counters.absence;
    kb_close_counters(&counters);
    if (kb_stdout_is_free(options)) {
        kb_print_machine(&machine, stdout);
        printf("Flags     %s\n", kb_this_build.flags);
        printf("Counters  %s%s\n", absence ? "none: " : "available", absence ? absence : "");
    }
    json_t *rows = json_pack("[o]", kb_extend(kb_machine_json(&machine),
                                              json_pack("{ss*}", "counters_absent", absence)));
    bool fine = kb_write_records(options, json_array_get(rows, 0), rows, error);
    json_decref(rows);
    return fine ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
}

const kb_command kb_info_command = {
    .syntax = {.name = "info",
               .summary = "Describes the CPU, its caches and instruction sets, and this build",
               .accepted = KB_OPTION_JSON | KB_OPTION_CSV},
    .perform = show_info,
};
