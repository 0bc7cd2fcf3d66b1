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
    *scene = (kb_scene){.path = strdup(path),
                        .budget = budget,
                        .memory = kb_budget_runtime(budget),
                        .game_def = kb_default_game_def()};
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
    const kb_runtime *memory = &scene->memory;
    for (int list = 0; list < KB_LIST_COUNT; list++)
        kb_names_free(memory, &scene->names[list]);
    for (size_t i = 0; i < scene->pair_queries.count; i++)
        KB_FREE_ARRAY(memory, scene->pair_queries.at[i].kept);
    KB_FREE_ARRAY(memory, scene->pair_queries);
    for (size_t i = 0; i < scene->meshes.count; i++)
        kb_free_triangles(memory, &scene->meshes.at[i]);
    KB_FREE_ARRAY(memory, scene->meshes);
    KB_FREE_ARRAY(memory, scene->body_meshes);
    for (size_t i = 0; i < scene->geometries.count; i++)
        kb_geometry_release(scene->geometries.at[i].geometry);
    KB_FREE_ARRAY(memory, scene->geometries);
    KB_FREE_ARRAY(memory, scene->sensors);
    KB_FREE_ARRAY(memory, scene->joint_ids);
    KB_FREE_ARRAY(memory, scene->joints);
    KB_FREE_ARRAY(memory, scene->sweep_indices);
    KB_FREE_ARRAY(memory, scene->sweep_hits);
    KB_FREE_ARRAY(memory, scene->sweeps);
    KB_FREE_ARRAY(memory, scene->events);
    KB_FREE_ARRAY(memory, scene->lasers);
    KB_FREE_ARRAY(memory, scene->grapplers);
    KB_FREE_ARRAY(memory, scene->players);
    KB_FREE_ARRAY(memory, scene->queries);
    KB_FREE_ARRAY(memory, scene->rope_ids);
    KB_FREE_ARRAY(memory, scene->beam_ids);
    KB_FREE_ARRAY(memory, scene->body_ids);
    free(scene->path);
    free(scene);
}

static kb_draft make_draft(kb_scene *scene, const kb_runtime *runtime) {
    kb_draft draft = {.scene = scene, .world = kb_default_world_def()};
    draft.world.runtime = *runtime;
    draft.world.runtime.allocator = scene->memory.allocator;
    return draft;
}

static void free_draft(kb_draft *draft) {
    const kb_runtime *memory = &draft->scene->memory;
    kb_names_free(memory, &draft->mesh_files);
    kb_names_free(memory, &draft->geometry_signatures);
    KB_FREE_ARRAY(memory, draft->generators);
    KB_FREE_ARRAY(memory, draft->lasers);
    KB_FREE_ARRAY(memory, draft->hooks);
    KB_FREE_ARRAY(memory, draft->players);
    KB_FREE_ARRAY(memory, draft->grounds);
    KB_FREE_ARRAY(memory, draft->blocks);
    KB_FREE_ARRAY(memory, draft->roles);
    KB_FREE_ARRAY(memory, draft->damages);
    KB_FREE_ARRAY(memory, draft->beams);
    KB_FREE_ARRAY(memory, draft->ropes);
    KB_FREE_ARRAY(memory, draft->bodies);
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
    bool read = kb_read_draft(&draft, document.root, error) && load_level(&draft, error) &&
                kb_read_game_numbers(&draft, error);
    kb_document_free(&document);
    if (read)
        kb_collect_warnings(&draft);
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
