// The parts of general.h that are the same on every ISA.
#include "raycast/general.h"

// The planes of a hull reach past its vertices: a merged face is not quite flat, and an epsilon on
// each face makes a sharp tip much longer. The BVH has only the AABB of the vertices, and would
// cull some hits out there and keep others. So the hull ends at that AABB.
static void clip_by_aabb(const kb_ray *ray, kb_vec3 centre, kb_extent extent, float epsilon,
                         kb_face_clip *clip) {
    const kb_vec3 to_centre = kb_sub(centre, ray->origin);
    const kb_vec3 l = kb_add(to_centre, extent.low), h = kb_add(to_centre, extent.high);
    const float low[3] = {l.x, l.y, l.z}, high[3] = {h.x, h.y, h.z};
    const float direction[3] = {ray->direction.x, ray->direction.y, ray->direction.z};
    for (int axis = 0; axis < 3; axis++) {
        float inverse = copysignf(kb_inverse_slope(direction[axis]), direction[axis]);
        float a = (low[axis] - epsilon) * inverse, b = (high[axis] + epsilon) * inverse;
        clip->early = kb_max(clip->early, kb_min(a, b));
        clip->exit = kb_min(clip->exit, kb_max(a, b));
    }
}

void kb_intersect_hull(kb_isa isa, const kb_ray *ray, const kb_solid *solid, const kb_hull *hull,
                       kb_hit *hit) {
    const kb_general_kernels *kernels = kb_general_kernels_for(isa);
    const kb_local_ray local = kb_ray_in_frame(ray, solid);
    const kb_axes axes = kb_solid_axes(solid);
    const float t_box = hit->t;
    hit->t = INFINITY;
    kb_face_clip clip;
    if (!kernels->clip_by_faces(hull, &local, ray->t_max, hit->epsilon, &clip))
        return;
    clip_by_aabb(ray, solid->centre, kernels->hull_extent(hull, &axes), hit->epsilon, &clip);
    const float early = kb_max(clip.early, t_box);
    if (!(kb_max(early, 0) <= clip.exit))
        return;
    hit->t = kb_clamp(clip.entry, early, clip.exit);
    hit->t_interior = kb_max(hit->t, clip.late);
    hit->normal = kb_to_world(axes, kb_hull_vector(hull->normal, clip.face));
}

kb_solid kb_part_record(const kb_solid *compound, const kb_placed_form *part) {
    const kb_axes outer = kb_solid_axes(compound), inner = kb_quat_axes(part->pose.rotation);
    const kb_vec3 size = part->form.size;
    uint32_t tag = KB_SOLID_TURNED | (kb_is_general(part->form.shape) ? KB_SOLID_GENERAL : 0);
    return (kb_solid){kb_add(compound->centre, kb_to_world(outer, part->pose.position)),
                      kb_shape_table[part->form.shape].round ? KB_SOLID_SPHERE : tag,
                      {{kb_to_world(outer, inner.x), size.x},
                       {kb_to_world(outer, inner.y), size.y},
                       {kb_to_world(outer, inner.z), size.z}}};
}
