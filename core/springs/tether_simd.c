// The tether kernel, with a vector of bodies in each pipeline slot. tether.h explains it.
#include "springs/tether.h"
#include "stores/dynamics_lanes.h"

// A pipeline slot. A loop uses only the members that it needs. In the functions below, `with` is a
// constant set of KB_WITH_* bits, so the compiler removes every test of it. Start at step_tethered.
typedef struct slot {
    kb_wide3 position, velocity;
    kb_wide3 fall;           // the velocity that gravity adds in a substep
    kb_floats peak;          // see kb_speed_bound
    kb_wide3 anchor, offset; // offset = position - anchor
    kb_floats length;
    kb_floats stiffness, damping, drag; // each times h/m
    kb_floats distance, inverse;        // to the anchor, and 1 / distance
    kb_floats along;                    // the velocity loses this much of `offset`
    // KB_WITH_ANY_BODY
    kb_floats h;     // 0 for a body that is not moved
    kb_floats scale; // h/m, or 0 for a body that is not accelerated
    kb_mask unmoved;
    // KB_WITH_EXTRAS
    kb_wide3 push; // the velocity that the force adds in a substep
    kb_mask leaves_plane;
    kb_floats max_square, room; // max_length², and the least by which distance² has been under it
    // KB_WITH_FAR
    kb_wide3 residual;
    kb_mask far;
} slot;

KB_INLINE void load_bodies(slot *s, const kb_dynamics *bodies, const kb_substep *substep,
                           kb_speed_bound bound, size_t at, unsigned with) {
    s->position = kb_wide_load(bodies->position, at);
    s->velocity = kb_wide_load(bodies->velocity, at);
    s->scale = kb_load(bodies->inverse_mass + at) * substep->h;
    kb_floats gravity_scale = kb_load(bodies->gravity_scale + at);
    if (!with) {
        s->fall.y = gravity_scale * substep->fall.y;
        s->peak = kb_lanes_max(kb_lanes_abs(s->fall.y),
                               kb_approximate_dot(s->velocity, s->velocity) * bound.speed_weight);
        return;
    }
    kb_ints flags = kb_load_ints(bodies->flags + at);
    kb_mask moved = kb_moved_lanes(flags), accelerated = kb_accelerated_lanes(flags);
    s->h = kb_only(moved, kb_splat(substep->h));
    s->unmoved = kb_ints_equal(kb_select_ints(moved, flags, kb_splat_int(0)), kb_splat_int(0));
    s->scale = kb_only(accelerated, s->scale);
    s->fall = kb_wide_scale(kb_wide_splat(substep->fall), kb_only(accelerated, gravity_scale));
    s->peak = s->room = kb_splat(0);
    if (with & KB_WITH_EXTRAS) {
        kb_mask forced = kb_flagged(flags, KB_FLAG_FORCED);
        s->push = kb_wide_splat(kb_v3(0, 0, 0));
        if (kb_any(forced))
            s->push =
                kb_wide_only(forced, kb_wide_scale(kb_wide_load(bodies->force, at), s->scale));
        s->leaves_plane = kb_or(s->unmoved, kb_share_no_bits(flags, kb_splat_int(KB_FLAG_PLANAR)));
    }
    if (with & KB_WITH_FAR) {
        s->residual = kb_wide_load(bodies->residual, at);
        s->far = kb_and(moved, kb_flagged(flags, KB_FLAG_FAR));
    }
}

// Whether the general stages would have done nothing more than this kernel has. A maximum may have
// dropped a NaN, but the position keeps one.
KB_INLINE bool is_safe(const slot *s, kb_speed_bound bound, unsigned with) {
    kb_floats square = kb_approximate_dot(s->position, s->position);
    kb_mask placed = kb_less_equal(square, kb_splat(kb_safe_square(KB_FAR_DISTANCE)));
    if (with & KB_WITH_FAR) {
        kb_mask still_far =
            kb_and(kb_far_lanes(s->position),
                   kb_less_equal(square, kb_splat(kb_safe_square(KB_MAX_COORDINATE))));
        placed = kb_or(kb_and_not(placed, s->far), kb_and(still_far, s->far));
    }
    if (with & KB_WITH_ANY_BODY)
        placed = kb_or(placed, kb_and(s->unmoved, kb_equal(square, square)));
    if (with & KB_WITH_EXTRAS)
        placed = kb_and(placed, kb_greater_equal(s->room, kb_splat(0)));
    return kb_all(kb_and(placed, kb_less_equal(s->peak, kb_splat(bound.max_peak))));
}

KB_INLINE void store_bodies(const slot *s, const kb_dynamics *bodies, size_t at, unsigned with) {
    kb_wide_store(bodies->position, at, s->position);
    kb_wide_store(bodies->velocity, at, s->velocity);
    if (with & KB_WITH_FAR)
        kb_wide_store(bodies->residual, at, s->residual);
}

KB_INLINE void start_root(slot *s, unsigned with) {
    s->offset = kb_wide_sub(s->position, s->anchor);
    if (with & KB_WITH_FAR)
        s->offset = kb_wide_add(s->offset, s->residual);
    s->distance = kb_wide_length(s->offset);
}

// A body without a tether has no stiffness or damping. It gets an anchor outside the world, so that
// its distance is never 0.
KB_INLINE void load_tethers(slot *s, const kb_dynamics *bodies, size_t at, unsigned with) {
    const kb_tether_columns *tether = &bodies->tether;
    s->anchor = kb_wide_load(tether->anchor, at);
    s->length = kb_load(tether->spring.length + at);
    s->stiffness = kb_load(tether->spring.stiffness + at) * s->scale;
    s->damping = kb_load(tether->spring.damping + at) * s->scale;
    s->drag = kb_load(tether->spring.tangential_damping + at) * s->scale;
    if (with & KB_WITH_ANY_BODY)
        s->anchor.x = kb_select(kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_TETHERED),
                                s->anchor.x, kb_splat(2 * KB_MAX_COORDINATE));
    if (with & KB_WITH_EXTRAS) {
        kb_mask limited =
            kb_and_not(kb_flagged(kb_load_ints(bodies->flags + at), KB_FLAG_LIMITED), s->unmoved);
        s->max_square = kb_splat(INFINITY);
        if (kb_any(limited)) {
            kb_floats most = kb_load(tether->max_length + at);
            s->max_square = kb_select(limited, kb_safe_square(1) * most * most, s->max_square);
        }
    }
    start_root(s, with);
}

KB_INLINE void divide(slot *s) {
    s->inverse = 1.0F / s->distance;
}

// The spring's force. A rope that is slack, or shortening fast, has no tension.
KB_INLINE void pull(slot *s, unsigned with) {
    kb_floats radial_speed = kb_wide_dot(s->offset, s->velocity) * s->inverse;
    kb_floats tension = s->stiffness * (s->distance - s->length) + s->damping * radial_speed;
    tension = kb_only(kb_greater(s->distance, s->length), kb_lanes_max(tension, kb_splat(0)));
    if (!with)
        s->peak = kb_lanes_max(s->peak, tension);
    s->along = (tension - s->drag * radial_speed) * s->inverse;
}

// The velocity after gravity.
KB_INLINE kb_wide3 fallen(const slot *s, unsigned with) {
    if (with & KB_WITH_ANY_BODY)
        return kb_wide_add(s->velocity, s->fall);
    return (kb_wide3){s->velocity.x, s->velocity.y + s->fall.y, s->velocity.z};
}

// The rest of semi-implicit Euler, given the velocity after gravity and the tether.
KB_INLINE void advance(slot *s, kb_wide3 velocity, kb_floats h, unsigned with) {
    if (with & KB_WITH_EXTRAS) {
        velocity = kb_wide_add(velocity, s->push);
        velocity.z = kb_only(s->leaves_plane, velocity.z);
    }
    if (with & KB_WITH_ANY_BODY) {
        s->peak = kb_lanes_max(s->peak, kb_approximate_dot(velocity, velocity));
        h = s->h;
    }
    s->velocity = velocity;
    if (with & KB_WITH_FAR)
        s->position =
            kb_wide_displace(s->far, s->position, kb_wide_scale(velocity, h), &s->residual);
    else
        s->position = kb_wide_add_scaled(s->position, velocity, h);
}

KB_INLINE void move(slot *s, kb_floats h, unsigned with) {
    kb_wide3 lost = kb_wide_add_scaled(kb_wide_scale(s->offset, s->along), s->velocity, s->drag);
    advance(s, kb_wide_sub(fallen(s, with), lost), h, with);
    if (with & KB_WITH_EXTRAS) {
        kb_wide3 offset = kb_wide_sub(s->position, s->anchor);
        s->room = kb_lanes_min(s->room, s->max_square - kb_approximate_dot(offset, offset));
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
    const kb_floats h = kb_splat(substep->h);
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
        advance(&s, fallen(&s, with), s.h, with);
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
        kb_ints flags = kb_load_ints(bodies.flags + *at);
        bool stepped;
        if (!kb_any(kb_flagged(flags, KB_EXTRA_FLAGS | KB_FLAG_FAR)))
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ANY_BODY);
        else if (kb_any(kb_flagged(flags, KB_EXTRA_FLAGS)))
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ALL);
        else
            stepped = fall_freely(&bodies, &constants, bound, *at, KB_WITH_ANY_BODY | KB_WITH_FAR);
        if (!stepped)
            kb_list_vector(rejected, *at);
    }
}

// A tether that is at its max_length would only be rejected.
KB_INLINE bool is_at_limit(const kb_dynamics *bodies, size_t at, kb_ints flags) {
    kb_mask limited = kb_flagged(flags, KB_FLAG_LIMITED);
    if (!kb_any(limited))
        return false;
    kb_wide3 offset =
        kb_wide_sub(kb_wide_load(bodies->position, at), kb_wide_load(bodies->tether.anchor, at));
    kb_floats most = kb_load(bodies->tether.max_length + at);
    return kb_any(kb_and(
        limited, kb_greater(kb_approximate_dot(offset, offset), kb_safe_square(1) * most * most)));
}

KB_INLINE kb_loop_kind loop_of(const kb_dynamics *bodies, size_t at) {
    kb_ints flags = kb_load_ints(bodies->flags + at);
    if (kb_all(kb_ints_equal(flags & (uint32_t)KB_SIMPLE_MASK, kb_splat_int(KB_SIMPLE))))
        return KB_LOOP_SIMPLE;
    flags = kb_select_ints(kb_moved_lanes(flags), flags, kb_splat_int(0));
    if (kb_any(kb_flagged(flags, KB_UNFUSED_FLAGS)) || is_at_limit(bodies, at, flags))
        return KB_LOOP_STAGES;
    if (!kb_any(kb_flagged(flags, KB_FLAG_TETHERED)))
        return KB_LOOP_UNTETHERED;
    if (kb_any(kb_flagged(flags, KB_FLAG_FAR)))
        return KB_LOOP_FAR;
    return kb_any(kb_flagged(flags, KB_EXTRA_FLAGS)) ? KB_LOOP_EXTRAS : KB_LOOP_MIXED;
}

KB_INLINE void sort_block(const kb_dynamics *bodies, uint32_t block, kb_fused_run *run) {
    const uint32_t *flags = bodies->flags;
    kb_ints any = kb_splat_int(0);
    for (uint32_t at = block; at < block + KB_BLOCK; at += KB_LANES)
        any |= kb_load_ints(flags + at);
    if (kb_any(kb_flagged(any, KB_FLAG_CHAINED)))
        return;
    for (uint32_t at = block; at < block + KB_BLOCK; at += KB_LANES)
        if (kb_any(kb_moved_lanes(kb_load_ints(flags + at))))
            kb_list_vector(&run->lists[loop_of(bodies, at)], at);
}

// A chunk whose bodies all have the same flags is listed at once.
static void sort_vectors(const kb_dynamics *bodies, uint32_t begin, uint32_t end,
                         kb_fused_run *run) {
    const uint32_t *flags = bodies->flags;
    kb_ints seen = kb_splat_int(0);
    for (uint32_t chunk = begin; chunk < end; chunk += KB_CHUNK) {
        kb_ints different = kb_splat_int(0);
        for (size_t i = 0; i < KB_CHUNK; i += KB_LANES)
            different |= kb_load_ints(flags + chunk + i) ^ flags[chunk];
        seen |= different | flags[chunk];
        if (kb_any(kb_flagged(different, KB_SIMPLE_MASK)) || !kb_is_moved(flags[chunk]) ||
            (flags[chunk] & (KB_FLAG_CHAINED | KB_FLAG_LIMITED))) {
            for (uint32_t block = chunk; block < chunk + KB_CHUNK; block += KB_BLOCK)
                sort_block(bodies, block, run);
            continue;
        }
        kb_vector_list *list = &run->lists[loop_of(bodies, chunk)];
        uint32_t *next = list->first + list->count;
        for (uint32_t i = 0; i < KB_CHUNK / KB_LANES; i++)
            next[i] = chunk + i * KB_LANES;
        list->count += KB_CHUNK / KB_LANES;
    }
    run->lanes = KB_LANES;
    run->any_rotates = kb_any(kb_flagged(seen, KB_FLAG_ROTATING));
}

const kb_fused_kernels KB_KERNELS(kb_fused_kernels) = {
    sort_vectors, {step_simple, step_mixed, step_extras, step_far, step_untethered}};
