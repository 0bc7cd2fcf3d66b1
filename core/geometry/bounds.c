// The part of bounds.h's kernel that takes one shape at a time on every ISA.
#include "geometry/bounds.h"

// Gives general solid i at its principal frame, or false if its size or geometry is invalid.
static bool read_general(const kb_shapes *shapes, const kb_general_shapes *general, uint32_t i,
                         kb_placed_form *placed) {
    kb_vec3 imaginary = kb_view_vector(shapes->rotation, i);
    kb_pose pose = {kb_view_vector(shapes->position, i),
                    {imaginary.x, imaginary.y, imaginary.z, shapes->rotation[3][i]}};
    if (shapes->shape[i] == KB_SHAPE_CAPSULE) {
        float radius = shapes->size[0][i], half_length = shapes->size[1][i];
        *placed = (kb_placed_form){{{radius, half_length, radius}, KB_SHAPE_CAPSULE, NULL}, pose};
        return radius >= 0 && half_length >= radius;
    }
    const kb_geometry *geometry = general->geometry ? general->geometry[i] : NULL;
    if (!geometry || geometry->info.shape != shapes->shape[i])
        return false;
    *placed = (kb_placed_form){{geometry->size, geometry->info.shape, geometry},
                               general->user_frames ? kb_principal_pose(geometry, pose) : pose};
    return true;
}

bool kb_fill_general(const kb_bounds_input *input, const kb_aabb_columns *items, uint32_t i,
                     kb_extent_fn *hull_extent) {
    uint32_t layer = input->shapes.layer ? input->shapes.layer[i] : 0;
    if (layer > KB_SOLID_LAYER)
        return false;
    if (!(input->layers >> layer & 1))
        return true;
    kb_placed_form placed;
    if (!read_general(&input->shapes, &input->general, i, &placed))
        return false;
    const kb_form *form = &placed.form;
    kb_vec3 centre = placed.pose.position, size = form->size;
    kb_axes axes = kb_quat_axes(placed.pose.rotation);
    if (!kb_is_finite(kb_add(centre, kb_box_half_aabb(axes, size))))
        return false;
    kb_extent_fn *measure =
        form->shape == KB_SHAPE_HULL ? hull_extent : kb_shape_table[form->shape].extent;
    kb_extent extent = measure(form, placed.pose.rotation);
    if (input->solids) {
        input->solids[i] = (kb_solid){centre,
                                      layer | KB_SOLID_TURNED | KB_SOLID_GENERAL,
                                      {{axes.x, size.x}, {axes.y, size.y}, {axes.z, size.z}}};
        float epsilon =
            kb_magnitude(centre) * KB_POSITION_PADDING + kb_magnitude(size) * KB_SIZE_PADDING;
        kb_vec3 padding = {epsilon, epsilon, epsilon};
        extent = (kb_extent){kb_sub(extent.low, padding), kb_add(extent.high, padding)};
    }
    kb_set_aabb(items, i, kb_add(centre, extent.low), kb_add(centre, extent.high));
    return true;
}
