// The kernel of bounds_scalar.c, with a different shape in each lane.
#include "geometry/solid_lanes.h"

KB_INLINE kb_wide3 load_columns(const float *const columns[3], uint32_t at, uint32_t room) {
    return (kb_wide3){kb_load_within(columns[0] + at, room), kb_load_within(columns[1] + at, room),
                      kb_load_within(columns[2] + at, room)};
}

KB_INLINE kb_wide_solid read_solids(const kb_shapes *shapes, uint32_t at, uint32_t room,
                                    kb_mask sphere, kb_ints layer) {
    const kb_floats zero = kb_splat(0);
    kb_wide3 size = load_columns(shapes->size, at, room);
    kb_wide3 imaginary = kb_wide_select(sphere, (kb_wide3){zero, zero, zero},
                                        load_columns(shapes->rotation, at, room));
    kb_floats w = kb_select(sphere, kb_splat(1), kb_load_within(shapes->rotation[3] + at, room));
    const kb_floats rotation[4] = {imaginary.x, imaginary.y, imaginary.z, w};
    kb_mask rotated = kb_greater(kb_wide_magnitude(imaginary), zero);
    kb_ints tag = kb_select_ints(rotated, layer | (uint32_t)KB_SOLID_TURNED, layer);
    return (kb_wide_solid){
        .centre = load_columns(shapes->position, at, room),
        .tag = kb_select_ints(sphere, tag | (uint32_t)KB_SOLID_SPHERE, tag),
        .axes = kb_wide_quat_axes(rotation),
        .half = kb_wide_select(sphere, (kb_wide3){size.x, size.x, size.x}, size),
    };
}

// A solid that is left out is written without size.
KB_INLINE void store_solids(kb_solid *first, kb_wide_solid solid, kb_mask present) {
    uint32_t at[KB_LANES];
    kb_store_ints(at, kb_lane_numbers() * (uint32_t)KB_SOLID_FLOATS);
    kb_wide3 half = kb_wide_select(present, solid.half, kb_wide_splat(kb_v3(0, 0, 0)));
    float *rows = (float *)first;
    kb_wide_store_rows(rows, at, solid.centre, (kb_floats)solid.tag);
    kb_wide_store_rows(rows + 4, at, solid.axes.x, half.x);
    kb_wide_store_rows(rows + 8, at, solid.axes.y, half.y);
    kb_wide_store_rows(rows + 12, at, solid.axes.z, half.z);
}

KB_INLINE kb_wide3 add_epsilon(kb_wide_solid solid, kb_wide3 half_aabb) {
    kb_floats largest = kb_wide_magnitude(solid.half);
    kb_wide3 size = kb_wide_select(kb_has_tag(solid.tag, KB_SOLID_TURNED),
                                   (kb_wide3){largest, largest, largest}, solid.half);
    kb_floats epsilon = kb_wide_magnitude(solid.centre) * KB_POSITION_PADDING;
    return kb_wide_add_scaled(kb_wide_add(half_aabb, (kb_wide3){epsilon, epsilon, epsilon}), size,
                              kb_splat(KB_SIZE_PADDING));
}

KB_INLINE kb_mask is_valid(kb_wide_solid solid, kb_wide3 half_aabb) {
    kb_wide3 corner = kb_wide_add(solid.centre, half_aabb);
    kb_floats zero_if_finite = corner.x * 0.0F + corner.y * 0.0F + corner.z * 0.0F;
    kb_floats smallest = kb_lanes_min(kb_lanes_min(solid.half.x, solid.half.y), solid.half.z);
    return kb_less_equal(zero_if_finite, smallest);
}

KB_INLINE kb_floats clamp(kb_floats v) {
    return kb_lanes_min(kb_lanes_max(v, kb_splat(-KB_FARTHEST)), kb_splat(KB_FARTHEST));
}

KB_INLINE kb_wide3 clamp_corner(kb_wide3 v) {
    return (kb_wide3){clamp(v.x), clamp(v.y), clamp(v.z)};
}

static kb_extent hull_extent(const kb_form *form, kb_quat rotation) {
    return kb_wide_hull_extent(&form->geometry->hull, kb_quat_axes(rotation));
}

static bool fill_general(const kb_bounds_input *input, const kb_aabb_columns *items, uint32_t begin,
                         uint32_t end) {
    for (uint32_t i = begin; i < end; i++)
        if (kb_is_general(input->shapes.shape[i]) && !kb_fill_general(input, items, i, hull_extent))
            return false;
    return true;
}

static bool fill(const void *context, const kb_aabb_columns *items, uint32_t begin, uint32_t end) {
    const kb_bounds_input *input = context;
    const kb_shapes *shapes = &input->shapes;
    kb_ints kinds = kb_splat_int(0);
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        uint32_t room = end - at, item = at - items->first;
        kb_ints shape = kb_load_bytes(shapes->shape + at, room);
        kb_ints layer = shapes->layer ? kb_load_bytes(shapes->layer + at, room) : kb_splat_int(0);
        kinds |= shape;
        kb_mask sphere = kb_ints_equal(shape, kb_splat_int(KB_SHAPE_SPHERE));
        kb_mask is_solid = kb_or(sphere, kb_ints_equal(shape, kb_splat_int(KB_SHAPE_BOX)));
        kb_mask present = kb_and(is_solid, kb_on_layers(layer, kb_splat_int(input->layers)));

        kb_wide_solid solid = read_solids(shapes, at, room, sphere, layer);
        kb_wide3 half_aabb = kb_wide_to_world(kb_wide_abs_axes(solid.axes), solid.half);
        kb_mask bad_layer = kb_and(is_solid, kb_ints_less(kb_splat_int(KB_SOLID_LAYER), layer));
        if (kb_any(kb_or(bad_layer, kb_and_not(present, is_valid(solid, half_aabb)))))
            return false;
        if (input->solids) {
            store_solids(input->solids + at, solid, present);
            half_aabb = add_epsilon(solid, half_aabb);
        }
        kb_wide3 low = clamp_corner(kb_wide_sub(solid.centre, half_aabb));
        low.x = kb_select(present, low.x, kb_splat(NAN));
        kb_wide_store(items->column + KB_LOW, item, low);
        kb_wide_store(items->column + KB_HIGH, item,
                      clamp_corner(kb_wide_add(solid.centre, half_aabb)));
        kb_store(items->column[KB_CHILD] + item, (kb_floats)(kb_lane_numbers() + at));
    }
    // Every general shape has the bit of KB_SHAPE_CAPSULE, and no other shape has.
    if (input->general.included && kb_any(kb_has_tag(kinds, KB_SHAPE_CAPSULE)))
        return fill_general(input, items, begin, end);
    return true;
}

const kb_bounds_kernels KB_KERNELS(kb_bounds_kernels) = {fill};
