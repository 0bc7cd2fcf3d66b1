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
    bool own = role && role->hook &&
               play->arrays.attachments.at[role->hook - 1].generation == id.generation;
    return own ? role->hook : 0;
}

kb_rope_def kb_rope_for_hook(const kb_body_columns *bodies, const kb_hook_def *def) {
    kb_rope_def rope = kb_default_rope_def();
    rope.body = def->body;
    kb_geometry_info info;
    const kb_geometry *geometry = bodies->geometry[def->body.index];
    if (geometry && kb_geometry_get_info(geometry, &info) == KB_OK)
        rope.body_anchor = info.centre_of_mass;
    rope.length = def->length;
    rope.stiffness = def->stiffness;
    rope.damping = def->damping;
    rope.tangential_damping = def->tangential_damping;
    rope.max_force = def->max_force;
    rope.max_length = def->break_length;
    rope.at_max = def->clamps ? KB_AT_MAX_CLAMP : KB_AT_MAX_BREAK;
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
    KB_TRY(KB_RESET(&play->runtime, play->scratch.rope_defs, count));
    const kb_body_columns bodies = kb_world_body_columns(play->world);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_valid(&defs[i]) || kb_hook_of(play, defs[i].body))
            return KB_INVALID_ARGUMENT;
        KB_PUSH(play->scratch.rope_defs) = kb_rope_for_hook(&bodies, &defs[i]);
    }
    uint32_t needed;
    kb_world_info info;
    KB_TRY(
        kb_world_substeps_for_ropes(play->world, play->scratch.rope_defs.at, count, &needed, NULL));
    KB_TRY(kb_world_get_info(play->world, &info));
    return needed > (info.def.substeps ? info.def.substeps : KB_MAX_SUBSTEPS) ? KB_UNSTABLE : KB_OK;
}

static uint32_t take_index(kb_play *play, kb_body_id body) {
    kb_play_arrays *arrays = &play->arrays;
    kb_role *role = kb_take_role(play, body);
    if (!role->hook) {
        role->hook = ++arrays->hooks.count;
        arrays->hook_defs.count = arrays->attachments.count = arrays->ropes.count = role->hook;
        arrays->steering.count = arrays->updates.count = role->hook;
    } else if (kb_holds_rope(arrays->attachments.at[role->hook - 1].phase)) {
        // The rope belongs to a removed body that had the same index.
        kb_world_remove_ropes(play->world, &arrays->ropes.at[role->hook - 1], 1);
    }
    return role->hook - 1;
}

kb_status kb_play_add_hooks(kb_play *play, const kb_hook_def *defs, uint32_t count) {
    KB_TRY(kb_prepare_roles(play, defs, sizeof *defs, count));
    KB_TRY(check_defs(play, defs, count));
    kb_play_arrays *arrays = &play->arrays;
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->hook_defs, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->hooks, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->attachments, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->ropes, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->steering, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->updates, count));
    for (uint32_t i = 0; i < count; i++) {
        kb_body_state body;
        KB_TRY(kb_world_get_bodies(play->world, &defs[i].body, 1, &body));
        uint32_t index = take_index(play, defs[i].body);
        arrays->hook_defs.at[index] = defs[i];
        arrays->hooks.at[index] = (kb_hook){.length = defs[i].length, .mass = body.mass};
        arrays->attachments.at[index] = (kb_attachment){.body = defs[i].body.index,
                                                        .generation = defs[i].body.generation,
                                                        .style = (uint8_t)defs[i].style};
        arrays->ropes.at[index] = (kb_rope_id){0};
        arrays->steering.at[index] = kb_v3(0, 0, 0);
        arrays->updates.at[index] = KB_UPDATE_NONE;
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

static kb_hook_state state_of(const kb_play *play, uint32_t index) {
    const kb_hook *hook = &play->arrays.hooks.at[index];
    kb_hook_state state = {.style = play->arrays.hook_defs.at[index].style,
                           .phase = (kb_hook_phase)play->arrays.attachments.at[index].phase,
                           .rope = play->arrays.ropes.at[index],
                           .anchor_body = hook->anchor_body,
                           .length = hook->length};
    if (kb_holds_rope(state.phase))
        kb_world_get_ropes(play->world, &state.rope, 1, &state.rope_state);
    state.attached = state.rope_state.attached;
    if (state.style == KB_HOOK_AIMED && hook->deadline > play->counters.steps)
        state.cooldown = (float)(hook->deadline - play->counters.steps) * play->dt;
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
        uint32_t index = kb_hook_of(play, ids[i]) - 1;
        kb_vec3 input = directions[i];
        float force = play->arrays.hooks.at[index].mass * play->arrays.hook_defs.at[index].steering;
        play->arrays.steering.at[index] = kb_scale(
            kb_dot(input, input) > 1 ? kb_normalize(input) : input, kb_min(force, strongest));
    }
    kb_leave_ieee_mode(mode);
    return KB_OK;
}

kb_hook_calls kb_play_hook_calls(const kb_play *play) {
    if (!play)
        return (kb_hook_calls){0};
    const kb_play_arrays *arrays = &play->arrays;
    return (kb_hook_calls){.removed = arrays->removed.at,
                           .shortened = arrays->shortened.at,
                           .lengths = arrays->lengths.at,
                           .steered = arrays->steered.at,
                           .forces = arrays->forces.at,
                           .looks = arrays->obstacle_rays.at,
                           .shots = arrays->shots.at,
                           .added = arrays->added.at,
                           .removed_count = arrays->removed.count,
                           .shortened_count = arrays->shortened.count,
                           .steered_count = arrays->steered.count,
                           .look_count = arrays->obstacle_rays.count,
                           .shot_count = arrays->shots.count,
                           .added_count = arrays->added.count};
}
