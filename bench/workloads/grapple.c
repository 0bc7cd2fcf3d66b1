// play.grapple: players who swing, retract, steer and let go under a canopy, with contacts off.
#include "workloads/families.h"
#include "workloads/players.h"

#include <stdlib.h>

static void destroy(void *state) {
    if (state)
        kb_free_grapplers(state);
    free(state);
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    return kb_set_up_grapplers(state, setup);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(kb_grapplers), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    kb_grapplers *self = state;
    return part == 0 ? kb_play_copy(self->stage.play, self->stage.start) : KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    kb_grapplers *self = state;
    return kb_step_grapplers(self->stage.play, &self->script, KB_GRAPPLE_WARM_UP + part);
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    if (part + 1 < KB_GRAPPLE_STEPS)
        return KB_OK;
    const kb_grapplers *self = state;
    kb_world_info info;
    kb_status status = kb_world_get_info(self->stage.world, &info);
    if (status == KB_OK && info.escaped)
        result->fault = "a player flew away";
    result->items += (uint64_t)self->count * KB_GRAPPLE_STEPS;
    result->checksum = kb_play_checksum(self->stage.play);
    return status;
}

const kb_workload kb_play_grapple = {
    .name = "play.grapple",
    .counts = "scripted players",
    .item = "one player in one step",
    .unit = "players",
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 2600,
    .parts = KB_GRAPPLE_STEPS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
