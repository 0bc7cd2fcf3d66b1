// The tether kernel, with one body in each pipeline slot. tether.h explains it.
#include "springs/tether.h"

// The part of a pipeline slot that stays in registers.
typedef struct slot_registers {
    kb_vec3 velocity;
    float distance, inverse; // to the anchor, and 1 / distance
    float along;             // the velocity loses this much of `offset`
} slot_registers;

// The part that there are too few registers for.
typedef struct slot_memory {
    kb_vec3 position, anchor, offset; // offset = position - anchor
    kb_vec3 fall;                     // the velocity that gravity adds in a substep
    float length;
    float stiffness, damping, drag; // each times h/m
} slot_memory;

static inline kb_vec3 fall_of(const kb_dynamics *bodies, const kb_substep *substep, size_t at) {
    return kb_scale(substep->fall,
                    kb_is_accelerated(bodies->flags[at]) ? bodies->gravity_scale[at] : 0);
}

// Stores the body, if no speed has come near the cap and it is well inside the world. `top` is the
// highest squared speed so far. Its maximum may have dropped a NaN, but the position keeps one.
static inline bool store_if_safe(const kb_dynamics *bodies, size_t at, kb_vec3 position,
                                 kb_vec3 velocity, float top, float safe_top) {
    if (!(top <= safe_top && kb_dot(position, position) <= kb_safe_square(KB_MAX_COORDINATE)))
        return false;
    kb_put3(bodies->position, at, position);
    kb_put3(bodies->velocity, at, velocity);
    return true;
}

static inline void start_root(slot_registers *r, slot_memory *m, kb_vec3 position) {
    m->position = position;
    m->offset = kb_sub(position, m->anchor);
    r->distance = kb_length(m->offset);
}

// A body without a tether has no stiffness or damping. It gets an anchor outside the world, so that
// its distance is never 0.
static inline void load_slot(slot_registers *r, slot_memory *m, const kb_dynamics *bodies,
                             const kb_substep *substep, size_t at) {
    const kb_spring_columns *spring = &bodies->tether.spring;
    uint32_t flags = bodies->flags[at];
    float scale = kb_is_accelerated(flags) ? bodies->inverse_mass[at] * substep->h : 0;
    m->anchor = kb_get3(bodies->tether.anchor, at);
    if (!(flags & KB_FLAG_TETHERED))
        m->anchor.x = 2 * KB_MAX_COORDINATE;
    m->fall = fall_of(bodies, substep, at);
    m->length = spring->length[at];
    m->stiffness = spring->stiffness[at] * scale;
    m->damping = spring->damping[at] * scale;
    m->drag = spring->tangential_damping[at] * scale;
    r->velocity = kb_get3(bodies->velocity, at);
    start_root(r, m, kb_get3(bodies->position, at));
}

static inline void divide(slot_registers *r) {
    r->inverse = 1 / r->distance;
}

// The spring's force. A rope that is slack, or shortening fast, has no tension.
static inline void pull(slot_registers *r, const slot_memory *m) {
    float radial_speed = kb_dot(m->offset, r->velocity) * r->inverse;
    float tension = m->stiffness * (r->distance - m->length) + m->damping * radial_speed;
    tension = r->distance > m->length ? kb_max(tension, 0) : 0;
    r->along = (tension - m->drag * radial_speed) * r->inverse;
}

// Semi-implicit Euler. Returns the new position.
static inline kb_vec3 move(slot_registers *r, const slot_memory *m, float h, float *top) {
    kb_vec3 lost = kb_add_scaled(kb_scale(m->offset, r->along), r->velocity, m->drag);
    r->velocity = kb_sub(kb_add(r->velocity, m->fall), lost);
    *top = kb_max(*top, kb_dot(r->velocity, r->velocity));
    return kb_add_scaled(m->position, r->velocity, h);
}

// What the two slots before this one do while it moves.
static inline void advance_others(slot_registers *r, const slot_memory *m, size_t slot) {
    divide(&r[(slot - 1) % KB_TETHER_SLOTS]);
    pull(&r[(slot - 2) % KB_TETHER_SLOTS], &m[(slot - 2) % KB_TETHER_SLOTS]);
}

static uint32_t step_tethered(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                              uint32_t end) {
    const float h = substep->h, safe_top = kb_safe_square(substep->max_speed);
    const size_t stride = KB_TETHER_SLOTS;
    slot_registers r[KB_TETHER_SLOTS];
    slot_memory m[KB_TETHER_SLOTS];
    float top = 0;
    // Fill the pipeline.
#pragma GCC unroll 4
    for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
        load_slot(&r[i], &m[i], bodies, substep, begin + i);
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
            size_t at = first + i;
            kb_vec3 position = move(&r[i], &m[i], h, &top);
            if (!store_if_safe(bodies, at, position, r[i].velocity, top, safe_top))
                return (uint32_t)at;
            load_slot(&r[i], &m[i], bodies, substep, next + i);
            advance_others(r, m, i);
        }
    }
    return end;
}

static uint32_t step_untethered(const kb_dynamics *bodies, const kb_substep *substep,
                                uint32_t begin, uint32_t end) {
    const float safe_top = kb_safe_square(substep->max_speed);
    for (uint32_t at = begin; at < end; at++) {
        kb_vec3 position = kb_get3(bodies->position, at);
        kb_vec3 velocity = kb_get3(bodies->velocity, at), fall = fall_of(bodies, substep, at);
        float top = 0;
        for (uint32_t n = 0; n < substep->count; n++) {
            velocity = kb_add(velocity, fall);
            position = kb_add_scaled(position, velocity, substep->h);
            top = kb_max(top, kb_dot(velocity, velocity));
        }
        if (!store_if_safe(bodies, at, position, velocity, top, safe_top))
            return at;
    }
    return end;
}

static uint32_t chunk_flags(const uint32_t *flags) {
    return kb_any_flags(flags, KB_CHUNK);
}

const kb_fused_kernels KB_KERNELS(kb_fused_kernels) = {step_tethered, step_untethered, chunk_flags};
