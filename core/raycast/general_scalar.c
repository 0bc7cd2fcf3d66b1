// The kernels of general.h, for one capsule, face, vertex or part at a time. general_simd.c has the
// same functions in the same order, and gives the same bits.
#include "raycast/general.h"

// ---- Capsules ----

// Where a line enters a ball about the origin. Both tests of a capsule are of this kind, since a
// cylinder is a disc when it is seen along its axis.
typedef struct ball_entry {
    bool found;
    float distance;
    kb_vec3 point;
} ball_entry;

// As in the test of a sphere, this starts from the line's closest point to the centre.
static ball_entry enter_ball(kb_vec3 origin, kb_vec3 direction, float radius) {
    float to_closest = -kb_dot(origin, direction);
    kb_vec3 closest = kb_add_scaled(origin, direction, to_closest);
    float correction = -kb_dot(closest, direction);
    closest = kb_add_scaled(closest, direction, correction);
    float half_chord_squared = radius * radius - kb_dot(closest, closest);
    float half_chord = sqrtf(fabsf(half_chord_squared));
    return (ball_entry){half_chord_squared >= 0, to_closest + correction - half_chord,
                        kb_add_scaled(closest, direction, -half_chord)};
}

// A ray along the axis enters the cylinder very far back, and so takes the ball that faces it.
void kb_intersect_capsule(const kb_ray *ray, const kb_solid *capsule, kb_hit *hit) {
    const kb_local_ray local = kb_ray_in_frame(ray, capsule);
    const kb_vec3 o = local.origin, d = local.direction;
    const float radius = capsule->side[0].half, half_height = capsule->side[1].half - radius;
    const float inverse = kb_inverse_slope(sqrtf(d.x * d.x + d.z * d.z));
    ball_entry entry =
        enter_ball(kb_v3(o.x, 0, o.z), kb_v3(d.x * inverse, 0, d.z * inverse), radius);
    entry.distance *= inverse;
    const float y = o.y + entry.distance * d.y;
    if (entry.found && fabsf(y) > half_height)
        entry = enter_ball(kb_v3(o.x, o.y - copysignf(half_height, y), o.z), d, radius);
    hit->normal =
        kb_to_world(kb_solid_axes(capsule), kb_scale(entry.point, kb_inverse_slope(radius)));
    hit->t = hit->t_interior = entry.found ? kb_max(entry.distance, hit->t) : INFINITY;
}

static void test_capsules(const kb_ray *rays, const kb_solid *solids, kb_test_list tests,
                          const uint32_t *chosen, uint32_t count, kb_hit *hits) {
    for (const uint32_t *test = chosen; test < chosen + count; test++)
        kb_intersect_capsule(&rays[tests.ray_offsets[*test] / KB_RAY_FLOATS],
                             &solids[tests.primitive_offsets[*test] / KB_PRIMITIVE_FLOATS],
                             &hits[*test]);
}

// ---- Hulls ----

// Half of a box's slab. The times of an entry are -infinity if the ray leaves by this face, and the
// exit is infinite if it enters.
typedef struct crossing {
    float slope; // above 0 for an entry
    float entry, early, late, exit;
} crossing;

static crossing cross_face(const kb_hull *hull, uint32_t face, const kb_local_ray *ray,
                           float epsilon) {
    const kb_vec3 normal = kb_hull_vector(hull->normal, face);
    const float slope = -kb_dot(normal, ray->direction), inverse = kb_inverse_slope(slope);
    const float entry = (kb_dot(normal, ray->origin) - hull->offset[face]) * inverse;
    const float early = entry - epsilon * inverse;
    if (!(slope > 0))
        return (crossing){slope, -INFINITY, -INFINITY, -INFINITY, -early};
    if (slope < KB_PARALLEL) // the ray may lie in the plane of the face, which counts as inside
        return (crossing){slope, early, early, early, INFINITY};
    return (crossing){slope, entry, early, entry + epsilon * inverse, INFINITY};
}

static bool clip_by_faces(const kb_hull *hull, const kb_local_ray *ray, float t_max, float epsilon,
                          kb_face_clip *clip) {
    crossing faces[KB_PADDED_FACES];
    *clip = (kb_face_clip){-INFINITY, -INFINITY, INFINITY, -INFINITY, 0};
    for (uint32_t i = 0; i < hull->face_count; i++) {
        faces[i] = cross_face(hull, i, ray, epsilon);
        clip->entry = kb_max(clip->entry, faces[i].entry);
        clip->early = kb_max(clip->early, faces[i].early);
        clip->exit = kb_min(clip->exit, faces[i].exit);
    }
    if (!(kb_max(clip->early, 0) <= kb_min(clip->exit, t_max)))
        return false;

    // At an edge or a corner several faces are entered last. The one most opposed to the ray wins.
    const float t_tied = clip->entry - fabsf(clip->entry) * KB_LOCAL_ERROR;
    float best_slope = -1;
    for (uint32_t i = 0; i < hull->face_count; i++) {
        if (faces[i].entry >= t_tied && faces[i].slope > best_slope) {
            best_slope = faces[i].slope;
            clip->face = i;
        }
    }
    for (uint32_t i = 0; i < hull->face_count; i++)
        clip->late = kb_max(clip->late, i == clip->face ? -INFINITY : faces[i].late);
    return true;
}

static kb_extent hull_extent(const kb_hull *hull, const kb_axes *axes) {
    kb_extent extent = {{0, 0, 0}, {0, 0, 0}};
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        const kb_vec3 vertex = kb_to_world(*axes, kb_hull_vector(hull->vertex, i));
        extent = (kb_extent){kb_lowest(extent.low, vertex), kb_highest(extent.high, vertex)};
    }
    return extent;
}

// ---- Compounds ----

static uint32_t list_parts(const kb_geometry *compound, const kb_local_ray *ray, float t_max,
                           float margin, uint32_t *parts) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < compound->info.part_count; i++) {
        const kb_placed_form *part = &compound->parts[i];
        const kb_vec3 from_centre = kb_sub(ray->origin, part->pose.position);
        const float t = kb_clamp(-kb_dot(from_centre, ray->direction), 0, t_max);
        const kb_vec3 closest = kb_add_scaled(from_centre, ray->direction, t);
        const float radius = kb_length(part->form.size) + margin;
        parts[count] = i;
        count += kb_dot(closest, closest) <= radius * radius;
    }
    return count;
}

const kb_general_kernels KB_KERNELS(kb_general_kernels) = {test_capsules, clip_by_faces,
                                                           hull_extent, list_parts};
