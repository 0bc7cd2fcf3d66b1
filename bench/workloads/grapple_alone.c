// The baseline of play.grapple: it records what the hooks ask of the world, and replays only that.
#include "workloads/families.h"
#include "workloads/players.h"

#include <stdlib.h>
#include <string.h>

#define BATCHES 8U // the arrays of a kb_hook_calls

typedef struct recording {
    kb_grapplers players;
    kb_hook_calls calls[KB_GRAPPLE_STEPS];
    void *kept[KB_GRAPPLE_STEPS * BATCHES];
    uint32_t kept_count;
    bool out_of_memory;
    uint64_t world_checksum; // at the end, under the rules
} recording;

static void destroy(void *state) {
    recording *self = state;
    if (!self)
        return;
    kb_free_grapplers(&self->players);
    for (uint32_t i = 0; i < self->kept_count; i++)
        free(self->kept[i]);
    free(self);
}

static const void *keep(recording *self, const void *items, size_t size, uint32_t count) {
    if (count == 0)
        return NULL;
    void *copy = self->kept[self->kept_count++] = malloc(size * count);
    self->out_of_memory |= !copy;
    return copy ? memcpy(copy, items, size * count) : NULL;
}

static kb_hook_calls keep_calls(recording *self, kb_hook_calls calls) {
    calls.removed = keep(self, calls.removed, sizeof(kb_rope_id), calls.removed_count);
    calls.shortened = keep(self, calls.shortened, sizeof(kb_rope_id), calls.shortened_count);
    calls.lengths = keep(self, calls.lengths, sizeof(float), calls.shortened_count);
    calls.steered = keep(self, calls.steered, sizeof(kb_body_id), calls.steered_count);
    calls.forces = keep(self, calls.forces, sizeof(kb_vec3), calls.steered_count);
    calls.looks = keep(self, calls.looks, sizeof(kb_beam), calls.look_count);
    calls.shots = keep(self, calls.shots, sizeof(kb_beam), calls.shot_count);
    calls.added = keep(self, calls.added, sizeof(kb_rope_def), calls.added_count);
    return calls;
}

static kb_status record(recording *self) {
    kb_status status = kb_play_copy(self->players.stage.play, self->players.stage.start);
    for (uint32_t step = 0; step < KB_GRAPPLE_STEPS && status == KB_OK; step++) {
        status = kb_step_grapplers(self->players.stage.play, &self->players.script,
                                   KB_GRAPPLE_WARM_UP + step);
        self->calls[step] = keep_calls(self, kb_play_hook_calls(self->players.stage.play));
    }
    self->world_checksum = kb_world_checksum(self->players.stage.world);
    return self->out_of_memory ? KB_OUT_OF_MEMORY : status;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    recording *self = state;
    kb_status status = kb_set_up_grapplers(&self->players, setup);
    return status == KB_OK ? record(self) : status;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(recording), set_up, destroy, state);
}

static kb_status prepare(void *state, uint32_t part) {
    const kb_stage *stage = &((recording *)state)->players.stage;
    return part == 0 ? kb_play_copy(stage->play, stage->start) : KB_OK;
}

static kb_status replay(kb_world *world, const kb_hook_calls *calls) {
    kb_paths paths;
    kb_status status = kb_world_remove_ropes(world, calls->removed, calls->removed_count);
    if (status == KB_OK)
        status = kb_world_set_rope_lengths(world, calls->shortened, calls->shortened_count,
                                           calls->lengths);
    if (status == KB_OK)
        status = kb_world_apply_forces(world, calls->steered, calls->steered_count, calls->forces);
    if (status == KB_OK)
        status = kb_world_cast(world, calls->looks, calls->look_count, &paths);
    if (status == KB_OK)
        status = kb_world_cast(world, calls->shots, calls->shot_count, &paths);
    if (status == KB_OK)
        status = kb_world_add_ropes(world, calls->added, calls->added_count, NULL);
    return status == KB_OK ? kb_world_step(world) : status;
}

static kb_status run(void *state, uint32_t part) {
    recording *self = state;
    return replay(self->players.stage.world, &self->calls[part]);
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    if (part + 1 < KB_GRAPPLE_STEPS)
        return KB_OK;
    const recording *self = state;
    result->items += (uint64_t)self->players.count * KB_GRAPPLE_STEPS;
    result->checksum = kb_world_checksum(self->players.stage.world);
    if (result->checksum != self->world_checksum)
        result->fault = "the replay did not end where the rules did";
    return KB_OK;
}

const kb_workload kb_play_grapple_alone = {
    .name = "play.grapple.alone",
    .counts = "scripted players",
    .item = "one player's ropes and rays in one step",
    .unit = "players",
    .has_kernels = true,
    .largest_default_size = 100000,
    .bytes_per_size = 3600,
    .parts = KB_GRAPPLE_STEPS,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
