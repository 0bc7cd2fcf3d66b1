// The stages of a step, and the events that they emit.
#include "play/state.h"

// Keeps the first error. Any other error replaces KB_UNSTABLE, which promises a complete step.
void kb_defer_error(kb_play *play, kb_status status) {
    if (status != KB_OK && (play->deferred == KB_OK || play->deferred == KB_UNSTABLE))
        play->deferred = status;
}

void kb_emit_event(kb_play *play, kb_play_event event) {
    kb_status status = KB_RESERVE_MORE(&play->runtime, play->arrays.events, 1);
    if (status == KB_OK)
        KB_PUSH(play->arrays.events) = event;
    kb_defer_error(play, status);
}

uint64_t kb_whole_steps(const kb_play *play, float seconds) {
    const double forever = 0x1p60;
    double steps = ceil((double)seconds / play->dt * (1 - 0x1p-20));
    return (uint64_t)(steps < forever ? steps : forever);
}

static kb_status run_events(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    arrays->events.count = arrays->removed.count = 0;
    kb_take_jump_input(play);
    kb_defer_error(play, kb_clear_debris(play));
    kb_defer_error(play, kb_explode_cores(play));
    kb_run_queue(play);
    // Nothing has moved yet. So a block that a blast broke dies where it stood, even if an earlier
    // blast of this step pushed it, and what it carried starts to fall in this step.
    return kb_kill_broken_blocks(play);
}

static kb_status run_substeps(kb_play *play) {
    KB_TRY(kb_world_step(play->world));
    kb_note_landings(play);
    return KB_OK;
}

static kb_status run_beams(kb_play *play) {
    kb_defer_error(play, kb_run_stored_beams(play));
    return kb_run_lasers(play);
}

static const struct {
    const char *name;
    kb_status (*run)(kb_play *play);
} stages[KB_STAGE_COUNT] = {
    {"events", run_events},      {"hooks", kb_run_hooks}, {"substeps", run_substeps},
    {"impacts", kb_run_impacts}, {"beams", run_beams},    {"deaths", kb_run_deaths},
    {"jumpers", kb_run_jumpers},
};

const char *kb_play_stage_name(kb_play_stage stage) {
    return (unsigned)stage < KB_STAGE_COUNT ? stages[stage].name : NULL;
}

static kb_status run_up_to(kb_play *play, uint32_t end) {
    kb_play_counters *counters = &play->counters;
    uint64_t mode = kb_enter_ieee_mode();
    play->deferred = KB_OK;
    while (counters->stage < end && (play->deferred == KB_OK || play->deferred == KB_UNSTABLE))
        kb_defer_error(play, stages[counters->stage++].run(play));
    if (counters->stage == KB_STAGE_COUNT) {
        counters->stage = KB_STAGE_EVENTS;
        counters->steps++;
    }
    kb_leave_ieee_mode(mode);
    return play->deferred;
}

kb_status kb_play_step(kb_play *play) {
    return play ? run_up_to(play, KB_STAGE_COUNT) : KB_INVALID_ARGUMENT;
}

kb_status kb_play_run_stage(kb_play *play, kb_play_stage stage) {
    if (!play || (uint32_t)stage != play->counters.stage)
        return KB_INVALID_ARGUMENT;
    return run_up_to(play, play->counters.stage + 1);
}
