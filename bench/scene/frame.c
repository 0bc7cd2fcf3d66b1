// Running a loaded scene.
#include "scene/contents.h"

#include <inttypes.h>

bool kb_scene_check(const kb_scene *scene, kb_status status, const char *what, kb_error *error) {
    return kb_check_status(status, scene->budget, what, error) ||
           kb_fail(error, "%s: %s", scene->path, error->text);
}

static kb_world_info info_of(const kb_scene *scene) {
    kb_world_info info = {0};
    kb_world_get_info(scene->now.world, &info);
    return info;
}

static kb_status copy_progress(kb_progress *to, const kb_progress *from) {
    to->bot = from->bot;
    to->next_event = from->next_event;
    kb_status status = kb_play_copy(to->play, from->play);
    return status == KB_OK && from->game ? kb_game_copy(to->game, from->game) : status;
}

bool kb_scene_keep_start(kb_scene *scene, kb_error *error) {
    kb_world_def def = info_of(scene).def;
    kb_status status = scene->start.world ? KB_OK : kb_create_progress(scene, &def, &scene->start);
    if (status == KB_OK)
        status = copy_progress(&scene->start, &scene->now);
    return kb_scene_check(scene, status, "a copy of the first state", error);
}

bool kb_scene_restart(kb_scene *scene, kb_error *error) {
    scene->paths = (kb_paths){0};
    scene->overlaps = (kb_overlaps){0};
    kb_pair_query *queries = scene->pair_queries.at;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        queries[i].found = (kb_pairs){0};
    scene->swept = false;
    return kb_scene_check(scene, copy_progress(&scene->now, &scene->start), "restart", error);
}

// The world goes on once a level is won or lost, so that what is falling lands.
static kb_status step_level(kb_scene *scene) {
    kb_progress *now = &scene->now;
    kb_status status = scene->has_bot ? kb_bot_play(&now->bot, now->game) : KB_OK;
    if (status == KB_OK)
        status = kb_game_begin_step(now->game);
    if (status == KB_OK)
        status = kb_play_step(now->play);
    return status == KB_OK ? kb_game_end_step(now->game) : status;
}

bool kb_scene_step(kb_scene *scene, kb_error *error) {
    uint64_t step = info_of(scene).steps;
    kb_status status = kb_fire_events(scene, step);
    if (status == KB_OK)
        status = scene->now.game ? step_level(scene) : kb_play_step(scene->now.play);
    if (status == KB_OK)
        return true;
    if (status == KB_UNSTABLE)
        return kb_fail(error,
                       "%s: substeps: too few at step %" PRIu64
                       " for the rope of a hook, or of a block that began to move; give more, or "
                       "leave the key out",
                       scene->path, step);
    kb_error place;
    kb_describe_error(&place, "step %" PRIu64, step);
    return kb_scene_check(scene, status, place.text, error);
}

static kb_status keep_pairs(const kb_scene *scene, kb_pair_query *query) {
    query->kept.count = 0;
    KB_TRY(KB_APPEND(&scene->memory, query->kept, query->found.pairs, query->found.count));
    query->found.pairs = query->kept.at;
    return KB_OK;
}

static bool find_pairs_alone(kb_scene *scene, kb_pair_query *query, kb_error *error) {
    kb_frame_result found;
    kb_status status =
        kb_world_run_frame(scene->now.world, &(kb_frame_def){.pair_layers = query->layers}, &found);
    query->found = found.pairs;
    if (status == KB_OK)
        status = keep_pairs(scene, query);
    if (status == KB_OK)
        return true;
    kb_error what;
    kb_describe_error(&what, "queries[%u]: the pair list", query->index);
    return kb_scene_check(scene, status, what.text, error);
}

static bool cast_sweeps(kb_scene *scene, kb_error *error) {
    if (scene->sweeps.count == 0)
        return true;
    kb_status status = kb_world_sweep(scene->now.world, scene->sweeps.at,
                                      (uint32_t)scene->sweeps.count, scene->sweep_hits.at);
    scene->swept = status == KB_OK;
    return kb_scene_check(scene, status, "the sweeps", error);
}

// The frame's graph has one search for pairs, which goes to the scene's last.
bool kb_scene_observe(kb_scene *scene, kb_error *error) {
    kb_pair_query *queries = scene->pair_queries.at, *last = NULL;
    for (size_t i = 0; i < scene->pair_queries.count; i++) {
        if (last && !find_pairs_alone(scene, last, error))
            return false;
        last = &queries[i];
    }
    kb_frame_def def = {.queries = scene->queries.at,
                        .query_count = (uint32_t)scene->queries.count,
                        .beams = true,
                        .pair_layers = last ? last->layers : 0};
    kb_frame_result found;
    kb_status status = kb_world_run_frame(scene->now.world, &def, &found);
    scene->paths = found.paths;
    scene->overlaps = found.overlaps;
    if (last)
        last->found = found.pairs;
    // The graph does not say which search failed, so the pairs are tried by themselves.
    if (status != KB_OK && last && !find_pairs_alone(scene, last, error))
        return false;
    return kb_scene_check(scene, status, "the beams and queries", error) &&
           cast_sweeps(scene, error);
}

// Path by path, since what lies between the paths is unspecified.
static uint64_t add_paths(uint64_t checksum, const kb_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        kb_path path = paths->paths[i];
        checksum =
            kb_checksum(checksum, paths->points + path.first, path.point_count * sizeof(kb_vec3));
        checksum =
            kb_checksum(checksum, paths->bodies + path.first, path.point_count * sizeof(uint32_t));
    }
    return checksum;
}

static uint32_t count_overlaps(const kb_overlaps *overlaps) {
    return overlaps->count > 0 ? overlaps->first[overlaps->count] : 0;
}

static uint64_t add_searches(uint64_t checksum, const kb_scene *scene) {
    checksum = add_paths(checksum, &scene->paths);
    const kb_overlaps *overlaps = &scene->overlaps;
    checksum = kb_checksum(checksum, overlaps->first, overlaps->count * sizeof(uint32_t));
    checksum = kb_checksum(checksum, overlaps->bodies, count_overlaps(overlaps) * sizeof(uint32_t));
    const kb_pair_query *queries = scene->pair_queries.at;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        checksum =
            kb_checksum(checksum, queries[i].found.pairs, queries[i].found.count * sizeof(kb_pair));
    if (scene->swept)
        checksum =
            kb_checksum(checksum, scene->sweep_hits.at, scene->sweeps.count * sizeof(kb_sweep_hit));
    return checksum;
}

static uint64_t add_sensors(uint64_t checksum, const kb_scene *scene) {
    if (scene->sensors.count == 0)
        return checksum;
    kb_body_pairs touching = kb_world_sensor_events(scene->now.world).touching;
    return kb_checksum(checksum, touching.pairs, touching.count * sizeof(kb_body_pair));
}

// The state file shows them, and a play's checksum leaves its events out.
static uint64_t add_damage_tags(uint64_t checksum, const kb_play *play) {
    kb_play_events events = kb_play_last_events(play);
    for (uint32_t i = 0; i < events.count; i++)
        if (events.events[i].damage_tag != 0)
            checksum = kb_checksum(checksum, &events.events[i].damage_tag, sizeof(uint32_t));
    return checksum;
}

uint64_t kb_scene_checksum(const kb_scene *scene) {
    const uint64_t parts[] = {kb_play_checksum(scene->now.play),
                              scene->now.game ? kb_game_checksum(scene->now.game) : 0};
    uint64_t checksum = add_damage_tags(kb_checksum(0, parts, sizeof parts), scene->now.play);
    return add_searches(add_sensors(checksum, scene), scene);
}

uint64_t kb_scene_search_checksum(const kb_scene *scene) {
    return add_searches(0, scene);
}

kb_scene_times kb_scene_set_up_times(const kb_scene *scene) {
    return scene->times;
}

kb_scene_counts kb_scene_count(const kb_scene *scene) {
    kb_world_info info = info_of(scene);
    kb_scene_counts counts = {.steps = info.steps,
                              .dt = info.def.dt,
                              .substeps = info.substeps,
                              .bodies = (uint32_t)scene->body_ids.count,
                              .listed_bodies = scene->listed_bodies,
                              .triangles = scene->triangle_count,
                              .ropes = (uint32_t)scene->rope_ids.count,
                              .rope_segments = info.rope_segments,
                              .beams = scene->beam_count,
                              .queries = (uint32_t)scene->queries.count,
                              .pair_queries = (uint32_t)scene->pair_queries.count,
                              .sweeps = (uint32_t)scene->sweeps.count,
                              .joints = (uint32_t)scene->joints.count,
                              .sensors = (uint32_t)scene->sensors.count,
                              .geometries = (uint32_t)scene->geometries.count,
                              .blocks = scene->block_count,
                              .jumpers = kb_play_jumper_columns(scene->now.play).count,
                              .players = (uint32_t)scene->players.count,
                              .grapplers = (uint32_t)scene->grapplers.count,
                              .lasers = (uint32_t)scene->lasers.count,
                              .escaped = info.escaped,
                              .paths = scene->paths.count,
                              .beam_segments = scene->paths.segments,
                              .overlaps = count_overlaps(&scene->overlaps)};
    const kb_pair_query *queries = scene->pair_queries.at;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        counts.pairs += queries[i].found.count;
    for (size_t i = 0; scene->swept && i < scene->sweeps.count; i++)
        counts.sweep_hits += scene->sweep_hits.at[i].body != KB_NO_BODY;
    return counts;
}
