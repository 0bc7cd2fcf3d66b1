// Turns a draft into a world.
#include "scene/generator.h"

kb_body_id kb_real_body(const kb_scene *scene, kb_body_id drafted) {
    const kb_body_id *ids = scene->body_ids.at;
    return drafted.generation > 0 ? ids[drafted.index] : drafted;
}

static uint32_t longest_rewind(const kb_draft *draft) {
    const kb_emitter_def *beams = draft->beams.at;
    const kb_laser_def *lasers = draft->lasers.at;
    uint32_t longest = 0;
    for (size_t i = 0; i < draft->beams.count; i++)
        if (beams[i].beam.rewind > longest)
            longest = beams[i].beam.rewind;
    for (size_t i = 0; i < draft->lasers.count; i++)
        if (lasers[i].beam.rewind > longest)
            longest = lasers[i].beam.rewind;
    return longest;
}

static bool create_world(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    draft->world.history = longest_rewind(draft);
    return kb_scene_check(scene, kb_create_progress(scene, &draft->world, &scene->now), "top level",
                          error);
}

static bool add_bodies(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    uint32_t count = (uint32_t)draft->bodies.count;
    kb_status status = KB_RESIZE(&scene->memory, scene->body_ids, count);
    if (status == KB_OK)
        status = kb_world_add_bodies(scene->now.world, draft->bodies.at, count, scene->body_ids.at);
    for (uint32_t i = 0; i < count && status == KB_OK; i++)
        if (draft->bodies.at[i].sensor)
            status = KB_APPEND(&scene->memory, scene->sensors, &i, 1);
    KB_FREE_ARRAY(&scene->memory, draft->bodies);
    return kb_scene_check(scene, status, "bodies", error);
}

// Where the file asks for a rope.
static kb_error place_of_rope(const kb_draft *draft, uint32_t rope) {
    kb_error place;
    kb_describe_error(&place, "ropes[%u]", rope);
    const kb_generator *generators = draft->generators.at;
    for (size_t i = 0; i < draft->generators.count; i++)
        if (rope >= generators[i].first[KB_ROPES] && generators[i].made[KB_ROPES] > 0)
            kb_describe_error(&place, "generators[%zu].rope", i);
    return place;
}

bool kb_refuse_substeps(const kb_draft *draft, const char *place, uint32_t needed,
                        kb_error *error) {
    const kb_scene *scene = draft->scene;
    if (needed <= KB_MAX_SUBSTEPS)
        return kb_fail(error,
                       "%s: substeps: too few to keep %s stable: it needs %u substeps, not %u",
                       scene->path, place, needed, draft->world.substeps);
    return kb_fail(error,
                   "%s: %s: needs %s%u substeps to stay stable, past the limit of 1,024; use a "
                   "smaller dt, more mass, or less stiffness, damping or segments",
                   scene->path, place, needed == UINT32_MAX ? "over " : "", needed);
}

// Refuses ropes that need more substeps than the world may take.
static bool check_stability(const kb_draft *draft, kb_error *error) {
    const kb_scene *scene = draft->scene;
    uint32_t needed = 0, worst = 0;
    kb_status status = kb_world_substeps_for_ropes(scene->now.world, draft->ropes.at,
                                                   (uint32_t)draft->ropes.count, &needed, &worst);
    if (!kb_scene_check(scene, status, "ropes", error))
        return false;
    if (needed <= (draft->world.substeps ? draft->world.substeps : KB_MAX_SUBSTEPS))
        return true;
    kb_error place = place_of_rope(draft, worst);
    return kb_refuse_substeps(draft, place.text, needed, error);
}

static kb_status list_waiting_blocks(const kb_draft *draft, kb_body_id_array *waiting) {
    const kb_block_def *blocks = draft->blocks.at;
    for (size_t i = 0; i < draft->blocks.count; i++) {
        kb_body_id id = kb_real_body(draft->scene, blocks[i].body);
        kb_body_state body;
        kb_status status = kb_world_get_bodies(draft->scene->now.world, &id, 1, &body);
        if (status != KB_OK)
            return status;
        if (body.type == KB_BODY_KINEMATIC)
            KB_TRY(KB_APPEND(&draft->scene->memory, *waiting, &id, 1));
    }
    return KB_OK;
}

// A rope asks nothing of a kinematic body, but any block may be activated. So the ropes are also
// tried with every block dynamic, and a scene is refused now and not in the middle of its run.
static bool check_active_blocks(const kb_draft *draft, kb_error *error) {
    if (draft->blocks.count == 0 || draft->ropes.count == 0)
        return true;
    const kb_scene *scene = draft->scene;
    kb_world *world = scene->now.world;
    kb_body_id_array waiting = {0};
    kb_status status = list_waiting_blocks(draft, &waiting);
    uint32_t count = (uint32_t)waiting.count;
    if (status == KB_OK)
        status = kb_world_set_types(world, waiting.at, count, KB_BODY_DYNAMIC);
    bool stable =
        kb_scene_check(scene, status, "bodies", error) && check_stability(draft, error) &&
        kb_scene_check(scene, kb_world_set_types(world, waiting.at, count, KB_BODY_KINEMATIC),
                       "bodies", error);
    KB_FREE_ARRAY(&scene->memory, waiting);
    return stable;
}

static bool add_ropes(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    kb_rope_def *ropes = draft->ropes.at;
    uint32_t count = (uint32_t)draft->ropes.count;
    for (uint32_t i = 0; i < count; i++) {
        ropes[i].body = kb_real_body(scene, ropes[i].body);
        ropes[i].anchor_body = kb_real_body(scene, ropes[i].anchor_body);
    }
    if (!check_active_blocks(draft, error))
        return false;
    kb_status status = KB_RESIZE(&scene->memory, scene->rope_ids, count);
    if (status == KB_OK)
        status = kb_world_add_ropes(scene->now.world, ropes, count, scene->rope_ids.at);
    if (status == KB_UNSTABLE && !check_stability(draft, error))
        return false;
    return kb_scene_check(scene, status, "ropes", error);
}

// A joint needs a dynamic body when it is added, so the blocks are dynamic for that long.
static bool add_joints(const kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    kb_joint_def *joints = scene->joints.at;
    uint32_t count = (uint32_t)scene->joints.count;
    if (count == 0)
        return true;
    for (uint32_t i = 0; i < count; i++) {
        joints[i].body = kb_real_body(scene, joints[i].body);
        joints[i].other = kb_real_body(scene, joints[i].other);
    }
    kb_world *world = scene->now.world;
    kb_body_id_array waiting = {0};
    kb_status status = KB_RESIZE(&scene->memory, scene->joint_ids, count);
    if (status == KB_OK)
        status = list_waiting_blocks(draft, &waiting);
    if (status == KB_OK)
        status = kb_world_set_types(world, waiting.at, (uint32_t)waiting.count, KB_BODY_DYNAMIC);
    if (status == KB_OK)
        status = kb_world_add_joints(world, joints, count, scene->joint_ids.at);
    if (status == KB_OK)
        status = kb_world_set_types(world, waiting.at, (uint32_t)waiting.count, KB_BODY_KINEMATIC);
    KB_FREE_ARRAY(&scene->memory, waiting);
    return kb_scene_check(scene, status, "joints", error);
}

static bool add_beams(kb_draft *draft, kb_error *error) {
    kb_scene *scene = draft->scene;
    kb_emitter_def *beams = draft->beams.at;
    scene->beam_count = (uint32_t)draft->beams.count;
    for (uint32_t i = 0; i < scene->beam_count; i++)
        beams[i].body = kb_real_body(scene, beams[i].body);
    kb_status status = KB_RESIZE(&scene->memory, scene->beam_ids, scene->beam_count);
    if (status == KB_OK)
        status = kb_world_add_beams(scene->now.world, beams, scene->beam_count, scene->beam_ids.at);
    if (status == KB_OK)
        status = kb_play_set_beam_damage(scene->now.play, scene->beam_ids.at, scene->beam_count,
                                         draft->damages.at);
    return kb_scene_check(scene, status, "beams", error);
}

bool kb_build_world(kb_draft *draft, kb_error *error) {
    return create_world(draft, error) && add_bodies(draft, error) && add_joints(draft, error) &&
           add_ropes(draft, error) && add_beams(draft, error);
}
