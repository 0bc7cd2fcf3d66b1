// The kernels of chains.h, with a point in each lane. A point's neighbour is the same column loaded
// one float further on, so there is no gather. The last vector of a range is partial, because the
// points after it may belong to another job.
#include "springs/chains.h"
#include "springs/spring_lanes.h"

KB_INLINE void store_some(float *to, uint32_t room, kb_floats v) {
    if (room == KB_LANES)
        kb_store(to, v);
    else
        kb_store_within(to, room, v);
}

KB_INLINE kb_wide3 load3(float *const columns[3], size_t at, uint32_t room) {
    return (kb_wide3){kb_load_some(columns[0] + at, room), kb_load_some(columns[1] + at, room),
                      kb_load_some(columns[2] + at, room)};
}

KB_INLINE void store3(float *const columns[3], size_t at, uint32_t room, kb_wide3 v) {
    store_some(columns[0] + at, room, v.x);
    store_some(columns[1] + at, room, v.y);
    store_some(columns[2] + at, room, v.z);
}

// The next point's value minus this point's.
KB_INLINE kb_wide3 difference(float *const columns[3], size_t at, uint32_t room) {
    return kb_wide_sub(load3(columns, at + 1, room), load3(columns, at, room));
}

// No job writes flags, and the store has a vector of padding, so they are always loaded whole.
KB_INLINE void segment_force_vector(const kb_point_store *points, size_t at, uint32_t room,
                                    bool far) {
    kb_wide3 offset = difference(points->position, at, room);
    if (far)
        offset = kb_wide_add(offset, difference(points->residual, at, room));
    kb_wide3 pull =
        kb_spring_pull(&points->segment, at, room, kb_load_ints(points->flags + at), offset,
                       difference(points->velocity, at, room), kb_splat(1), kb_splat(0));
    store3(points->pull, at + 1, room, pull);
}

static void find_segment_forces(const kb_point_store *points, uint32_t begin, uint32_t end,
                                bool far) {
    const kb_point_store local = *points; // a copy, so that the pointers stay in registers
    size_t at = begin;
    for (; !far && at + KB_LANES < end; at += KB_LANES)
        segment_force_vector(&local, at, KB_LANES, false);
    for (; at + KB_LANES < end; at += KB_LANES)
        segment_force_vector(&local, at, KB_LANES, true);
    if (at + 1 < end)
        segment_force_vector(&local, at, (uint32_t)(end - 1 - at), far);
}

KB_INLINE void move_vector(const kb_point_store *points, const kb_substep *substep, size_t at,
                           uint32_t room, bool far) {
    kb_mask nodes = kb_flagged(kb_load_ints(points->flags + at), KB_FLAG_NODE);
    if (room < KB_LANES)
        nodes = kb_and(nodes, kb_first_lanes(room));
    kb_floats h = kb_splat(substep->h);
    kb_wide3 velocity =
        kb_wide_add(load3(points->velocity, at, room), kb_wide_splat(substep->fall));
    velocity = kb_wide_add_scaled(velocity, difference(points->pull, at, room),
                                  kb_load_some(points->inverse_mass + at, room) * h);
    // Ends do not move here: a fixed one never does, and the others are copied from their bodies.
    velocity = kb_wide_only(nodes, velocity);
    store3(points->velocity, at, room, velocity);
    kb_mask slow = kb_less(kb_approximate_dot(velocity, velocity),
                           kb_splat(kb_safe_square(substep->max_speed)));
    if (__builtin_expect(!kb_all(slow), 0)) {
        kb_cap_lanes(points->velocity, at, kb_too_fast(nodes, velocity, substep->max_speed),
                     substep->max_speed);
        velocity = load3(points->velocity, at, room);
    }
    kb_wide3 position = load3(points->position, at, room),
             displacement = kb_wide_scale(velocity, h);
    if (!far) {
        store3(points->position, at, room, kb_wide_add(position, displacement));
        return;
    }
    kb_wide3 residual = load3(points->residual, at, room);
    store3(points->position, at, room, kb_wide_displace(nodes, position, displacement, &residual));
    store3(points->residual, at, room, residual);
}

// It goes backward, and so starts with the points that find_segment_forces left in the cache.
static void move_nodes(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                       uint32_t end, bool far) {
    const kb_point_store local = *points;
    const kb_substep constants = *substep;
    uint32_t room = (end - 1 - begin) % KB_LANES;
    size_t at = end - 1 - room;
    if (room > 0)
        move_vector(&local, &constants, at, room, far);
    for (; !far && at > begin; at -= KB_LANES)
        move_vector(&local, &constants, at - KB_LANES, KB_LANES, false);
    for (; at > begin; at -= KB_LANES)
        move_vector(&local, &constants, at - KB_LANES, KB_LANES, true);
}

const kb_chain_kernels KB_KERNELS(kb_chain_kernels) = {find_segment_forces, move_nodes};
