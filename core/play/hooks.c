// The public calls on hooks.
#include "play/hooks.h"

kb_hook_def kb_instant_hook_def(void) {
    return (kb_hook_def){.style = KB_HOOK_INSTANT,
                         .reach = 100,
                         .layers = KB_ALL_LAYERS,
                         .prediction = 0.05F,
                         .length = 5,
                         .stiffness = 100,
                         .damping = 2,
                         .max_force = INFINITY,
                         .break_length = INFINITY,
                         .aim_timeout = 0.5F,
                         .retract_speed = 10,
                         .retract_length = 0.5F,
                         .rest_speed = 0.5F,
                         .steering = 10,
                         .cooldown = 0.2F,
                         .swing_speed = 1,
                         .ground_slope = 45};
}

kb_hook_def kb_aimed_hook_def(void) {
    kb_hook_def def = kb_instant_hook_def();
    def.style = KB_HOOK_AIMED;
    def.reach = def.break_length = 20;
    def.prediction = def.damping = 0;
    def.stiffness = 50;
    def.tangential_damping = 2;
    def.max_force = 1000;
    def.pushes = true;
    return def;
}

kb_hook_def kb_playable_hook_def(void) {
    kb_hook_def def = kb_instant_hook_def();
    def.stiffness = 5000;
    def.damping = 300;
    def.length_from_hit = true;
    return def;
}

const char *kb_hook_phase_name(kb_hook_phase phase) {
    static const char *const names[] = {"idle",     "aiming",     "grappling",
                                        "swinging", "retracting", "released"};
    return (unsigned)phase <= KB_HOOK_RELEASED ? names[phase] : NULL;
}

uint32_t kb_hook_of(const kb_play *play, kb_body_id id) {
    const kb_role *role = kb_find_role(play, id);
    bool own =
        role && role->hook && play->lists.grips.at[role->hook - 1].generation == id.generation;
    return own ? role->hook : 0;
}

kb_rope_def kb_rope_for_hook(const kb_hook_def *def) {
    kb_rope_def rope = kb_default_rope_def();
    rope.body = def->body;
    rope.length = def->length;
    rope.stiffness = def->stiffness;
    rope.damping = def->damping;
    rope.tangential_damping = def->tangential_damping;
    rope.max_force = def->max_force;
    rope.max_length = def->break_length;
    rope.at_max = KB_AT_MAX_BREAK;
    rope.pushes = def->pushes;
    rope.centrifugal_gain = def->centrifugal_gain;
    return rope;
}

static bool is_valid(const kb_hook_def *def) {
    const float amounts[] = {def->prediction,     def->aim_timeout, def->retract_speed,
                             def->retract_length, def->rest_speed,  def->steering,
                             def->cooldown,       def->swing_speed, def->ground_slope};
    for (size_t i = 0; i < sizeof amounts / sizeof amounts[0]; i++)
        if (!kb_is_amount(amounts[i]))
            return false;
    return (unsigned)def->style <= KB_HOOK_AIMED && kb_is_size(def->reach) &&
           def->ground_slope <= 180;
}

// The world checks the ropes' numbers, and says how many substeps they would need.
static kb_status check_defs(kb_play *play, const kb_hook_def *defs, uint32_t count) {
    KB_TRY(KB_RENEW(play, play->scratch.rope_defs, count));
    for (uint32_t i = 0; i < count; i++) {
        if (!is_valid(&defs[i]) || kb_hook_of(play, defs[i].body))
            return KB_INVALID_ARGUMENT;
        KB_NEXT(play->scratch.rope_defs) = kb_rope_for_hook(&defs[i]);
    }
    uint32_t needed;
    kb_world_info info;
    KB_TRY(
        kb_world_substeps_for_ropes(play->world, play->scratch.rope_defs.at, count, &needed, NULL));
    KB_TRY(kb_world_get_info(play->world, &info));
    return needed > (info.def.substeps ? info.def.substeps : KB_MAX_SUBSTEPS) ? KB_UNSTABLE : KB_OK;
}

static uint32_t take_row(kb_play *play, kb_body_id body) {
    kb_play_lists *lists = &play->lists;
    kb_role *role = kb_take_role(play, body);
    if (!role->hook) {
        role->hook = ++lists->hooks.count;
        lists->hook_defs.count = lists->grips.count = lists->ropes.count = role->hook;
        lists->steering.count = lists->duties.count = role->hook;
    } else if (kb_holds_rope(lists->grips.at[role->hook - 1].phase)) {
        // Left by the body that had this place before.
        kb_world_remove_ropes(play->world, &lists->ropes.at[role->hook - 1], 1);
    }
    return role->hook - 1;
}

kb_status kb_play_add_hooks(kb_play *play, const kb_hook_def *defs, uint32_t count) {
    KB_TRY(kb_admit_bodies(play, defs, sizeof *defs, count));
    KB_TRY(check_defs(play, defs, count));
    kb_play_lists *lists = &play->lists;
    KB_TRY(KB_ROOM(play, lists->hook_defs, count));
    KB_TRY(KB_ROOM(play, lists->hooks, count));
    KB_TRY(KB_ROOM(play, lists->grips, count));
    KB_TRY(KB_ROOM(play, lists->ropes, count));
    KB_TRY(KB_ROOM(play, lists->steering, count));
    KB_TRY(KB_ROOM(play, lists->duties, count));
    for (uint32_t i = 0; i < count; i++) {
        kb_body_state body;
        KB_TRY(kb_world_get_bodies(play->world, &defs[i].body, 1, &body));
        uint32_t row = take_row(play, defs[i].body);
        lists->hook_defs.at[row] = defs[i];
        lists->hooks.at[row] = (kb_hook){.length = defs[i].length, .mass = body.mass};
        lists->grips.at[row] = (kb_grip){.body = defs[i].body.index,
                                         .generation = defs[i].body.generation,
                                         .style = (uint8_t)defs[i].style};
        lists->ropes.at[row] = (kb_rope_id){0};
        lists->steering.at[row] = kb_v3(0, 0, 0);
        lists->duties.at[row] = KB_DUTY_NONE;
    }
    return KB_OK;
}

static kb_status check_hooks(const kb_play *play, const kb_body_id *ids, uint32_t count,
                             const void *items) {
    KB_TRY(kb_check_bodies(play, ids, count, items));
    for (uint32_t i = 0; i < count; i++)
        if (!kb_hook_of(play, ids[i]))
            return KB_INVALID_ARGUMENT;
    return KB_OK;
}

static kb_hook_state state_of(const kb_play *play, uint32_t row) {
    const kb_hook *hook = &play->lists.hooks.at[row];
    kb_hook_state state = {.style = play->lists.hook_defs.at[row].style,
                           .phase = (kb_hook_phase)play->lists.grips.at[row].phase,
                           .rope = play->lists.ropes.at[row],
                           .anchor_body = hook->anchor_body,
                           .length = hook->length};
    if (kb_holds_rope(state.phase))
        kb_world_get_ropes(play->world, &state.rope, 1, &state.rope_state);
    state.attached = state.rope_state.attached;
    if (state.style == KB_HOOK_AIMED && hook->deadline > play->tallies.steps)
        state.cooldown = (float)(hook->deadline - play->tallies.steps) * play->dt;
    return state;
}

kb_status kb_play_get_hooks(const kb_play *play, const kb_body_id *ids, uint32_t count,
                            kb_hook_state *states) {
    KB_TRY(check_hooks(play, ids, count, states));
    for (uint32_t i = 0; i < count; i++)
        states[i] = state_of(play, kb_hook_of(play, ids[i]) - 1);
    return KB_OK;
}

kb_status kb_play_set_steering(kb_play *play, const kb_body_id *ids, uint32_t count,
                               const kb_vec3 *directions) {
    KB_TRY(check_hooks(play, ids, count, directions));
    for (uint32_t i = 0; i < count; i++)
        if (!kb_is_finite(directions[i]))
            return KB_INVALID_ARGUMENT;
    const float strongest = 1e30F; // leaves room to project it without overflow
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = kb_hook_of(play, ids[i]) - 1;
        kb_vec3 input = directions[i];
        float force = play->lists.hooks.at[row].mass * play->lists.hook_defs.at[row].steering;
        play->lists.steering.at[row] = kb_scale(
            kb_dot(input, input) > 1 ? kb_normalize(input) : input, kb_min(force, strongest));
    }
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_hook_calls kb_play_hook_calls(const kb_play *play) {
    if (!play)
        return (kb_hook_calls){0};
    const kb_play_lists *lists = &play->lists;
    return (kb_hook_calls){.removed = lists->removed.at,
                           .shortened = lists->shortened.at,
                           .lengths = lists->lengths.at,
                           .steered = lists->steered.at,
                           .forces = lists->forces.at,
                           .looks = lists->looks.at,
                           .shots = lists->shots.at,
                           .added = lists->added.at,
                           .removed_count = lists->removed.count,
                           .shortened_count = lists->shortened.count,
                           .steered_count = lists->steered.count,
                           .look_count = lists->looks.count,
                           .shot_count = lists->shots.count,
                           .added_count = lists->added.count};
}
