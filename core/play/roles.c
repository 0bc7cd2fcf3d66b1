// A body's entry among the roles, and the aim that its hook and its laser share.
#include "play/state.h"

bool kb_body_exists(const kb_play *play, kb_body_id id) {
    return id.generation != 0 &&
           kb_world_body_at(play->world, id.index).generation == id.generation;
}

bool kb_body_lives(const kb_play *play, kb_body_id id) {
    return kb_body_exists(play, id) &&
           kb_world_body_columns(play->world).shapes.shape[id.index] != KB_SHAPE_NONE;
}

kb_status kb_check_bodies(const kb_play *play, const kb_body_id *ids, uint32_t count,
                          const void *items) {
    if (!play || (count && (!ids || !items)))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < count; i++)
        if (!kb_body_exists(play, ids[i]))
            return KB_STALE_ID;
    return KB_OK;
}

kb_role *kb_find_role(const kb_play *play, kb_body_id id) {
    if (id.index >= play->arrays.roles.count)
        return NULL;
    kb_role *role = &play->arrays.roles.at[id.index];
    return role->generation == id.generation ? role : NULL;
}

kb_role *kb_take_role(kb_play *play, kb_body_id id) {
    kb_role *role = &play->arrays.roles.at[id.index];
    if (role->generation != id.generation)
        *role = (kb_role){.generation = id.generation, .hook = role->hook, .laser = role->laser};
    return role;
}

static kb_status make_room(kb_play *play, uint32_t bodies) {
    KB_TRY(kb_bitset_reserve(&play->runtime, &play->dying, bodies));
    return KB_EXTEND(&play->runtime, play->arrays.roles, bodies);
}

static kb_body_id id_in(const void *defs, size_t def_size, uint32_t i) {
    return *(const kb_body_id *)((const char *)defs + def_size * i);
}

kb_status kb_prepare_roles(kb_play *play, const void *defs, size_t def_size, uint32_t count) {
    if (!play || (count && !defs))
        return KB_INVALID_ARGUMENT;
    uint32_t bodies = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_body_id id = id_in(defs, def_size, i);
        if (!kb_body_exists(play, id))
            return KB_STALE_ID;
        bodies = kb_max_u32(bodies, id.index + 1);
    }
    KB_TRY(make_room(play, bodies));
    // Looks for duplicates. Only the batch's own entries of `seen` are cleared and read, so the
    // cost does not depend on the size of the world.
    KB_TRY(KB_RESET(&play->runtime, play->scratch.seen, bodies));
    bool *seen = play->scratch.seen.at;
    for (uint32_t i = 0; i < count; i++)
        seen[id_in(defs, def_size, i).index] = false;
    for (uint32_t i = 0; i < count; i++) {
        if (seen[id_in(defs, def_size, i).index])
            return KB_INVALID_ARGUMENT;
        seen[id_in(defs, def_size, i).index] = true;
    }
    return KB_OK;
}

kb_status kb_play_set_aims(kb_play *play, const kb_body_id *ids, uint32_t count,
                           const kb_vec3 *aims) {
    KB_TRY(kb_check_bodies(play, ids, count, aims));
    uint32_t bodies = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kb_is_finite(aims[i]))
            return KB_INVALID_ARGUMENT;
        bodies = kb_max_u32(bodies, ids[i].index + 1);
    }
    KB_TRY(make_room(play, bodies));
    for (uint32_t i = 0; i < count; i++)
        kb_take_role(play, ids[i])->aim = aims[i];
    return KB_OK;
}

kb_body_frame kb_user_frame_at(const kb_play *play, const kb_body_columns *bodies, uint32_t body) {
    const kb_body_id id =
        bodies->geometry[body] ? kb_world_body_at(play->world, body) : (kb_body_id){0};
    kb_body_state state;
    if (id.generation == 0 || kb_world_get_bodies(play->world, &id, 1, &state) != KB_OK)
        return kb_principal_frame_at(&bodies->shapes, body);
    return (kb_body_frame){state.pose.position, kb_quat_axes(state.pose.rotation)};
}
