// A scene's life: from text, through a draft, to its end.
#include "common/clock.h"
#include "scene/generator.h"
#include "scene/json/document.h"
#include "scene/levels/levels.h"
#include "scene/obj.h"

#include <stdlib.h>
#include <string.h>

static kb_scene *create_scene(const char *path, kb_budget *budget) {
    kb_scene *scene = malloc(sizeof *scene);
    if (!scene)
        return NULL;
    kb_allocator allocator = kb_budget_allocator(budget);
    *scene = (kb_scene){.path = strdup(path),
                        .budget = budget,
                        .game_def = kb_default_game_def(),
                        .players = kb_make_array(allocator, sizeof(kb_body_id)),
                        .grapplers = kb_make_array(allocator, sizeof(kb_body_id)),
                        .lasers = kb_make_array(allocator, sizeof(kb_body_id)),
                        .cues = kb_make_array(allocator, sizeof(kb_cue)),
                        .body_ids = kb_make_array(allocator, sizeof(kb_body_id)),
                        .rope_ids = kb_make_array(allocator, sizeof(kb_rope_id)),
                        .meshes = kb_make_array(allocator, sizeof(kb_obj)),
                        .body_meshes = kb_make_array(allocator, sizeof(kb_body_mesh)),
                        .queries = kb_make_array(allocator, sizeof(kb_query)),
                        .pair_queries = kb_make_array(allocator, sizeof(kb_pair_query))};
    for (int list = 0; list < KB_LIST_COUNT; list++)
        scene->names[list] = kb_make_names(allocator);
    if (scene->path)
        return scene;
    free(scene);
    return NULL;
}

kb_status kb_create_progress(const kb_scene *scene, const kb_world_def *def,
                             kb_progress *progress) {
    kb_status status = kb_world_create(def, &progress->world);
    if (status == KB_OK)
        status = kb_play_create(progress->world, &scene->play_def, &progress->play);
    if (status != KB_OK || !scene->level)
        return status;
    kb_game_def game = scene->game_def;
    game.world = progress->world;
    game.play = progress->play;
    game.levels = scene->level;
    game.level_count = 1;
    return kb_game_create(&game, &progress->game);
}

static void destroy_progress(kb_progress *progress) {
    kb_game_destroy(progress->game);
    kb_play_destroy(progress->play);
    kb_world_destroy(progress->world);
}

void kb_scene_destroy(kb_scene *scene) {
    if (!scene)
        return;
    destroy_progress(&scene->now);
    destroy_progress(&scene->start);
    kb_game_level_free(scene->level);
    for (int list = 0; list < KB_LIST_COUNT; list++)
        kb_names_free(&scene->names[list]);
    kb_pair_query *pair_queries = scene->pair_queries.items;
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        kb_array_free(&pair_queries[i].kept);
    kb_array_free(&scene->pair_queries);
    kb_obj *meshes = scene->meshes.items;
    for (size_t i = 0; i < scene->meshes.count; i++)
        kb_obj_free(&meshes[i]);
    kb_array_free(&scene->meshes);
    kb_array_free(&scene->body_meshes);
    kb_array_free(&scene->cues);
    kb_array_free(&scene->lasers);
    kb_array_free(&scene->grapplers);
    kb_array_free(&scene->players);
    kb_array_free(&scene->queries);
    kb_array_free(&scene->rope_ids);
    kb_array_free(&scene->body_ids);
    free(scene->path);
    free(scene);
}

static kb_draft make_draft(kb_scene *scene, const kb_runtime *runtime) {
    kb_allocator allocator = kb_budget_allocator(scene->budget);
    kb_draft draft = {.scene = scene,
                      .world = kb_default_world_def(),
                      .bodies = kb_make_array(allocator, sizeof(kb_body_def)),
                      .ropes = kb_make_array(allocator, sizeof(kb_rope_def)),
                      .beams = kb_make_array(allocator, sizeof(kb_emitter_def)),
                      .damages = kb_make_array(allocator, sizeof(float)),
                      .roles = kb_make_array(allocator, sizeof(uint8_t)),
                      .blocks = kb_make_array(allocator, sizeof(kb_block_def)),
                      .grounds = kb_make_array(allocator, sizeof(float)),
                      .players = kb_make_array(allocator, sizeof(kb_player_def)),
                      .hooks = kb_make_array(allocator, sizeof(kb_hook_def)),
                      .lasers = kb_make_array(allocator, sizeof(kb_laser_def)),
                      .generators = kb_make_array(allocator, sizeof(kb_generator)),
                      .mesh_files = kb_make_names(allocator)};
    draft.world.runtime = *runtime;
    draft.world.runtime.allocator = allocator;
    return draft;
}

static void free_draft(kb_draft *draft) {
    kb_names_free(&draft->mesh_files);
    kb_array_free(&draft->generators);
    kb_array_free(&draft->lasers);
    kb_array_free(&draft->hooks);
    kb_array_free(&draft->players);
    kb_array_free(&draft->grounds);
    kb_array_free(&draft->blocks);
    kb_array_free(&draft->roles);
    kb_array_free(&draft->damages);
    kb_array_free(&draft->beams);
    kb_array_free(&draft->ropes);
    kb_array_free(&draft->bodies);
}

static bool load_level(const kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    return !draft->level_path[0] ||
           kb_game_level_load(draft->level_path, scene->budget, &scene->level, error) ||
           kb_fail(error, "%s: level.file: %s", scene->path, error->text);
}

// A world builds the BVH of its static bodies at its first step or search. One query here keeps
// that work out of the first frame, and out of every copy of the world.
static bool build_static_bvh(const kb_scene *scene, kb_error *error) {
    kb_query point = kb_sphere_query(kb_v3(0, 0, 0), 0);
    kb_overlaps unused;
    return kb_scene_check(scene, kb_world_query(scene->now.world, &point, 1, &unused), "bodies",
                          error);
}

static bool fill_scene(kb_scene *scene, const char *text, size_t size, const kb_runtime *runtime,
                       kb_error *error) {
    double start = kb_wall_seconds();
    kb_document document;
    if (!kb_document_parse(scene->path, text, size, scene->budget, &document, error))
        return false;
    kb_draft draft = make_draft(scene, runtime);
    bool read = kb_read_draft(&draft, document.root, error);
    kb_document_free(&document);
    read = read && load_level(&draft, error);
    double loaded = kb_wall_seconds();
    bool built = read && kb_build_world(&draft, error) && kb_build_play(&draft, error);
    free_draft(&draft);
    built = built && build_static_bvh(scene, error);
    scene->times = (kb_scene_times){loaded - start, kb_wall_seconds() - loaded};
    return built;
}

bool kb_scene_parse(const char *path, const char *text, size_t size, const kb_runtime *runtime,
                    kb_budget *budget, kb_scene **scene, kb_error *error) {
    *scene = create_scene(path, budget);
    if (!*scene)
        return kb_check_status(KB_OUT_OF_MEMORY, budget, path, error);
    if (fill_scene(*scene, text, size, runtime, error))
        return true;
    kb_scene_destroy(*scene);
    *scene = NULL;
    return false;
}
