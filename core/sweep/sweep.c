// Checks and prepares sweeps, and divides them into jobs.
#include "sweep/batch.h"

// For culling, a shape grows by this fraction of its coordinates, its size and its path. That is
// several times what the kernels allow for rounding.
#define MARGIN_FRACTION 0x1p-18F

kb_sweep kb_default_sweep(void) {
    return (kb_sweep){.convex = kb_default_convex(),
                      .direction = {0, 0, 1},
                      .range = 50,
                      .layers = KB_ALL_LAYERS,
                      .skip = KB_NO_BODY,
                      .slop = 0.001F};
}

typedef struct sweep_job {
    kb_isa isa;
    const kb_scene *scene;
    float scene_magnitude; // no coordinate in it is larger
    const kb_sweep *sweeps;
    kb_sweep_hit *hits;
    atomic_bool has_bad_sweep;
} sweep_job;

// Preparing a sweep is one long chain of dependent instructions, so it has three stages, and each
// is a loop over the batch. This is the first.
static inline kb_status place(const kb_sweep *sweep, kb_swept_shape *shape) {
    if (!kb_is_finite(sweep->direction) || kb_is_zero(sweep->direction) ||
        !kb_is_amount(sweep->range) || !kb_is_amount(sweep->slop))
        return KB_INVALID_ARGUMENT;
    shape->direction = kb_normalize(sweep->direction);
    return kb_place_convex(&sweep->convex, &shape->placed);
}

// `half` is that of the box that holds the shape's core, and `padding` what lies around that box.
static inline void set_side(kb_sweep_side *side, const kb_swept_shape *shape, kb_vec3 own_axis,
                            kb_vec3 half, float padding) {
    side->axis = kb_to_world(kb_swept_axes(shape), own_axis);
    const float middle = kb_dot(side->axis, shape->origin);
    const float reach = kb_dot(kb_abs(own_axis), half) + padding;
    side->low = middle - reach;
    side->high = middle + reach;
}

// The first side is also across a capsule's axis, so that only its radius counts there.
static inline void set_sides(kb_swept_shape *shape, kb_vec3 half, float padding) {
    const kb_vec3 d = shape->own_direction;
    const kb_vec3 across = fabsf(d.y) < 0.99F ? kb_v3(d.z, 0, -d.x) : kb_v3(0, d.z, -d.y);
    const kb_vec3 first = kb_scale(across, 1 / kb_length(across));
    set_side(&shape->sides[0], shape, first, half, padding);
    set_side(&shape->sides[1], shape, kb_cross(d, first), half, padding);
}

static inline void set_frame(const kb_sweep *sweep, kb_swept_shape *shape) {
    const kb_form *form = &shape->placed.form;
    const kb_axes axes = kb_quat_axes(shape->placed.pose.rotation);
    shape->origin = shape->placed.pose.position;
    shape->x_axis = axes.x;
    shape->y_axis = axes.y;
    shape->z_axis = axes.z;
    shape->own_direction = kb_to_local(axes, shape->direction);
    shape->radius = kb_is_rounded(form) ? form->size.x : 0;
    shape->half_height = form->size.y - shape->radius;
    shape->inner_radius = kb_max(shape->radius - sweep->slop, 0);
    shape->slop = sweep->slop;
    shape->distance = sweep->range + 0; // turns -0 into 0
    shape->layers = sweep->layers;
    shape->skip = sweep->skip;
    shape->hit = (kb_obstacle){KB_NO_BODY, 0};
}

static inline void set_bounds(kb_swept_shape *shape, kb_ray *ray, float scene_magnitude) {
    const kb_vec3 size = shape->placed.form.size;
    const kb_vec3 half = kb_sub(size, kb_v3(shape->radius, shape->radius, shape->radius));
    const float start = kb_magnitude(shape->origin) + size.x + size.y + size.z;
    const float path = kb_min(shape->distance, (start + scene_magnitude) * KB_FARTHEST_HIT);
    const float padding = shape->radius + (start + path) * MARGIN_FRACTION + KB_LEAST_ERROR;
    shape->extent =
        kb_add(kb_box_half_aabb(kb_swept_axes(shape), half), kb_v3(padding, padding, padding));
    set_sides(shape, half, padding);

    // A ray that is traced alone has one margin for all three axes.
    ray->origin = shape->origin;
    ray->origin_error = kb_magnitude(shape->extent) / KB_TRACE_ORIGIN_ERRORS;
    ray->direction = shape->direction;
    ray->t_max = shape->distance;
    ray->skip = KB_NO_INDEX;
}

// Returns false if a sweep is bad.
static bool prepare(kb_sweep_batch *batch, const kb_sweep *sweeps, float scene_magnitude) {
    batch->all_rounded = true;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (place(&sweeps[i], &batch->shapes[i]) != KB_OK)
            return false;
        batch->all_rounded &= kb_is_rounded(&batch->shapes[i].placed.form);
    }
    for (uint32_t i = 0; i < batch->count; i++)
        set_frame(&sweeps[i], &batch->shapes[i]);
    for (uint32_t i = 0; i < batch->count; i++)
        set_bounds(&batch->shapes[i], &batch->rays[i], scene_magnitude);
    return true;
}

// A world numbers the triangles of each mesh from 0, and an index numbers all in one sequence.
static inline uint32_t triangle_of(kb_obstacle hit, const kb_scene *scene) {
    if (!(hit.piece & KB_TRIANGLE_PIECE))
        return KB_NO_TRIANGLE;
    const uint32_t number = hit.piece & ~KB_TRIANGLE_PIECE;
    return scene->meshes ? number : kb_index_in_mesh(scene, hit.body, number);
}

static inline kb_sweep_hit hit_of(const kb_swept_shape *shape, const kb_scene *scene) {
    const kb_obstacle hit = shape->hit;
    if (hit.body == KB_NO_BODY)
        return (kb_sweep_hit){shape->distance, .body = KB_NO_BODY, .triangle = KB_NO_TRIANGLE};
    kb_vec3 point = shape->point, normal = shape->normal;
    if (shape->in_own_frame) {
        const kb_axes axes = kb_swept_axes(shape);
        point = kb_add(shape->origin, kb_to_world(axes, point));
        normal = kb_to_world(axes, normal);
    }
    const kb_vec3 zero = {0, 0, 0}; // adding it turns -0 into 0
    return (kb_sweep_hit){shape->distance, kb_add(point, zero), kb_add(normal, zero), hit.body,
                          triangle_of(hit, scene)};
}

static void sweep_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    sweep_job *job = context;
    kb_sweep_batch batch;
    batch.scene = job->scene;
    batch.isa = job->isa;
    for (uint32_t first = begin; first < end; first += KB_BATCH_SWEEPS) {
        batch.count = kb_min_u32(end - first, KB_BATCH_SWEEPS);
        if (!prepare(&batch, job->sweeps + first, job->scene_magnitude)) {
            atomic_store(&job->has_bad_sweep, true);
            return;
        }
        kb_traverse_sweeps(&batch);
        for (uint32_t i = 0; i < batch.count; i++)
            job->hits[first + i] = hit_of(&batch.shapes[i], job->scene);
    }
}

static kb_status sweep_all(const kb_runtime *runtime, sweep_job *job, uint32_t count) {
    const kb_aabb all = kb_scene_aabb(job->scene);
    job->scene_magnitude = kb_aabb_magnitude(&all);
    kb_run(runtime, count, KB_BATCH_SWEEPS, sweep_range, job);
    kb_swept_shape unused;
    for (uint32_t i = 0; atomic_load(&job->has_bad_sweep) && i < count; i++)
        KB_TRY(place(&job->sweeps[i], &unused));
    return KB_OK;
}

kb_status kb_sweep_scene(const kb_runtime *runtime, const kb_scene *scene, const kb_sweep *sweeps,
                         uint32_t count, kb_sweep_hit *hits) {
    if (count > 0 && (!sweeps || !hits))
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    sweep_job job = {runtime->isa, scene, 0, sweeps, hits, false};
    KB_RETURN_IN_IEEE_MODE(sweep_all(runtime, &job, count));
}
