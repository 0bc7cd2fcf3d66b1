// `kinebench run --sustain SECONDS`: the frame workload over time, in place of the usual cases.
#pragma once

#include "common/options/options.h"

// As a kb_command's `perform`.
kb_exit kb_run_sustained(const kb_options *options, kb_error *error);
