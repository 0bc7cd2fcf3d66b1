// The jumpers' columns and input, and the driver of their tick.
#include "play/state.h"

#include <string.h>

#define GROUPS_PER_JOB 128U

const char *kb_jump_phase_name(kb_jump_phase phase) {
    static const char *const names[] = {"idle", "start", "short", "high", "falling"};
    return (unsigned)phase <= KB_JUMP_FALLING ? names[phase] : NULL;
}

static uint32_t groups_for(uint32_t jumpers) {
    return (jumpers + KB_JUMP_GROUP - 1) / KB_JUMP_GROUP;
}

kb_status kb_play_add_jumpers(kb_play *play, const float *grounds, uint32_t count) {
    if (!play)
        return KB_INVALID_ARGUMENT;
    kb_play_lists *lists = &play->lists;
    uint32_t first = play->tallies.jumpers;
    if (count > KB_MAX_ITEMS - first)
        return KB_OVER_LIMIT;
    for (uint32_t i = 0; grounds && i < count; i++)
        KB_TRY(kb_check_point(kb_v3(0, grounds[i], 0)));
    uint32_t groups = groups_for(first + count), padded = groups * KB_JUMP_GROUP;
    KB_TRY(KB_EXTEND(play, lists->queued_jumps, groups));
    KB_TRY(KB_EXTEND(play, lists->due_jumps, groups));
    KB_TRY(KB_EXTEND(play, lists->jump_phase, padded));
    KB_TRY(KB_EXTEND(play, lists->jump_counter, padded));
    KB_TRY(KB_EXTEND(play, lists->altitude, padded));
    KB_TRY(KB_EXTEND(play, lists->jump_velocity, padded));
    KB_TRY(KB_EXTEND(play, lists->ground, padded));
    for (uint32_t i = 0; grounds && i < count; i++)
        lists->altitude.at[first + i] = lists->ground.at[first + i] = grounds[i];
    play->tallies.jumpers += count;
    return KB_OK;
}

static void queue_group(kb_jump_buttons *buttons, uint64_t presses, uint64_t releases) {
    buttons->pressed |= presses;
    buttons->released |= releases;
    buttons->tapped |= buttons->pressed & releases;
}

kb_status kb_play_queue_jumps(kb_play *play, const uint32_t *jumpers, uint32_t count,
                              bool pressed) {
    if (!play || (count && !jumpers))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (jumpers[i] >= play->tallies.jumpers)
            return KB_STALE_ID;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bit = (uint64_t)1 << jumpers[i] % KB_JUMP_GROUP;
        queue_group(&play->lists.queued_jumps.at[jumpers[i] / KB_JUMP_GROUP], pressed ? bit : 0,
                    pressed ? 0 : bit);
    }
    return KB_OK;
}

kb_status kb_play_queue_jump_bits(kb_play *play, const uint64_t *presses, const uint64_t *releases,
                                  uint32_t words) {
    if (!play || words != groups_for(play->tallies.jumpers))
        return KB_INVALID_ARGUMENT;
    kb_jump_buttons *queued = play->lists.queued_jumps.at;
    for (uint32_t i = 0; i < words; i++)
        queue_group(&queued[i], presses ? presses[i] : 0, releases ? releases[i] : 0);
    uint32_t rest = play->tallies.jumpers % KB_JUMP_GROUP;
    if (rest) { // the padding must stay idle
        queued[words - 1].pressed &= ((uint64_t)1 << rest) - 1;
        queued[words - 1].tapped &= queued[words - 1].pressed;
    }
    return KB_OK;
}

kb_jumper_columns kb_play_jumper_columns(const kb_play *play) {
    if (!play)
        return (kb_jumper_columns){0};
    const kb_play_lists *lists = &play->lists;
    return (kb_jumper_columns){play->tallies.jumpers,   lists->jump_phase.at,
                               lists->jump_counter.at,  lists->altitude.at,
                               lists->jump_velocity.at, lists->ground.at};
}

// The tick comes last in a step, and must not see what is queued between the stages.
void kb_take_jump_input(kb_play *play) {
    kb_play_lists *lists = &play->lists;
    kb_list spent = lists->due_jumps.raw;
    lists->due_jumps.raw = lists->queued_jumps.raw;
    lists->queued_jumps.raw = spent;
    if (spent.count)
        memset(spent.data, 0, spent.count * sizeof(kb_jump_buttons));
}

static void tick_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_play *play = context;
    const kb_play_lists *lists = &play->lists;
    kb_jump_tick tick = {play->def.jump,         lists->due_jumps.at, lists->jump_phase.at,
                         lists->jump_counter.at, lists->altitude.at,  lists->jump_velocity.at,
                         lists->ground.at};
    kb_jump_kernels_for(play->runtime.isa)->tick(&tick, begin, end);
}

kb_status kb_run_jumpers(kb_play *play) {
    uint32_t count = play->tallies.jumpers, watched = play->def.jump.events ? count : 0;
    KB_TRY(KB_RENEW(play, play->scratch.rows, watched));
    uint32_t *before = play->scratch.rows.at;
    const uint32_t *phase = play->lists.jump_phase.at;
    for (uint32_t i = 0; i < watched; i++)
        before[i] = phase[i];
    kb_run(&play->runtime, groups_for(count), GROUPS_PER_JOB, tick_range, play);
    for (uint32_t i = 0; i < watched; i++)
        if (phase[i] != before[i])
            kb_report(play, (kb_play_event){.kind = KB_EVENT_JUMPER,
                                            .jumper = i,
                                            .from = (uint16_t)before[i],
                                            .to = (uint16_t)phase[i]});
    return KB_OK;
}
