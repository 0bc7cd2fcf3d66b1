// The jump, for one jumper at a time. jump_simd.c has the same functions in the same order.
#include "play/jump.h"

typedef struct jumper {
    uint32_t phase, counter;
    float altitude, velocity;
} jumper;

static void take_input(const kb_jump_rules *rules, const kb_jump_buttons *buttons, uint64_t bit,
                       jumper *j) {
    if (j->phase == KB_JUMP_IDLE && (buttons->pressed & bit)) {
        j->phase = buttons->tapped & bit ? KB_JUMP_SHORT : KB_JUMP_START;
        j->counter = rules->start_ticks;
        j->velocity = rules->start_velocity;
    } else if (j->phase == KB_JUMP_START && (buttons->released & bit)) {
        j->phase = KB_JUMP_SHORT;
    }
}

static void advance(const kb_jump_rules *rules, float ground, jumper *j) {
    if (j->phase == KB_JUMP_START && j->counter == 0) {
        j->phase = KB_JUMP_HIGH;
        j->counter = rules->high_ticks;
        j->velocity += rules->high_boost;
    }
    if ((j->phase == KB_JUMP_SHORT || j->phase == KB_JUMP_HIGH) && j->counter == 0)
        j->phase = KB_JUMP_FALLING;

    float gravity = rules->start_gravity;
    if (j->phase == KB_JUMP_HIGH)
        gravity = rules->high_gravity;
    if (j->phase == KB_JUMP_FALLING)
        gravity = rules->fall_gravity;
    j->velocity -= gravity;
    j->altitude += j->velocity;
    if (j->altitude <= ground) {
        j->altitude = ground;
        j->velocity = 0;
        j->phase = KB_JUMP_IDLE;
    }
    if (j->counter > 0)
        j->counter--;
}

static void tick_words(const kb_jump_tick *tick, uint32_t first_word, uint32_t end_word) {
    for (uint32_t i = first_word * KB_JUMPERS_PER_WORD; i < end_word * KB_JUMPERS_PER_WORD; i++) {
        jumper j = {tick->phase[i], tick->counter[i], tick->altitude[i], tick->velocity[i]};
        take_input(&tick->rules, &tick->buttons[i / KB_JUMPERS_PER_WORD],
                   (uint64_t)1 << i % KB_JUMPERS_PER_WORD, &j);
        advance(&tick->rules, tick->ground[i], &j);
        tick->phase[i] = j.phase;
        tick->counter[i] = j.counter;
        tick->altitude[i] = j.altitude;
        tick->velocity[i] = j.velocity;
    }
}

const kb_jump_kernels KB_KERNELS(kb_jump_kernels) = {tick_words};
