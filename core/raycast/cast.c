#include "raycast/cast.h"

#include "base/grain.h"
#include "raycast/trace.h"

#define LEAST_RAYS_PER_JOB 64U

kb_ray_def kb_default_ray_def(void) {
    return (kb_ray_def){
        .direction = {0, 0, 1}, .range = 50, .layers = KB_ALL_LAYERS, .skip = KB_NO_BODY};
}

// Adding 0 turns -0 into 0.
static inline kb_ray_hit hit_of(const kb_ray *ray, const kb_scene *scene) {
    if (!kb_has_hit(ray))
        return (kb_ray_hit){ray->t_max + 0, {0, 0, 0}, KB_NO_BODY, KB_NO_TRIANGLE};
    const kb_hit *hit = kb_chosen_hit(ray, scene);
    return (kb_ray_hit){hit->t + 0, kb_add(hit->normal, kb_v3(0, 0, 0)), hit->body,
                        kb_triangle_of_hit(hit, scene)};
}

// ---- One ray ----

static kb_status cast_ray(kb_isa isa, const kb_scene *scene, const kb_ray_def *def, kb_ray_hit *hit,
                          bool *blocked) {
    kb_ray ray;
    kb_ray_query unused;
    if (!kb_cast_kernels_for(isa)->load_ray(def, &ray))
        return kb_check_ray(def);
    kb_trace_ray(scene, isa, &ray, &unused, !hit);
    if (hit)
        *hit = hit_of(&ray, scene);
    else
        *blocked = kb_has_hit(&ray);
    return KB_OK;
}

kb_status kb_cast_ray(kb_isa isa, const kb_scene *scene, const kb_ray_def *def, kb_ray_hit *hit,
                      bool *blocked) {
    if (!def || (!hit && !blocked))
        return KB_INVALID_ARGUMENT;
    KB_RETURN_IN_IEEE_MODE(cast_ray(isa, scene, def, hit, blocked));
}

// ---- A batch ----

typedef struct cast_job {
    kb_isa isa;
    const kb_scene *scene;
    const kb_rays *rays;
    const kb_ray_hits *hits;
    bool *blocked;
    atomic_bool has_bad_ray;
} cast_job;

static inline void put_hit(const kb_ray_hits *hits, uint32_t i, kb_ray_hit hit) {
    const float normal[3] = {hit.normal.x, hit.normal.y, hit.normal.z};
    if (hits->distance)
        hits->distance[i] = hit.distance;
    for (int axis = 0; axis < 3; axis++)
        if (hits->normal[axis])
            hits->normal[axis][i] = normal[axis];
    if (hits->body)
        hits->body[i] = hit.body;
    if (hits->triangle)
        hits->triangle[i] = hit.triangle;
}

static void cast_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    cast_job *job = context;
    kb_ray rays[KB_BATCH_QUERIES];
    kb_ray_query unused;
    uint32_t listed[KB_BATCH_QUERIES];
    for (uint32_t first = begin; first < end; first += KB_BATCH_QUERIES) {
        const uint32_t count = kb_min_u32(end - first, KB_BATCH_QUERIES);
        if (!kb_cast_kernels_for(job->isa)->load_rays(job->rays, first, count, rays)) {
            atomic_store(&job->has_bad_ray, true);
            return;
        }
        for (uint32_t i = 0; i < count; i++)
            listed[i] = i;
        kb_trace_rays(job->scene, job->isa, rays, &unused, listed, count, !job->hits);
        if (job->hits) {
            const kb_ray_hits hits = *job->hits;
            for (uint32_t i = 0; i < count; i++)
                put_hit(&hits, first + i, hit_of(&rays[i], job->scene));
        } else {
            for (uint32_t i = 0; i < count; i++)
                job->blocked[first + i] = kb_has_hit(&rays[i]);
        }
    }
}

kb_status kb_check_ray_columns(const kb_rays *rays) {
    if (!rays)
        return KB_INVALID_ARGUMENT;
    if (rays->count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    bool complete = rays->range != NULL;
    for (int axis = 0; axis < 3; axis++)
        complete &= rays->origin[axis] && rays->direction[axis];
    return complete || rays->count == 0 ? KB_OK : KB_INVALID_ARGUMENT;
}

static kb_status cast_rays(const kb_runtime *runtime, cast_job *job) {
    const kb_rays *rays = job->rays;
    if (rays->parallel)
        kb_run(runtime, rays->count,
               kb_grain_for(runtime, rays->count, LEAST_RAYS_PER_JOB, KB_BATCH_QUERIES), cast_range,
               job);
    else
        cast_range(job, 0, rays->count, 0);
    for (uint32_t i = 0; atomic_load(&job->has_bad_ray) && i < rays->count; i++) {
        const kb_ray_def def = kb_ray_def_at(rays, i);
        KB_TRY(kb_check_ray(&def));
    }
    return KB_OK;
}

kb_status kb_cast_rays(const kb_runtime *runtime, const kb_scene *scene, const kb_rays *rays,
                       const kb_ray_hits *hits, bool *blocked) {
    KB_TRY(kb_check_ray_columns(rays));
    if (rays->count == 0)
        return KB_OK;
    if (!hits && !blocked)
        return KB_INVALID_ARGUMENT;
    cast_job job = {runtime->isa, scene, rays, hits, NULL, false};
    job.blocked = blocked;
    KB_RETURN_IN_IEEE_MODE(cast_rays(runtime, &job));
}
