// The default rules of a play, and what makes a set of rules valid.
#include "play/state.h"

kb_play_def kb_default_play_def(void) {
    kb_body_def debris = kb_default_body_def();
    debris.shape = KB_SHAPE_BOX;
    debris.half_extents = kb_v3(0.12F, 0.12F, 0.12F);
    return (kb_play_def){
        .destruction = {.hammer = kb_default_blast(),
                        .impact_speed = 8,
                        .impact_damage = 15,
                        .probe_share = 0.9F,
                        .probe_height = 0.3F,
                        .probe_lift = 0.1F,
                        .core_blast = {.radius = 8, .impulse = 1500, .layers = KB_ALL_LAYERS},
                        .debris_count = 12,
                        .debris = debris,
                        .debris_offset = 0.6F,
                        .debris_speed = 10,
                        .debris_lifetime = 3,
                        .slow_motion = 0.3F,
                        .slow_motion_time = 1.5F},
        .jump = {.start_ticks = 12,
                 .start_velocity = 0.09F,
                 .start_gravity = 0.003F,
                 .high_ticks = 24,
                 .high_boost = 0.03F,
                 .high_gravity = 0.0015F,
                 .fall_gravity = 0.005F}};
}

// Only the world knows what makes a body valid, so this adds the body to an empty world.
static kb_status check_debris(const kb_runtime *runtime, const kb_body_def *debris) {
    if (debris->shape == KB_SHAPE_MESH)
        return KB_INVALID_ARGUMENT;
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.history = 0;
    kb_body_def piece = *debris;
    piece.position = piece.velocity = kb_v3(0, 0, 0);
    piece.rotation = kb_no_rotation();
    kb_world *empty;
    KB_TRY(kb_world_create(&def, &empty));
    kb_status status = kb_world_add_bodies(empty, &piece, 1, NULL);
    kb_world_destroy(empty);
    return status;
}

static kb_status check_destruction(const kb_destruction_rules *rules) {
    KB_TRY(kb_check_blast(&rules->hammer));
    KB_TRY(kb_check_blast(&rules->core_blast));
    if (!kb_is_amount(rules->impact_speed) || !kb_is_amount(rules->impact_damage) ||
        !kb_is_amount(rules->probe_share) || !kb_is_amount(rules->probe_height) ||
        !isfinite(rules->probe_lift) || !kb_is_amount(rules->debris_offset) ||
        !kb_is_amount(rules->debris_speed) || !(rules->debris_lifetime >= 0) ||
        !kb_is_size(rules->slow_motion) || !kb_is_amount(rules->slow_motion_time))
        return KB_INVALID_ARGUMENT;
    return rules->debris_count > KB_MAX_DEBRIS ? KB_OVER_LIMIT : KB_OK;
}

static kb_status check_jump(const kb_jump_rules *rules) {
    const float rates[] = {rules->start_velocity, rules->start_gravity, rules->high_boost,
                           rules->high_gravity, rules->fall_gravity};
    bool within = rules->start_ticks <= KB_MAX_JUMP_TICKS && rules->high_ticks <= KB_MAX_JUMP_TICKS;
    for (size_t i = 0; i < sizeof rates / sizeof rates[0]; i++) {
        if (!kb_is_amount(rates[i]))
            return KB_INVALID_ARGUMENT;
        within = within && rates[i] <= KB_MAX_COORDINATE;
    }
    return within ? KB_OK : KB_OVER_LIMIT;
}

kb_status kb_check_rules(const kb_runtime *runtime, const kb_play_def *def) {
    KB_TRY(check_destruction(&def->destruction));
    KB_TRY(check_jump(&def->jump));
    return check_debris(runtime, &def->destruction.debris);
}
