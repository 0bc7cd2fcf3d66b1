#include "beams/thick.h"

#include <string.h>

// ---- Starting a segment ----

static inline kb_beam_frame frame_of(kb_vec3 direction) {
    float horizontal_squared = direction.x * direction.x + direction.z * direction.z;
    kb_vec3 right = {direction.z, 0, -direction.x};
    if (horizontal_squared > KB_LEAST_SLOPE)
        right = kb_scale(right, 1 / sqrtf(horizontal_squared));
    else
        right = kb_magnitude(right) > 0 ? kb_normalize(right) : kb_v3(1, 0, 0);
    return (kb_beam_frame){right, kb_cross(direction, right)};
}

kb_beam_frame kb_frame_of(kb_vec3 direction) {
    return frame_of(direction);
}

static void set_rim_angles(kb_rim_angles *angles, uint32_t count) {
    angles->count = count;
    for (uint32_t i = 0; i < count; i++) {
        angles->cosine[i] = kb_cos_degrees(360.0F * (float)i / (float)count);
        angles->sine[i] = kb_sin_degrees(360.0F * (float)i / (float)count);
    }
}

// A row of a ray. The baseline of every supported CPU has such vectors, and they halve the work of
// making a packet.
typedef float row __attribute__((vector_size(16)));

static row row_of(kb_vec3 v, float fourth) {
    return (row){v.x, v.y, v.z, fourth};
}

static row get_row(const kb_ray *ray, size_t byte) {
    row value;
    memcpy(&value, (const char *)ray + byte, sizeof value);
    return value;
}

static void put_row(kb_ray *ray, size_t byte, row value) {
    memcpy((char *)ray + byte, &value, sizeof value);
}

// `rays` is the centre ray.
static inline void make_packet(kb_ray_query *query, kb_ray *rays, const kb_rim_angles *angles,
                               const kb_beam_frame *frame) {
    // In these three rows, the fourth float is the height above the start surface.
    const row right = row_of(frame->right, kb_dot(frame->right, query->surface_normal));
    const row up = row_of(frame->up, kb_dot(frame->up, query->surface_normal));
    const row centre = row_of(rays->origin, rays->height);

    const row origin = get_row(rays, offsetof(kb_ray, origin));
    const row direction = get_row(rays, offsetof(kb_ray, direction));
    const row filter = get_row(rays, offsetof(kb_ray, skip));
    const float radius = query->radius, lowest = -0.5F * query->surface_epsilon, rise = rays->rise;
    // A visibility ray goes a little past its rim ray's origin, so that none starts on a surface.
    const float visibility_range = radius + 2 * rays->origin_error;
    const float rim_error = rays->origin_error + radius * KB_DISTANCE_ERROR;
    const float heights[2] = {rays->height, INFINITY};
    const uint32_t skip = rays->skip;
    for (size_t i = 0, count = query->displaced_rays; i < count; i++) {
        row outward = right * angles->cosine[i] + up * angles->sine[i];
        row displacement = outward * radius, start = centre + displacement;

        kb_ray *rim = &rays[1 + i];
        put_row(rim, offsetof(kb_ray, origin), start);
        put_row(rim, offsetof(kb_ray, direction), direction);
        put_row(rim, offsetof(kb_ray, skip), filter);
        rim->origin_error = rim_error;
        rim->secondary = rim->displaced = true;
        rim->height = start[3];
        rim->rise = rise;
        kb_clear_hits(rim);

        // A visibility ray that goes below the start surface must be able to hit it, so it skips
        // nothing: -below is then all ones, which is KB_NO_BODY.
        uint32_t below = displacement[3] < lowest;
        kb_ray *visibility = rim + count;
        put_row(visibility, offsetof(kb_ray, origin), origin);
        put_row(visibility, offsetof(kb_ray, direction), outward);
        put_row(visibility, offsetof(kb_ray, skip), filter);
        visibility->t_max = visibility_range;
        visibility->skip = skip | -below;
        visibility->any_hit_bit = (uint8_t)(1 + i);
        visibility->height = heights[below];
        visibility->rise = outward[3];
    }
    query->occluded = query->occluded_count = 0;
}

// The traversal never reports the primitive that a segment starts from. So it is tested here,
// against the visibility rays that go below its surface. This lists those tests if `wanted`, and
// returns the list's new length.
static inline uint32_t list_start_tests(kb_ray_batch *batch, const kb_ray_query *query,
                                        uint32_t record, bool wanted, uint32_t listed) {
    const uint32_t skip = kb_ray_at(batch, query->ray_offset)->skip;
    uint32_t offset = kb_visibility_offset(query);
    for (uint32_t n = query->displaced_rays; n > 0; n--, offset += KB_RAY_FLOATS) {
        batch->tests.ray_offsets[listed] = offset;
        batch->tests.primitive_offsets[listed] = record * KB_PRIMITIVE_FLOATS;
        listed += wanted & (kb_ray_at(batch, offset)->skip != skip);
    }
    return listed;
}

static void test_start_primitives(kb_ray_batch *batch, const kb_active_list *list, uint32_t first,
                                  kb_id_range range) {
    const kb_primitive_records records = kb_records_of(&batch->scene->contents, range);
    const uint32_t count = list->count;
    for (uint32_t i = first; i < count && (records.solids || records.triangles);) {
        uint32_t listed = 0;
        for (; i < count && listed < KB_TESTS_PER_PASS; i++) {
            uint32_t record = kb_ray_at(batch, list->ray_offsets[i])->skip - records.first_id;
            listed = list_start_tests(batch, &batch->queries[list->queries[i]], record,
                                      record < KB_MAX_ITEMS, listed);
        }
        batch->records = records;
        kb_end_test_list(&batch->tests, listed);
        kb_run_primitive_tests(batch);
    }
}

// The centre ray's `closest` still names the body that its last segment hit.
static void test_start_meshes(kb_ray_batch *batch, const kb_active_list *list, uint32_t first) {
    const uint32_t first_id = kb_first_id(KB_TRIANGLE_IDS);
    for (uint32_t i = first; i < list->count;) {
        uint32_t listed = 0;
        for (uint32_t slot = 0; i < list->count && listed < KB_TESTS_PER_PASS; i++) {
            const kb_ray *ray = kb_ray_at(batch, list->ray_offsets[i]);
            uint32_t more = list_start_tests(batch, &batch->queries[list->queries[i]], slot,
                                             ray->secondary && ray->skip >= first_id, listed);
            if (more == listed)
                continue;
            const kb_mesh_instance *mesh =
                kb_mesh_of(batch->scene->contents.meshes, ray->closest.body);
            kb_gather_triangle(batch, slot++, mesh, ray->skip - first_id - mesh->first_triangle);
            listed = more;
        }
        batch->records = kb_gathered_records(batch);
        kb_end_test_list(&batch->tests, listed);
        kb_run_primitive_tests(batch);
    }
}

void kb_start_thick_segments(kb_ray_batch *batch, const kb_active_list *list, uint32_t first,
                             kb_rim_angles *angles) {
    // The frames have a short loop of their own, so that their roots and divisions overlap.
    kb_beam_frame frames[KB_BATCH_QUERIES];
    const size_t count = list->count;
    for (size_t i = first; i < count; i++)
        frames[i] = frame_of(kb_ray_at(batch, list->ray_offsets[i])->direction);
    for (size_t i = first; i < count; i++) {
        kb_ray_query *query = &batch->queries[list->queries[i]];
        if (query->displaced_rays == 0)
            continue;
        if (angles->count != query->displaced_rays)
            set_rim_angles(angles, query->displaced_rays);
        make_packet(query, kb_ray_at(batch, list->ray_offsets[i]), angles, &frames[i]);
    }
    for (kb_id_range range = 0; range < KB_ID_RANGES; range++)
        test_start_primitives(batch, list, first, range);
    if (batch->scene->contents.meshes)
        test_start_meshes(batch, list, first);
}

// ---- Listing the tests against triangles ----

// Might a visibility ray of this length, from this ray's origin, reach the triangle's AABB?
static bool triangle_is_near(const kb_triangle *triangle, const kb_ray *ray, float length) {
    kb_vec3 below =
        kb_sub(kb_lowest(kb_lowest(triangle->a, triangle->b), triangle->c), ray->origin);
    kb_vec3 above =
        kb_sub(ray->origin, kb_highest(kb_highest(triangle->a, triangle->b), triangle->c));
    kb_vec3 separation = kb_highest(below, above);
    float margin = ray->origin_error * KB_MARGIN_ORIGIN_ERRORS +
                   (kb_magnitude(kb_lowest(below, above)) + length) * KB_CULL_MARGIN;
    return kb_max(kb_max(separation.x, separation.y), separation.z) <= length + margin;
}

uint32_t kb_list_thick_triangle_tests(kb_ray_batch *batch, const uint32_t *work, uint32_t count) {
    const kb_triangle *triangles = batch->records.triangles;
    uint32_t used = 0, listed = 0;
    for (; used < count && listed < KB_TESTS_PER_PASS; used++) {
        const kb_ray_query *query = &batch->queries[kb_work_query(work[used])];
        uint32_t triangle = kb_work_target(work[used]);
        bool near = query->displaced_rays > 0 &&
                    triangle_is_near(&triangles[triangle], kb_ray_at(batch, query->ray_offset),
                                     query->radius);
        // The centre ray and the rim rays, and for a near triangle the visibility rays too.
        uint32_t ray_count = 1 + (query->displaced_rays << near);
        listed = kb_list_adjacent_rays(&batch->tests, listed, query->ray_offset, ray_count,
                                       triangle * KB_PRIMITIVE_FLOATS);
    }
    kb_end_test_list(&batch->tests, listed);
    return used;
}

// ---- Choosing the beam's hit ----

// Hits within two epsilons of the closest are tied, and the earliest ray among them wins.
//
// No distance here is negative, so their bit patterns have the same order as the floats: 1.0 is
// 0x3F800000, 2.0 is 0x40000000 and infinity is 0x7F800000. On integers the compiler selects
// without a branch, which matters because any ray may be the closest. -(uint32_t)flag is a mask of
// all ones or all zeros.
bool kb_thick_search_is_over(kb_ray_query *query, kb_ray *rays, const kb_raycast_scene *scene) {
    const uint32_t count = 1 + query->displaced_rays, no_hit = kb_float_bits(INFINITY);
    uint32_t distances[KB_MAX_RAYS];
    uint64_t closest = UINT64_MAX; // a distance in the high half, and its ray in the low half
    uint64_t occluded = query->occluded;
    for (uint32_t i = 0; i < count; i++, occluded >>= 1) {
        uint32_t distance = kb_float_bits(fabsf(kb_chosen_hit(&rays[i], &scene->contents)->t));
        uint32_t left_out = (uint32_t)(occluded & 1) | rays[i].ambiguous;
        distances[i] = kb_max_u32(distance, no_hit & -left_out);
        uint64_t entry = (uint64_t)distances[i] << 32 | i;
        closest = entry < closest ? entry : closest;
    }
    if (closest >> 32 == no_hit) {
        query->t_limit = query->range;
        return query->t_min >= query->t_limit;
    }

    // The search must go on until the choice between an edge hit and an interior hit is final, for
    // every ray that may be tied.
    const kb_hit *best = kb_chosen_hit(&rays[(uint32_t)closest], &scene->contents);
    uint32_t tied = kb_float_bits(best->t + 2 * best->epsilon), limit = tied, winner = 0;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t may_tie = -(uint32_t)(kb_float_bits(fabsf(rays[i].closest.t)) <= tied);
        uint32_t interior = kb_float_bits(fabsf(rays[i].closest_interior.t_interior));
        limit = kb_max_u32(limit, interior & may_tie);
        winner = distances[i] <= tied ? i : winner;
    }
    query->t_limit = kb_min(kb_bits_float(limit), query->range);
    if (query->t_min < query->t_limit)
        return false;

    // The path goes on along the winner. A rim ray's origin is visible, so it is in free space.
    const kb_vec3 free_points[2] = {query->free_point, rays[winner].origin};
    query->free_point = free_points[winner > 0];
    rays[0] = rays[winner];
    rays[0].displaced = false;
    return true;
}
