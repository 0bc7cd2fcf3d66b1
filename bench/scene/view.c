// What a scene shows to a recorder.
#include "scene/contents.h"

#include <stdlib.h>

kb_scene_view kb_view_scene(const kb_scene *scene) {
    return (kb_scene_view){.path = scene->path,
                           .world = scene->now.world,
                           .play = scene->now.play,
                           .game = scene->now.game,
                           .bodies = scene->body_ids.at,
                           .ropes = scene->rope_ids.at,
                           .players = scene->players.at,
                           .grapplers = scene->grapplers.at,
                           .lasers = scene->lasers.at,
                           .beams = scene->beam_ids.at,
                           .paths = scene->paths,
                           .queries = scene->queries.at,
                           .joints = scene->joint_ids.at,
                           .joint_defs = scene->joints.at,
                           .sensors = scene->sensors.at,
                           .sweeps = scene->sweeps.at,
                           .sweep_hits = scene->sweep_hits.at};
}

const char *kb_scene_name(const kb_scene *scene, kb_scene_list list, uint32_t index) {
    return kb_names_at(&scene->names[list], index);
}

static int compare_bodies(const void *first, const void *second) {
    const kb_body_mesh *a = first, *b = second;
    return (a->body > b->body) - (a->body < b->body);
}

kb_mesh kb_scene_mesh(const kb_scene *scene, uint32_t body) {
    if (scene->body_meshes.count == 0)
        return (kb_mesh){0};
    const kb_body_mesh *found = bsearch(&(kb_body_mesh){.body = body}, scene->body_meshes.at,
                                        scene->body_meshes.count, sizeof *found, compare_bodies);
    return found ? found->mesh : (kb_mesh){0};
}
