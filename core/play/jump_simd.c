// The jump, with a different jumper in each lane and no branch. jump_scalar.c states the rules.
//
// A condition is a vector with all bits set in the lanes where it holds. So "add x if c" is
// "add x & c", and most rules need no select. The phases in a crowd are nearly random, so the
// branches of the scalar twin are often mispredicted.
#include "play/jump.h"
#include "simd/lanes.h"

// The button bits of this many jumpers are copied to every lane, and each lane tests its own bit.
// With four lanes, `own` is {1, 2, 4, 8} for the first vector and {16, 32, 64, 128} for the second.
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

// A condition that holds is -1, so subtracting it moves on by one phase: from idle (0) to start
// (1), and from start to short (2). An idle jumper has no velocity, so adding to it sets it.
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

    // Every jumper whose counter is 0 falls. None of them is in the start phase any more, and an
    // idle one lands again in this same tick.
    kb_ints spent = is(j->counter, 0);
    j->phase = change_if(spent, j->phase, kb_splat_int(KB_JUMP_FALLING));
    kb_ints gravity = change_if(is(j->phase, KB_JUMP_HIGH), (kb_ints)kb_splat(rules->start_gravity),
                                (kb_ints)kb_splat(rules->high_gravity));
    j->velocity -= (kb_floats)change_if(spent, gravity, (kb_ints)kb_splat(rules->fall_gravity));
    j->altitude += j->velocity;

    kb_ints aloft = (kb_ints)(j->altitude > ground);
    j->altitude = kb_lanes_max(j->altitude, ground);
    j->velocity = (kb_floats)((kb_ints)j->velocity & aloft);
    j->phase &= aloft;    // idle is 0
    j->counter += ~spent; // -1 where the counter is not 0
}

static void tick_words(const kb_jump_tick *shared, uint32_t first_word, uint32_t end_word) {
    const kb_jump_tick tick = *shared; // a copy, which the stores below cannot alias
    size_t end = (size_t)end_word * KB_JUMPERS_PER_WORD;
    for (size_t first = (size_t)first_word * KB_JUMPERS_PER_WORD; first < end; first += LANE_BITS) {
        const kb_jump_buttons *word = &tick.buttons[first / KB_JUMPERS_PER_WORD];
        size_t shift = first % KB_JUMPERS_PER_WORD;
        buttons b = {kb_splat_int((uint32_t)(word->pressed >> shift)),
                     kb_splat_int((uint32_t)(word->released >> shift)),
                     kb_splat_int((uint32_t)(word->tapped >> shift)),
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

const kb_jump_kernels KB_KERNELS(kb_jump_kernels) = {tick_words};
