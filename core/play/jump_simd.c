// The jump's state machine without a branch. Each rule's condition is a vector with all bits set in
// the lanes where it holds, so "add x if" is "add x & condition", and most rules need no select. A
// crowd's phases are as good as random, which makes the scalar code mispredict and costs this
// nothing.
#include "play/jump_kernels.h"
#include "simd/lanes.h"

// The buttons of this many jumpers fit a lane, and each lane picks out its own bit.
#define LANE_BITS 32U

typedef struct jumpers {
    kb_ints phase, counter;
    kb_floats altitude, velocity;
} jumpers;

typedef struct buttons {
    kb_ints pressed, released, tapped;
    kb_ints own; // each lane's bit
} buttons;

KB_INLINE kb_ints is(kb_ints values, uint32_t value) {
    return (kb_ints)(values == value);
}

KB_INLINE kb_ints has(kb_ints bits, kb_ints own) {
    return (kb_ints)((bits & own) == own);
}

KB_INLINE kb_floats amount_if(kb_ints condition, float amount) {
    return (kb_floats)(condition & (kb_ints)kb_splat(amount));
}

KB_INLINE kb_ints change_if(kb_ints condition, kb_ints values, kb_ints changed) {
    return values ^ (condition & (values ^ changed));
}

// A condition that holds is -1, so subtracting it moves on one phase: from idle to start, and from
// start to short. An idle jumper has no velocity.
KB_INLINE void take_input(const kb_jump_rules *rules, const buttons *b, jumpers *j) {
    kb_ints starts = is(j->phase, KB_JUMP_IDLE) & has(b->pressed, b->own);
    kb_ints cut = (starts & has(b->tapped, b->own)) |
                  (is(j->phase, KB_JUMP_START) & has(b->released, b->own));
    j->phase = j->phase - starts - cut;
    j->counter = change_if(starts, j->counter, kb_splat_int(rules->start_ticks));
    j->velocity += amount_if(starts, rules->start_velocity);
}

KB_INLINE void advance(const kb_jump_rules *rules, kb_floats ground, jumpers *j) {
    kb_ints rises = is(j->phase, KB_JUMP_START) & is(j->counter, 0);
    j->phase += rises & (KB_JUMP_HIGH - KB_JUMP_START);
    j->counter += rises & rules->high_ticks;
    j->velocity += amount_if(rises, rules->high_boost);

    // No start is left with a spent counter, and an idle jumper that falls lands again at once.
    kb_ints spent = is(j->counter, 0);
    j->phase = change_if(spent, j->phase, kb_splat_int(KB_JUMP_FALLING));
    kb_ints gravity = change_if(is(j->phase, KB_JUMP_HIGH), (kb_ints)kb_splat(rules->start_gravity),
                                (kb_ints)kb_splat(rules->high_gravity));
    j->velocity -= (kb_floats)change_if(spent, gravity, (kb_ints)kb_splat(rules->fall_gravity));
    j->altitude += j->velocity;

    kb_ints aloft = (kb_ints)(j->altitude > ground);
    j->altitude = kb_lanes_max(j->altitude, ground);
    j->velocity = (kb_floats)((kb_ints)j->velocity & aloft);
    j->phase &= aloft;
    j->counter += ~spent;
}

static void tick_groups(const kb_jump_tick *shared, uint32_t first_group, uint32_t end_group) {
    const kb_jump_tick tick = *shared; // a copy, which the stores below cannot alias
    size_t end = (size_t)end_group * KB_JUMP_GROUP;
    for (size_t first = (size_t)first_group * KB_JUMP_GROUP; first < end; first += LANE_BITS) {
        const kb_jump_buttons *group = &tick.buttons[first / KB_JUMP_GROUP];
        size_t shift = first % KB_JUMP_GROUP;
        buttons b = {kb_splat_int((uint32_t)(group->pressed >> shift)),
                     kb_splat_int((uint32_t)(group->released >> shift)),
                     kb_splat_int((uint32_t)(group->tapped >> shift)),
                     kb_splat_int(1) << kb_lane_numbers()};
        for (size_t i = first; i < first + LANE_BITS; i += KB_LANES, b.own <<= KB_LANES) {
            jumpers j = {kb_load_ints(tick.phase + i), kb_load_ints(tick.counter + i),
                         kb_load(tick.altitude + i), kb_load(tick.velocity + i)};
            take_input(&tick.rules, &b, &j);
            advance(&tick.rules, kb_load(tick.ground + i), &j);
            kb_store_ints(tick.phase + i, j.phase);
            kb_store_ints(tick.counter + i, j.counter);
            kb_store(tick.altitude + i, j.altitude);
            kb_store(tick.velocity + i, j.velocity);
        }
    }
}

const kb_jump_kernels KB_KERNELS(kb_jump_kernels) = {tick_groups};
