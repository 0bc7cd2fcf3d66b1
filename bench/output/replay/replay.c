// Decides which steps become frames, and writes the page.
//
// What a frame costs depends on how much moves, so the recorder starts with every step. Whenever
// the tape is full it drops every second frame, and goes on at half the rate.
#include "common/members.h"
#include "common/text.h"
#include "output/pages/page.h"
#include "output/replay/recorder.h"

#include <stdlib.h>

enum {
    MAX_FRAMES = 30000,
    // As base64, with three.js, the texts and the blasts, this leaves the page under 15 MB.
    MAX_BYTES = 9600000,
};

extern const char kb_replay_style[], kb_replay_body[], kb_replay_script[];

static bool check_memory(const kb_replay *replay, kb_error *error) {
    if (!replay || replay->failed || replay->frames.failed || replay->fixed.failed)
        return kb_fail(error, "--replay: out of memory");
    return true;
}

static bool is_full(const kb_replay *replay) {
    size_t corners = kb_tape_row_count(&replay->fixed, KB_CORNER_ROWS);
    size_t mesh_bytes = corners * 3 * 4; // a coordinate within 65 km takes at most 4 bytes
    size_t model_bytes = kb_tape_row_count(&replay->fixed, KB_HULL_CORNER_ROWS) * 14 +
                         kb_tape_row_count(&replay->fixed, KB_PART_ROWS) * 40;
    return replay->frames.bytes.count + mesh_bytes + model_bytes > MAX_BYTES;
}

static bool add_frame(kb_replay *replay, kb_error *error) {
    if (!kb_scene_observe(replay->scene, error))
        return false;
    kb_scene_view view = kb_view_scene(replay->scene);
    kb_tape_add(&replay->frames, KB_CLOCK_ROWS, &replay->clock);
    kb_record_game(replay, &view);
    kb_record_world(replay, &view);
    kb_record_joints(replay, &view);
    kb_record_sweeps(replay, &view);
    kb_tape_end_frame(&replay->frames);
    while (is_full(replay) && replay->frames.frames > 2 && !replay->frames.failed) {
        kb_tape_halve(&replay->frames, replay->clock.step == replay->steps);
        replay->stride *= 2;
    }
    return check_memory(replay, error);
}

bool kb_replay_begin(kb_scene *scene, const char *title, uint32_t steps, kb_replay **replay,
                     kb_error *error) {
    kb_replay *made = *replay = malloc(sizeof *made);
    if (!made)
        return check_memory(NULL, error);
    *made = (kb_replay){.scene = scene,
                        .title = title,
                        .steps = steps,
                        .stride = steps > 0 ? (steps - 1) / MAX_FRAMES + 1 : 1,
                        .frames = kb_make_tape(kb_frame_tables, KB_FRAME_TABLE_COUNT),
                        .fixed = kb_make_tape(kb_fixed_tables, KB_FIXED_TABLE_COUNT),
                        .texts = json_array(),
                        .text_indices = json_object(),
                        .model_indices = json_object(),
                        .clock = {.time_scale = 1}};
    for (int sample = 0; sample < KB_SAMPLE_COUNT; sample++)
        made->one_in[sample] = 1;
    kb_replay_text(made, "");
    kb_scene_view view = kb_view_scene(scene);
    kb_record_meshes(made);
    kb_record_models(made, &view);
    kb_record_joint_axes(made, &view);
    if (add_frame(made, error))
        return true;
    kb_replay_destroy(made);
    *replay = NULL;
    return false;
}

bool kb_replay_record(kb_replay *replay, kb_error *error) {
    kb_scene_view view = kb_view_scene(replay->scene);
    uint64_t step = (uint64_t)++replay->clock.step;
    replay->clock.time += kb_scene_count(replay->scene).dt / replay->clock.time_scale;
    kb_record_events(replay, &view);
    if (step % replay->stride != 0 && step != replay->steps)
        return true;
    return add_frame(replay, error);
}

// Says what was left out, a sentence for each kind. NULL when memory runs out.
static json_t *list_notices(const kb_replay *replay) {
    static const char *const samples[KB_SAMPLE_COUNT] = {"bodies",    "ropes",  "beams", "jumpers",
                                                         "triangles", "joints", "sweeps"};
    json_t *notices = json_array();
    if (replay->stride > 1)
        notices = kb_append(
            notices, json_sprintf("the replay is thinned to 1 step in %s, to stay under 15 MB",
                                  kb_count_text(replay->stride).text));
    for (int sample = 0; sample < KB_SAMPLE_COUNT; sample++)
        if (replay->one_in[sample] > 1)
            notices = kb_append(
                notices, json_sprintf("the replay is thinned to about 1 in %s of the scene's %s",
                                      kb_count_text(replay->one_in[sample]).text, samples[sample]));
    if (replay->boxed > 0)
        notices = kb_append(
            notices, json_sprintf("the replay is thinned: it draws %s hulls and compounds as boxes",
                                  kb_count_text(replay->boxed).text));
    if (replay->blasts > KB_MAX_BLASTS)
        notices =
            kb_append(notices, json_sprintf("the replay is thinned to the first %s of %s blasts",
                                            kb_count_text(KB_MAX_BLASTS).text,
                                            kb_count_text(replay->blasts).text));
    return notices;
}

bool kb_replay_write(kb_replay *replay, const char *path, kb_error *error) {
    kb_tape_end_frame(&replay->fixed);
    json_t *data = json_pack("{so so sO so}", "frames", kb_tape_json(&replay->frames), "fixed",
                             kb_tape_json(&replay->fixed), "texts", replay->texts, "notices",
                             list_notices(replay));
    if (!data)
        return check_memory(NULL, error);
    kb_page page = {.title = replay->title,
                    .style = kb_replay_style,
                    .body = kb_replay_body,
                    .library = kb_three_js,
                    .script = kb_replay_script,
                    .data = data};
    bool done = kb_write_page(&page, path, error);
    const json_t *notices = json_object_get(data, "notices");
    for (size_t i = 0; done && i < json_array_size(notices); i++)
        fprintf(stderr, "kinebench: %s\n", json_string_value(json_array_get(notices, i)));
    json_decref(data);
    return done;
}

void kb_replay_destroy(kb_replay *replay) {
    if (!replay)
        return;
    kb_tape_free(&replay->frames);
    kb_tape_free(&replay->fixed);
    json_decref(replay->texts);
    json_decref(replay->text_indices);
    json_decref(replay->model_indices);
    KB_FREE_ARRAY(&kb_heap, replay->models);
    KB_FREE_ARRAY(&kb_heap, replay->joint_axes);
    KB_FREE_ARRAY(&kb_heap, replay->hit_times);
    KB_FREE_ARRAY(&kb_heap, replay->rope_points);
    KB_FREE_ARRAY(&kb_heap, replay->colors);
    free(replay);
}
