// Blocks and players: the bodies that can take damage.
#include "play/state.h"

kb_block_def kb_default_block_def(void) {
    return (kb_block_def){.hp = 600};
}

kb_player_def kb_default_player_def(void) {
    return (kb_player_def){.health = 100};
}

static kb_target target_of(const kb_play *play, kb_body_id id) {
    const kb_role *role = kb_find_role(play, id);
    return role ? role->target : (kb_target){0};
}

kb_target *kb_find_target(const kb_play *play, kb_body_id id) {
    kb_role *role = kb_find_role(play, id);
    bool found = role && role->target.kind != KB_TARGET_IS_NONE && kb_body_lives(play, id);
    return found ? &role->target : NULL;
}

bool kb_is_block(const kb_target *target) {
    return target && (target->kind == KB_TARGET_IS_BLOCK || target->kind == KB_TARGET_IS_CORE);
}

static bool is_shielded(const kb_play *play, const kb_target *target) {
    return target->kind == KB_TARGET_IS_CORE && play->counters.hype < target->shield;
}

void kb_apply_damage(kb_play *play, kb_target *target, kb_play_event damage) {
    if (damage.amount == 0)
        return;
    damage.amount = kb_min(damage.amount, FLT_MAX);
    damage.kind = is_shielded(play, target) ? KB_EVENT_SHIELDED : KB_EVENT_DAMAGE;
    kb_emit_event(play, damage);
    if (damage.kind == KB_EVENT_SHIELDED)
        return;
    target->hp = kb_max(target->hp - damage.amount, -FLT_MAX);
    if (target->hp <= 0) {
        kb_bitset_add(&play->dying, damage.body.index);
        play->counters.lethal_hits++;
    }
}

static bool can_become_target(const kb_play *play, kb_body_id id, float hp) {
    return kb_is_size(hp) && target_of(play, id).kind == KB_TARGET_IS_NONE;
}

kb_status kb_play_add_blocks(kb_play *play, const kb_block_def *defs, uint32_t count) {
    KB_TRY(kb_prepare_roles(play, defs, sizeof *defs, count));
    for (uint32_t i = 0; i < count; i++)
        if (!can_become_target(play, defs[i].body, defs[i].hp))
            return KB_INVALID_ARGUMENT;
    for (const kb_block_def *def = defs; count > 0; count--, def++)
        kb_take_role(play, def->body)->target =
            (kb_target){.kind = def->core ? KB_TARGET_IS_CORE : KB_TARGET_IS_BLOCK,
                        .shield = def->core ? def->shield : 0,
                        .hp = def->hp,
                        .full_hp = def->hp};
    return KB_OK;
}

kb_status kb_play_add_players(kb_play *play, const kb_player_def *defs, uint32_t count) {
    KB_TRY(kb_prepare_roles(play, defs, sizeof *defs, count));
    for (uint32_t i = 0; i < count; i++)
        if (!can_become_target(play, defs[i].body, defs[i].health))
            return KB_INVALID_ARGUMENT;
    for (const kb_player_def *def = defs; count > 0; count--, def++)
        kb_take_role(play, def->body)->target = (kb_target){.kind = KB_TARGET_IS_PLAYER,
                                                            .team = def->team,
                                                            .hp = def->health,
                                                            .full_hp = def->health};
    return KB_OK;
}

kb_status kb_play_get_blocks(const kb_play *play, const kb_body_id *ids, uint32_t count,
                             kb_block_state *states) {
    KB_TRY(kb_check_bodies(play, ids, count, states));
    for (uint32_t i = 0; i < count; i++) {
        kb_target target = target_of(play, ids[i]);
        states[i] = (kb_block_state){0};
        if (kb_is_block(&target))
            states[i] = (kb_block_state){.block = true,
                                         .alive = kb_body_lives(play, ids[i]),
                                         .core = target.kind == KB_TARGET_IS_CORE,
                                         .shielded = is_shielded(play, &target),
                                         .shield = target.shield,
                                         .hp = target.hp,
                                         .full_hp = target.full_hp};
    }
    return KB_OK;
}

kb_status kb_play_get_players(const kb_play *play, const kb_body_id *ids, uint32_t count,
                              kb_player_state *states) {
    KB_TRY(kb_check_bodies(play, ids, count, states));
    for (uint32_t i = 0; i < count; i++) {
        kb_target target = target_of(play, ids[i]);
        states[i] = (kb_player_state){0};
        if (target.kind == KB_TARGET_IS_PLAYER)
            states[i] = (kb_player_state){.player = true,
                                          .alive = kb_body_lives(play, ids[i]),
                                          .team = target.team,
                                          .health = target.hp,
                                          .full_health = target.full_hp};
    }
    return KB_OK;
}

kb_status kb_play_set_hype(kb_play *play, uint32_t hype) {
    if (!play)
        return KB_INVALID_ARGUMENT;
    play->counters.hype = hype;
    return KB_OK;
}
