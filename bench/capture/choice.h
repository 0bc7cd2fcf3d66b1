// The capture that a command's options choose.
#pragma once

#include "capture/file.h"
#include "common/options/options.h"
#include "common/text.h"

#include <jansson.h>

// Whether the input is a capture: that of --capture, or a recording of --scene, which the variants
// and users' kernels need in place of the scene itself.
bool kb_wants_capture(const kb_options *options);

// Reads --capture or, without it, records --scene. Fails when --filter passes no workload that the
// capture has work for. Free the file whatever this returns.
bool kb_load_chosen_capture(const kb_options *options, kb_capture_file *file, kb_error *error);

// Adds it to the "context" of a result file, which may be NULL.
void kb_describe_capture(const kb_capture_file *file, json_t *context);

// The names of the workloads that it has work for, with commas; empty when there is none.
kb_text kb_list_captured_work(const kb_capture *capture);

// How many of a scene's frames make one iteration.
bool kb_choose_scene_steps(const kb_options *options, uint32_t *steps, kb_error *error);

// For any input but a scene. Fails when --steps was given.
bool kb_refuse_steps(const kb_options *options, kb_error *error);
