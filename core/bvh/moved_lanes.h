// kb_move_node, with one child in each lane.
#pragma once

#include "bvh/moved_bvh.h"
#include "bvh/node_lanes.h"
#include "geometry/solid_lanes.h"

KB_INLINE void kb_move_children(kb_floats columns[6], const kb_bvh_motion *motion) {
    const kb_wide3 low = {columns[0], columns[1], columns[2]};
    const kb_wide3 high = {columns[3], columns[4], columns[5]};
    const kb_axes turn = motion->to.axes;
    const kb_wide_axes axes = {kb_wide_splat(turn.x), kb_wide_splat(turn.y), kb_wide_splat(turn.z)};
    const kb_floats epsilon = kb_splat(motion->epsilon), one_half = kb_splat(0.5F);
    kb_wide3 centre =
        kb_wide_sub(kb_wide_scale(kb_wide_add(low, high), one_half), kb_wide_splat(motion->from));
    centre = kb_wide_add(kb_wide_splat(motion->to.position), kb_wide_to_world(axes, centre));
    kb_wide3 half = kb_wide_scale(kb_wide_sub(high, low), one_half);
    half = kb_wide_add(kb_wide_to_world(kb_wide_abs_axes(axes), half),
                       (kb_wide3){epsilon, epsilon, epsilon});
    const kb_floats moved[6] = {centre.x - half.x, centre.y - half.y, centre.z - half.z,
                                centre.x + half.x, centre.y + half.y, centre.z + half.z};
    const kb_mask used = kb_less(low.x, kb_splat(INFINITY));
    for (int c = 0; c < 6; c++)
        columns[c] = kb_select(used, moved[c], kb_splat(INFINITY));
}

KB_INLINE void kb_move_node_in_lanes(const float *node, const kb_bvh_motion *motion, float *moved) {
    for (size_t lane = 0; lane < KB_WIDTH; lane += KB_LANES) {
        kb_floats columns[KB_AABB_COLUMNS];
        for (size_t c = 0; c < KB_AABB_COLUMNS; c++)
            columns[c] = kb_load(node + c * KB_WIDTH + lane);
        kb_move_children(columns, motion);
        for (size_t c = 0; c < KB_AABB_COLUMNS; c++)
            kb_store(moved + c * KB_WIDTH + lane, columns[c]);
    }
}
