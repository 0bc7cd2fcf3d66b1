// The hooks' stage. A bucket sort without branches, on one byte for each hook, arranges the hooks
// by the update that they need. Each bucket then has a loop with one test, whose answer is nearly
// always "no change", so its branch is well predicted. Only a hook that changes reads its def. The
// calls on the world are collected, and made as one batch of each kind.
#include "play/hooks.h"

#define HOOKS_PER_JOB 1024U

typedef struct bucket {
    const uint32_t *indices;
    uint32_t count;
} bucket;

static void sort_into_buckets(const kb_play *play, bucket buckets[KB_UPDATE_COUNT]) {
    uint32_t count = play->arrays.hooks.count, *ends[KB_UPDATE_COUNT];
    const uint8_t *updates = play->arrays.updates.at;
    for (size_t update = 0; update < KB_UPDATE_COUNT; update++)
        buckets[update].indices = ends[update] = play->scratch.buckets.at + update * count;
    for (uint32_t index = 0; index < count; index++)
        *ends[updates[index]]++ = index;
    for (size_t update = 0; update < KB_UPDATE_COUNT; update++)
        buckets[update].count = (uint32_t)(ends[update] - buckets[update].indices);
}

// Fills scratch.attached and scratch.swinging for a bucket of attached hooks.
static kb_status test_ropes(kb_play *play, bucket hooks, kb_range_fn *fn) {
    kb_play_scratch *scratch = &play->scratch;
    KB_TRY(KB_RESET(&play->runtime, scratch->ropes, hooks.count));
    KB_TRY(KB_RESET(&play->runtime, scratch->attached, hooks.count));
    KB_TRY(KB_RESET(&play->runtime, scratch->swinging, hooks.count));
    kb_rope_id *restrict tested = scratch->ropes.at;
    const kb_rope_id *ropes = play->arrays.ropes.at;
    for (size_t i = 0; i < hooks.count; i++)
        tested[i] = ropes[hooks.indices[i]];
    kb_swing_test self = {play, kb_world_body_columns(play->world), hooks.indices};
    kb_run(&play->runtime, hooks.count, HOOKS_PER_JOB, fn, &self);
    return kb_world_get_ropes_attached(play->world, scratch->ropes.at, hooks.count,
                                       scratch->attached.at);
}

static void retract(kb_play *play, uint32_t index) {
    kb_play_arrays *arrays = &play->arrays;
    const kb_hook_def *def = &arrays->hook_defs.at[index];
    float length = arrays->hooks.at[index].length;
    if (length > def->retract_length) {
        length = kb_max(length - def->retract_speed * play->dt, def->retract_length);
        arrays->hooks.at[index].length = arrays->attachments.at[index].threshold = length;
        KB_PUSH(arrays->shortened) = arrays->ropes.at[index];
        KB_PUSH(arrays->lengths) = length;
    }
    if (length <= def->retract_length)
        kb_enter_phase(play, index, KB_HOOK_SWINGING);
}

static kb_status update_instant_ropes(kb_play *play, bucket hooks) {
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.shortened, hooks.count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.lengths, hooks.count));
    KB_TRY(test_ropes(play, hooks, kb_test_instant_hooks));
    const kb_attachment *attachments = play->arrays.attachments.at;
    const bool *attached = play->scratch.attached.at, *swinging = play->scratch.swinging.at;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t index = hooks.indices[i];
        kb_hook_phase due = KB_HOOK_GRAPPLING + swinging[i];
        if (!attached[i])
            kb_enter_phase(play, index, KB_HOOK_RELEASED);
        else if (attachments[index].phase == KB_HOOK_RETRACTING)
            retract(play, index);
        else if (attachments[index].phase != due)
            kb_enter_phase(play, index, due);
    }
    return KB_OK;
}

static kb_status update_aimed_ropes(kb_play *play, bucket hooks) {
    kb_play_arrays *arrays = &play->arrays;
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->steered, hooks.count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->forces, hooks.count));
    KB_TRY(KB_RESET(&play->runtime, play->scratch.vectors, hooks.count));
    KB_TRY(test_ropes(play, hooks, kb_test_aimed_hooks));
    const kb_attachment *attachments = arrays->attachments.at;
    const bool *attached = play->scratch.attached.at, *swinging = play->scratch.swinging.at;
    const kb_vec3 *forces = play->scratch.vectors.at;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t index = hooks.indices[i];
        kb_hook_phase due = KB_HOOK_GRAPPLING + swinging[i];
        if (!attached[i] || attachments[index].landed) {
            kb_enter_phase(play, index, KB_HOOK_IDLE);
            continue;
        }
        if (attachments[index].phase != due)
            kb_enter_phase(play, index, due);
        // Only a force that is not zero is applied. The entry is always written and the count
        // decides, because a branch would often be mispredicted.
        arrays->steered.at[arrays->steered.count] = kb_hook_body(&attachments[index]);
        arrays->forces.at[arrays->steered.count] = forces[i];
        arrays->forces.count = arrays->steered.count += kb_magnitude(forces[i]) > 0;
    }
    return KB_OK;
}

// A dead body has no velocity, so its hook becomes idle here too.
static void update_slowing(kb_play *play, bucket hooks) {
    kb_body_columns bodies = kb_world_body_columns(play->world);
    for (uint32_t i = 0; i < hooks.count; i++) {
        const kb_attachment *attachment = &play->arrays.attachments.at[hooks.indices[i]];
        kb_vec3 velocity = kb_vector_at(bodies.velocity, attachment->body);
        if (kb_dot(velocity, velocity) < attachment->threshold * attachment->threshold)
            kb_enter_phase(play, hooks.indices[i], KB_HOOK_IDLE);
    }
}

static void update_cooling(kb_play *play, bucket hooks) {
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t index = hooks.indices[i];
        const kb_hook *hook = &play->arrays.hooks.at[index];
        if (play->counters.steps < hook->deadline)
            continue;
        bool wanted = hook->held || hook->trigger == KB_TRIGGER_RELEASED;
        if (wanted && kb_body_lives(play, play->arrays.hook_defs.at[index].body))
            KB_PUSH(play->scratch.shooters) = index;
        else
            kb_enter_phase(play, index, KB_HOOK_IDLE);
    }
}

static void update_aiming(kb_play *play, bucket hooks) {
    const uint8_t *shape = kb_world_body_columns(play->world).shapes.shape;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t index = hooks.indices[i];
        const kb_hook_def *def = &play->arrays.hook_defs.at[index];
        const kb_hook *hook = &play->arrays.hooks.at[index];
        if (shape[def->body.index] == KB_SHAPE_NONE || !kb_body_exists(play, def->body))
            kb_enter_phase(play, index, KB_HOOK_IDLE);
        else if (def->style == KB_HOOK_INSTANT ||
                 (hook->trigger == KB_TRIGGER_RELEASED && play->counters.steps >= hook->deadline))
            KB_PUSH(play->scratch.shooters) = index;
    }
}

static kb_status update_hooks(kb_play *play) {
    uint32_t count = play->arrays.hooks.count;
    KB_TRY(KB_RESET(&play->runtime, play->scratch.shooters, count));
    KB_TRY(KB_RESET(&play->runtime, play->scratch.buckets, (size_t)count * KB_UPDATE_COUNT));
    bucket buckets[KB_UPDATE_COUNT];
    sort_into_buckets(play, buckets);
    KB_TRY(update_instant_ropes(play, buckets[KB_UPDATE_INSTANT_ROPE]));
    KB_TRY(update_aimed_ropes(play, buckets[KB_UPDATE_AIMED_ROPE]));
    update_slowing(play, buckets[KB_UPDATE_SLOWING]);
    update_cooling(play, buckets[KB_UPDATE_COOLING]);
    update_aiming(play, buckets[KB_UPDATE_AIMING]);
    return KB_OK;
}

// If the caller has already removed one of the ropes, the whole batch fails. The others are then
// removed one by one.
static void remove_ropes(kb_world *world, const kb_rope_id *ropes, uint32_t count) {
    if (kb_world_remove_ropes(world, ropes, count) != KB_OK)
        for (uint32_t i = 0; i < count; i++)
            kb_world_remove_ropes(world, &ropes[i], 1);
}

kb_status kb_run_hooks(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    if (arrays->hooks.count == 0)
        return KB_OK;
    arrays->shortened.count = arrays->lengths.count = arrays->steered.count = arrays->forces.count =
        0;
    arrays->obstacle_rays.count = arrays->shots.count = arrays->added.count = 0;
    kb_status status = update_hooks(play);
    remove_ropes(play->world, arrays->removed.at, arrays->removed.count);
    KB_TRY(status);
    KB_TRY(kb_world_set_rope_lengths(play->world, arrays->shortened.at, arrays->shortened.count,
                                     arrays->lengths.at));
    KB_TRY(kb_world_apply_forces(play->world, arrays->steered.at, arrays->steered.count,
                                 arrays->forces.at));
    return kb_shoot_hooks(play);
}
