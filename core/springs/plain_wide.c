// A whole step for bodies that are free or on a plain tether: load once, take every substep, store
// once.
//
// One vector's substep is a chain of about 90 cycles, through a square root and a division, so
// several vectors advance side by side. As soon as a vector has moved, it starts the root for its
// next substep, and the others take their turns meanwhile. That keeps the divider and the other
// units busy together, without needing a deep out-of-order window.
//
// The loop has no branch for the speed cap, overflow or the edge of the world. It only notes the
// top speed. If any of them turns out to matter, nothing is stored, and the stages redo the group.
#include "springs/spring_lanes.h"

#define WAYS (KB_GROUP / KB_LANES)

typedef struct flight {
    kb_wide3 position, velocity;
    kb_wide3 fall;                      // gained in a substep
    kb_floats stiffness, damping, drag; // times h/m
    kb_floats distance, inverse;        // to the anchor
} flight;

KB_INLINE kb_wide3 offset_of(const flight *f, const kb_body_store *bodies, size_t at) {
    return kb_wide_sub(f->position, kb_wide_load(bodies->anchor, at));
}

KB_INLINE void start_root(flight *f, const kb_body_store *bodies, size_t at) {
    f->distance = kb_wide_length(offset_of(f, bodies, at));
    f->inverse = 1.0F / f->distance;
}

KB_INLINE flight take_off(const kb_body_store *bodies, const kb_substep *substep, size_t at,
                          bool tethered) {
    kb_mask dynamic = kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_DYNAMIC);
    kb_floats zero = kb_splat(0);
    kb_floats gravity_scale = kb_select(dynamic, kb_load(bodies->gravity_scale + at), zero);
    flight f = {.position = kb_wide_load(bodies->position, at),
                .velocity = kb_wide_load(bodies->velocity, at),
                .fall = kb_wide_scale(kb_wide_splat(substep->fall), gravity_scale)};
    if (tethered) {
        kb_floats scale = kb_select(dynamic, kb_load(bodies->inverse_mass + at) * substep->h, zero);
        f.stiffness = kb_load(bodies->tether.stiffness + at) * scale;
        f.damping = kb_load(bodies->tether.damping + at) * scale;
        f.drag = kb_load(bodies->tether.tangential_damping + at) * scale;
        start_root(&f, bodies, at);
    }
    return f;
}

KB_INLINE kb_wide3 tether_pull(const flight *f, const kb_body_store *bodies, size_t at) {
    kb_floats zero = kb_splat(0), length = kb_load(bodies->tether.length + at);
    kb_wide3 offset = offset_of(f, bodies, at);
    kb_floats radial_speed = kb_wide_dot(offset, f->velocity) * f->inverse;
    kb_floats tension = f->stiffness * (f->distance - length) + f->damping * radial_speed;
    tension = kb_select(kb_greater(f->distance, length), kb_lanes_max(tension, zero), zero);
    return kb_pull_with_drag(offset, f->velocity, f->distance,
                             (tension - f->drag * radial_speed) * f->inverse, f->drag);
}

// Returns `top` raised to the squares of the new speeds.
KB_INLINE kb_floats take_substep(const kb_body_store *bodies, size_t first, flight flights[WAYS],
                                 kb_floats h, kb_floats top, bool tethered, bool last) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WAYS; i++) {
        flight *f = &flights[i];
        kb_wide3 velocity = kb_wide_add(f->velocity, f->fall);
        if (tethered)
            velocity = kb_wide_sub(velocity, tether_pull(f, bodies, first + i * KB_LANES));
        top = kb_lanes_max(top, kb_wide_dot(velocity, velocity));
        f->velocity = velocity;
        f->position = kb_wide_add_scaled(f->position, velocity, h);
        if (tethered && !last)
            start_root(f, bodies, first + i * KB_LANES);
    }
    return top;
}

KB_INLINE bool step_group(const kb_body_store *bodies, const kb_substep *substep, size_t first,
                          bool tethered) {
    flight flights[WAYS];
#pragma GCC unroll 16
    for (size_t i = 0; i < WAYS; i++)
        flights[i] = take_off(bodies, substep, first + i * KB_LANES, tethered);
    kb_floats top = kb_splat(0);
    for (uint32_t n = 1; n < substep->count; n++)
        top = take_substep(bodies, first, flights, kb_splat(substep->h), top, tethered, false);
    top = take_substep(bodies, first, flights, kb_splat(substep->h), top, tethered, true);

    kb_mask fine = kb_less_equal(top, kb_splat(substep->max_speed * substep->max_speed));
#pragma GCC unroll 16
    for (size_t i = 0; i < WAYS; i++) {
        // A sum keeps any NaN, which a maximum might drop. It errs toward the stages.
        kb_wide3 far = kb_wide_abs(flights[i].position);
        fine = kb_and(fine, kb_less_equal(far.x + far.y + far.z, kb_splat(KB_MAX_COORDINATE)));
    }
    if (!kb_all(fine))
        return false;
#pragma GCC unroll 16
    for (size_t i = 0; i < WAYS; i++) {
        kb_wide_store(bodies->position, first + i * KB_LANES, flights[i].position);
        kb_wide_store(bodies->velocity, first + i * KB_LANES, flights[i].velocity);
    }
    return true;
}

uint32_t KB_KERNELS(kb_step_plain)(const kb_body_store *bodies, const kb_substep *substep,
                                   uint32_t begin, uint32_t end) {
    for (uint32_t first = begin; first < end; first += KB_GROUP) {
        kb_ints flags = kb_splat_int(0);
        for (size_t i = 0; i < WAYS; i++)
            flags |= kb_load_ints(bodies->flags + first + i * KB_LANES);
        if (kb_any(kb_flagged(flags, KB_STAGED_FLAGS)))
            return first;
        if (!kb_any(kb_flagged(flags, KB_FLAG_MOVING)))
            continue;
        bool done = kb_any(kb_flagged(flags, KB_FLAG_TETHERED))
                        ? step_group(bodies, substep, first, true)
                        : step_group(bodies, substep, first, false);
        if (!done)
            return first;
    }
    return end;
}
