// spring_scalar.h, with a spring in each lane.
#pragma once

#include "stores/dynamics_lanes.h"

// `room` is how many lanes may be read. Where it is the constant KB_LANES, this is a plain load.
KB_INLINE kb_floats kb_load_some(const float *from, uint32_t room) {
    return room == KB_LANES ? kb_load(from) : kb_load_within(from, room);
}

KB_INLINE kb_wide3 kb_spring_pull(const kb_spring_columns *springs, size_t at, uint32_t room,
                                  kb_ints flags, kb_wide3 offset, kb_wide3 velocity,
                                  kb_floats scale, kb_floats centrifugal) {
    kb_floats zero = kb_splat(0), length = kb_load_some(springs->length + at, room);
    kb_floats distance = kb_wide_length(offset), inverse = 1.0F / distance;
    kb_floats radial_speed = kb_wide_dot(offset, velocity) * inverse;
    kb_floats tension = kb_load_some(springs->stiffness + at, room) * scale * (distance - length) +
                        kb_load_some(springs->damping + at, room) * scale * radial_speed;
    kb_floats pull = kb_select(kb_greater(distance, length), kb_lanes_max(tension, zero), zero);
    kb_mask options = kb_flagged(flags, KB_FLAG_SPRING_OPTIONS);
    if (kb_any(options)) {
        tension = kb_select(kb_flagged(flags, KB_FLAG_PUSHES), tension, pull);
        kb_wide3 across = kb_wide_sub(velocity, kb_wide_scale(offset, radial_speed * inverse));
        tension = kb_lanes_clamp(tension, kb_load_some(springs->max_force + at, room) * scale) -
                  centrifugal * kb_wide_dot(across, across) * inverse;
        pull = kb_select(options, tension, pull);
    }
    kb_floats drag = kb_load_some(springs->tangential_damping + at, room) * scale;
    kb_floats along = (pull - drag * radial_speed) * inverse;
    // Ends that coincide give no direction, and `along` is then not a number.
    kb_mask acts = kb_greater(distance, zero);
    return kb_wide_add_scaled(kb_wide_scale(offset, kb_select(acts, along, zero)), velocity,
                              kb_select(acts, drag, zero));
}
