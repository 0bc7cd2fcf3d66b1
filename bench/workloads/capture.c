#include "workloads/capture.h"

#include "workloads/families.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHAPE_COLUMNS = 8, // a centre, half extents, and the zeros and ones of the rotation
};

// Each workload uses its own few of the members.
typedef struct playback {
    const kb_capture *capture;

    kb_broadphase *broadphase;
    kb_pairs pairs;

    kb_index *index; // of the frame's boxes, or of the level
    float *columns;  // of `shapes`, or of `hits`
    uint8_t *shape;
    kb_shapes shapes;
    kb_overlaps overlaps;

    kb_ray_hits hits;
    bool *blocked;
} playback;

static void destroy(void *state) {
    playback *self = state;
    if (!self)
        return;
    kb_broadphase_destroy(self->broadphase);
    kb_index_destroy(self->index);
    free(self->columns);
    free(self->shape);
    free(self->hits.triangle);
    free(self->blocked);
    free(self);
}

static kb_status set_up_pairs(void *state, const kb_workload_setup *setup) {
    playback *self = state;
    self->capture = setup->capture;
    return kb_broadphase_create(&setup->runtime, &self->broadphase);
}

static kb_status create_pairs(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(playback), set_up_pairs, destroy, state);
}

static kb_status find_pairs(void *state, uint32_t frame) {
    playback *self = state;
    return kb_broadphase_find_box_pairs(self->broadphase, &self->capture->frames[frame].boxes,
                                        &self->pairs);
}

static kb_status digest_pairs(void *state, uint32_t frame, kb_workload_result *result) {
    const playback *self = state;
    kb_digest_pairs(result, self->capture->frames[frame].boxes.count, self->pairs.pairs,
                    self->pairs.count);
    return KB_OK;
}

static kb_task get_pairs_task(const void *state, uint32_t frame) {
    const playback *self = state;
    const kb_capture_frame *input = &self->capture->frames[frame];
    return (kb_task){.boxes = input->boxes, .ids = input->ids, .pairs = self->pairs};
}

static kb_status set_up_queries(void *state, const kb_workload_setup *setup) {
    playback *self = state;
    self->capture = setup->capture;
    size_t room = self->capture->most_boxes;
    self->columns = calloc(SHAPE_COLUMNS * room, sizeof(float));
    self->shape = malloc(room);
    if (!self->columns || !self->shape)
        return KB_OUT_OF_MEMORY;
    memset(self->shape, KB_SHAPE_BOX, room);
    float *zeros = self->columns + 6 * room, *ones = zeros + room;
    for (size_t i = 0; i < room; i++)
        ones[i] = 1;
    self->shapes = (kb_shapes){.shape = self->shape, .rotation = {zeros, zeros, zeros, ones}};
    return kb_index_create(&setup->runtime, &self->index);
}

static kb_status create_queries(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(playback), set_up_queries, destroy, state);
}

// An index takes centres and half extents. As for any other code, the input is put in the form that
// it takes before the clock starts.
static kb_status make_shapes(void *state, uint32_t frame) {
    playback *self = state;
    const kb_boxes *boxes = &self->capture->frames[frame].boxes;
    size_t room = self->capture->most_boxes;
    for (size_t axis = 0; axis < 3; axis++) {
        float *centre = self->columns + axis * room, *half = centre + 3 * room;
        for (uint32_t i = 0; i < boxes->count; i++) {
            centre[i] = (boxes->low[axis][i] + boxes->high[axis][i]) / 2;
            half[i] = (boxes->high[axis][i] - boxes->low[axis][i]) / 2;
        }
        self->shapes.position[axis] = centre;
        self->shapes.size[axis] = half;
    }
    self->shapes.count = boxes->count;
    return KB_OK;
}

static kb_status run_queries(void *state, uint32_t frame) {
    static const uint32_t none = 0;
    playback *self = state;
    const kb_capture_frame *input = &self->capture->frames[frame];
    self->overlaps = (kb_overlaps){.first = &none, .bodies = &none};
    if (input->query_count == 0)
        return KB_OK;
    kb_status status = kb_index_set_shapes(self->index, &self->shapes);
    return status == KB_OK
               ? kb_index_query(self->index, input->queries, input->query_count, &self->overlaps)
               : status;
}

static kb_status digest_queries(void *state, uint32_t frame, kb_workload_result *result) {
    (void)frame;
    const playback *self = state;
    result->items += self->overlaps.count;
    result->checksum = kb_checksum_overlaps(result->checksum, &self->overlaps);
    return KB_OK;
}

static kb_task get_queries_task(const void *state, uint32_t frame) {
    const playback *self = state;
    const kb_capture_frame *input = &self->capture->frames[frame];
    return (kb_task){.boxes = input->boxes,
                     .ids = input->ids,
                     .shapes = self->shapes,
                     .queries = input->queries,
                     .query_count = input->query_count,
                     .overlaps = self->overlaps};
}

static kb_status index_level(void *state) {
    playback *self = state;
    kb_placed_mesh placed = {.mesh = self->capture->level, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(self->index, &placed, 1);
}

static kb_status set_up_rays(void *state, const kb_workload_setup *setup) {
    playback *self = state;
    self->capture = setup->capture;
    size_t room = self->capture->most_rays;
    self->columns = calloc(4 * room, sizeof(float));
    self->hits.triangle = calloc(room, sizeof(uint32_t));
    if (!self->columns || !self->hits.triangle)
        return KB_OUT_OF_MEMORY;
    self->hits.distance = self->columns;
    for (size_t axis = 0; axis < 3; axis++)
        self->hits.normal[axis] = self->columns + (1 + axis) * room;
    return kb_index_create(&setup->runtime, &self->index);
}

static kb_status create_rays(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(playback), set_up_rays, destroy, state);
}

// Otherwise a ray that was skipped would pass, with its answer from the last iteration.
static kb_status clear_hits(void *state, uint32_t frame) {
    playback *self = state;
    memset(self->hits.distance, 0, sizeof(float) * self->capture->frames[frame].rays.count);
    return KB_OK;
}

static kb_status cast_rays(void *state, uint32_t frame) {
    playback *self = state;
    return kb_index_closest_hits(self->index, &self->capture->frames[frame].rays, &self->hits);
}

static kb_status digest_rays(void *state, uint32_t frame, kb_workload_result *result) {
    const playback *self = state;
    const kb_ray_hits *hits = &self->hits;
    size_t count = self->capture->frames[frame].rays.count;
    result->items += count;
    result->checksum = kb_checksum(result->checksum, hits->distance, sizeof(float) * count);
    for (int axis = 0; axis < 3; axis++)
        result->checksum = kb_checksum(result->checksum, hits->normal[axis], sizeof(float) * count);
    result->checksum = kb_checksum(result->checksum, hits->triangle, sizeof(uint32_t) * count);
    return KB_OK;
}

static kb_task get_rays_task(const void *state, uint32_t frame) {
    const playback *self = state;
    return (kb_task){.mesh = self->capture->level,
                     .rays = self->capture->frames[frame].rays,
                     .distance = self->hits.distance};
}

static kb_status set_up_sight_rays(void *state, const kb_workload_setup *setup) {
    playback *self = state;
    self->capture = setup->capture;
    self->blocked = calloc(self->capture->most_sight_rays, sizeof(bool));
    return self->blocked ? kb_index_create(&setup->runtime, &self->index) : KB_OUT_OF_MEMORY;
}

static kb_status create_sight_rays(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(playback), set_up_sight_rays, destroy, state);
}

static kb_status clear_blocked(void *state, uint32_t frame) {
    playback *self = state;
    memset(self->blocked, 0, sizeof(bool) * self->capture->frames[frame].sight_rays.count);
    return KB_OK;
}

static kb_status cast_sight_rays(void *state, uint32_t frame) {
    playback *self = state;
    return kb_index_any_hits(self->index, &self->capture->frames[frame].sight_rays, self->blocked);
}

static kb_status digest_sight_rays(void *state, uint32_t frame, kb_workload_result *result) {
    const playback *self = state;
    size_t count = self->capture->frames[frame].sight_rays.count;
    result->items += count;
    result->checksum = kb_checksum(result->checksum, self->blocked, count);
    return KB_OK;
}

static kb_task get_sight_rays_task(const void *state, uint32_t frame) {
    const playback *self = state;
    return (kb_task){.mesh = self->capture->level,
                     .rays = self->capture->frames[frame].sight_rays,
                     .blocked = self->blocked};
}

#define CAPTURED .has_kernels = true, .destroy = destroy

const kb_workload kb_captured_pairs = {
    CAPTURED,
    .name = "overlap.pairs",
    .unit = "bodies",
    .bytes_per_size = 250,
    .task_kind = KB_TASK_PAIRS,
    .create = create_pairs,
    .run = find_pairs,
    .digest = digest_pairs,
    .get_task = get_pairs_task,
};

const kb_workload kb_captured_queries = {
    CAPTURED,
    .name = "overlap.query",
    .unit = "queries",
    .bytes_per_size = 350,
    .task_kind = KB_TASK_QUERIES,
    .create = create_queries,
    .prepare = make_shapes,
    .run = run_queries,
    .digest = digest_queries,
    .get_task = get_queries_task,
};

const kb_workload kb_captured_rays = {
    CAPTURED,
    .name = "beams.level",
    .unit = "rays",
    .bytes_per_size = 500,
    .task_kind = KB_TASK_CLOSEST_HITS,
    .create = create_rays,
    .build = index_level,
    .prepare = clear_hits,
    .run = cast_rays,
    .digest = digest_rays,
    .get_task = get_rays_task,
};

const kb_workload kb_captured_sight_rays = {
    CAPTURED,
    .name = "beams.sight",
    .unit = "rays",
    .bytes_per_size = 500,
    .task_kind = KB_TASK_ANY_HITS,
    .create = create_sight_rays,
    .build = index_level,
    .prepare = clear_blocked,
    .run = cast_sight_rays,
    .digest = digest_sight_rays,
    .get_task = get_sight_rays_task,
};

const kb_workload *kb_captured_workload(const char *name) {
    static const kb_workload *const all[] = {&kb_captured_pairs, &kb_captured_queries,
                                             &kb_captured_rays, &kb_captured_sight_rays};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    return NULL;
}

uint32_t kb_capture_size(const kb_capture *capture, const char *workload) {
    const kb_workload *captured = kb_captured_workload(workload);
    switch (captured ? captured->task_kind : KB_TASK_NONE) {
    case KB_TASK_PAIRS:
        return capture->most_boxes;
    case KB_TASK_QUERIES:
        return capture->most_queries ? capture->most_boxes : 0;
    case KB_TASK_CLOSEST_HITS:
        return capture->most_rays ? capture->level.triangle_count : 0;
    case KB_TASK_ANY_HITS:
        return capture->most_sight_rays ? capture->level.triangle_count : 0;
    default:
        return 0;
    }
}

kb_workload kb_fit_to_capture(const kb_workload *workload, const kb_capture *capture) {
    kb_workload fitted = *workload;
    fitted.parts = capture->frame_count;
    fitted.frames = true;
    return fitted;
}
