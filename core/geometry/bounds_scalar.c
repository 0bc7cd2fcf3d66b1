// The kernel of bounds.h, for one shape at a time.
#include "geometry/bounds.h"

static kb_solid read_solid(const kb_shapes *shapes, uint32_t i, uint32_t layer) {
    kb_vec3 half = kb_view_vector(shapes->size, i);
    kb_vec3 imaginary = kb_view_vector(shapes->rotation, i);
    kb_quat rotation = {imaginary.x, imaginary.y, imaginary.z, shapes->rotation[3][i]};
    uint32_t tag = layer;
    if (shapes->shape[i] == KB_SHAPE_SPHERE) {
        half.y = half.z = half.x;
        rotation = kb_no_rotation();
        tag |= KB_SOLID_SPHERE;
    } else if (kb_magnitude(imaginary) > 0) {
        tag |= KB_SOLID_TURNED;
    }
    kb_axes axes = kb_quat_axes(rotation);
    return (kb_solid){kb_view_vector(shapes->position, i),
                      tag,
                      {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
}

static kb_vec3 add_epsilon(const kb_solid *solid, kb_vec3 half_aabb) {
    kb_vec3 size = kb_solid_half(solid);
    if (solid->tag & KB_SOLID_TURNED)
        size.x = size.y = size.z = kb_magnitude(size);
    float epsilon = kb_magnitude(solid->centre) * KB_POSITION_PADDING;
    return kb_add_scaled(kb_add(half_aabb, kb_v3(epsilon, epsilon, epsilon)), size,
                         KB_SIZE_PADDING);
}

static bool fill(const void *context, const kb_aabb_columns *items, uint32_t begin, uint32_t end) {
    const kb_bounds_input *input = context;
    const kb_shapes *shapes = &input->shapes;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t layer = shapes->layer ? shapes->layer[i] : 0;
        bool is_solid = shapes->shape[i] == KB_SHAPE_SPHERE || shapes->shape[i] == KB_SHAPE_BOX;
        if (is_solid && layer > KB_SOLID_LAYER)
            return false;
        if (!is_solid || !(input->layers >> layer & 1)) {
            kb_leave_aabb_out(items, i);
            if (input->solids)
                input->solids[i] = (kb_solid){0};
            if (input->general.included && kb_is_general(shapes->shape[i]) &&
                !kb_fill_general(input, items, i, kb_shape_table[KB_SHAPE_HULL].extent))
                return false;
            continue;
        }
        kb_solid solid = read_solid(shapes, i, layer);
        kb_vec3 half = kb_solid_half(&solid);
        kb_vec3 half_aabb = kb_box_half_aabb(kb_solid_axes(&solid), half);
        kb_vec3 corner = kb_add(solid.centre, half_aabb);
        if (!kb_is_finite(corner) || kb_min(kb_min(half.x, half.y), half.z) < 0)
            return false;
        if (input->solids) {
            input->solids[i] = solid;
            half_aabb = add_epsilon(&solid, half_aabb);
        }
        kb_set_aabb(items, i, kb_sub(solid.centre, half_aabb), kb_add(solid.centre, half_aabb));
    }
    return true;
}

const kb_bounds_kernels KB_KERNELS(kb_bounds_kernels) = {fill};
