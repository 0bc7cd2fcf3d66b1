// Gives a built world's bodies their roles, and starts the level.
#include "scene/draft.h"

// Puts the real id in place of a drafted one, and appends it to `bodies`.
static kb_status list_real_body(kb_scene *scene, kb_body_id *body, kb_body_id_array *bodies) {
    *body = kb_real_body(scene, *body);
    return KB_APPEND(&scene->memory, *bodies, body, 1);
}

static kb_status use_real_bodies(kb_draft *draft) {
    kb_scene *scene = draft->scene;
    for (size_t i = 0; i < draft->blocks.count; i++)
        draft->blocks.at[i].body = kb_real_body(scene, draft->blocks.at[i].body);
    for (size_t i = 0; i < draft->players.count; i++)
        KB_TRY(list_real_body(scene, &draft->players.at[i].body, &scene->players));
    for (size_t i = 0; i < draft->hooks.count; i++)
        KB_TRY(list_real_body(scene, &draft->hooks.at[i].body, &scene->grapplers));
    for (size_t i = 0; i < draft->lasers.count; i++)
        KB_TRY(list_real_body(scene, &draft->lasers.at[i].body, &scene->lasers));
    return KB_OK;
}

// The hooks were refused together; this finds the one that asks for the most.
static bool refuse_unstable(const kb_draft *draft, kb_error *error) {
    const kb_scene *scene = draft->scene;
    const kb_hook_def *hooks = draft->hooks.at;
    KB_ARRAY(kb_rope_def) ropes = {0};
    kb_status status = KB_RESIZE(&scene->memory, ropes, draft->hooks.count);
    for (size_t i = 0; i < ropes.count; i++) {
        kb_rope_def *rope = &ropes.at[i];
        *rope = kb_default_rope_def();
        rope->body = hooks[i].body;
        rope->stiffness = hooks[i].stiffness;
        rope->damping = hooks[i].damping;
        rope->tangential_damping = hooks[i].tangential_damping;
    }
    uint32_t needed = 0, worst = 0;
    if (status == KB_OK)
        status = kb_world_substeps_for_ropes(scene->now.world, ropes.at, (uint32_t)ropes.count,
                                             &needed, &worst);
    KB_FREE_ARRAY(&scene->memory, ropes);
    kb_error place;
    kb_describe_error(&place, "grapplers[%u]", worst);
    return kb_scene_check(scene, status, "grapplers", error) &&
           kb_refuse_substeps(draft, place.text, needed, error);
}

static bool add_hooks(const kb_draft *draft, kb_error *error) {
    kb_status status =
        kb_play_add_hooks(draft->scene->now.play, draft->hooks.at, (uint32_t)draft->hooks.count);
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
    KB_TRY(KB_APPEND(&scene->memory, scene->body_ids, view.blocks, scene->level->block_count));
    return KB_APPEND(&scene->memory, scene->body_ids, &view.floor, scene->game_def.floor ? 1 : 0);
}

bool kb_build_play(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    kb_play *play = scene->now.play;
    if (!kb_scene_check(scene, use_real_bodies(draft), "top level", error))
        return false;
    scene->block_count = (uint32_t)draft->blocks.count;
    uint32_t jumpers = (uint32_t)draft->grounds.count;
    uint32_t players = (uint32_t)draft->players.count, lasers = (uint32_t)draft->lasers.count;
    return kb_scene_check(scene, kb_play_add_blocks(play, draft->blocks.at, scene->block_count),
                          "bodies", error) &&
           kb_scene_check(scene, kb_play_add_jumpers(play, draft->grounds.at, jumpers), "jumpers",
                          error) &&
           kb_scene_check(scene, kb_play_add_players(play, draft->players.at, players), "players",
                          error) &&
           kb_scene_check(scene, kb_play_add_lasers(play, draft->lasers.at, lasers), "lasers",
                          error) &&
           kb_scene_check(scene, kb_play_set_hype(play, draft->hype), "hype", error) &&
           add_hooks(draft, error) &&
           (!scene->level || kb_scene_check(scene, start_level(scene), "level", error));
}
