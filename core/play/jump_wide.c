// The jump's state machine without a branch: each rule is a mask, and each assignment a select. A
// crowd's phases are as good as random, which costs the scalar code a misprediction every few
// jumpers and costs this nothing.
#include "play/jump_kernels.h"
#include "simd/lanes.h"

typedef struct jumpers {
    kb_ints phase, counter;
    kb_floats altitude, velocity;
} jumpers;

KB_INLINE kb_mask is(kb_ints values, uint32_t value) {
    return kb_ints_equal(values, kb_splat_int(value));
}

KB_INLINE kb_ints put(kb_mask mask, uint32_t value, kb_ints values) {
    return kb_select_ints(mask, kb_splat_int(value), values);
}

// Lane i takes bit i.
KB_INLINE kb_mask lanes_of(uint64_t bits) {
    kb_ints own = kb_splat_int(1) << kb_lane_numbers();
    return kb_ints_equal(kb_splat_int((uint32_t)bits) & own, own);
}

KB_INLINE void take_input(const kb_jump_rules *rules, kb_jump_buttons buttons, jumpers *j) {
    kb_mask starts = kb_and(is(j->phase, KB_JUMP_IDLE), lanes_of(buttons.pressed));
    kb_mask cut = kb_or(kb_and(starts, lanes_of(buttons.tapped)),
                        kb_and(is(j->phase, KB_JUMP_START), lanes_of(buttons.released)));
    j->phase = put(cut, KB_JUMP_SHORT, put(starts, KB_JUMP_START, j->phase));
    j->counter = put(starts, rules->start_ticks, j->counter);
    j->velocity = kb_select(starts, kb_splat(rules->start_velocity), j->velocity);
}

KB_INLINE void advance(const kb_jump_rules *rules, kb_floats ground, jumpers *j) {
    kb_mask rises = kb_and(is(j->phase, KB_JUMP_START), is(j->counter, 0));
    j->phase = put(rises, KB_JUMP_HIGH, j->phase);
    j->counter = put(rises, rules->high_ticks, j->counter);
    j->velocity = kb_select(rises, j->velocity + rules->high_boost, j->velocity);

    // Short, high and falling are the phases past start, and falling may become falling again.
    kb_mask spent = is(j->counter, 0);
    kb_mask falls = kb_and(kb_ints_less(kb_splat_int(KB_JUMP_START), j->phase), spent);
    j->phase = put(falls, KB_JUMP_FALLING, j->phase);

    kb_floats gravity = kb_select(is(j->phase, KB_JUMP_HIGH), kb_splat(rules->high_gravity),
                                  kb_splat(rules->start_gravity));
    j->velocity -= kb_select(falls, kb_splat(rules->fall_gravity), gravity);
    j->altitude += j->velocity;
    kb_mask lands = kb_less_equal(j->altitude, ground);
    j->altitude = kb_lanes_max(j->altitude, ground);
    j->velocity = kb_select(lands, kb_splat(0), j->velocity);
    j->phase = put(lands, KB_JUMP_IDLE, j->phase);
    j->counter = put(spent, 0, j->counter - 1);
}

static void tick_groups(const kb_jump_tick *shared, uint32_t first_group, uint32_t end_group) {
    const kb_jump_tick tick = *shared; // a copy, which the stores below cannot alias
    for (size_t group = first_group; group < end_group; group++) {
        kb_jump_buttons buttons = tick.buttons[group];
        for (size_t i = group * KB_JUMP_GROUP; i < (group + 1) * KB_JUMP_GROUP; i += KB_LANES) {
            jumpers j = {kb_load_ints(tick.phase + i), kb_load_ints(tick.counter + i),
                         kb_load(tick.altitude + i), kb_load(tick.velocity + i)};
            take_input(&tick.rules, buttons, &j);
            advance(&tick.rules, kb_load(tick.ground + i), &j);
            kb_store_ints(tick.phase + i, j.phase);
            kb_store_ints(tick.counter + i, j.counter);
            kb_store(tick.altitude + i, j.altitude);
            kb_store(tick.velocity + i, j.velocity);
            buttons.pressed >>= KB_LANES;
            buttons.released >>= KB_LANES;
            buttons.tapped >>= KB_LANES;
        }
    }
}

const kb_jump_kernels KB_KERNELS(kb_jump_kernels) = {tick_groups};
