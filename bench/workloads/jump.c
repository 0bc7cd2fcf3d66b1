// play.jump: a crowd that taps and holds the jump button at random. The script is recorded as bit
// sets, as a server would hold its clients' buttons, and handing it over is part of the timed work.
#include "workloads/families.h"
#include "workloads/players.h"

#include <stdlib.h>

// A landing forgets the jump before it, so the state is digested more often than a jump lasts.
#define PARTS 5U
#define STEPS_PER_PART 40U
#define STEPS (PARTS * STEPS_PER_PART)

typedef struct jump {
    uint32_t count, words;
    uint64_t *presses, *releases; // `words` for each step
    kb_stage stage;
} jump;

static void destroy(void *state) {
    jump *self = state;
    if (!self)
        return;
    kb_free_stage(&self->stage);
    free(self->presses);
    free(self->releases);
    free(self);
}

// About half of the presses are taps, and some come while the jumper is still in the air.
static void write_script(jump *self, uint32_t jumper, kb_random *random) {
    bool pressed = true;
    for (size_t step = kb_random_below(random, 50); step < (size_t)STEPS; pressed = !pressed) {
        uint64_t *bits = pressed ? self->presses : self->releases;
        bits[step * self->words + jumper / 64] |= (uint64_t)1 << jumper % 64;
        step += pressed ? kb_random_below(random, 26) : 25 + kb_random_below(random, 50);
    }
}

static kb_status add_jumpers(jump *self, uint64_t seed) {
    float *grounds = malloc(sizeof *grounds * self->count);
    if (!grounds)
        return KB_OUT_OF_MEMORY;
    kb_random random = {seed};
    for (uint32_t i = 0; i < self->count; i++) {
        grounds[i] = kb_random_between(&random, 0, 10);
        write_script(self, i, &random);
    }
    kb_status status = kb_play_add_jumpers(self->stage.start, grounds, self->count);
    free(grounds);
    return status;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    jump *self = state;
    self->count = setup->size;
    self->words = (setup->size + 63) / 64;
    self->presses = calloc((size_t)STEPS * self->words, sizeof(uint64_t));
    self->releases = calloc((size_t)STEPS * self->words, sizeof(uint64_t));
    if (!self->presses || !self->releases)
        return KB_OUT_OF_MEMORY;
    kb_status status = kb_set_stage(&self->stage, &setup->runtime);
    return status == KB_OK ? add_jumpers(self, setup->seed) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(jump), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    jump *self = state;
    return part == 0 ? kb_play_copy(self->stage.play, self->stage.start) : KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    jump *self = state;
    kb_status status = KB_OK;
    for (uint32_t step = 0; step < STEPS_PER_PART && status == KB_OK; step++) {
        size_t first = (size_t)(part * STEPS_PER_PART + step) * self->words;
        status = kb_play_queue_jump_bits(self->stage.play, self->presses + first,
                                         self->releases + first, self->words);
        if (status == KB_OK)
            status = kb_play_step(self->stage.play);
    }
    return status;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const jump *self = state;
    kb_jumper_columns jumpers = kb_play_jumper_columns(self->stage.play);
    for (uint32_t i = 0; i < jumpers.count; i++)
        if (!(jumpers.altitude[i] >= jumpers.ground[i]))
            result->fault = "a jumper is under the ground";
    uint64_t checksum = kb_play_checksum(self->stage.play);
    result->checksum = kb_checksum(result->checksum, &checksum, sizeof checksum);
    result->items += (uint64_t)self->count * STEPS_PER_PART;
    return KB_OK;
}

const kb_workload kb_play_jump = {
    .name = "play.jump",
    .counts = "scripted players",
    .item = "one player in one step",
    .unit = "players",
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 130,
    .parts = PARTS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
