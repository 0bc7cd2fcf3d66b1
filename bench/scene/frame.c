// Running a loaded scene.
#include "scene/contents.h"

bool kb_scene_check(const kb_scene *scene, kb_status status, const char *what, kb_error *error) {
    return kb_check_status(status, scene->budget, what, error) ||
           kb_fail(error, "%s: %s", scene->path, error->text);
}

static kb_world_info info_of(const kb_scene *scene) {
    kb_world_info info = {0};
    kb_world_get_info(scene->world, &info);
    return info;
}

bool kb_scene_keep_start(kb_scene *scene, kb_error *error) {
    kb_world_def def = info_of(scene).def;
    kb_status status = scene->start ? KB_OK : kb_world_create(&def, &scene->start);
    if (status == KB_OK)
        status = kb_world_copy(scene->start, scene->world);
    return kb_scene_check(scene, status, "a copy of the first state", error);
}

bool kb_scene_restart(kb_scene *scene, kb_error *error) {
    scene->paths = (kb_paths){0};
    scene->overlaps = (kb_overlaps){0};
    kb_pair_query *queries = scene->pair_queries.items;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        queries[i].found = (kb_pairs){0};
    return kb_scene_check(scene, kb_world_copy(scene->world, scene->start), "restart", error);
}

const char *kb_scene_phase_name(kb_scene_phase phase) {
    static const char *const names[KB_SCENE_PHASE_COUNT] = {"substeps", "beams", "queries",
                                                            "pairs"};
    return names[phase];
}

bool kb_scene_has_phase(const kb_scene *scene, kb_scene_phase phase) {
    switch (phase) {
    case KB_SCENE_BEAMS:
        return scene->beam_count > 0;
    case KB_SCENE_QUERIES:
        return scene->queries.count > 0;
    case KB_SCENE_PAIRS:
        return scene->pair_queries.count > 0;
    default:
        return true;
    }
}

static kb_status keep_pairs(kb_pair_query *query) {
    query->kept.count = 0;
    if (!kb_array_append(&query->kept, query->found.pairs, query->found.count))
        return KB_OUT_OF_MEMORY;
    query->found.pairs = query->kept.items;
    return KB_OK;
}

static bool find_pairs(kb_scene *scene, kb_error *error) {
    kb_pair_query *queries = scene->pair_queries.items;
    for (size_t i = 0; i < scene->pair_queries.count; i++) {
        kb_status status = kb_world_find_pairs(scene->world, queries[i].layers, &queries[i].found);
        if (status == KB_OK && i + 1 < scene->pair_queries.count)
            status = keep_pairs(&queries[i]);
        if (status != KB_OK) {
            kb_error what;
            kb_describe_error(&what, "queries[%u]: the pair list", queries[i].index);
            return kb_scene_check(scene, status, what.text, error);
        }
    }
    return true;
}

bool kb_scene_run_phase(kb_scene *scene, kb_scene_phase phase, kb_error *error) {
    if (!kb_scene_has_phase(scene, phase))
        return true;
    kb_status status = KB_OK;
    switch (phase) {
    case KB_SCENE_BEAMS:
        status = kb_world_cast_stored(scene->world, &scene->paths);
        break;
    case KB_SCENE_QUERIES:
        status = kb_world_query(scene->world, scene->queries.items, (uint32_t)scene->queries.count,
                                &scene->overlaps);
        break;
    case KB_SCENE_PAIRS:
        return find_pairs(scene, error);
    default:
        status = kb_world_step(scene->world);
    }
    return kb_scene_check(scene, status, kb_scene_phase_name(phase), error);
}

bool kb_scene_step(kb_scene *scene, kb_error *error) {
    return kb_scene_run_phase(scene, KB_SCENE_SUBSTEPS, error);
}

bool kb_scene_observe(kb_scene *scene, kb_error *error) {
    for (kb_scene_phase phase = KB_SCENE_SUBSTEPS + 1; phase < KB_SCENE_PHASE_COUNT; phase++)
        if (!kb_scene_run_phase(scene, phase, error))
            return false;
    return true;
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

uint64_t kb_scene_checksum(const kb_scene *scene) {
    uint64_t checksum = add_paths(kb_world_checksum(scene->world), &scene->paths);
    const kb_overlaps *overlaps = &scene->overlaps;
    checksum = kb_checksum(checksum, overlaps->first, overlaps->count * sizeof(uint32_t));
    checksum = kb_checksum(checksum, overlaps->bodies, count_overlaps(overlaps) * sizeof(uint32_t));
    const kb_pair_query *queries = scene->pair_queries.items;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        checksum =
            kb_checksum(checksum, queries[i].found.pairs, queries[i].found.count * sizeof(kb_pair));
    return checksum;
}

kb_scene_counts kb_scene_count(const kb_scene *scene) {
    kb_world_info info = info_of(scene);
    kb_scene_counts counts = {.steps = info.steps,
                              .dt = info.def.dt,
                              .substeps = info.substeps,
                              .bodies = (uint32_t)scene->body_ids.count,
                              .triangles = scene->triangle_count,
                              .ropes = (uint32_t)scene->rope_ids.count,
                              .rope_segments = info.rope_segments,
                              .beams = scene->beam_count,
                              .queries = (uint32_t)scene->queries.count,
                              .pair_queries = (uint32_t)scene->pair_queries.count,
                              .escaped = info.escaped,
                              .paths = scene->paths.count,
                              .beam_segments = scene->paths.segments,
                              .overlaps = count_overlaps(&scene->overlaps)};
    const kb_pair_query *queries = scene->pair_queries.items;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        counts.pairs += queries[i].found.count;
    return counts;
}
