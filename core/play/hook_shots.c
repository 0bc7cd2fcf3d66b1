// From a shot to a rope, in three batches: cast toward each predicted start to find obstacles, cast
// the shots, and attach the ropes.
#include "play/hooks.h"

// A predicted start goes at most this fraction of the way to an obstacle. A start on its surface
// could round to a point inside it, and the ray would then ignore it.
#define CLEAR_FRACTION 0.9F

static kb_beam ray_of(const kb_hook_def *def, kb_vec3 origin, kb_vec3 direction, float range) {
    return (kb_beam){.origin = origin,
                     .direction = direction,
                     .range = range,
                     .rays = 1,
                     .count = 1,
                     .layers = def->layers,
                     .skip = def->body.index};
}

// An instant hook tries again in each step until its time is up.
static void miss(kb_play *play, uint32_t index) {
    if (play->arrays.hook_defs.at[index].style == KB_HOOK_AIMED ||
        play->counters.steps + 1 >= play->arrays.hooks.at[index].deadline)
        kb_enter_phase(play, index, KB_HOOK_IDLE);
}

// Lists a shot for each shooter that has a direction, and keeps only those shooters. Where the
// start is predicted it also lists an obstacle ray, and in scratch.indices the shot of that ray.
static void aim_shots(kb_play *play, const kb_body_columns *bodies) {
    kb_play_arrays *arrays = &play->arrays;
    uint32_t *shooters = play->scratch.shooters.at;
    for (uint32_t i = 0; i < play->scratch.shooters.count; i++) {
        uint32_t index = shooters[i];
        const kb_hook_def *def = &arrays->hook_defs.at[index];
        kb_vec3 position = kb_vector_at(bodies->shapes.position, def->body.index);
        kb_vec3 velocity = kb_vector_at(bodies->velocity, def->body.index);
        kb_vec3 aim = arrays->roles.at[def->body.index].aim;
        aim = kb_magnitude(aim) > 0 ? aim : velocity;
        if (def->style == KB_HOOK_AIMED) {
            kb_start_cooldown(play, index);
            arrays->hooks.at[index].trigger = KB_TRIGGER_NONE;
        }
        if (kb_magnitude(aim) == 0) {
            miss(play, index);
            continue;
        }
        float time = def->prediction;
        kb_vec3 ahead =
            kb_within_world(kb_scale(kb_add_scaled(velocity, play->gravity, 0.5F * time), time));
        if (kb_magnitude(ahead) > 0) {
            KB_PUSH(play->scratch.indices) = arrays->shots.count;
            KB_PUSH(arrays->obstacle_rays) =
                ray_of(def, position, ahead, kb_length(ahead) / CLEAR_FRACTION);
        }
        shooters[arrays->shots.count] = index;
        KB_PUSH(arrays->shots) =
            ray_of(def, kb_within_world(kb_add(position, ahead)), aim, def->reach);
    }
}

static kb_status stop_at_obstacles(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    if (arrays->obstacle_rays.count == 0)
        return KB_OK;
    kb_paths paths;
    KB_TRY(
        kb_world_cast(play->world, arrays->obstacle_rays.at, arrays->obstacle_rays.count, &paths));
    for (uint32_t i = 0; i < paths.count; i++) {
        if (paths.paths[i].hit_count == 0)
            continue;
        kb_vec3 start = arrays->obstacle_rays.at[i].origin,
                obstacle = paths.points[paths.paths[i].first + 1];
        arrays->shots.at[play->scratch.indices.at[i]].origin =
            kb_within_world(kb_add_scaled(start, kb_sub(obstacle, start), CLEAR_FRACTION));
    }
    return KB_OK;
}

// Lists a rope for each shot that hits, and keeps only those shooters. scratch.vectors gets each
// anchor in its body's principal frame.
static kb_status cast_shots(kb_play *play, const kb_body_columns *bodies) {
    const kb_shapes *shapes = &bodies->shapes;
    kb_play_arrays *arrays = &play->arrays;
    uint32_t *shooters = play->scratch.shooters.at;
    kb_paths paths;
    KB_TRY(kb_world_cast(play->world, arrays->shots.at, arrays->shots.count, &paths));
    for (uint32_t i = 0; i < paths.count; i++) {
        uint32_t index = shooters[i];
        if (paths.paths[i].hit_count == 0) {
            miss(play, index);
            continue;
        }
        const kb_hook_def *def = &arrays->hook_defs.at[index];
        uint32_t hit_body = paths.bodies[paths.paths[i].first + 1];
        kb_vec3 hit = paths.points[paths.paths[i].first + 1];
        float distance = kb_length(kb_sub(hit, kb_vector_at(shapes->position, def->body.index)));
        // A clamped rope to so far a point would move its body there in one substep.
        if (def->clamps && distance > def->break_length) {
            miss(play, index);
            continue;
        }
        kb_rope_def rope = kb_rope_for_hook(bodies, def);
        rope.anchor_body = kb_world_body_at(play->world, hit_body);
        rope.anchor =
            kb_within_world(kb_point_in_frame(kb_user_frame_at(play, bodies, hit_body), hit));
        KB_PUSH(play->scratch.vectors) =
            kb_within_world(kb_point_in_frame(kb_principal_frame_at(shapes, hit_body), hit));
        if (def->length_from_hit)
            rope.length = distance;
        shooters[arrays->added.count] = index;
        KB_PUSH(arrays->added) = rope;
    }
    return KB_OK;
}

static void record_attachment(kb_play *play, uint32_t index, const kb_rope_def *rope, kb_rope_id id,
                              kb_vec3 principal_anchor) {
    const kb_hook_def *def = &play->arrays.hook_defs.at[index];
    kb_attachment *attachment = &play->arrays.attachments.at[index];
    attachment->anchor_body = rope->anchor_body.index;
    attachment->anchor = principal_anchor;
    attachment->threshold = def->style == KB_HOOK_AIMED ? def->swing_speed : rope->length;
    play->arrays.ropes.at[index] = id;
    play->arrays.hooks.at[index].anchor_body = rope->anchor_body;
    play->arrays.hooks.at[index].length = rope->length;
    kb_enter_phase(play, index, KB_HOOK_GRAPPLING);
}

static void attach_ropes(kb_play *play) {
    kb_rope_def *ropes = play->arrays.added.at;
    kb_rope_id *ids = play->scratch.ropes.at;
    uint32_t count = play->arrays.added.count;
    kb_status batch = kb_world_add_ropes(play->world, ropes, count, ids);
    play->arrays.added.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        // One hook on too light a body must not make the rest of its batch miss.
        kb_status status =
            batch == KB_UNSTABLE ? kb_world_add_ropes(play->world, &ropes[i], 1, &ids[i]) : batch;
        kb_defer_error(play, status);
        if (status == KB_OK) {
            record_attachment(play, play->scratch.shooters.at[i], &ropes[i], ids[i],
                              play->scratch.vectors.at[i]);
            KB_PUSH(play->arrays.added) = ropes[i];
        } else {
            kb_enter_phase(play, play->scratch.shooters.at[i], KB_HOOK_IDLE);
        }
    }
}

kb_status kb_shoot_hooks(kb_play *play) {
    uint32_t count = play->scratch.shooters.count;
    if (count == 0)
        return KB_OK;
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.obstacle_rays, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.shots, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.added, count));
    KB_TRY(KB_RESET(&play->runtime, play->scratch.indices, count));
    KB_TRY(KB_RESET(&play->runtime, play->scratch.ropes, count));
    KB_TRY(KB_RESET(&play->runtime, play->scratch.vectors, count));
    kb_body_columns bodies = kb_world_body_columns(play->world);
    aim_shots(play, &bodies);
    KB_TRY(stop_at_obstacles(play));
    KB_TRY(cast_shots(play, &bodies));
    attach_ropes(play);
    return KB_OK;
}
