// The hooks' stage. One pass over a byte a hook deals them into rosters, one for each duty, with no
// branch. Each roster is then a loop that asks one question, and nearly always gets the answer
// "no change"; only a hook that does change touches its def. What the hooks want of the world is
// collected, and handed over as one batch of each kind.
#include "play/hooks.h"

#define GRIPS_PER_JOB 1024U

typedef struct roster {
    const uint32_t *rows;
    uint32_t count;
} roster;

static void deal_rosters(const kb_play *play, roster rosters[KB_DUTY_COUNT]) {
    uint32_t count = play->lists.hooks.count, *ends[KB_DUTY_COUNT];
    const uint8_t *duties = play->lists.duties.at;
    for (size_t duty = 0; duty < KB_DUTY_COUNT; duty++)
        rosters[duty].rows = ends[duty] = play->scratch.rosters.at + duty * count;
    for (uint32_t row = 0; row < count; row++)
        *ends[duties[row]]++ = row;
    for (size_t duty = 0; duty < KB_DUTY_COUNT; duty++)
        rosters[duty].count = (uint32_t)(ends[duty] - rosters[duty].rows);
}

// Fills scratch.attached and scratch.swinging for a roster of attached hooks.
static kb_status watch_ropes(kb_play *play, roster hooks, kb_range_fn *fn) {
    kb_play_scratch *scratch = &play->scratch;
    KB_TRY(KB_RENEW(play, scratch->ropes, hooks.count));
    KB_TRY(KB_RENEW(play, scratch->attached, hooks.count));
    KB_TRY(KB_RENEW(play, scratch->swinging, hooks.count));
    kb_rope_id *restrict watched = scratch->ropes.at;
    const kb_rope_id *ropes = play->lists.ropes.at;
    for (size_t i = 0; i < hooks.count; i++)
        watched[i] = ropes[hooks.rows[i]];
    kb_watch self = {play, kb_world_body_columns(play->world), hooks.rows};
    kb_run(&play->runtime, hooks.count, GRIPS_PER_JOB, fn, &self);
    return kb_world_get_ropes_attached(play->world, scratch->ropes.at, hooks.count,
                                       scratch->attached.at);
}

static void retract(kb_play *play, uint32_t row) {
    kb_play_lists *lists = &play->lists;
    const kb_hook_def *def = &lists->hook_defs.at[row];
    float length = lists->hooks.at[row].length;
    if (length > def->retract_length) {
        length = kb_max(length - def->retract_speed * play->dt, def->retract_length);
        lists->hooks.at[row].length = lists->grips.at[row].threshold = length;
        KB_NEXT(lists->shortened) = lists->ropes.at[row];
        KB_NEXT(lists->lengths) = length;
    }
    if (length <= def->retract_length)
        kb_enter_phase(play, row, KB_HOOK_SWINGING);
}

static kb_status tend_instant_ropes(kb_play *play, roster hooks) {
    KB_TRY(KB_ROOM(play, play->lists.shortened, hooks.count));
    KB_TRY(KB_ROOM(play, play->lists.lengths, hooks.count));
    KB_TRY(watch_ropes(play, hooks, kb_watch_instant));
    const kb_grip *grips = play->lists.grips.at;
    const bool *attached = play->scratch.attached.at, *swinging = play->scratch.swinging.at;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t row = hooks.rows[i];
        kb_hook_phase due = KB_HOOK_GRAPPLING + swinging[i];
        if (!attached[i])
            kb_enter_phase(play, row, KB_HOOK_RELEASED);
        else if (grips[row].phase == KB_HOOK_RETRACTING)
            retract(play, row);
        else if (grips[row].phase != due)
            kb_enter_phase(play, row, due);
    }
    return KB_OK;
}

static kb_status tend_aimed_ropes(kb_play *play, roster hooks) {
    kb_play_lists *lists = &play->lists;
    KB_TRY(KB_ROOM(play, lists->steered, hooks.count));
    KB_TRY(KB_ROOM(play, lists->forces, hooks.count));
    KB_TRY(KB_RENEW(play, play->scratch.vectors, hooks.count));
    KB_TRY(watch_ropes(play, hooks, kb_watch_aimed));
    const kb_grip *grips = lists->grips.at;
    const bool *attached = play->scratch.attached.at, *swinging = play->scratch.swinging.at;
    const kb_vec3 *forces = play->scratch.vectors.at;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t row = hooks.rows[i];
        kb_hook_phase due = KB_HOOK_GRAPPLING + swinging[i];
        if (!attached[i] || grips[row].landed) {
            kb_enter_phase(play, row, KB_HOOK_IDLE);
            continue;
        }
        if (grips[row].phase != due)
            kb_enter_phase(play, row, due);
        // Written in any case and then kept or not, since who steers is a coin toss.
        lists->steered.at[lists->steered.count] = kb_gripper(&grips[row]);
        lists->forces.at[lists->steered.count] = forces[i];
        lists->forces.count = lists->steered.count += kb_magnitude(forces[i]) > 0;
    }
    return KB_OK;
}

// A dead body has stopped, so its hook goes idle here too.
static void tend_slowing(kb_play *play, roster hooks) {
    kb_body_columns bodies = kb_world_body_columns(play->world);
    for (uint32_t i = 0; i < hooks.count; i++) {
        const kb_grip *grip = &play->lists.grips.at[hooks.rows[i]];
        kb_vec3 velocity = kb_vector_at(bodies.velocity, grip->body);
        if (kb_dot(velocity, velocity) < grip->threshold * grip->threshold)
            kb_enter_phase(play, hooks.rows[i], KB_HOOK_IDLE);
    }
}

static void tend_cooling(kb_play *play, roster hooks) {
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t row = hooks.rows[i];
        const kb_hook *hook = &play->lists.hooks.at[row];
        if (play->tallies.steps < hook->deadline)
            continue;
        if (hook->held && kb_body_lives(play, play->lists.hook_defs.at[row].body))
            KB_NEXT(play->scratch.shooters) = row;
        else
            kb_enter_phase(play, row, KB_HOOK_IDLE);
    }
}

static void tend_aiming(kb_play *play, roster hooks) {
    const uint8_t *shape = kb_world_body_columns(play->world).shapes.shape;
    for (uint32_t i = 0; i < hooks.count; i++) {
        uint32_t row = hooks.rows[i];
        const kb_hook_def *def = &play->lists.hook_defs.at[row];
        const kb_hook *hook = &play->lists.hooks.at[row];
        if (shape[def->body.index] == KB_SHAPE_NONE || !kb_body_exists(play, def->body))
            kb_enter_phase(play, row, KB_HOOK_IDLE);
        else if (def->style == KB_HOOK_INSTANT ||
                 (hook->triggered && play->tallies.steps >= hook->deadline))
            KB_NEXT(play->scratch.shooters) = row;
    }
}

static kb_status tend_hooks(kb_play *play) {
    uint32_t count = play->lists.hooks.count;
    KB_TRY(KB_RENEW(play, play->scratch.shooters, count));
    KB_TRY(KB_RENEW(play, play->scratch.rosters, (size_t)count * KB_DUTY_COUNT));
    roster rosters[KB_DUTY_COUNT];
    deal_rosters(play, rosters);
    KB_TRY(tend_instant_ropes(play, rosters[KB_DUTY_INSTANT_ROPE]));
    KB_TRY(tend_aimed_ropes(play, rosters[KB_DUTY_AIMED_ROPE]));
    tend_slowing(play, rosters[KB_DUTY_SLOWING]);
    tend_cooling(play, rosters[KB_DUTY_COOLING]);
    tend_aiming(play, rosters[KB_DUTY_AIMING]);
    return KB_OK;
}

// A rope that the caller has removed spoils its batch, and the others must still come off.
static void remove_ropes(kb_world *world, const kb_rope_id *ropes, uint32_t count) {
    if (kb_world_remove_ropes(world, ropes, count) != KB_OK)
        for (uint32_t i = 0; i < count; i++)
            kb_world_remove_ropes(world, &ropes[i], 1);
}

kb_status kb_run_hooks(kb_play *play) {
    kb_play_lists *lists = &play->lists;
    if (lists->hooks.count == 0)
        return KB_OK;
    lists->shortened.count = lists->lengths.count = lists->steered.count = lists->forces.count = 0;
    lists->looks.count = lists->shots.count = lists->added.count = 0;
    kb_status status = tend_hooks(play);
    remove_ropes(play->world, lists->removed.at, lists->removed.count);
    KB_TRY(status);
    KB_TRY(kb_world_set_rope_lengths(play->world, lists->shortened.at, lists->shortened.count,
                                     lists->lengths.at));
    KB_TRY(kb_world_apply_forces(play->world, lists->steered.at, lists->steered.count,
                                 lists->forces.at));
    return kb_shoot_hooks(play);
}
