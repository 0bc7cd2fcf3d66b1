#include "commands/command.h"
#include "common/machine/core_clock.h"
#include "common/machine/counters.h"
#include "common/members.h"
#include "output/results/files.h"

#define CLOCK_TRIALS 4000 // long enough for an idle core to speed up

static kb_exit show_info(const kb_options *options, kb_error *error) {
    kb_machine machine;
    if (!kb_inspect_machine(&machine, error))
        return KB_EXIT_BAD_INPUT;
    kb_counters counters;
    kb_open_counters(&counters, "", KB_HARDWARE_EVENTS);
    const char *absence = counters.events ? NULL : counters.absence;
    kb_close_counters(&counters);
    double hertz = kb_measure_core_clock(CLOCK_TRIALS);
    if (kb_stdout_is_free(options)) {
        kb_print_machine(&machine, stdout);
        printf("Flags     %s\n", kb_this_build.flags);
        if (hertz > 0)
            printf("Clock     %.2f GHz, measured on one busy core\n", hertz * 1e-9);
        printf("Counters  %s%s\n", absence ? "none: " : "available", absence ? absence : "");
    }
    json_t *rows =
        json_pack("[o]", kb_extend(kb_machine_json(&machine),
                                   json_pack("{so* ss*}", KB_CLOCK_COUNTER, kb_figure_json(hertz),
                                             "counters_absent", absence)));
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
