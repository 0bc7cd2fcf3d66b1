// The beams workloads. Three cast at an index that is built outside their rate. beams.rewind casts
// at a world's past poses, and pays in each iteration for the indexes that those need.
#include "workloads/families.h"
#include "workloads/first_touch.h"
#include "workloads/inputs.h"

#include <kinebench/index.h>
#include <stdlib.h>

enum {
    REWIND_FRAMES = 8,
};

typedef struct casting {
    kb_field field;
    kb_level level;
    kb_mesh mesh; // the level's, or the one that replaces it
    kb_index *index;
    kb_world *start, *world;
    kb_vec3 low, high; // of the room
    kb_paths paths;
    uint32_t count;
    kb_beam *beams;
} casting;

static void destroy(void *state) {
    casting *self = state;
    if (!self)
        return;
    kb_index_destroy(self->index);
    kb_world_destroy(self->start);
    kb_world_destroy(self->world);
    kb_free_field(&self->field);
    kb_free_level(&self->level);
    free(self->beams);
    free(self);
}

static kb_status allocate_beams(casting *self, uint32_t usual, const kb_workload_setup *setup) {
    self->count = kb_batch_length(usual, setup);
    self->beams = malloc(sizeof *self->beams * self->count);
    if (!self->beams)
        return KB_OUT_OF_MEMORY;
    kb_clear_on_workers(&setup->runtime.scheduler, self->beams, 1, self->count, sizeof(kb_beam));
    return KB_OK;
}

static kb_status fill_room(casting *self, const kb_workload_setup *setup, kb_field_kind kind) {
    if (setup->size > KB_MAX_ITEMS - KB_FIELD_WALLS)
        return KB_OVER_LIMIT;
    const bool fans = kind == KB_FIELD_CLUSTERED;
    kb_status status = allocate_beams(self, fans ? KB_WORKLOAD_FANS : KB_WORKLOAD_BEAMS, setup);
    if (status == KB_OK)
        status = kb_generate_field(&self->field, kind, setup->size, setup->seed);
    if (status != KB_OK)
        return status;
    kb_enclose_field(&self->field);
    self->high = kb_scale(kb_v3(1, 1, 1), self->field.side / 2);
    self->low = kb_scale(self->high, -1);
    if (fans)
        return kb_generate_fans(self->beams, self->count, &self->field, setup->seed);
    return kb_generate_beams(self->beams, self->count, &self->field, setup->seed);
}

static kb_status set_up_reflect(void *state, const kb_workload_setup *setup) {
    casting *self = state;
    kb_status status = fill_room(self, setup, KB_FIELD_EVEN);
    return status == KB_OK ? kb_index_create(&setup->runtime, &self->index) : status;
}

static kb_status set_up_fan(void *state, const kb_workload_setup *setup) {
    casting *self = state;
    kb_status status = fill_room(self, setup, KB_FIELD_CLUSTERED);
    return status == KB_OK ? kb_index_create(&setup->runtime, &self->index) : status;
}

// Such a mesh need not be closed, so its room is all of space.
static kb_status use_given_mesh(casting *self, const kb_workload_setup *setup) {
    self->mesh = *setup->mesh;
    self->high = kb_v3(INFINITY, INFINITY, INFINITY);
    self->low = kb_scale(self->high, -1);
    return kb_generate_mesh_beams(self->beams, &self->mesh, setup->seed);
}

static kb_status use_generated_level(casting *self, const kb_workload_setup *setup) {
    kb_status status = kb_generate_level(&self->level, setup->size, setup->seed);
    if (status != KB_OK)
        return status;
    self->mesh = kb_level_mesh(&self->level);
    self->low = kb_v3(-KB_LEVEL_WIDTH / 2, 0, -KB_LEVEL_WIDTH / 2);
    self->high = kb_v3(KB_LEVEL_WIDTH / 2, KB_LEVEL_HEIGHT, KB_LEVEL_WIDTH / 2);
    kb_generate_level_beams(self->beams, self->count, &self->level, setup->seed);
    return KB_OK;
}

static kb_status set_up_mesh(void *state, const kb_workload_setup *setup) {
    casting *self = state;
    kb_status status = allocate_beams(self, KB_WORKLOAD_BEAMS, setup);
    if (status == KB_OK)
        status = setup->mesh ? use_given_mesh(self, setup) : use_generated_level(self, setup);
    return status == KB_OK ? kb_index_create(&setup->runtime, &self->index) : status;
}

static kb_status create_reflect(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(casting), set_up_reflect, destroy, state);
}

static kb_status create_fan(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(casting), set_up_fan, destroy, state);
}

static kb_status create_mesh(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(casting), set_up_mesh, destroy, state);
}

static kb_status index_shapes(void *state) {
    casting *self = state;
    kb_shapes shapes = kb_field_shapes(&self->field);
    return kb_index_set_shapes(self->index, &shapes);
}

static kb_status index_level(void *state) {
    casting *self = state;
    kb_placed_mesh placed = {.mesh = self->mesh, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(self->index, &placed, 1);
}

static kb_status cast_at_index(void *state, uint32_t part) {
    (void)part;
    casting *self = state;
    return kb_index_cast(self->index, self->beams, self->count, &self->paths);
}

static kb_status add_field(kb_world *world, const kb_field *field) {
    kb_body_def *defs = malloc(sizeof *defs * field->count);
    if (!defs)
        return KB_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < field->count; i++) {
        defs[i] = kb_field_body(field, i);
        defs[i].type = i < field->count - KB_FIELD_WALLS ? KB_BODY_KINEMATIC : KB_BODY_STATIC;
    }
    kb_status status = kb_world_add_bodies(world, defs, field->count, NULL);
    free(defs);
    return status;
}

static kb_status record_history(casting *self, const kb_runtime *runtime) {
    kb_world_def def = kb_default_world_def();
    def.contacts = false;
    def.runtime = *runtime;
    def.history = REWIND_FRAMES;
    kb_status status = kb_world_create(&def, &self->start);
    if (status == KB_OK)
        status = add_field(self->start, &self->field);
    kb_free_field(&self->field);
    for (int step = 0; step < REWIND_FRAMES && status == KB_OK; step++)
        status = kb_world_step(self->start);
    for (uint32_t i = 0; i < self->count; i++)
        self->beams[i].rewind = 1 + i % REWIND_FRAMES;
    return status == KB_OK ? kb_world_create(&def, &self->world) : status;
}

static kb_status set_up_rewind(void *state, const kb_workload_setup *setup) {
    kb_status status = fill_room(state, setup, KB_FIELD_EVEN);
    return status == KB_OK ? record_history(state, &setup->runtime) : status;
}

static kb_status create_rewind(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(casting), set_up_rewind, destroy, state);
}

// A copy has no BVH of moving bodies, so none is carried from one iteration to the next.
static kb_status restore_world(void *state, uint32_t part) {
    (void)part;
    casting *self = state;
    return kb_world_copy(self->world, self->start);
}

static kb_status cast_at_world(void *state, uint32_t part) {
    (void)part;
    casting *self = state;
    return kb_world_cast(self->world, self->beams, self->count, &self->paths);
}

static bool in_room(const casting *self, kb_vec3 point) {
    const float slack = 0.01F;
    return point.x > self->low.x - slack && point.x < self->high.x + slack &&
           point.y > self->low.y - slack && point.y < self->high.y + slack &&
           point.z > self->low.z - slack && point.z < self->high.z + slack;
}

// The position of a path in the arrays is unspecified, so only its contents are checked.
static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const casting *self = state;
    const kb_paths *paths = &self->paths;
    for (uint32_t i = 0; i < paths->count; i++) {
        kb_path path = paths->paths[i];
        const kb_vec3 *points = paths->points + path.first;
        if (path.point_count < 2 || !in_room(self, points[path.point_count - 1]))
            result->fault = "a beam left its closed room";
    }
    kb_digest_paths(result, self->count, paths);
    return KB_OK;
}

static kb_task get_task(const void *state, uint32_t part) {
    (void)part;
    const casting *self = state;
    return (kb_task){
        .field = &self->field, .mesh = self->mesh, .beams = self->beams, .paths = self->paths};
}

const kb_workload kb_beams_reflect = {
    .name = "beams.reflect",
    .counts = "bodies of the even field, inside six mirror walls",
    .item = "one ray segment of a beam with range 50 and 4 reflections",
    .unit = "rays",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 350,
    .parts = 1,
    .task_kind = KB_TASK_BEAMS,
    .get_task = get_task,
    .create = create_reflect,
    .build = index_shapes,
    .run = cast_at_index,
    .digest = digest,
    .destroy = destroy,
};

const kb_workload kb_beams_fan = {
    .name = "beams.fan",
    .counts = "bodies of the clustered field, inside six mirror walls",
    .item = "one ray cast for a fan of thick beams, visibility rays not counted",
    .unit = "rays",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 350,
    .parts = 1,
    .create = create_fan,
    .build = index_shapes,
    .run = cast_at_index,
    .digest = digest,
    .destroy = destroy,
};

const kb_workload kb_beams_rewind = {
    .name = "beams.rewind",
    .counts = "bodies of the even field, moving",
    .item = "one ray segment, cast against one of the last 8 frames",
    .unit = "rays",
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 2500,
    .parts = 1,
    .create = create_rewind,
    .prepare = restore_world,
    .run = cast_at_world,
    .digest = digest,
    .destroy = destroy,
};

const kb_workload kb_beams_mesh = {
    .name = "beams.mesh",
    .counts = "triangles of a closed level",
    .item = "one ray segment of a beam with range 50 and 4 reflections",
    .unit = "rays",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .has_kernels = true,
    .takes_mesh = true,
    .largest_default_size = 100000,
    .bytes_per_size = 550,
    .parts = 1,
    .task_kind = KB_TASK_BEAMS,
    .get_task = get_task,
    .create = create_mesh,
    .build = index_level,
    .run = cast_at_index,
    .digest = digest,
    .destroy = destroy,
};
