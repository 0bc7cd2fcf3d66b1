#include "commands/scene_subject.h"

#include "capture/choice.h"
#include "common/clock.h"
#include "scene/scene.h"

#include <kinebench/math.h>
#include <stdlib.h>

// Two things read every body, and would hide the true frame of a scene with more bodies than this:
// - The first step sets up a collider for each new body. A large scene takes that step as part of
//   its build, and its iterations start after it.
// - A checksum of the whole state pushes the frame's own data out of the caches. A large scene
//   takes one only after its last frame.
#define MAX_BODIES_OF_SMALL_SCENE 4096

typedef struct running_scene {
    kb_scene_subject *source;
    kb_scene *scene;
    double first_step_seconds; // 0 unless that step is part of the build
} running_scene;

static bool is_large(const kb_scene_subject *source) {
    return source->bodies > MAX_BODIES_OF_SMALL_SCENE;
}

// The message for a failure is in `failure`, so any status but KB_OK will do.
static kb_status status_of(bool fine) {
    return fine ? KB_OK : KB_INVALID_ARGUMENT;
}

static void destroy(void *state) {
    running_scene *running = state;
    if (running->scene)
        kb_scene_destroy(running->scene);
    free(running);
}

static bool finish_build(running_scene *running) {
    if (!is_large(running->source))
        return true;
    double start = kb_wall_seconds();
    bool stepped = kb_scene_step(running->scene, &running->source->failure);
    running->first_step_seconds = kb_wall_seconds() - start;
    return stepped;
}

static kb_status create(void *self, const kb_workload_setup *setup, kb_budget *budget,
                        void **state) {
    kb_scene_subject *source = self;
    running_scene *running = calloc(1, sizeof *running);
    if (!running)
        return status_of(kb_fail(&source->failure, "%s: out of memory", source->path));
    running->source = source;
    bool fine = kb_scene_parse(source->path, source->file.bytes, source->file.size, &setup->runtime,
                               budget, &running->scene, &source->failure) &&
                finish_build(running) && kb_scene_keep_start(running->scene, &source->failure);
    if (!fine) {
        destroy(running);
        return status_of(false);
    }
    *state = running;
    return kb_world_set_observer(kb_view_scene(running->scene).world, &setup->observer);
}

static void get_set_up_times(const void *state, double *load, double *build) {
    const running_scene *running = state;
    kb_scene_times times = kb_scene_set_up_times(running->scene);
    *load = running->source->read_seconds + times.load_seconds;
    *build = times.build_seconds + running->first_step_seconds;
}

static kb_status prepare(void *state, uint32_t part) {
    running_scene *running = state;
    return status_of(part > 0 || kb_scene_restart(running->scene, &running->source->failure));
}

static kb_status run(void *state, uint32_t part) {
    running_scene *running = state;
    (void)part;
    kb_error *failure = &running->source->failure;
    return status_of(kb_scene_step(running->scene, failure) &&
                     kb_scene_observe(running->scene, failure));
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    running_scene *running = state;
    const kb_scene_subject *source = running->source;
    bool whole = !is_large(source) || part + 1 == source->workload.parts;
    uint64_t frame =
        whole ? kb_scene_checksum(running->scene) : kb_scene_search_checksum(running->scene);
    result->checksum = kb_checksum(result->checksum, &frame, sizeof frame);
    result->items++;
    return KB_OK;
}

static bool count_contents(kb_scene_subject *scene, kb_error *error) {
    kb_budget budget = {.limit = kb_available_memory()};
    kb_scene *loaded = NULL;
    if (!kb_scene_parse(scene->path, scene->file.bytes, scene->file.size, &(kb_runtime){0}, &budget,
                        &loaded, error))
        return false;
    scene->bodies = kb_scene_count(loaded).bodies;
    scene->warnings = *kb_warnings_of_scene(loaded);
    kb_scene_destroy(loaded);
    return true;
}

bool kb_open_scene_subject(kb_scene_subject *scene, const kb_options *options, json_t *context,
                           kb_error *error) {
    const char *path = options->scene;
    *scene = (kb_scene_subject){
        .subject = {.workload = &scene->workload,
                    .create = create,
                    .source = scene,
                    .get_set_up_times = get_set_up_times,
                    .failure = &scene->failure},
        .workload = {.name = "scene.frame",
                     .unit = "frames",
                     .has_kernels = true,
                     .frames = true,
                     .prepare = prepare,
                     .run = run,
                     .digest = digest,
                     .destroy = destroy},
        .path = path,
        .failure = {"out of memory"},
    };
    kb_option choosing = options->given & (KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_SEED);
    if (choosing)
        return kb_fail(error, "--scene: does not go with %s, which is for the built-in workloads",
                       kb_first_option_name(choosing));
    if (!kb_choose_scene_steps(options, &scene->workload.parts, error))
        return false;
    json_object_set_new(context, "scene", json_string(path));
    json_object_set_new(context, "scene_steps", json_integer(scene->workload.parts));
    double start = kb_wall_seconds();
    if (!kb_read_input(path, &scene->file, error))
        return false;
    scene->read_seconds = kb_wall_seconds() - start;
    return count_contents(scene, error);
}

void kb_close_scene_subject(kb_scene_subject *scene) {
    free(scene->file.bytes);
    scene->file = (kb_file_text){0};
}
