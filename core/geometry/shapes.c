#include "geometry/shapes.h"

static kb_vec3 sphere_half_aabb(kb_quat rotation, kb_vec3 size) {
    (void)rotation;
    return size;
}

static float sphere_radius(kb_vec3 size) {
    return size.x;
}

static kb_vec3 sphere_unit_inertia(kb_vec3 size) {
    float moment = 0.4F * size.x * size.x;
    return kb_v3(moment, moment, moment);
}

static float sphere_support(kb_quat rotation, kb_vec3 size, kb_vec3 direction) {
    (void)rotation;
    (void)direction;
    return size.x;
}

static kb_segment_entry enter_sphere(kb_vec3 size, kb_vec3 from, kb_vec3 path) {
    float squared = kb_dot(path, path), toward = -kb_dot(from, path);
    if (toward <= 0 || squared < 1e-20F || kb_length(from) < size.x)
        return KB_NO_ENTRY;
    kb_vec3 nearest = kb_add_scaled(from, path, toward / squared);
    float inside = size.x * size.x - kb_dot(nearest, nearest);
    if (!(inside > 0))
        return KB_NO_ENTRY;
    return (kb_segment_entry){toward / squared - sqrtf(inside / squared), sqrtf(squared)};
}

static kb_vec3 box_half_aabb(kb_quat rotation, kb_vec3 size) {
    kb_axes axes = kb_quat_axes(rotation);
    return kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)}, size);
}

static float box_radius(kb_vec3 size) {
    return kb_length(size);
}

static kb_vec3 box_unit_inertia(kb_vec3 size) {
    kb_vec3 s = {size.x * size.x, size.y * size.y, size.z * size.z};
    return kb_v3((s.y + s.z) / 3, (s.x + s.z) / 3, (s.x + s.y) / 3);
}

static float box_support(kb_quat rotation, kb_vec3 size, kb_vec3 direction) {
    return kb_dot(kb_abs(kb_to_local(kb_quat_axes(rotation), direction)), size);
}

// The slab test, with each axis mirrored so that the path runs toward +.
static kb_segment_entry enter_box(kb_vec3 size, kb_vec3 from, kb_vec3 path) {
    const float starts[3] = {from.x, from.y, from.z}, steps[3] = {path.x, path.y, path.z};
    const float halves[3] = {size.x, size.y, size.z};
    kb_segment_entry last = {-1, 1};
    float leave = 1;
    for (int i = 0; i < 3; i++) {
        float start = steps[i] < 0 ? -starts[i] : starts[i], step = kb_max(fabsf(steps[i]), 1e-20F);
        float enter = (-halves[i] - start) / step;
        if (enter > last.fraction)
            last = (kb_segment_entry){enter, step};
        leave = kb_min(leave, (halves[i] - start) / step);
    }
    return last.fraction >= 0 && last.fraction <= leave ? last : KB_NO_ENTRY;
}

const kb_shape_class kb_shape_table[KB_SHAPE_MESH] = {
    [KB_SHAPE_SPHERE] = {sphere_half_aabb, sphere_radius, sphere_unit_inertia, sphere_support,
                         enter_sphere, .round = true},
    [KB_SHAPE_BOX] = {box_half_aabb, box_radius, box_unit_inertia, box_support, enter_box,
                      .round = false},
};

kb_segment_entry kb_enter_triangle(const kb_vec3 corners[3], kb_vec3 from, kb_vec3 path) {
    kb_vec3 normal =
        kb_normalize(kb_cross(kb_sub(corners[1], corners[0]), kb_sub(corners[2], corners[0])));
    float height = kb_dot(kb_sub(from, corners[0]), normal), fall = -kb_dot(path, normal);
    if (height * fall <= 0 || fabsf(height) > fabsf(fall))
        return KB_NO_ENTRY;
    for (int i = 0; i < 3; i++) {
        kb_vec3 edge = kb_sub(corners[(i + 1) % 3], corners[i]);
        kb_vec3 point = kb_add_scaled(kb_sub(from, corners[i]), path, height / fall);
        if (kb_dot(kb_cross(edge, point), normal) < -0.001F * kb_length(edge))
            return KB_NO_ENTRY;
    }
    return (kb_segment_entry){height / fall, fabsf(fall)};
}
