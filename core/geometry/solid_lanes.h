// A kb_solid in each lane.
#pragma once

#include "geometry/bounds.h"
#include "simd/vectors.h"

typedef struct kb_wide_solid {
    kb_wide3 centre;
    kb_ints tag;
    kb_wide_axes axes;
    kb_wide3 half;
} kb_wide_solid;

// `at` holds each lane's solid, times KB_SOLID_FLOATS.
KB_INLINE kb_wide_solid kb_load_solids(const kb_solid *solids, const uint32_t *at) {
    const float *rows = (const float *)solids;
    kb_wide_solid solid;
    kb_floats tag;
    solid.centre = kb_wide_load_rows(rows, at, &tag);
    solid.tag = (kb_ints)tag;
    solid.axes.x = kb_wide_load_rows(rows + 4, at, &solid.half.x);
    solid.axes.y = kb_wide_load_rows(rows + 8, at, &solid.half.y);
    solid.axes.z = kb_wide_load_rows(rows + 12, at, &solid.half.z);
    return solid;
}

KB_INLINE kb_mask kb_has_tag(kb_ints tag, uint32_t bit) {
    return kb_share_bits(tag, kb_splat_int(bit));
}

// Is each lane's layer, the low bits of its tag, among that lane's layers?
KB_INLINE kb_mask kb_on_layers(kb_ints tag, kb_ints layers) {
    return kb_share_bits(layers, kb_splat_int(1) << (tag & (uint32_t)KB_SOLID_LAYER));
}

KB_INLINE kb_wide_axes kb_wide_abs_axes(kb_wide_axes axes) {
    return (kb_wide_axes){kb_wide_abs(axes.x), kb_wide_abs(axes.y), kb_wide_abs(axes.z)};
}

// The tight AABB of a hull that is turned to these axes. Here each lane has a different vertex.
KB_INLINE kb_extent kb_wide_hull_extent(const kb_hull *hull, kb_axes axes) {
    kb_wide_axes turn = {kb_wide_splat(axes.x), kb_wide_splat(axes.y), kb_wide_splat(axes.z)};
    kb_wide3 low = kb_wide_splat(kb_v3(0, 0, 0)), high = low;
    for (uint32_t at = 0; at < hull->vertex_count; at += KB_LANES) {
        kb_wide3 v = kb_wide_to_world(turn, kb_wide_load((float *const *)hull->vertex, at));
        low = kb_wide_lowest(low, v);
        high = kb_wide_highest(high, v);
    }
    return (kb_extent){{kb_lowest_lane(low.x), kb_lowest_lane(low.y), kb_lowest_lane(low.z)},
                       {kb_highest_lane(high.x), kb_highest_lane(high.y), kb_highest_lane(high.z)}};
}
