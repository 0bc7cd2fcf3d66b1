// A whole step for bodies that are free or on a plain tether: load once, take every substep, store
// once.
//
// One vector's substep is a chain of about 100 cycles, through a square root and a division, which
// is more than a CPU overlaps by itself. So four vectors take turns, each a stage behind the next:
//
//     turn        0       1       2       3       0
//     vector 0    move    divide  pull            move      a move ends by starting the root
//     vector 1            move    divide  pull
//     vector 2    pull            move    divide  pull
//     vector 3    divide  pull            move    divide
//
// A vector that has landed gives its turn to the next bodies at once, so the pipeline stays full.
//
// Nothing branches for the speed cap, overflow, a rope of no length or the edge of the world. If
// one turns out to matter, that vector is not stored, and the stages redo it.
#include "springs/spring_lanes.h"

#define WAYS 4U
#define LONGEST_RUN (16 * KB_GROUP) // bounds how far ahead flags are read

// What stays in registers.
typedef struct flight {
    kb_wide3 velocity;
    kb_floats distance, inverse; // to the anchor
    kb_floats along;             // the share of the offset that the velocity loses
} flight;

// What there are too few registers for.
typedef struct cargo {
    kb_wide3 position, anchor, offset;
    kb_wide3 fall; // gained in a substep
    kb_floats length;
    kb_floats stiffness, damping, drag; // times h/m
} cargo;

KB_INLINE kb_wide3 fall_of(const kb_body_store *bodies, const kb_substep *substep, size_t at) {
    kb_mask dynamic = kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_DYNAMIC);
    return kb_wide_scale(kb_wide_splat(substep->fall),
                         kb_select(dynamic, kb_load(bodies->gravity_scale + at), kb_splat(0)));
}

KB_INLINE kb_floats rough_square(kb_wide3 v) {
    return kb_approximate_dot(v, v);
}

// A rough square under this is of a length under `limit`.
KB_INLINE kb_floats safe_square(float limit) {
    return kb_splat(0.9999F * limit * limit);
}

// Stores a vector, if no speed has come near the cap and it is well inside the world.
KB_INLINE bool land(const kb_body_store *bodies, size_t at, kb_wide3 position, kb_wide3 velocity,
                    kb_floats top, kb_floats most) {
    // The maximum in `top` may have dropped a NaN, but the position has kept it.
    if (!kb_all(kb_and(kb_less_equal(top, most),
                       kb_less_equal(rough_square(position), safe_square(KB_MAX_COORDINATE)))))
        return false;
    kb_wide_store(bodies->position, at, position);
    kb_wide_store(bodies->velocity, at, velocity);
    return true;
}

KB_INLINE void start_root(flight *f, cargo *c, kb_wide3 position) {
    c->position = position;
    c->offset = kb_wide_sub(position, c->anchor);
    f->distance = kb_wide_length(c->offset);
}

// A body without a tether gets a slack one from outside the world, so that its distance is not 0.
KB_INLINE void take_off(flight *f, cargo *c, const kb_body_store *bodies, const kb_substep *substep,
                        size_t at) {
    kb_ints flags = kb_load_ints(bodies->flags + at);
    kb_floats scale = kb_select(kb_flagged(flags, KB_FLAG_DYNAMIC),
                                kb_load(bodies->inverse_mass + at) * substep->h, kb_splat(0));
    c->anchor = kb_wide_load(bodies->anchor, at);
    c->anchor.x = kb_select(kb_flagged(flags, KB_FLAG_TETHERED), c->anchor.x,
                            kb_splat(2 * KB_MAX_COORDINATE));
    c->fall = fall_of(bodies, substep, at);
    c->length = kb_load(bodies->tether.length + at);
    c->stiffness = kb_load(bodies->tether.stiffness + at) * scale;
    c->damping = kb_load(bodies->tether.damping + at) * scale;
    c->drag = kb_load(bodies->tether.tangential_damping + at) * scale;
    f->velocity = kb_wide_load(bodies->velocity, at);
    start_root(f, c, kb_wide_load(bodies->position, at));
}

KB_INLINE void divide(flight *f) {
    f->inverse = 1.0F / f->distance;
}

KB_INLINE void pull(flight *f, const cargo *c) {
    const kb_floats zero = kb_splat(0);
    kb_floats radial_speed = kb_wide_dot(c->offset, f->velocity) * f->inverse;
    kb_floats tension = c->stiffness * (f->distance - c->length) + c->damping * radial_speed;
    tension = kb_select(kb_greater(f->distance, c->length), kb_lanes_max(tension, zero), zero);
    f->along = (tension - c->drag * radial_speed) * f->inverse;
}

// Returns the new position.
KB_INLINE kb_wide3 move(flight *f, const cargo *c, kb_floats h, kb_floats *top) {
    kb_wide3 lost = kb_wide_add_scaled(kb_wide_scale(c->offset, f->along), f->velocity, c->drag);
    f->velocity = kb_wide_sub(kb_wide_add(f->velocity, c->fall), lost);
    *top = kb_lanes_max(*top, rough_square(f->velocity));
    return kb_wide_add_scaled(c->position, f->velocity, h);
}

// What the other vectors do in a turn.
KB_INLINE void follow(flight *flights, const cargo *cargoes, size_t turn) {
    divide(&flights[(turn - 1) % WAYS]);
    pull(&flights[(turn - 2) % WAYS], &cargoes[(turn - 2) % WAYS]);
}

// Both return the first body that they have not stepped.
static uint32_t step_tethered(const kb_body_store *bodies, const kb_substep *substep, size_t begin,
                              size_t end) {
    const kb_floats h = kb_splat(substep->h);
    const kb_floats most = safe_square(substep->max_speed);
    const size_t stride = (size_t)WAYS * KB_LANES;
    flight flights[WAYS];
    cargo cargoes[WAYS];
    kb_floats top = kb_splat(0);
#pragma GCC unroll 4
    for (size_t i = 0; i < WAYS; i++) {
        take_off(&flights[i], &cargoes[i], bodies, substep, begin + i * KB_LANES);
        if (i > 0)
            divide(&flights[i - 1]);
        if (i > 1)
            pull(&flights[i - 2], &cargoes[i - 2]);
    }
    for (size_t first = begin; first < end; first += stride) {
        for (uint32_t n = 1; n < substep->count; n++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < WAYS; i++) {
                start_root(&flights[i], &cargoes[i], move(&flights[i], &cargoes[i], h, &top));
                follow(flights, cargoes, i);
            }
        }
        size_t next = first + stride < end ? first + stride : first; // the last take off in vain
#pragma GCC unroll 4
        for (size_t i = 0; i < WAYS; i++) {
            kb_wide3 position = move(&flights[i], &cargoes[i], h, &top);
            if (!land(bodies, first + i * KB_LANES, position, flights[i].velocity, top, most))
                return (uint32_t)(first + i * KB_LANES);
            take_off(&flights[i], &cargoes[i], bodies, substep, next + i * KB_LANES);
            follow(flights, cargoes, i);
        }
    }
    return (uint32_t)end;
}

static uint32_t step_free(const kb_body_store *bodies, const kb_substep *substep, uint32_t begin,
                          uint32_t end) {
    for (uint32_t at = begin; at < end; at += KB_LANES) {
        kb_wide3 position = kb_wide_load(bodies->position, at);
        kb_wide3 velocity = kb_wide_load(bodies->velocity, at), fall = fall_of(bodies, substep, at);
        kb_floats top = kb_splat(0);
        for (uint32_t n = 0; n < substep->count; n++) {
            velocity = kb_wide_add(velocity, fall);
            position = kb_wide_add_scaled(position, velocity, kb_splat(substep->h));
            top = kb_lanes_max(top, rough_square(velocity));
        }
        if (!land(bodies, at, position, velocity, top, safe_square(substep->max_speed)))
            return at;
    }
    return end;
}

typedef enum group_kind {
    STAGED,
    STILL,
    FREE,
    TETHERED
} group_kind;

KB_INLINE group_kind kind_of(const kb_body_store *bodies, size_t first) {
    kb_ints flags = kb_splat_int(0);
    for (size_t i = 0; i < KB_GROUP; i += KB_LANES)
        flags |= kb_load_ints(bodies->flags + first + i);
    return kb_any(kb_flagged(flags, KB_STAGED_FLAGS))    ? STAGED
           : !kb_any(kb_flagged(flags, KB_FLAG_MOVING))  ? STILL
           : kb_any(kb_flagged(flags, KB_FLAG_TETHERED)) ? TETHERED
                                                         : FREE;
}

uint32_t KB_KERNELS(kb_step_plain)(const kb_body_store *bodies, const kb_substep *substep,
                                   uint32_t begin, uint32_t end) {
    for (uint32_t first = begin, last; first < end; first = last) {
        group_kind kind = kind_of(bodies, first);
        last = first + KB_GROUP;
        while (kind == TETHERED && last < kb_min_u32(end, first + LONGEST_RUN) &&
               kind_of(bodies, last) == TETHERED)
            last += KB_GROUP;
        uint32_t reached = kind == TETHERED ? step_tethered(bodies, substep, first, last)
                           : kind == FREE   ? step_free(bodies, substep, first, last)
                           : kind == STILL  ? last
                                            : first;
        if (reached < last)
            return reached;
    }
    return end;
}
