// The tether kernel, with one body in each pipeline slot. tether.h explains it.
#include "simd/lanes.h"
#include "springs/tether.h"

// A pipeline slot. A loop uses only the members that it needs. In the functions below, `with` is a
// constant set of KB_WITH_* bits, so the compiler removes every test of it. Start at step_tethered.
typedef struct slot {
    kb_vec3 position, velocity;
    kb_vec3 fall;           // the velocity that gravity adds in a substep
    float peak;             // see kb_speed_bound
    kb_vec3 anchor, offset; // offset = position - anchor
    float length;
    float stiffness, damping, drag; // each times h/m
    float distance, inverse;        // to the anchor, and 1 / distance
    float along;                    // the velocity loses this much of `offset`
    // KB_WITH_ANY_BODY
    float scale; // h/m, or 0 for a body that is not accelerated
    // KB_WITH_EXTRAS
    kb_vec3 push; // the velocity that the force adds in a substep
    bool leaves_plane;
    float max_square, room; // max_length², and the least by which distance² has been under it
    // KB_WITH_FAR
    kb_vec3 residual;
    bool far;
} slot;

// Only bodies that are moved are listed.
KB_INLINE void load_bodies(slot *s, const kb_dynamics *bodies, const kb_substep *substep,
                           kb_speed_bound bound, size_t at, unsigned with) {
    s->position = kb_get3(bodies->position, at);
    s->velocity = kb_get3(bodies->velocity, at);
    s->scale = bodies->inverse_mass[at] * substep->h;
    float gravity_scale = bodies->gravity_scale[at];
    if (!with) {
        s->fall.y = gravity_scale * substep->fall.y;
        s->peak = kb_max(fabsf(s->fall.y), kb_dot(s->velocity, s->velocity) * bound.speed_weight);
        return;
    }
    uint32_t flags = bodies->flags[at];
    s->scale = kb_is_accelerated(flags) ? s->scale : 0;
    s->fall = kb_scale(substep->fall, kb_is_accelerated(flags) ? gravity_scale : 0);
    s->peak = s->room = 0;
    if (with & KB_WITH_EXTRAS) {
        s->push = flags & KB_FLAG_FORCED ? kb_scale(kb_get3(bodies->force, at), s->scale)
                                         : kb_v3(0, 0, 0);
        s->leaves_plane = !(flags & KB_FLAG_PLANAR);
    }
    if (with & KB_WITH_FAR) {
        s->residual = kb_get3(bodies->residual, at);
        s->far = flags & KB_FLAG_FAR;
    }
}

// Whether the general stages would have done nothing more than this kernel has. A maximum may have
// dropped a NaN, but the position keeps one.
KB_INLINE bool is_safe(const slot *s, kb_speed_bound bound, unsigned with) {
    float square = kb_dot(s->position, s->position);
    bool placed = square <= kb_safe_square(KB_FAR_DISTANCE);
    if ((with & KB_WITH_FAR) && s->far)
        placed = kb_is_far(s->position) && square <= kb_safe_square(KB_MAX_COORDINATE);
    if (with & KB_WITH_EXTRAS)
        placed = placed && s->room >= 0;
    return placed && s->peak <= bound.max_peak;
}

KB_INLINE void store_bodies(const slot *s, const kb_dynamics *bodies, size_t at, unsigned with) {
    kb_put3(bodies->position, at, s->position);
    kb_put3(bodies->velocity, at, s->velocity);
    if (with & KB_WITH_FAR)
        kb_put3(bodies->residual, at, s->residual);
}

KB_INLINE void start_root(slot *s, unsigned with) {
    s->offset = kb_sub(s->position, s->anchor);
    if (with & KB_WITH_FAR)
        s->offset = kb_add(s->offset, s->residual);
    s->distance = kb_length(s->offset);
}

KB_INLINE void load_tethers(slot *s, const kb_dynamics *bodies, size_t at, unsigned with) {
    const kb_tether_columns *tether = &bodies->tether;
    s->anchor = kb_get3(tether->anchor, at);
    s->length = tether->spring.length[at];
    s->stiffness = tether->spring.stiffness[at] * s->scale;
    s->damping = tether->spring.damping[at] * s->scale;
    s->drag = tether->spring.tangential_damping[at] * s->scale;
    if (with & KB_WITH_EXTRAS)
        s->max_square =
            bodies->flags[at] & KB_FLAG_LIMITED ? kb_safe_square(tether->max_length[at]) : INFINITY;
    start_root(s, with);
}

KB_INLINE void divide(slot *s) {
    s->inverse = 1.0F / s->distance;
}

// The spring's force. A rope that is slack, or shortening fast, has no tension.
KB_INLINE void pull(slot *s, unsigned with) {
    float radial_speed = kb_dot(s->offset, s->velocity) * s->inverse;
    float tension = s->stiffness * (s->distance - s->length) + s->damping * radial_speed;
    tension = s->distance > s->length ? kb_max(tension, 0) : 0;
    if (!with)
        s->peak = kb_max(s->peak, tension);
    s->along = (tension - s->drag * radial_speed) * s->inverse;
}

// The velocity after gravity.
KB_INLINE kb_vec3 fallen(const slot *s, unsigned with) {
    if (with & KB_WITH_ANY_BODY)
        return kb_add(s->velocity, s->fall);
    return (kb_vec3){s->velocity.x, s->velocity.y + s->fall.y, s->velocity.z};
}

// The rest of semi-implicit Euler, given the velocity after gravity and the tether.
KB_INLINE void advance(slot *s, kb_vec3 velocity, float h, unsigned with) {
    if (with & KB_WITH_EXTRAS) {
        velocity = kb_add(velocity, s->push);
        velocity.z = s->leaves_plane ? velocity.z : 0;
    }
    if (with & KB_WITH_ANY_BODY)
        s->peak = kb_max(s->peak, kb_dot(velocity, velocity));
    s->velocity = velocity;
    if ((with & KB_WITH_FAR) && s->far)
        s->position = kb_displace(s->position, kb_scale(velocity, h), &s->residual);
    else
        s->position = kb_add_scaled(s->position, velocity, h);
}

KB_INLINE void move(slot *s, float h, unsigned with) {
    kb_vec3 lost = kb_add_scaled(kb_scale(s->offset, s->along), s->velocity, s->drag);
    advance(s, kb_sub(fallen(s, with), lost), h, with);
    if (with & KB_WITH_EXTRAS) {
        kb_vec3 offset = kb_sub(s->position, s->anchor);
        s->room = kb_min(s->room, s->max_square - kb_dot(offset, offset));
    }
}

// What the two slots before this one do while it moves. The index is unsigned and the number of
// slots is a power of two, so the slot before slot 0 is the last one.
KB_INLINE void advance_others(slot *slots, size_t i, unsigned with) {
    divide(&slots[(i - 1) % KB_TETHER_SLOTS]);
    pull(&slots[(i - 2) % KB_TETHER_SLOTS], with);
}

KB_INLINE void step_tethered(const kb_dynamics *columns, const kb_substep *substep,
                             kb_vector_list *list, kb_vector_list *rejected, unsigned with) {
    // Copies, which the compiler knows that no store changes.
    const kb_dynamics bodies = *columns;
    const kb_substep constants = *substep;
    const kb_speed_bound bound = kb_speed_bound_of(substep, with);
    const float h = substep->h;
    slot slots[KB_TETHER_SLOTS];
    kb_pad_vectors(list);
    const uint32_t *first = list->first, *end = first + list->count;
    // Fill the pipeline.
#pragma GCC unroll 4
    for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
        load_bodies(&slots[i], &bodies, &constants, bound, first[i], with);
        load_tethers(&slots[i], &bodies, first[i], with);
        if (i > 0)
            divide(&slots[i - 1]);
        if (i > 1)
            pull(&slots[i - 2], with);
    }
    for (; first < end; first += KB_TETHER_SLOTS) {
        // Every substep but the last.
        for (uint32_t n = 1; n < constants.count; n++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
                move(&slots[i], h, with);
                start_root(&slots[i], with);
                advance_others(slots, i, with);
            }
        }
        // The last substep, which also loads the next bodies.
#pragma GCC unroll 4
        for (size_t i = 0; i < KB_TETHER_SLOTS; i++) {
            move(&slots[i], h, with);
            if (__builtin_expect(is_safe(&slots[i], bound, with), 1))
                store_bodies(&slots[i], &bodies, first[i], with);
            else if (first + i < end)
                kb_list_vector(rejected, first[i]);
            size_t next = first[i + KB_TETHER_SLOTS];
            load_bodies(&slots[i], &bodies, &constants, bound, next, with);
            load_tethers(&slots[i], &bodies, next, with);
            advance_others(slots, i, with);
        }
    }
}

static void step_simple(const kb_dynamics *bodies, const kb_substep *substep, kb_vector_list *list,
                        kb_vector_list *rejected) {
    step_tethered(bodies, substep, list, rejected, 0);
}

static void step_mixed(const kb_dynamics *bodies, const kb_substep *substep, kb_vector_list *list,
                       kb_vector_list *rejected) {
    step_tethered(bodies, substep, list, rejected, KB_WITH_ANY_BODY);
}

static void step_extras(const kb_dynamics *bodies, const kb_substep *substep, kb_vector_list *list,
                        kb_vector_list *rejected) {
    step_tethered(bodies, substep, list, rejected, KB_WITH_ANY_BODY | KB_WITH_EXTRAS);
}

static void step_far(const kb_dynamics *bodies, const kb_substep *substep, kb_vector_list *list,
                     kb_vector_list *rejected) {
    step_tethered(bodies, substep, list, rejected, KB_WITH_ALL);
}

// Returns whether it stepped them.
KB_INLINE bool fall_freely(const kb_dynamics *bodies, const kb_substep *substep,
                           kb_speed_bound bound, size_t at, unsigned with) {
    slot s;
    load_bodies(&s, bodies, substep, bound, at, with);
    for (uint32_t n = 0; n < substep->count; n++)
        advance(&s, fallen(&s, with), substep->h, with);
    if (!is_safe(&s, bound, with))
        return false;
    store_bodies(&s, bodies, at, with);
    return true;
}

static void step_untethered(const kb_dynamics *columns, const kb_substep *substep,
                            kb_vector_list *list, kb_vector_list *rejected) {
    const kb_dynamics bodies = *columns;
    const kb_substep constants = *substep;
    const kb_speed_bound bound = kb_speed_bound_of(substep, KB_WITH_ANY_BODY);
    for (const uint32_t *at = list->first, *end = at + list->count; at < end; at++) {
        uint32_t flags = bodies.flags[*at];
        bool stepped;
        if (!(flags & (KB_EXTRA_FLAGS | KB_FLAG_FAR)))
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ANY_BODY);
        else if (flags & KB_EXTRA_FLAGS)
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ALL);
        else
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ANY_BODY | KB_WITH_FAR);
        if (!stepped)
            kb_list_vector(rejected, *at);
    }
}

// A tether that is at its max_length would only be rejected.
KB_INLINE bool is_at_limit(const kb_dynamics *bodies, size_t at, uint32_t flags) {
    if (!(flags & KB_FLAG_LIMITED))
        return false;
    kb_vec3 offset = kb_sub(kb_get3(bodies->position, at), kb_get3(bodies->tether.anchor, at));
    return kb_dot(offset, offset) > kb_safe_square(bodies->tether.max_length[at]);
}

KB_INLINE kb_loop_kind loop_of(const kb_dynamics *bodies, size_t at) {
    uint32_t flags = bodies->flags[at];
    if ((flags & KB_SIMPLE_MASK) == KB_SIMPLE)
        return KB_LOOP_SIMPLE;
    if ((flags & KB_UNFUSED_FLAGS) || is_at_limit(bodies, at, flags))
        return KB_LOOP_STAGES;
    if (!(flags & KB_FLAG_TETHERED))
        return KB_LOOP_UNTETHERED;
    if (flags & KB_FLAG_FAR)
        return KB_LOOP_FAR;
    return flags & KB_EXTRA_FLAGS ? KB_LOOP_EXTRAS : KB_LOOP_MIXED;
}

KB_INLINE void sort_block(const kb_dynamics *bodies, uint32_t block, kb_fused_run *run) {
    const uint32_t *flags = bodies->flags;
    if (kb_any_flags(flags + block, KB_BLOCK) & KB_FLAG_CHAINED)
        return;
    for (uint32_t at = block; at < block + KB_BLOCK; at++)
        if (kb_is_moved(flags[at]))
            kb_list_vector(&run->lists[loop_of(bodies, at)], at);
}

// A chunk whose bodies all have the same flags is listed at once.
static void sort_vectors(const kb_dynamics *bodies, uint32_t begin, uint32_t end,
                         kb_fused_run *run) {
    const uint32_t *flags = bodies->flags;
    uint32_t seen = 0;
    for (uint32_t chunk = begin; chunk < end; chunk += KB_CHUNK) {
        uint32_t different = 0;
        for (size_t i = 0; i < KB_CHUNK; i++)
            different |= flags[chunk + i] ^ flags[chunk];
        seen |= different | flags[chunk];
        if ((different & KB_SIMPLE_MASK) || !kb_is_moved(flags[chunk]) ||
            (flags[chunk] & (KB_FLAG_CHAINED | KB_FLAG_LIMITED))) {
            for (uint32_t block = chunk; block < chunk + KB_CHUNK; block += KB_BLOCK)
                sort_block(bodies, block, run);
            continue;
        }
        kb_vector_list *list = &run->lists[loop_of(bodies, chunk)];
        uint32_t *next = list->first + list->count;
        for (uint32_t i = 0; i < KB_CHUNK; i++)
            next[i] = chunk + i;
        list->count += KB_CHUNK;
    }
    run->lanes = 1;
    run->any_rotates = seen & KB_FLAG_ROTATING;
}

const kb_fused_kernels KB_KERNELS(kb_fused_kernels) = {
    sort_vectors, {step_simple, step_mixed, step_extras, step_far, step_untethered}};
