// `kinebench simulate`: steps a scene, then writes its state or a summary.
#include "capture/of_scene.h"
#include "commands/command.h"
#include "common/output.h"
#include "common/text.h"
#include "output/replay/replay.h"
#include "scene/scene.h"

#include <inttypes.h>
#include <kinebench/play.h>
#include <string.h>

// Observing changes nothing, so it is done only for the final state and for what is recorded.
static bool advance(kb_scene *scene, uint32_t steps, kb_replay *replay, kb_capture_writer *capture,
                    kb_error *error) {
    for (uint32_t step = 0; step < steps; step++)
        if (!kb_scene_step(scene, error) || (replay && !kb_replay_record(replay, error)) ||
            (capture && !kb_capture_scene_frame(scene, capture, error)))
            return false;
    return kb_scene_observe(scene, error);
}

static bool play(kb_scene *scene, const kb_options *options, kb_capture_writer *capture,
                 kb_error *error) {
    if (!options->replay)
        return advance(scene, options->steps, NULL, capture, error);
    const char *name = kb_file_name(options->operands[0]);
    kb_replay *replay = NULL;
    bool done = kb_replay_begin(scene, name, options->steps, &replay, error) &&
                advance(scene, options->steps, replay, capture, error) &&
                kb_replay_write(replay, options->replay, error);
    kb_replay_destroy(replay);
    return done;
}

// With no steps, the one frame is of the scene as written.
static bool play_into_capture(kb_scene *scene, const kb_options *options, kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, options->capture, error))
        return false;
    kb_capture_writer writer;
    kb_capture_open_stream(&writer, output.stream);
    if (!kb_capture_scene_level(scene, &writer, error) || !play(scene, options, &writer, error) ||
        (options->steps == 0 && !kb_capture_scene_frame(scene, &writer, error))) {
        kb_output_discard(&output);
        return false;
    }
    kb_capture_close(&writer); // a failed write is in the stream
    return kb_output_commit(&output, error);
}

static bool write_state(const kb_scene *scene, const char *path, kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, path, error))
        return false;
    if (kb_scene_write_state(scene, output.stream, error))
        return kb_output_commit(&output, error);
    kb_output_discard(&output);
    return false;
}

// "1 body" or "2,000 bodies".
static kb_text counted(uint64_t count, const char *one, const char *many) {
    kb_text result;
    snprintf(result.text, sizeof result.text, "%.32s %s", kb_count_text(count).text,
             count == 1 ? one : many);
    return result;
}

static void print_escaped(FILE *stream, const char *lead, uint32_t escaped) {
    if (escaped > 0)
        fprintf(stream, "%s%s died by flying past the coordinate limit of 1,000,000\n", lead,
                counted(escaped, "body", "bodies").text);
}

static void print_level(const kb_game *game) {
    kb_game_view view;
    if (!game || kb_game_get_view(game, &view) != KB_OK)
        return;
    printf("Level     %s, with %s left, %s destroyed, %s donated and hype %u\n",
           kb_game_state_name(view.state), counted(view.taps_left, "tap", "taps").text,
           counted(view.cores_destroyed, "core", "cores").text, kb_count_text(view.total).text,
           view.hype);
}

static void print_rules(const kb_scene *scene, const kb_scene_counts *counts) {
    kb_scene_view view = kb_view_scene(scene);
    kb_play_info info = {0};
    kb_play_get_info(view.play, &info);
    if (counts->blocks > 0)
        printf("Blocks    %s, with %s destroyed\n", kb_count_text(counts->blocks).text,
               kb_count_text(info.blocks_destroyed).text);
    if (counts->jumpers > 0)
        printf("Jumpers   %s\n", kb_count_text(counts->jumpers).text);
    if (counts->grapplers > 0)
        printf("Grapplers %s\n", kb_count_text(counts->grapplers).text);
    if (counts->players > 0)
        printf("Players   %s, with %s\n", kb_count_text(counts->players).text,
               counted(counts->lasers, "laser", "lasers").text);
    print_level(view.game);
}

static void print_summary(const kb_scene *scene) {
    kb_scene_counts counts = kb_scene_count(scene);
    printf("Steps     %s of %g s, each in %s\n", kb_count_text(counts.steps).text,
           (double)counts.dt, counted(counts.substeps, "substep", "substeps").text);
    printf("Bodies    %s", kb_count_text(counts.bodies).text);
    if (counts.triangles > 0)
        printf(", with %s", counted(counts.triangles, "triangle", "triangles").text);
    printf("\n");
    print_escaped(stdout, "          ", counts.escaped);
    if (counts.ropes > 0)
        printf("Ropes     %s, with %s\n", kb_count_text(counts.ropes).text,
               counted(counts.rope_segments, "segment", "segments").text);
    if (counts.joints > 0)
        printf("Joints    %s\n", kb_count_text(counts.joints).text);
    if (counts.sensors > 0)
        printf("Sensors   %s, which touch %s\n", kb_count_text(counts.sensors).text,
               counted(kb_world_sensor_events(kb_view_scene(scene).world).touching.count, "body",
                       "bodies")
                   .text);
    if (counts.beams > 0)
        printf("Beams     %s, with %s in %s\n", kb_count_text(counts.beams).text,
               counted(counts.beam_segments, "segment", "segments").text,
               counted(counts.paths, "path", "paths").text);
    if (counts.queries > 0)
        printf("Queries   %s, which found %s\n", kb_count_text(counts.queries).text,
               counted(counts.overlaps, "body", "bodies").text);
    if (counts.sweeps > 0)
        printf("Sweeps    %s, with %s\n", kb_count_text(counts.sweeps).text,
               counted(counts.sweep_hits, "hit", "hits").text);
    if (counts.pair_queries > 0)
        printf("Pairs     %s\n", kb_count_text(counts.pairs).text);
    print_rules(scene, &counts);
    printf("Checksum  %016" PRIx64 "\n", kb_scene_checksum(scene));
}

static bool report(const kb_scene *scene, const kb_options *options, kb_error *error) {
    if (!options->json && !kb_is_stdout(options->replay) && !kb_is_stdout(options->capture)) {
        print_summary(scene);
        return true;
    }
    if (options->json && !write_state(scene, options->json, error))
        return false;
    print_escaped(stderr, "kinebench: ", kb_scene_count(scene).escaped);
    return true;
}

static bool simulate_on(kb_pool *pool, const kb_options *options, kb_error *error) {
    kb_runtime runtime = {.isa = (kb_isa)options->isas.values[0],
                          .scheduler = kb_pool_scheduler(pool)};
    kb_budget budget = {.limit = kb_available_memory()};
    kb_scene *scene = NULL;
    bool done = kb_scene_load(options->operands[0], &runtime, &budget, &scene, error) &&
                (options->capture ? play_into_capture(scene, options, error)
                                  : play(scene, options, NULL, error)) &&
                report(scene, options, error);
    if (done)
        kb_print_scene_warnings(kb_warnings_of_scene(scene));
    kb_scene_destroy(scene);
    return done;
}

static bool simulate(const kb_options *options, kb_error *error) {
    kb_pool_def def = kb_default_pool_def();
    def.threads = options->threads.values[0];
    kb_pool *pool = NULL;
    kb_status status = kb_pool_create(&def, &pool);
    if (status != KB_OK)
        return kb_fail(error, "--threads: cannot start them: %s", kb_status_text(status));
    bool done = simulate_on(pool, options, error);
    kb_pool_destroy(pool);
    return done;
}

static kb_exit perform(const kb_options *options, kb_error *error) {
    return simulate(options, error) ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
}

const kb_command kb_simulate_command = {
    .syntax =
        {.name = "simulate",
         .operands = "SCENE",
         .summary = "Steps a scene file, and shows or writes its final state",
         .details =
             "Prints a summary, or with --json writes the whole state. --replay records a page to\n"
             "watch, and --capture a file for run, sweep, profile and kinebench-peers to time.\n"
             "--steps 0 shows the scene as written. docs/scenes.md describes scenes and states.\n",
         .min_operands = 1,
         .max_operands = 1,
         .accepted = KB_OPTION_STEPS | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_JSON |
                     KB_OPTION_REPLAY | KB_OPTION_CAPTURE,
         .required = KB_OPTION_STEPS,
         .written = KB_OPTION_CAPTURE,
         .single = KB_OPTION_ISA | KB_OPTION_THREADS},
    .perform = perform,
};
