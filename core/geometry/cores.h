// Every convex shape as a core and a radius about it, which is how gjk.h takes them. A core is a
// set of points centre + u · spans[0] + v · spans[1] + w · spans[2]:
//
//     shape      (u, v, w)                  spans
//     box        from -1 to 1 each          its axes times its half extents
//     capsule    the same                   only the second is not zero
//     sphere     the same                   all zero
//     hull       its own points             its axes
//     triangle   not negative, sum 1        its corners; the centre is zero
#pragma once

#include "geometry/geometry.h"
#include "geometry/triangle.h"

typedef struct kb_core {
    kb_vec3 centre, spans[3];
    float radius;
    float reach; // no point of the shape is farther from its middle
    bool is_triangle;
    const kb_hull *hull; // NULL for any other shape
} kb_core;

// Of a convex form at its principal frame.
static inline kb_core kb_core_of(const kb_form *form, kb_vec3 centre, kb_axes axes) {
    if (form->geometry)
        return (kb_core){centre,
                         {axes.x, axes.y, axes.z},
                         .reach = form->geometry->radius,
                         .hull = &form->geometry->hull};
    const float radius = form->shape == KB_SHAPE_BOX ? 0 : form->size.x;
    const kb_vec3 half = kb_sub(form->size, kb_v3(radius, radius, radius));
    return (kb_core){centre,
                     {kb_scale(axes.x, half.x), kb_scale(axes.y, half.y), kb_scale(axes.z, half.z)},
                     radius,
                     .reach = kb_length(half) + radius};
}

static inline kb_core kb_core_of_triangle(const kb_triangle *triangle) {
    const kb_vec3 a = triangle->a, b = triangle->b, c = triangle->c;
    const kb_vec3 sides = kb_sub(kb_highest(kb_highest(a, b), c), kb_lowest(kb_lowest(a, b), c));
    return (kb_core){.spans = {a, b, c}, .reach = sides.x + sides.y + sides.z, .is_triangle = true};
}

// A convex form is its own only part.
static inline uint32_t kb_part_count(const kb_form *form) {
    return form->shape == KB_SHAPE_COMPOUND ? form->geometry->info.part_count : 1;
}

static inline kb_core kb_core_of_part(const kb_form *form, uint32_t part, kb_vec3 centre,
                                      kb_axes axes) {
    if (form->shape != KB_SHAPE_COMPOUND)
        return kb_core_of(form, centre, axes);
    const kb_placed_form *placed = &form->geometry->parts[part];
    const kb_axes own = kb_quat_axes(placed->pose.rotation);
    return kb_core_of(
        &placed->form, kb_add(centre, kb_to_world(axes, placed->pose.position)),
        (kb_axes){kb_to_world(axes, own.x), kb_to_world(axes, own.y), kb_to_world(axes, own.z)});
}

// By their bounding spheres, with room for rounding, while `moving` goes any distance along a
// direction of length 1 or 0. Neither is a triangle.
static inline bool kb_cores_may_touch(const kb_core *moving, kb_vec3 direction,
                                      const kb_core *still) {
    const kb_vec3 between = kb_sub(still->centre, moving->centre);
    const kb_vec3 aside = kb_add_scaled(between, direction, -kb_max(kb_dot(between, direction), 0));
    return kb_length(aside) <=
           1.001F * (moving->reach + still->reach) + KB_SIZE_PADDING * kb_magnitude(between);
}
