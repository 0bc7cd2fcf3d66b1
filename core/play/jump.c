// The jumpers' columns and input, and the driver of their tick.
#include "play/state.h"

#include <string.h>

#define WORDS_PER_JOB 128U

const char *kb_jump_phase_name(kb_jump_phase phase) {
    static const char *const names[] = {"idle", "start", "short", "high", "falling"};
    return (unsigned)phase <= KB_JUMP_FALLING ? names[phase] : NULL;
}

static uint32_t words_for(uint32_t jumpers) {
    return (jumpers + KB_JUMPERS_PER_WORD - 1) / KB_JUMPERS_PER_WORD;
}

kb_status kb_play_add_jumpers(kb_play *play, const float *grounds, uint32_t count) {
    if (!play)
        return KB_INVALID_ARGUMENT;
    kb_play_arrays *arrays = &play->arrays;
    uint32_t first = play->counters.jumpers;
    if (count > KB_MAX_ITEMS - first)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; grounds && i < count; i++)
        KB_TRY(kb_check_point(kb_v3(0, grounds[i], 0)));
    uint32_t words = words_for(first + count), padded = words * KB_JUMPERS_PER_WORD;
    KB_TRY(KB_EXTEND(&play->runtime, arrays->queued_jumps, words));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->due_jumps, words));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->jump_phase, padded));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->jump_counter, padded));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->altitude, padded));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->jump_velocity, padded));
    KB_TRY(KB_EXTEND(&play->runtime, arrays->ground, padded));
    for (uint32_t i = 0; grounds && i < count; i++)
        arrays->altitude.at[first + i] = arrays->ground.at[first + i] = grounds[i];
    play->counters.jumpers += count;
    return KB_OK;
}

static void queue_word(kb_jump_buttons *buttons, uint64_t presses, uint64_t releases) {
    buttons->pressed |= presses;
    buttons->released |= releases;
    buttons->tapped |= buttons->pressed & releases;
}

kb_status kb_play_queue_jumps(kb_play *play, const uint32_t *jumpers, uint32_t count,
                              bool pressed) {
    if (!play || (count && !jumpers))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (jumpers[i] >= play->counters.jumpers)
            return KB_STALE_ID;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bit = (uint64_t)1 << jumpers[i] % KB_JUMPERS_PER_WORD;
        queue_word(&play->arrays.queued_jumps.at[jumpers[i] / KB_JUMPERS_PER_WORD],
                   pressed ? bit : 0, pressed ? 0 : bit);
    }
    return KB_OK;
}

kb_status kb_play_queue_jump_bits(kb_play *play, const uint64_t *presses, const uint64_t *releases,
                                  uint32_t words) {
    if (!play || words != words_for(play->counters.jumpers))
        return KB_INVALID_ARGUMENT;
    kb_jump_buttons *queued = play->arrays.queued_jumps.at;
    for (uint32_t i = 0; i < words; i++)
        queue_word(&queued[i], presses ? presses[i] : 0, releases ? releases[i] : 0);
    uint32_t rest = play->counters.jumpers % KB_JUMPERS_PER_WORD;
    if (rest) { // the padding must stay idle
        queued[words - 1].pressed &= ((uint64_t)1 << rest) - 1;
        queued[words - 1].tapped &= queued[words - 1].pressed;
    }
    return KB_OK;
}

kb_jumper_columns kb_play_jumper_columns(const kb_play *play) {
    if (!play)
        return (kb_jumper_columns){0};
    const kb_play_arrays *arrays = &play->arrays;
    return (kb_jumper_columns){play->counters.jumpers,   arrays->jump_phase.at,
                               arrays->jump_counter.at,  arrays->altitude.at,
                               arrays->jump_velocity.at, arrays->ground.at};
}

// The tick comes last in a step, and must not see what is queued between the stages.
void kb_take_jump_input(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    KB_SWAP_ARRAYS(arrays->due_jumps, arrays->queued_jumps);
    if (arrays->queued_jumps.count)
        memset(arrays->queued_jumps.at, 0, arrays->queued_jumps.count * sizeof(kb_jump_buttons));
}

static void tick_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_play *play = context;
    const kb_play_arrays *arrays = &play->arrays;
    kb_jump_tick tick = {play->def.jump,          arrays->due_jumps.at, arrays->jump_phase.at,
                         arrays->jump_counter.at, arrays->altitude.at,  arrays->jump_velocity.at,
                         arrays->ground.at};
    kb_jump_kernels_for(play->runtime.isa)->tick(&tick, begin, end);
}

kb_status kb_run_jumpers(kb_play *play) {
    uint32_t count = play->counters.jumpers, reported = play->def.jump.events ? count : 0;
    KB_TRY(KB_RESET(&play->runtime, play->scratch.indices, reported));
    uint32_t *before = play->scratch.indices.at;
    const uint32_t *phase = play->arrays.jump_phase.at;
    for (uint32_t i = 0; i < reported; i++)
        before[i] = phase[i];
    KB_ASSERT(play->arrays.ground.count >= (size_t)words_for(count) * KB_JUMPERS_PER_WORD);
    KB_ASSERT(play->arrays.due_jumps.count >= words_for(count));
    kb_run(&play->runtime, words_for(count), WORDS_PER_JOB, tick_range, play);
    for (uint32_t i = 0; i < reported; i++)
        if (phase[i] != before[i])
            kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_JUMPER,
                                                .jumper = i,
                                                .from = (uint16_t)before[i],
                                                .to = (uint16_t)phase[i]});
    return KB_OK;
}
