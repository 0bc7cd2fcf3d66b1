#include "geometry/shapes.h"

static kb_extent centred(kb_vec3 half) {
    return (kb_extent){kb_scale(half, -1), half};
}

// Of a sphere or a capsule.
static float rounding_radius(const kb_form *form) {
    return form->size.x;
}

// Spheres

static kb_extent sphere_extent(const kb_form *form, kb_quat rotation) {
    (void)rotation;
    return centred(form->size);
}

static kb_vec3 sphere_unit_inertia(const kb_form *form) {
    float moment = 0.4F * form->size.x * form->size.x;
    return kb_v3(moment, moment, moment);
}

static float sphere_support(const kb_form *form, kb_quat rotation, kb_vec3 direction) {
    (void)rotation;
    (void)direction;
    return form->size.x;
}

static kb_segment_entry enter_sphere(const kb_form *form, kb_vec3 from, kb_vec3 path) {
    float radius = form->size.x, squared = kb_dot(path, path), toward = -kb_dot(from, path);
    if (toward <= 0 || squared < 1e-20F || kb_length(from) < radius)
        return KB_NO_ENTRY;
    kb_vec3 nearest = kb_add_scaled(from, path, toward / squared);
    float inside = radius * radius - kb_dot(nearest, nearest);
    if (!(inside > 0))
        return KB_NO_ENTRY;
    return (kb_segment_entry){toward / squared - sqrtf(inside / squared), sqrtf(squared)};
}

static double sphere_volume(const kb_form *form) {
    double radius = form->size.x;
    return 4.0 / 3 * KB_PI * radius * radius * radius;
}

// Boxes

static kb_extent box_extent(const kb_form *form, kb_quat rotation) {
    kb_axes axes = kb_quat_axes(rotation);
    return centred(
        kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)}, form->size));
}

static float box_radius(const kb_form *form) {
    return kb_length(form->size);
}

static float box_inner_radius(const kb_form *form) {
    return kb_least_of(form->size);
}

static kb_vec3 box_unit_inertia(const kb_form *form) {
    kb_vec3 size = form->size, s = {size.x * size.x, size.y * size.y, size.z * size.z};
    return kb_v3((s.y + s.z) / 3, (s.x + s.z) / 3, (s.x + s.y) / 3);
}

static float box_support(const kb_form *form, kb_quat rotation, kb_vec3 direction) {
    return kb_dot(kb_abs(kb_to_local(kb_quat_axes(rotation), direction)), form->size);
}

// The slab test, with each axis mirrored so that the path runs toward +.
static kb_segment_entry enter_box(const kb_form *form, kb_vec3 from, kb_vec3 path) {
    const float starts[3] = {from.x, from.y, from.z}, steps[3] = {path.x, path.y, path.z};
    const float halves[3] = {form->size.x, form->size.y, form->size.z};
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

static double box_volume(const kb_form *form) {
    return 8.0 * form->size.x * form->size.y * form->size.z;
}

// Capsules

static float half_height_of(const kb_form *form) {
    return form->size.y - form->size.x;
}

static kb_extent capsule_extent(const kb_form *form, kb_quat rotation) {
    float radius = form->size.x;
    return centred(kb_add_scaled(kb_v3(radius, radius, radius), kb_abs(kb_quat_axes(rotation).y),
                                 half_height_of(form)));
}

static float capsule_radius(const kb_form *form) {
    return form->size.y;
}

// A cylinder and two half balls, which share the mass by volume.
static kb_vec3 capsule_unit_inertia(const kb_form *form) {
    float r = form->size.x, h = half_height_of(form);
    float cylinder = 3 * h / (3 * h + 2 * r), ball = 2 * r / (3 * h + 2 * r);
    float along = (0.5F * cylinder + 0.4F * ball) * r * r;
    float across = cylinder * (r * r / 4 + h * h / 3) + ball * (0.4F * r * r + h * (h + 0.75F * r));
    return h > 0 ? kb_v3(across, along, across) : sphere_unit_inertia(form);
}

static float capsule_support(const kb_form *form, kb_quat rotation, kb_vec3 direction) {
    return fabsf(kb_dot(kb_quat_axes(rotation).y, direction)) * half_height_of(form) + form->size.x;
}

// A path that does not enter through the cylinder's side can enter only the ball at that end.
static kb_segment_entry enter_capsule(const kb_form *form, kb_vec3 from, kb_vec3 path) {
    float h = half_height_of(form), y = from.y;
    kb_segment_entry side = enter_sphere(form, kb_v3(from.x, 0, from.z), kb_v3(path.x, 0, path.z));
    if (side.fraction <= 1)
        y += side.fraction * path.y;
    if (fabsf(y) <= h)
        return side;
    return enter_sphere(form, kb_v3(from.x, from.y - (y < 0 ? -h : h), from.z), path);
}

static double capsule_volume(const kb_form *form) {
    return sphere_volume(form) * (1 + 1.5 * half_height_of(form) / form->size.x);
}

// Hulls and compounds

static double geometry_volume(const kb_form *form) {
    return form->geometry->info.volume;
}

static float geometry_radius(const kb_form *form) {
    return form->geometry->radius;
}

static float geometry_inner_radius(const kb_form *form) {
    return form->geometry->inner_radius;
}

static kb_vec3 geometry_unit_inertia(const kb_form *form) {
    return form->geometry->info.unit_inertia;
}

static kb_vec3 vertex_of(const kb_hull *hull, uint32_t i) {
    return kb_v3(hull->vertex[0][i], hull->vertex[1][i], hull->vertex[2][i]);
}

static kb_extent hull_extent(const kb_form *form, kb_quat rotation) {
    const kb_hull *hull = &form->geometry->hull;
    kb_axes axes = kb_quat_axes(rotation);
    kb_extent extent = {{0, 0, 0}, {0, 0, 0}};
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        kb_vec3 vertex = kb_to_world(axes, vertex_of(hull, i));
        extent = (kb_extent){kb_lowest(extent.low, vertex), kb_highest(extent.high, vertex)};
    }
    return extent;
}

static float hull_support(const kb_form *form, kb_quat rotation, kb_vec3 direction) {
    const kb_hull *hull = &form->geometry->hull;
    kb_vec3 local = kb_to_local(kb_quat_axes(rotation), direction);
    float most = 0;
    for (uint32_t i = 0; i < hull->vertex_count; i++)
        most = kb_max(most, kb_dot(vertex_of(hull, i), local));
    return most;
}

// Clips the segment by each face's plane (Cyrus and Beck, 1978).
static kb_segment_entry enter_hull(const kb_form *form, kb_vec3 from, kb_vec3 path) {
    const kb_hull *hull = &form->geometry->hull;
    kb_segment_entry last = {-1, 1};
    float leave = 1;
    for (uint32_t i = 0; i < hull->face_count; i++) {
        kb_vec3 normal = {hull->normal[0][i], hull->normal[1][i], hull->normal[2][i]};
        float height = kb_dot(normal, from) - hull->offset[i], fall = -kb_dot(normal, path);
        if (fall > 0 && height / fall > last.fraction)
            last = (kb_segment_entry){height / fall, fall};
        else if (fall <= 0)
            leave = kb_min(leave, -height / kb_max(-fall, 1e-20F));
    }
    return last.fraction >= 0 && last.fraction <= leave ? last : KB_NO_ENTRY;
}

static kb_extent compound_extent(const kb_form *form, kb_quat rotation) {
    kb_extent all = {{0, 0, 0}, {0, 0, 0}};
    for (uint32_t i = 0; i < form->geometry->info.part_count; i++) {
        const kb_placed_form *part = &form->geometry->parts[i];
        kb_pose pose = kb_compose((kb_pose){.rotation = rotation}, part->pose);
        kb_extent own = kb_shape_table[part->form.shape].extent(&part->form, pose.rotation);
        all = (kb_extent){kb_lowest(all.low, kb_add(pose.position, own.low)),
                          kb_highest(all.high, kb_add(pose.position, own.high))};
    }
    return all;
}

static float compound_support(const kb_form *form, kb_quat rotation, kb_vec3 direction) {
    kb_vec3 local = kb_to_local(kb_quat_axes(rotation), direction);
    float most = 0;
    for (uint32_t i = 0; i < form->geometry->info.part_count; i++) {
        const kb_placed_form *part = &form->geometry->parts[i];
        float own =
            kb_shape_table[part->form.shape].support(&part->form, part->pose.rotation, local);
        most = kb_max(most, kb_dot(part->pose.position, local) + own);
    }
    return most;
}

static kb_segment_entry enter_compound(const kb_form *form, kb_vec3 from, kb_vec3 path) {
    kb_segment_entry first = KB_NO_ENTRY;
    for (uint32_t i = 0; i < form->geometry->info.part_count; i++) {
        const kb_placed_form *part = &form->geometry->parts[i];
        kb_axes axes = kb_quat_axes(part->pose.rotation);
        kb_segment_entry entry = kb_shape_table[part->form.shape].enter(
            &part->form, kb_to_local(axes, kb_sub(from, part->pose.position)),
            kb_to_local(axes, path));
        first = entry.fraction < first.fraction ? entry : first;
    }
    return first;
}

const kb_shape_class kb_shape_table[KB_SHAPE_KINDS] = {
    [KB_SHAPE_SPHERE] = {sphere_extent, rounding_radius, rounding_radius, sphere_unit_inertia,
                         sphere_support, enter_sphere, sphere_volume, .rounded = true,
                         .round = true},
    [KB_SHAPE_BOX] = {box_extent, box_radius, box_inner_radius, box_unit_inertia, box_support,
                      enter_box, box_volume, .round = false},
    [KB_SHAPE_CAPSULE] = {capsule_extent, capsule_radius, rounding_radius, capsule_unit_inertia,
                          capsule_support, enter_capsule, capsule_volume, .rounded = true,
                          .round = false},
    [KB_SHAPE_HULL] = {hull_extent, geometry_radius, geometry_inner_radius, geometry_unit_inertia,
                       hull_support, enter_hull, geometry_volume, .round = false},
    [KB_SHAPE_COMPOUND] = {compound_extent, geometry_radius, geometry_inner_radius,
                           geometry_unit_inertia, compound_support, enter_compound, geometry_volume,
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
