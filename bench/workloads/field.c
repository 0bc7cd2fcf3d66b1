#include "workloads/field.h"

#include "workloads/first_touch.h"
#include "workloads/streams.h"

#include <kinebench/index.h>
#include <kinebench/system.h>
#include <stdlib.h>

enum {
    CLUSTERS = 16,
    FLOAT_COLUMNS = 16,
    CANDIDATE_BATCH = 1024,
};

static void store(float *const columns[3], uint32_t body, kb_vec3 value) {
    columns[0][body] = value.x;
    columns[1][body] = value.y;
    columns[2][body] = value.z;
}

static kb_vec3 load(float *const columns[3], uint32_t body) {
    return kb_v3(columns[0][body], columns[1][body], columns[2][body]);
}

static kb_status allocate_columns(kb_field *field, uint32_t capacity,
                                  const kb_scheduler *scheduler) {
    // An odd number of cache lines to a column keeps the columns out of each other's cache sets.
    size_t stride = ((size_t)capacity / 16 + 1) | 1;
    stride *= 16;
    float *next = kb_allocate_aligned(64, stride * (FLOAT_COLUMNS + 1) * sizeof(float));
    if (!next)
        return KB_OUT_OF_MEMORY;
    kb_clear_on_workers(scheduler, next, FLOAT_COLUMNS, (uint32_t)stride, sizeof(float));
    for (int axis = 0; axis < 3; axis++) {
        field->position[axis] = next;
        field->size[axis] = next + stride;
        field->velocity[axis] = next + 2 * stride;
        field->start[axis] = next + 3 * stride;
        next += 4 * stride;
    }
    for (int part = 0; part < 4; part++, next += stride)
        field->rotation[part] = next;
    field->shape = (uint8_t *)next;
    kb_clear_on_workers(scheduler, next, 1, capacity, sizeof *field->shape);
    return KB_OK;
}

static void append(kb_field *field, kb_shape shape, kb_vec3 size, kb_pose pose, kb_vec3 velocity) {
    uint32_t body = field->count++;
    field->shape[body] = (uint8_t)shape;
    store(field->size, body, size);
    store(field->position, body, pose.position);
    store(field->start, body, pose.position);
    store(field->velocity, body, velocity);
    store(field->rotation, body, kb_v3(pose.rotation.x, pose.rotation.y, pose.rotation.z));
    field->rotation[3][body] = pose.rotation.w;
}

static void append_random(kb_field *field, kb_random *random, kb_vec3 position, float scale) {
    // Shapes alternate, and swap places every hundred so that the large bodies are of both kinds.
    bool box = (field->count + field->count / 100) % 2;
    kb_vec3 size = kb_random_point(random, kb_v3(0.3F, 0.3F, 0.3F), kb_v3(0.8F, 0.8F, 0.8F));
    kb_pose pose = {position, kb_no_rotation()};
    if (box)
        pose.rotation = kb_random_rotation(random);
    else
        size = kb_v3(size.x, size.x, size.x);
    kb_vec3 heading = kb_random_direction(random);
    float speed = kb_random_between(random, 1, 10);
    append(field, box ? KB_SHAPE_BOX : KB_SHAPE_SPHERE, kb_scale(size, scale), pose,
           kb_scale(heading, speed));
}

static void fill_evenly(kb_field *field, kb_random *random, uint32_t count) {
    field->side = 2 * kb_cube_root(count);
    for (uint32_t i = 0; i < count; i++)
        append_random(field, random, kb_field_point(field, random), 1);
}

static void fill_clusters(kb_field *field, kb_random *random, uint32_t count) {
    field->side = 4 * kb_cube_root(count);
    kb_vec3 centres[CLUSTERS];
    for (int i = 0; i < CLUSTERS; i++)
        centres[i] = kb_scale(kb_field_point(field, random), 0.6F);
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 centre = centres[kb_random_below(random, CLUSTERS)];
        kb_vec3 offset;
        offset.x = kb_random_bell(random);
        offset.y = kb_random_bell(random);
        offset.z = kb_random_bell(random);
        append_random(field, random, kb_add_scaled(centre, offset, field->side / 20),
                      i % 100 == 99 ? 8 : 1);
    }
}

kb_status kb_generate_shared_field(kb_field *field, kb_field_kind kind, uint32_t count,
                                   uint64_t seed, const kb_scheduler *scheduler) {
    *field = (kb_field){0};
    if (count == 0)
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    kb_status status = allocate_columns(field, count + KB_FIELD_WALLS, scheduler);
    if (status != KB_OK)
        return status;
    kb_random random = kb_open_stream(seed, KB_STREAM_FIELD);
    if (kind == KB_FIELD_CLUSTERED)
        fill_clusters(field, &random, count);
    else
        fill_evenly(field, &random, count);
    return KB_OK;
}

kb_status kb_generate_field(kb_field *field, kb_field_kind kind, uint32_t count, uint64_t seed) {
    return kb_generate_shared_field(field, kind, count, seed, NULL);
}

void kb_free_field(kb_field *field) {
    kb_free_aligned(field->position[0]);
    *field = (kb_field){0};
}

void kb_enclose_field(kb_field *field) {
    const float half_thickness = 0.5F;
    float centre = field->side / 2 + half_thickness;
    for (int wall = 0; wall < KB_FIELD_WALLS; wall++) {
        // Each wall reaches halfway into its neighbours, so that the room has no seam.
        float size[3] = {centre, centre, centre};
        float position[3] = {0, 0, 0};
        size[wall / 2] = half_thickness;
        position[wall / 2] = wall % 2 ? centre : -centre;
        kb_pose pose = {kb_v3(position[0], position[1], position[2]), kb_no_rotation()};
        append(field, KB_SHAPE_BOX, kb_v3(size[0], size[1], size[2]), pose, kb_v3(0, 0, 0));
    }
}

void kb_move_field(kb_field *field, uint32_t frame) {
    uint32_t steps = frame < KB_FIELD_FRAMES / 2 ? frame + 1 : KB_FIELD_FRAMES - 1 - frame;
    float time = (float)steps * KB_FIELD_DT;
    for (int axis = 0; axis < 3; axis++)
        for (uint32_t i = 0; i < field->count; i++)
            field->position[axis][i] = field->start[axis][i] + field->velocity[axis][i] * time;
}

kb_shapes kb_field_shapes(const kb_field *field) {
    kb_shapes shapes = {.count = field->count, .shape = field->shape};
    for (int axis = 0; axis < 3; axis++) {
        shapes.position[axis] = field->position[axis];
        shapes.size[axis] = field->size[axis];
    }
    for (int part = 0; part < 4; part++)
        shapes.rotation[part] = field->rotation[part];
    return shapes;
}

kb_body_def kb_field_body(const kb_field *field, uint32_t body) {
    kb_body_def def = kb_default_body_def();
    def.shape = (kb_shape)field->shape[body];
    def.radius = field->size[0][body];
    def.half_extents = load(field->size, body);
    def.position = load(field->position, body);
    def.velocity = load(field->velocity, body);
    kb_vec3 axis = load(field->rotation, body);
    def.rotation = (kb_quat){axis.x, axis.y, axis.z, field->rotation[3][body]};
    return def;
}

kb_vec3 kb_field_point(const kb_field *field, kb_random *random) {
    float half = field->side / 2;
    return kb_random_point(random, kb_v3(-half, -half, -half), kb_v3(half, half, half));
}

static kb_status keep_free_candidates(const kb_field *field, kb_index *index, kb_random *random,
                                      kb_vec3 *points, uint32_t count) {
    kb_query candidates[CANDIDATE_BATCH];
    for (uint32_t kept = 0; kept < count;) {
        for (int i = 0; i < CANDIDATE_BATCH; i++)
            candidates[i] = kb_sphere_query(kb_field_point(field, random), KB_CLEARANCE);
        kb_overlaps found;
        kb_status status = kb_index_query(index, candidates, CANDIDATE_BATCH, &found);
        if (status != KB_OK)
            return status;
        uint32_t before = kept;
        for (int i = 0; i < CANDIDATE_BATCH && kept < count; i++)
            if (found.first[i] == found.first[i + 1])
                points[kept++] = candidates[i].position;
        if (kept == before)
            return KB_INVALID_ARGUMENT; // the field has no room left
    }
    return KB_OK;
}

kb_status kb_field_free_points(const kb_field *field, kb_random *random, kb_vec3 *points,
                               uint32_t count) {
    kb_index *index = NULL;
    kb_shapes shapes = kb_field_shapes(field);
    kb_status status = kb_index_create(NULL, &index);
    if (status == KB_OK)
        status = kb_index_set_shapes(index, &shapes);
    if (status == KB_OK)
        status = keep_free_candidates(field, index, random, points, count);
    kb_index_destroy(index);
    return status;
}
