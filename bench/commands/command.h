// A command of the kinebench program. Each is one file, and one row of the table in commands.c.
#pragma once

#include "common/options/options.h"

typedef struct kb_command {
    kb_syntax syntax;
    // With KB_EXIT_BAD_INPUT it has filled in `error`, which the caller prints. The caller also
    // reports a failed write to stdout.
    kb_exit (*perform)(const kb_options *options, kb_error *error);
} kb_command;

extern const kb_command kb_run_command;
extern const kb_command kb_list_command;
extern const kb_command kb_info_command;
extern const kb_command kb_verify_command;
extern const kb_command kb_simulate_command;
extern const kb_command kb_sweep_command;
extern const kb_command kb_profile_command;
extern const kb_command kb_compare_command;
extern const kb_command kb_report_command;

// The whole program: returns its exit status.
kb_exit kb_main(int count, char **arguments);
