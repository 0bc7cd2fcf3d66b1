#include "raycast/solid_rules.h"

// In epsilons. A secondary ray that starts no deeper than this in a solid is there because of
// rounding, and hits the solid at t = 0. A deeper one is really inside, and ignores the solid.
static const float rounding_depth = 16;

// Of a hull's greatest half extent: how far a face's plane may stand outside the hull's AABB.
static const float hull_overhang = 0x1p-11F;

// Of a capsule, and 0 for a sphere.
static float half_height_of(const kb_solid *solid) {
    return solid->side[1].half - solid->side[0].half;
}

static bool is_rounded(kb_convex_solid solid) {
    return !solid.hull && solid.record->tag & (KB_SOLID_SPHERE | KB_SOLID_GENERAL);
}

float kb_top_above_plane(kb_convex_solid solid, kb_vec3 point, kb_vec3 normal) {
    const kb_solid *record = solid.record;
    const kb_vec3 local = kb_to_local(kb_solid_axes(record), normal);
    float support = 0;
    if (is_rounded(solid))
        support = record->side[0].half + fabsf(local.y) * half_height_of(record);
    else if (!solid.hull)
        support = kb_dot(kb_abs(local), kb_solid_half(record));
    for (uint32_t i = 0; solid.hull && i < solid.hull->vertex_count; i++)
        support = kb_max(support, kb_dot(local, kb_hull_vector(solid.hull->vertex, i)));
    return kb_dot(kb_sub(record->centre, point), normal) + support;
}

// The solid that made a hit. `part` is room for the record of a compound's part.
static kb_convex_solid solid_of_hit(const kb_scene *scene, const kb_hit *hit, kb_solid *part) {
    const kb_solid *record = kb_solid_with_id(scene, hit->primitive);
    const kb_geometry *geometry = kb_solid_form(scene->geometry, record, hit->body).geometry;
    if (geometry && geometry->parts) {
        *part = kb_part_record(record, &geometry->parts[hit->part]);
        record = part;
        geometry = geometry->parts[hit->part].form.geometry;
    }
    return (kb_convex_solid){record, geometry ? &geometry->hull : NULL};
}

bool kb_hits_internal_edge(const kb_ray *ray, const kb_scene *scene) {
    const kb_hit *edge = &ray->closest, *face = &ray->closest_interior;
    kb_vec3 point = kb_add_scaled(ray->origin, ray->direction, face->t);
    if (kb_dot(edge->normal, face->normal) >= 0.999F)
        return false; // both hits give the same normal
    kb_solid part;
    return face->t - edge->t <= face->epsilon ||
           kb_top_above_plane(solid_of_hit(scene, edge, &part), point, face->normal) <=
               2 * (edge->epsilon + face->epsilon);
}

// ---- Degenerate hits ----

// For a sphere or a capsule. The kernel has already checked that the ray moves toward a sphere.
static bool resolve_rounded(const kb_ray *ray, const kb_solid *solid, kb_hit *hit) {
    kb_vec3 outward = kb_sub(ray->origin, solid->centre);
    if (solid->tag & KB_SOLID_GENERAL) {
        const kb_vec3 axis = solid->side[1].axis;
        const float half_height = half_height_of(solid);
        outward = kb_add_scaled(outward, axis,
                                -kb_clamp(kb_dot(outward, axis), -half_height, half_height));
        if (!(kb_dot(outward, ray->direction) < 0))
            return false;
    }
    hit->normal = kb_normalize(outward);
    float depth = solid->side[0].half - kb_length(outward);
    return depth <= hit->epsilon * (ray->secondary ? rounding_depth : 1);
}

// A ray that starts in or on a box or a hull hits the face nearest to its origin, if it moves
// inward there. Clipping cannot find that face: a ray that grazes a face crossed its plane far
// back.
typedef struct nearest_faces {
    float entry_depth, entry_slope; // of the nearest that the ray moves away from
    float exit_depth;               // of the nearest that it moves toward
} nearest_faces;

// Returns whether this is now the nearest face of entry.
static bool note_entry(nearest_faces *nearest, float depth, float slope) {
    if (!(depth < nearest->entry_depth ||
          (depth == nearest->entry_depth && slope > nearest->entry_slope)))
        return false;
    nearest->entry_depth = depth;
    nearest->entry_slope = slope;
    return true;
}

static bool moves_inward(const kb_ray *ray, nearest_faces nearest, float epsilon, float overhang) {
    if (ray->secondary)
        return nearest.entry_depth <= nearest.exit_depth &&
               nearest.entry_depth <= epsilon * rounding_depth + overhang;
    return nearest.entry_depth < nearest.exit_depth && nearest.entry_depth <= epsilon;
}

static bool resolve_box(const kb_ray *ray, const kb_solid *box, kb_hit *hit) {
    kb_vec3 from_centre = kb_sub(ray->origin, box->centre);
    kb_vec3 e =
        kb_box_epsilons(ray, box, from_centre, kb_to_local(kb_solid_axes(box), from_centre));
    const float epsilons[3] = {e.x, e.y, e.z};
    nearest_faces nearest = {INFINITY, 0, INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        float slope = kb_dot(box->side[axis].axis, ray->direction);
        if (fabsf(slope) < KB_PARALLEL)
            continue;
        kb_vec3 normal = kb_scale(box->side[axis].axis, slope < 0 ? 1 : -1);
        float out = kb_dot(normal, from_centre);
        nearest.exit_depth = kb_min(nearest.exit_depth, box->side[axis].half + out);
        if (note_entry(&nearest, box->side[axis].half - out, fabsf(slope))) {
            hit->normal = normal;
            hit->epsilon = epsilons[axis];
        }
    }
    return moves_inward(ray, nearest, hit->epsilon, 0);
}

static bool resolve_hull(const kb_ray *ray, const kb_solid *solid, const kb_hull *hull,
                         kb_hit *hit) {
    const kb_local_ray local = kb_ray_in_frame(ray, solid);
    nearest_faces nearest = {INFINITY, 0, INFINITY};
    for (uint32_t face = 0; face < hull->face_count; face++) {
        const kb_vec3 normal = kb_hull_vector(hull->normal, face);
        const float slope = -kb_dot(normal, local.direction);
        const float depth = hull->offset[face] - kb_dot(normal, local.origin);
        if (slope <= -KB_PARALLEL)
            nearest.exit_depth = kb_min(nearest.exit_depth, depth);
        else if (slope >= KB_PARALLEL && note_entry(&nearest, depth, slope))
            hit->normal = kb_to_world(kb_solid_axes(solid), normal);
    }
    return moves_inward(ray, nearest, hit->epsilon,
                        kb_magnitude(kb_solid_half(solid)) * hull_overhang);
}

bool kb_resolve_degenerate_solid(const kb_ray *ray, kb_convex_solid solid, kb_hit *hit) {
    hit->t = hit->t_interior = 0;
    if (solid.hull)
        return resolve_hull(ray, solid.record, solid.hull, hit);
    return is_rounded(solid) ? resolve_rounded(ray, solid.record, hit)
                             : resolve_box(ray, solid.record, hit);
}
