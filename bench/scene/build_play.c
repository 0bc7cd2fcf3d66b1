// Gives a built world's bodies their roles, and starts the level.
#include "scene/draft.h"

// Each def begins with its body. Puts the real ids in, and appends them to `bodies` if given.
static bool settle_bodies(const kb_scene *scene, const kb_array *defs, kb_array *bodies) {
    for (size_t i = 0; i < defs->count; i++) {
        kb_body_id *body = (kb_body_id *)((char *)defs->items + i * defs->item_size);
        *body = kb_real_body(scene, *body);
        if (bodies && !kb_array_append(bodies, body, 1))
            return false;
    }
    return true;
}

// The hooks were refused together; this finds the one that asks for the most.
static bool refuse_unstable(const kb_draft *draft, kb_error *error) {
    const kb_scene *scene = draft->scene;
    const kb_hook_def *hooks = draft->hooks.items;
    kb_array list = kb_make_array(draft->hooks.allocator, sizeof(kb_rope_def));
    kb_rope_def *ropes = kb_array_extend(&list, draft->hooks.count);
    for (size_t i = 0; ropes && i < list.count; i++) {
        ropes[i] = kb_default_rope_def();
        ropes[i].body = hooks[i].body;
        ropes[i].stiffness = hooks[i].stiffness;
        ropes[i].damping = hooks[i].damping;
        ropes[i].tangential_damping = hooks[i].tangential_damping;
    }
    uint32_t needed = 0, worst = 0;
    kb_status status = ropes ? kb_world_substeps_for_ropes(scene->now.world, ropes,
                                                           (uint32_t)list.count, &needed, &worst)
                             : KB_OUT_OF_MEMORY;
    kb_array_free(&list);
    kb_error place;
    kb_describe_error(&place, "grapplers[%u]", worst);
    return kb_scene_check(scene, status, "grapplers", error) &&
           kb_refuse_substeps(draft, place.text, needed, error);
}

static bool add_hooks(const kb_draft *draft, kb_error *error) {
    kb_status status =
        kb_play_add_hooks(draft->scene->now.play, draft->hooks.items, (uint32_t)draft->hooks.count);
    if (status == KB_UNSTABLE)
        return refuse_unstable(draft, error);
    return kb_scene_check(draft->scene, status, "grapplers", error);
}

// The level's bodies follow the scene's own, in the world and in the scene's list.
static kb_status start_level(kb_scene *scene) {
    kb_game_view view;
    kb_status status = kb_game_start(scene->now.game, 0);
    if (status == KB_OK)
        status = kb_game_get_view(scene->now.game, &view);
    if (status != KB_OK)
        return status;
    scene->block_count += scene->level->block_count;
    bool listed = kb_array_append(&scene->body_ids, view.blocks, scene->level->block_count) &&
                  kb_array_append(&scene->body_ids, &view.floor, scene->game_def.floor ? 1 : 0);
    return listed ? KB_OK : KB_OUT_OF_MEMORY;
}

bool kb_build_play(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    kb_play *play = scene->now.play;
    if (!settle_bodies(scene, &draft->blocks, NULL) ||
        !settle_bodies(scene, &draft->players, &scene->players) ||
        !settle_bodies(scene, &draft->hooks, &scene->grapplers) ||
        !settle_bodies(scene, &draft->lasers, &scene->lasers))
        return kb_scene_check(scene, KB_OUT_OF_MEMORY, "top level", error);
    scene->block_count = (uint32_t)draft->blocks.count;
    uint32_t jumpers = (uint32_t)draft->grounds.count;
    uint32_t players = (uint32_t)draft->players.count, lasers = (uint32_t)draft->lasers.count;
    return kb_scene_check(scene, kb_play_add_blocks(play, draft->blocks.items, scene->block_count),
                          "bodies", error) &&
           kb_scene_check(scene, kb_play_add_jumpers(play, draft->grounds.items, jumpers),
                          "jumpers", error) &&
           kb_scene_check(scene, kb_play_add_players(play, draft->players.items, players),
                          "players", error) &&
           kb_scene_check(scene, kb_play_add_lasers(play, draft->lasers.items, lasers), "lasers",
                          error) &&
           kb_scene_check(scene, kb_play_set_hype(play, draft->hype), "hype", error) &&
           add_hooks(draft, error) &&
           (!scene->level || kb_scene_check(scene, start_level(scene), "level", error));
}
