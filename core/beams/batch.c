#include "beams/batch.h"

#include "beams/reflect.h"
#include "raycast/trace.h"

void kb_open_beam_batch(kb_beam_batch *batch, const kb_raycast_scene *scene,
                        kb_path_output output) {
    batch->raycast.scene = scene;
    batch->output = output;
    batch->active.count = batch->ray_count = batch->rim_angles.count = 0;
    batch->segments = batch->rays_cast = 0;
}

// Adding 0 turns -0 into 0.
static inline void add_point(const kb_path_output *output, kb_path_state *state, kb_vec3 point,
                             uint32_t body, kb_vec3 normal, uint32_t triangle) {
    const size_t at = state->next_point++;
    output->points[at] = kb_add(point, kb_v3(0, 0, 0));
    output->bodies[at] = body;
    output->normals[at] = kb_add(normal, kb_v3(0, 0, 0));
    output->triangles[at] = triangle;
}

// An origin or an end.
static inline void add_free_point(const kb_path_output *output, kb_path_state *state,
                                  kb_vec3 point) {
    add_point(output, state, point, KB_NO_BODY, kb_v3(0, 0, 0), KB_NO_TRIANGLE);
}

void kb_add_path(kb_beam_batch *batch, const kb_beam *beam, const kb_vec3 *origin,
                 const kb_vec3 *direction, uint32_t path) {
    uint32_t rim_rays = beam->rays - 1, ray_count = 1 + 2 * rim_rays;
    if (batch->active.count == KB_BATCH_QUERIES || batch->ray_count + ray_count > KB_BATCH_RAYS)
        kb_trace_paths(batch);
    uint32_t index = batch->active.count;
    kb_ray *ray =
        kb_start_ray(&batch->raycast, index, batch->ray_count, *origin, *direction, beam->range);
    ray->skip = beam->skip < KB_MAX_ITEMS ? beam->skip : KB_NO_BODY;
    ray->layers = beam->layers;
    kb_ray_query *query = &batch->raycast.queries[index];
    query->radius = rim_rays > 0 ? beam->radius : 0;
    query->displaced_rays = rim_rays;
    batch->ray_count += ray_count;
    batch->active.count =
        (uint32_t)kb_append_active(&batch->active, index, index, query->ray_offset, true);

    kb_path_state *state = &batch->states[index];
    state->path = &batch->output.paths[path];
    state->next_point = state->path->first;
    state->reflections_left = beam->reflections;
    add_free_point(&batch->output, state, *origin);
}

// Moves the paths whose search is over from `active` to `hit` or `missed`.
static void partition_paths(kb_beam_batch *batch) {
    const kb_raycast_scene *scene = batch->raycast.scene;
    kb_active_list *active = &batch->active;
    size_t count = active->count, searching = 0, hit = 0, missed = 0, rim_rays_cast = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = active->queries[i], ray_offset = active->ray_offsets[i];
        kb_ray_query *query = &batch->raycast.queries[index];
        kb_ray *ray = kb_ray_at(&batch->raycast, ray_offset);
        bool over;
        if (query->displaced_rays == 0) {
            over = kb_search_is_over(query, ray);
        } else {
            over = kb_thick_search_is_over(query, ray, scene);
            rim_rays_cast += (size_t)over * (query->displaced_rays - query->occluded_count);
        }
        bool has_hit = kb_has_hit(ray);
        searching = kb_append_active(active, searching, index, ray_offset, !over);
        hit = kb_append_active(&batch->hit, hit, index, ray_offset, over & has_hit);
        missed = kb_append_active(&batch->missed, missed, index, ray_offset, over & !has_hit);
    }
    active->count = (uint32_t)searching;
    batch->hit.count = (uint32_t)hit;
    batch->missed.count = (uint32_t)missed;
    batch->segments += hit + missed;
    batch->rays_cast += hit + missed + rim_rays_cast;
}

// For a batch of thin beams, in which query i has ray i. It moves every path to `hit` or `missed`.
static void trace_thin_segments(kb_beam_batch *batch) {
    kb_ray_batch *raycast = &batch->raycast;
    kb_active_list *active = &batch->active;
    kb_trace_rays(&raycast->scene->contents, raycast->scene->isa, raycast->rays, raycast->queries,
                  active->queries, active->count, false);
    size_t count = active->count, hit = 0, missed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = active->queries[i], ray_offset = active->ray_offsets[i];
        bool has_hit = kb_has_hit(&raycast->rays[index]);
        hit = kb_append_active(&batch->hit, hit, index, ray_offset, has_hit);
        missed = kb_append_active(&batch->missed, missed, index, ray_offset, !has_hit);
    }
    active->count = 0;
    batch->hit.count = (uint32_t)hit;
    batch->missed.count = (uint32_t)missed;
    batch->segments += count;
    batch->rays_cast += count;
}

// A segment that hits nothing ends its path, at the end of the range.
static void end_missed_paths(kb_beam_batch *batch) {
    for (uint32_t i = 0; i < batch->missed.count; i++) {
        uint32_t index = batch->missed.queries[i];
        const kb_ray *ray = kb_ray_at(&batch->raycast, batch->missed.ray_offsets[i]);
        kb_vec3 end =
            kb_add_scaled(ray->origin, ray->direction, batch->raycast.queries[index].range);
        kb_path_state *state = &batch->states[index];
        add_free_point(&batch->output, state, end);
        state->path->point_count = state->path->hit_count + 2;
    }
}

// Records each hit, and appends the paths that have reflections and range left to `active`.
static void reflect_hit_paths(kb_beam_batch *batch) {
    const kb_raycast_scene *scene = batch->raycast.scene;
    const kb_path_output output = batch->output;
    kb_active_list *hit = &batch->hit;
    const size_t count = hit->count;
    for (size_t i = 0; i < count; i++) {
        kb_ray *ray = kb_ray_at(&batch->raycast, hit->ray_offsets[i]);
        if (kb_chosen_hit(ray, &scene->contents) != &ray->closest)
            ray->closest = ray->closest_interior;
    }
    kb_pad_active_list(hit);
    kb_reflect_kernels_for(scene->isa)->reflect(&batch->raycast, hit);

    size_t active = batch->active.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = hit->queries[i], ray_offset = hit->ray_offsets[i];
        kb_ray_query *query = &batch->raycast.queries[index];
        kb_path_state *state = &batch->states[index];
        kb_ray *ray = kb_ray_at(&batch->raycast, ray_offset);
        add_point(&output, state, query->surface_point, ray->closest.body, ray->closest.normal,
                  kb_triangle_of_hit(&ray->closest, &scene->contents));
        state->path->point_count = ++state->path->hit_count + 1;
        ray->skip = ray->closest.primitive;
        ray->secondary = true;
        bool goes_on = state->reflections_left-- > 0;
        goes_on &= query->range > 0;
        kb_start_search(scene, query, ray);
        active = kb_append_active(&batch->active, active, index, ray_offset, goes_on);
    }
    batch->active.count = (uint32_t)active;
}

void kb_trace_paths(kb_beam_batch *batch) {
    const kb_raycast_scene *scene = batch->raycast.scene;
    const bool any_thick = batch->ray_count > batch->active.count;
    const bool in_order = !any_thick && kb_order_pays(&scene->contents);
    kb_list_tests_fn *const list_thin = kb_stream_kernels_for(scene->isa)->list_single_rays;
    kb_list_tests_fn *const list_tests[KB_PRIMITIVE_KINDS] = {
        [KB_SOLIDS] = any_thick ? kb_thick_kernels_for(scene->isa)->list_solid_tests : list_thin,
        [KB_TRIANGLES] = any_thick ? kb_list_thick_triangle_tests : list_thin};
    // The active list holds the segments that are under way, then from `first_new` the new ones.
    for (uint32_t first_new = 0; batch->active.count > 0;) {
        if (any_thick)
            kb_start_thick_segments(&batch->raycast, &batch->active, first_new, &batch->rim_angles);
        if (in_order) {
            trace_thin_segments(batch);
        } else {
            kb_search_next_interval(&batch->raycast, &batch->active, list_tests);
            partition_paths(batch);
        }
        first_new = batch->active.count;
        end_missed_paths(batch);
        reflect_hit_paths(batch);
    }
    batch->ray_count = 0;
}
