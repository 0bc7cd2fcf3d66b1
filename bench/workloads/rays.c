// The workloads of plain rays on a building: beams.level, beams.sight, beams.camera and
// beams.single. The index is built outside their rate.
#include "workloads/building.h"
#include "workloads/families.h"
#include "workloads/first_touch.h"
#include "workloads/inputs.h"
#include "workloads/mesh_rays.h"

#include <kinebench/rays.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    PROVEN_RAYS = 8, // whose hits are also found by brute force
    SINGLE_RAYS_PER_JOB = 128,
};

typedef struct ray_cast {
    kb_building building;
    kb_mesh mesh; // the building's, or the one that replaces it
    kb_mesh_rays rays;
    kb_hit_interval proven[PROVEN_RAYS];
    kb_scheduler scheduler;
    kb_index *index;
    _Atomic kb_status single_status; // of any call of beams.single that failed

    float *distance, *normal[3];
    uint32_t *body, *triangle;
    bool *blocked;
} ray_cast;

static void destroy(void *state) {
    ray_cast *self = state;
    if (!self)
        return;
    kb_index_destroy(self->index);
    kb_free_building(&self->building);
    kb_free_mesh_rays(&self->rays);
    free(self->distance);
    free(self->body);
    free(self->blocked);
    free(self);
}

// They are spread over the batch, and over the rows of a camera's image.
static uint32_t proven_ray(const ray_cast *self, uint32_t which) {
    return (self->rays.count / PROVEN_RAYS - 531) * (which + 1);
}

static kb_status allocate_hits(ray_cast *self) {
    size_t count = self->rays.count;
    self->distance = calloc(4 * count, sizeof(float));
    self->body = calloc(2 * count, sizeof(uint32_t));
    self->blocked = calloc(count, sizeof(bool));
    if (!self->distance || !self->body || !self->blocked)
        return KB_OUT_OF_MEMORY;
    for (size_t axis = 0; axis < 3; axis++)
        self->normal[axis] = self->distance + (1 + axis) * count;
    self->triangle = self->body + count;
    return KB_OK;
}

static kb_status set_up(ray_cast *self, const kb_workload_setup *setup, kb_ray_kind kind) {
    kb_status status =
        setup->mesh ? KB_OK : kb_generate_building(&self->building, setup->size, setup->seed);
    self->mesh = setup->mesh ? *setup->mesh : kb_building_mesh(&self->building);
    self->scheduler = setup->runtime.scheduler;
    if (status == KB_OK)
        status = kb_generate_workload_rays(&self->rays, kind, &self->mesh, setup);
    if (status == KB_OK)
        status = allocate_hits(self);
    if (status != KB_OK)
        return status;
    for (uint32_t i = 0; i < PROVEN_RAYS; i++) {
        uint32_t ray = proven_ray(self, i);
        self->proven[i] = kb_brute_force_hit(&self->mesh, kb_mesh_ray_origin(&self->rays, ray),
                                             kb_mesh_ray_direction(&self->rays, ray),
                                             self->rays.range[ray], self->rays.epsilon);
    }
    return kb_index_create(&setup->runtime, &self->index);
}

static kb_status set_up_from_surfaces(void *state, const kb_workload_setup *setup) {
    return set_up(state, setup, KB_RAYS_FROM_SURFACES);
}

static kb_status set_up_between_points(void *state, const kb_workload_setup *setup) {
    return set_up(state, setup, KB_RAYS_BETWEEN_POINTS);
}

static kb_status set_up_from_cameras(void *state, const kb_workload_setup *setup) {
    return set_up(state, setup, KB_RAYS_FROM_CAMERAS);
}

static kb_status create_from_surfaces(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ray_cast), set_up_from_surfaces, destroy, state);
}

static kb_status create_between_points(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ray_cast), set_up_between_points, destroy, state);
}

static kb_status create_from_cameras(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(ray_cast), set_up_from_cameras, destroy, state);
}

static kb_status index_mesh(void *state) {
    ray_cast *self = state;
    kb_placed_mesh placed = {.mesh = self->mesh, .rotation = kb_no_rotation()};
    return kb_index_set_meshes(self->index, &placed, 1);
}

// Otherwise a ray that was skipped would pass, with its answer from the last iteration.
static kb_status clear_hits(void *state, uint32_t part) {
    (void)part;
    ray_cast *self = state;
    kb_clear_on_workers(&self->scheduler, self->distance, 1, self->rays.count, sizeof(float));
    kb_clear_on_workers(&self->scheduler, self->blocked, 1, self->rays.count, sizeof(bool));
    return KB_OK;
}

static kb_status cast_closest(void *state, uint32_t part) {
    (void)part;
    ray_cast *self = state;
    kb_rays batch = kb_mesh_ray_batch(&self->rays);
    kb_ray_hits hits = {.distance = self->distance,
                        .normal = {self->normal[0], self->normal[1], self->normal[2]},
                        .body = self->body,
                        .triangle = self->triangle};
    return kb_index_closest_hits(self->index, &batch, &hits);
}

static kb_status cast_any(void *state, uint32_t part) {
    (void)part;
    ray_cast *self = state;
    kb_rays batch = kb_mesh_ray_batch(&self->rays);
    return kb_index_any_hits(self->index, &batch, self->blocked);
}

static void cast_one_by_one(void *state, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    ray_cast *self = state;
    kb_ray_def ray = kb_default_ray_def();
    for (uint32_t i = begin; i < end; i++) {
        ray.origin = kb_mesh_ray_origin(&self->rays, i);
        ray.direction = kb_mesh_ray_direction(&self->rays, i);
        ray.range = self->rays.range[i];
        kb_ray_hit hit;
        kb_status status = kb_index_closest_hit(self->index, &ray, &hit);
        if (status != KB_OK) {
            self->single_status = status;
            return;
        }
        self->distance[i] = hit.distance;
        self->normal[0][i] = hit.normal.x;
        self->normal[1][i] = hit.normal.y;
        self->normal[2][i] = hit.normal.z;
        self->body[i] = hit.body;
        self->triangle[i] = hit.triangle;
    }
}

static kb_status cast_singly(void *state, uint32_t part) {
    (void)part;
    ray_cast *self = state;
    self->single_status = KB_OK;
    kb_parallel_for(&self->scheduler, self->rays.count, SINGLE_RAYS_PER_JOB, cast_one_by_one, self);
    return self->single_status;
}

// NULL when the ray's hit is where brute force says, and on the triangle that it names.
static const char *fault_of_hit(const ray_cast *self, uint32_t ray, kb_hit_interval proven) {
    bool has_hit = self->body[ray] != KB_NO_BODY;
    float distance = has_hit ? self->distance[ray] : INFINITY;
    if (!(distance >= proven.least && distance <= proven.most))
        return "a ray's hit is not the one that brute force finds";
    if (!has_hit)
        return NULL;
    if (self->triangle[ray] >= self->mesh.triangle_count)
        return "a hit names no triangle of the mesh";
    kb_mesh named = self->mesh;
    named.indices += (size_t)self->triangle[ray] * 3;
    named.triangle_count = 1;
    kb_vec3 direction = kb_mesh_ray_direction(&self->rays, ray);
    kb_hit_interval own = kb_brute_force_hit(&named, kb_mesh_ray_origin(&self->rays, ray),
                                             direction, self->rays.range[ray], self->rays.epsilon);
    if (!(distance >= own.least && distance <= own.most))
        return "a hit is not on the triangle that it names";
    kb_vec3 normal = {self->normal[0][ray], self->normal[1][ray], self->normal[2][ray]};
    bool is_fine = fabsf(kb_length(normal) - 1) < 1e-3F && kb_dot(normal, direction) < 1e-3F;
    return is_fine ? NULL : "a normal does not face its ray, or its length is not 1";
}

static kb_status digest_closest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const ray_cast *self = state;
    size_t count = self->rays.count;
    for (uint32_t i = 0; i < PROVEN_RAYS && !result->fault; i++)
        result->fault = fault_of_hit(self, proven_ray(self, i), self->proven[i]);
    result->items += count;
    result->checksum = kb_checksum(result->checksum, self->distance, sizeof(float) * 4 * count);
    result->checksum = kb_checksum(result->checksum, self->body, sizeof(uint32_t) * 2 * count);
    return KB_OK;
}

static kb_status digest_any(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const ray_cast *self = state;
    for (uint32_t i = 0; i < PROVEN_RAYS; i++) {
        kb_hit_interval proven = self->proven[i];
        if (self->blocked[proven_ray(self, i)] ? isinf(proven.least) : !isinf(proven.most))
            result->fault = "a ray's answer is not the one that brute force finds";
    }
    result->items += self->rays.count;
    result->checksum = kb_checksum(result->checksum, self->blocked, self->rays.count);
    return KB_OK;
}

static kb_task get_task(const void *state, uint32_t part) {
    (void)part;
    const ray_cast *self = state;
    return (kb_task){.mesh = self->mesh,
                     .rays = kb_mesh_ray_batch(&self->rays),
                     .distance = self->distance,
                     .blocked = self->blocked};
}

#define BUILDING_WORKLOAD                                                                          \
    .counts = "triangles of a building", .unit = "rays", .has_kernels = true, .takes_mesh = true,  \
    .largest_default_size = 100000, .bytes_per_size = 500, .parts = 1, .build = index_mesh,        \
    .prepare = clear_hits, .destroy = destroy

const kb_workload kb_beams_level = {
    BUILDING_WORKLOAD,
    .name = "beams.level",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .item = "the closest hit of a ray from a surface, in a uniform direction",
    .task_kind = KB_TASK_CLOSEST_HITS,
    .get_task = get_task,
    .create = create_from_surfaces,
    .run = cast_closest,
    .digest = digest_closest,
};

const kb_workload kb_beams_sight = {
    BUILDING_WORKLOAD,
    .name = "beams.sight",
    .score_size = 10000,
    .parallel_size = KB_LONG_BATCH_SIZE,
    .item = "whether a ray between two points hits anything",
    .task_kind = KB_TASK_ANY_HITS,
    .get_task = get_task,
    .create = create_between_points,
    .run = cast_any,
    .digest = digest_any,
};

const kb_workload kb_beams_camera = {
    BUILDING_WORKLOAD,
    .name = "beams.camera",
    .item = "the closest hit of the ray of one pixel",
    .task_kind = KB_TASK_CLOSEST_HITS,
    .get_task = get_task,
    .create = create_from_cameras,
    .run = cast_closest,
    .digest = digest_closest,
};

const kb_workload kb_beams_single = {
    BUILDING_WORKLOAD,
    .name = "beams.single",
    .item = "a ray of beams.level, in a call of its own",
    .create = create_from_surfaces,
    .run = cast_singly,
    .digest = digest_closest,
};
