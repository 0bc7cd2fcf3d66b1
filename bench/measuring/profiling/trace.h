// What each worker did in one frame, in Chrome's trace format, for https://ui.perfetto.dev.
#pragma once

#include "measuring/timing/fixture.h"

// Runs the work of `c` in a world of its own, on the case's ISA and threads, and writes the jobs of
// the last frame of a warm iteration to `path`. For a workload without frames, that is its last
// part. The fixture must be open. The case's own world and figures are left alone.
bool kb_write_trace(kb_fixture *fixture, kb_case *c, const char *path, kb_error *error);
