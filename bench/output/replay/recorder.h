// The recorder's state, and the parts that read a scene into it. For this folder only.
#pragma once

#include "geometry/geometry.h"
#include "output/replay/replay.h"
#include "output/replay/tables.h"

#include <kinebench/demolition.h>
#include <kinebench/play.h>

// The kinds of thing of which a recording may hold only a sample.
typedef enum kb_sample {
    KB_SAMPLE_BODIES,
    KB_SAMPLE_ROPES,
    KB_SAMPLE_PATHS,
    KB_SAMPLE_JUMPERS,
    KB_SAMPLE_TRIANGLES,
    KB_SAMPLE_JOINTS,
    KB_SAMPLE_SWEEPS,
    KB_SAMPLE_COUNT,
} kb_sample;

struct kb_replay {
    kb_scene *scene;
    const char *title;
    uint32_t steps;  // that will be recorded
    uint32_t stride; // steps from one frame to the next
    uint64_t one_in[KB_SAMPLE_COUNT];
    uint64_t blasts; // seen, of which the first KB_MAX_BLASTS are kept
    kb_tape frames, fixed;
    json_t *texts;        // an array
    json_t *text_indices; // from each text to its index
    bool failed;          // memory ran out

    // Followed through every step, so that thinning loses none of it.
    kb_clock_row clock;
    uint64_t play_steps;
    KB_ARRAY(double) hit_times; // by body
    double judgement, judged_at;

    json_t *model_indices;        // from the address of each geometry to its `model`
    kb_u32_array models;          // by body
    uint64_t boxed;               // hulls and compounds that have no model
    KB_ARRAY(kb_vec3) joint_axes; // each in the frame of its `body`

    KB_ARRAY(kb_vec3) rope_points; // scratch
    kb_u32_array colors;           // by body: scratch
};

#define KB_MAX_BLASTS 20000

// The index of a text in the recording; 0 for NULL. A long one is cut.
double kb_replay_text(kb_replay *replay, const char *text);

// The same for an item's name. Only the first items of a list keep theirs.
double kb_replay_name(kb_replay *replay, kb_scene_list list, uint32_t index);

// Thins the sample until what it takes of `rows` fits its limit. It never grows dense again.
void kb_fit_sample(kb_replay *replay, kb_sample sample, uint64_t rows);
bool kb_in_sample(const kb_replay *replay, kb_sample sample, uint32_t index);

// Adds zeros to one of the replay's arrays until it has an item at `index`. False when the replay
// has run out of memory, now or earlier.
#define KB_REPLAY_REACH(replay, array, index)                                                      \
    (!((replay)->failed |= KB_EXTEND_TO(&kb_heap, (replay)->array, (size_t)(index) + 1) != KB_OK))

kb_form_row kb_describe_form(const kb_placed_form *placed, uint32_t model);

// These store what never changes, before the first frame.
void kb_record_meshes(kb_replay *replay);
void kb_record_models(kb_replay *replay, const kb_scene_view *view);
void kb_record_joint_axes(kb_replay *replay, const kb_scene_view *view);
// These add the present state to the frame being made. The game goes first: it colours its blocks.
void kb_record_world(kb_replay *replay, const kb_scene_view *view);
void kb_record_game(kb_replay *replay, const kb_scene_view *view);
void kb_record_joints(kb_replay *replay, const kb_scene_view *view);
void kb_record_sweeps(kb_replay *replay, const kb_scene_view *view);
// Notes what happened in the step just taken.
void kb_record_events(kb_replay *replay, const kb_scene_view *view);
