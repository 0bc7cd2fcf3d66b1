// The tether kernel, with a vector of bodies in each pipeline slot. tether.h explains it.
#include "springs/tether.h"
#include "stores/dynamics_lanes.h"

// The part of a pipeline slot that stays in registers.
typedef struct slot_registers {
    kb_wide3 velocity;
    kb_floats distance, inverse; // to the anchor, and 1 / distance
    kb_floats along;             // the velocity loses this much of `offset`
} slot_registers;

// The part that there are too few registers for.
typedef struct slot_memory {
    kb_wide3 position, anchor, offset; // offset = position - anchor
    kb_wide3 fall;                     // the velocity that gravity adds in a substep
    kb_floats length;
    kb_floats stiffness, damping, drag; // each times h/m
} slot_memory;

KB_INLINE kb_wide3 fall_of(const kb_dynamics *bodies, const kb_substep *substep, size_t at) {
    kb_mask accelerated = kb_accelerated_lanes(kb_load_ints(bodies->flags + at));
    return kb_wide_scale(kb_wide_splat(substep->fall),
                         kb_select(accelerated, kb_load(bodies->gravity_scale + at), kb_splat(0)));
}

// Stores the bodies, if no speed has come near the cap and all are well inside the world. `top` is
// the highest squared speed so far. Its maximum may have dropped a NaN, but the position keeps one.
KB_INLINE bool store_if_safe(const kb_dynamics *bodies, size_t at, kb_wide3 position,
                             kb_wide3 velocity, kb_floats top, kb_floats safe_top) {
    kb_mask inside = kb_less_equal(kb_approximate_dot(position, position),
                                   kb_splat(kb_safe_square(KB_MAX_COORDINATE)));
    if (kb_mask_bits(kb_and(kb_less_equal(top, safe_top), inside)) != (1U << KB_LANES) - 1)
        return false;
    kb_wide_store(bodies->position, at, position);
    kb_wide_store(bodies->velocity, at, velocity);
    return true;
}

KB_INLINE void start_root(slot_registers *r, slot_memory *m, kb_wide3 position) {
    m->position = position;
    m->offset = kb_wide_sub(position, m->anchor);
    r->distance = kb_wide_length(m->offset);
}

// A body without a tether has no stiffness or damping. It gets an anchor outside the world, so that
// its distance is never 0.
KB_INLINE void load_slot(slot_registers *r, slot_memory *m, const kb_dynamics *bodies,
                         const kb_substep *substep, size_t at) {
    const kb_spring_columns *spring = &bodies->tether.spring;
    kb_ints flags = kb_load_ints(bodies->flags + at);
    kb_floats scale = kb_select(kb_accelerated_lanes(flags),
                                kb_load(bodies->inverse_mass + at) * substep->h, kb_splat(0));
    m->anchor = kb_wide_load(bodies->tether.anchor, at);
    m->anchor.x = kb_select(kb_flagged(flags, KB_FLAG_TETHERED), m->anchor.x,
                            kb_splat(2 * KB_MAX_COORDINATE));
    m->fall = fall_of(bodies, substep, at);
    m->length = kb_load(spring->length + at);
    m->stiffness = kb_load(spring->stiffness + at) * scale;
    m->damping = kb_load(spring->damping + at) * scale;
    m->drag = kb_load(spring->tangential_damping + at) * scale;
    r->velocity = kb_wide_load(bodies->velocity, at);
    start_root(r, m, kb_wide_load(bodies->position, at));
}

KB_INLINE void divide(slot_registers *r) {
    r->inverse = 1.0F / r->distance;
}

// The spring's force. A rope that is slack, or shortening fast, has no tension.
KB_INLINE void pull(slot_registers *r, const slot_memory *m) {
    const kb_floats zero = kb_splat(0);
    kb_floats radial_speed = kb_wide_dot(m->offset, r->velocity) * r->inverse;
    kb_floats tension = m->stiffness * (r->distance - m->length) + m->damping * radial_speed;
    tension = kb_select(kb_greater(r->distance, m->length), kb_lanes_max(tension, zero), zero);
    r->along = (tension - m->drag * radial_speed) * r->inverse;
}

// Semi-implicit Euler. Returns the new position.
KB_INLINE kb_wide3 move(slot_registers *r, const slot_memory *m, kb_floats h, kb_floats *top) {
    kb_wide3 lost = kb_wide_add_scaled(kb_wide_scale(m->offset, r->along), r->velocity, m->drag);
    r->velocity = kb_wide_sub(kb_wide_add(r->velocity, m->fall), lost);
    *top = kb_lanes_max(*top, kb_approximate_dot(r->velocity, r->velocity));
    return kb_wide_add_scaled(m->position, r->velocity, h);
}

// What the two slots before this one do while it moves.
KB_INLINE void advance_others(slot_registers *r, const slot_memory *m, size_t slot) {
    divide(&r[(slot - 1) % KB_TETHER_SLOTS]);
    pull(&r[(slot - 2) % KB_TETHER_SLOTS], &m[(slot - 2) % KB_TETHER_SLOTS]);
}

static uint32_t step_tethered(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                              uint32_t end) {
    const kb_floats h = kb_splat(substep->h);
    const kb_floats safe_top = kb_splat(kb_safe_square(substep->max_speed));
    const size_t stride = (size_t)KB_TETHER_SLOTS * KB_LANES;
    slot_registers r[KB_TETHER_SLOTS];
    slot_memory m[KB_TETHER_SLOTS];
    kb_floats top = kb_splat(0);
    // Fill the pipeline.
#pragma GCC unroll 4
    for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
        load_slot(&r[i], &m[i], bodies, substep, begin + i * KB_LANES);
        if (i > 0)
            divide(&r[i - 1]);
        if (i > 1)
            pull(&r[i - 2], &m[i - 2]);
    }
    for (size_t first = begin; first < end; first += stride) {
        // Every substep but the last.
        for (uint32_t n = 1; n < substep->count; n++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
                start_root(&r[i], &m[i], move(&r[i], &m[i], h, &top));
                advance_others(r, m, i);
            }
        }
        // The last substep, which also loads the next bodies. When there are none it loads the same
        // ones again, which spares a branch, and does not use them.
        size_t next = first + stride < end ? first + stride : first;
#pragma GCC unroll 4
        for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
            size_t at = first + i * KB_LANES;
            kb_wide3 position = move(&r[i], &m[i], h, &top);
            if (!store_if_safe(bodies, at, position, r[i].velocity, top, safe_top))
                return (uint32_t)at;
            load_slot(&r[i], &m[i], bodies, substep, next + i * KB_LANES);
            advance_others(r, m, i);
        }
    }
    return end;
}

static uint32_t step_untethered(const kb_dynamics *bodies, const kb_substep *substep,
                                uint32_t begin, uint32_t end) {
    const kb_floats safe_top = kb_splat(kb_safe_square(substep->max_speed));
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_wide3 position = kb_wide_load(bodies->position, at);
        kb_wide3 velocity = kb_wide_load(bodies->velocity, at), fall = fall_of(bodies, substep, at);
        kb_floats top = kb_splat(0);
        for (uint32_t n = 0; n < substep->count; n++) {
            velocity = kb_wide_add(velocity, fall);
            position = kb_wide_add_scaled(position, velocity, kb_splat(substep->h));
            top = kb_lanes_max(top, kb_approximate_dot(velocity, velocity));
        }
        if (!store_if_safe(bodies, at, position, velocity, top, safe_top))
            return at;
    }
    return end;
}

static uint32_t chunk_flags(const uint32_t *flags) {
    kb_ints any = kb_splat_int(0);
    for (size_t i = 0; i < KB_CHUNK; i += KB_LANES)
        any |= kb_load_ints(flags + i);
    return (kb_any(kb_flagged(any, KB_UNFUSED_FLAGS)) ? KB_UNFUSED_FLAGS : 0) |
           (kb_any(kb_flagged(any, KB_FLAG_TETHERED)) ? KB_FLAG_TETHERED : 0);
}

const kb_fused_kernels KB_KERNELS(kb_fused_kernels) = {step_tethered, step_untethered, chunk_flags};
