// Stores each hull and compound once, and reads the sweeps, which may use them, into a frame.
#include "output/replay/recorder.h"

enum {
    MAX_MODELS = 2000, // each hull is a draw call
    MAX_HULL_CORNERS = 100000,
    MAX_PARTS = 20000,
    MAX_DRAWN_PARTS = 200000, // of all the bodies
};

kb_form_row kb_describe_form(const kb_placed_form *placed, uint32_t model) {
    kb_vec3 position = placed->pose.position, size = placed->form.size;
    kb_quat rotation = placed->pose.rotation;
    return (kb_form_row){placed->form.shape, model,      position.x, position.y,
                         position.z,         rotation.x, rotation.y, rotation.z,
                         rotation.w,         size.x,     size.y,     size.z};
}

// 0 unless it has been stored.
static uint32_t find_model(const kb_replay *replay, const kb_geometry *geometry) {
    uintptr_t address = (uintptr_t)geometry;
    return (uint32_t)json_integer_value(
        json_object_getn(replay->model_indices, (const char *)&address, sizeof address));
}

// Makes a model of the next `rows` rows of `table`, unless that is past `limit`.
static uint32_t add_model(kb_replay *replay, const kb_geometry *geometry, size_t table,
                          uint32_t rows, size_t limit) {
    size_t first = kb_tape_row_count(&replay->fixed, table);
    uint32_t model = (uint32_t)kb_tape_row_count(&replay->fixed, KB_MODEL_ROWS) + 1;
    if (model > MAX_MODELS || first + rows > limit)
        return 0;
    kb_tape_add(&replay->fixed, KB_MODEL_ROWS, &(kb_model_row){(double)first, rows});
    uintptr_t address = (uintptr_t)geometry;
    replay->failed |= json_object_setn_new_nocheck(replay->model_indices, (const char *)&address,
                                                   sizeof address, json_integer(model)) != 0;
    return model;
}

static uint32_t hull_model(kb_replay *replay, const kb_geometry *geometry) {
    uint32_t model = find_model(replay, geometry);
    if (model > 0)
        return model;
    const kb_hull *hull = &geometry->hull;
    model = add_model(replay, geometry, KB_HULL_CORNER_ROWS, hull->first_corner[hull->face_count],
                      MAX_HULL_CORNERS);
    for (uint32_t face = 0; model > 0 && face < hull->face_count; face++) {
        uint32_t end = hull->first_corner[face + 1];
        for (uint32_t corner = hull->first_corner[face]; corner < end; corner++) {
            uint32_t at = hull->corners[corner];
            kb_tape_add(&replay->fixed, KB_HULL_CORNER_ROWS,
                        &(kb_hull_corner_row){hull->vertex[0][at], hull->vertex[1][at],
                                              hull->vertex[2][at], corner + 1 == end});
        }
    }
    return model;
}

static uint32_t compound_model(kb_replay *replay, const kb_geometry *geometry) {
    uint32_t model = find_model(replay, geometry);
    if (model > 0)
        return model;
    model = add_model(replay, geometry, KB_PART_ROWS, geometry->info.part_count, MAX_PARTS);
    for (uint32_t i = 0; model > 0 && i < geometry->info.part_count; i++) {
        const kb_placed_form *part = &geometry->parts[i];
        uint32_t hull = part->form.geometry ? hull_model(replay, part->form.geometry) : 0;
        replay->boxed += part->form.geometry && hull == 0;
        kb_form_row row = kb_describe_form(part, hull);
        kb_tape_add(&replay->fixed, KB_PART_ROWS, &row);
    }
    return model;
}

static uint32_t model_of(kb_replay *replay, const kb_geometry *geometry) {
    return geometry->info.shape == KB_SHAPE_HULL ? hull_model(replay, geometry)
                                                 : compound_model(replay, geometry);
}

void kb_record_models(kb_replay *replay, const kb_scene_view *view) {
    kb_scene_counts counts = kb_scene_count(replay->scene);
    kb_fit_sample(replay, KB_SAMPLE_SWEEPS, counts.sweeps);
    for (uint32_t i = 0; i < counts.sweeps; i++) {
        const kb_geometry *hull = view->sweeps[i].convex.hull;
        if (hull && kb_in_sample(replay, KB_SAMPLE_SWEEPS, i))
            replay->boxed += hull_model(replay, hull) == 0;
    }
    const kb_geometry *const *geometry = kb_world_body_columns(view->world).geometry;
    kb_fit_sample(replay, KB_SAMPLE_BODIES, counts.bodies);
    uint64_t drawn_parts = 0;
    for (uint32_t body = 0; body < counts.bodies; body++) {
        if (!geometry[body] || !KB_REPLAY_REACH(replay, models, body))
            continue;
        bool sampled = kb_in_sample(replay, KB_SAMPLE_BODIES, body);
        uint32_t parts = geometry[body]->info.part_count;
        drawn_parts += sampled ? parts : 0;
        if (parts == 0 || drawn_parts <= MAX_DRAWN_PARTS)
            replay->models.at[body] = model_of(replay, geometry[body]);
        replay->boxed += sampled && replay->models.at[body] == 0;
    }
}

void kb_record_sweeps(kb_replay *replay, const kb_scene_view *view) {
    uint32_t count = kb_scene_count(replay->scene).sweeps;
    for (uint32_t i = 0; i < count; i++) {
        const kb_sweep *sweep = &view->sweeps[i];
        const kb_sweep_hit *hit = &view->sweep_hits[i];
        kb_placed_form start;
        if (!kb_in_sample(replay, KB_SAMPLE_SWEEPS, i) ||
            kb_place_convex(&sweep->convex, &start) != KB_OK)
            continue;
        kb_vec3 way = kb_scale(kb_normalize(sweep->direction), hit->distance);
        kb_tape_add(
            &replay->frames, KB_SWEEP_ROWS,
            &(kb_sweep_row){kb_describe_form(&start, find_model(replay, start.form.geometry)),
                            way.x, way.y, way.z, hit->body == KB_NO_BODY ? 0 : hit->body + 1.0,
                            hit->point.x, hit->point.y, hit->point.z});
    }
}
