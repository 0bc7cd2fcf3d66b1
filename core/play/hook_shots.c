// From a shot to a rope, in three batches: look ahead, cast, attach.
#include "play/hooks.h"

// A predicted start goes at most this share of the way to a wall. A start on the wall itself could
// round to its inside, from where a ray ignores it.
#define CLEAR_SHARE 0.9F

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
static void miss(kb_play *play, uint32_t row) {
    if (play->lists.hook_defs.at[row].style == KB_HOOK_AIMED ||
        play->tallies.steps + 1 >= play->lists.hooks.at[row].deadline)
        kb_enter_phase(play, row, KB_HOOK_IDLE);
}

// Lists a shot for each shooter that has a direction, and keeps only those shooters. Where the
// start is predicted it lists a look too, and in scratch.rows the shot that the look is for.
static void aim_shots(kb_play *play, const kb_body_columns *bodies) {
    kb_play_lists *lists = &play->lists;
    uint32_t *shooters = play->scratch.shooters.at;
    for (uint32_t i = 0; i < play->scratch.shooters.count; i++) {
        uint32_t row = shooters[i];
        const kb_hook_def *def = &lists->hook_defs.at[row];
        kb_vec3 position = kb_vector_at(bodies->shapes.position, def->body.index);
        kb_vec3 velocity = kb_vector_at(bodies->velocity, def->body.index);
        kb_vec3 aim = lists->roles.at[def->body.index].aim;
        aim = kb_magnitude(aim) > 0 ? aim : velocity;
        if (def->style == KB_HOOK_AIMED)
            kb_start_cooldown(play, row);
        if (kb_magnitude(aim) == 0) {
            miss(play, row);
            continue;
        }
        float time = def->prediction;
        kb_vec3 ahead =
            kb_within_world(kb_scale(kb_add_scaled(velocity, play->gravity, 0.5F * time), time));
        if (kb_magnitude(ahead) > 0) {
            KB_NEXT(play->scratch.rows) = lists->shots.count;
            KB_NEXT(lists->looks) = ray_of(def, position, ahead, kb_length(ahead) / CLEAR_SHARE);
        }
        shooters[lists->shots.count] = row;
        KB_NEXT(lists->shots) =
            ray_of(def, kb_within_world(kb_add(position, ahead)), aim, def->reach);
    }
}

static kb_status stop_at_walls(kb_play *play) {
    kb_play_lists *lists = &play->lists;
    if (lists->looks.count == 0)
        return KB_OK;
    kb_paths paths;
    KB_TRY(kb_world_cast(play->world, lists->looks.at, lists->looks.count, &paths));
    for (uint32_t i = 0; i < paths.count; i++) {
        if (paths.paths[i].hit_count == 0)
            continue;
        kb_vec3 start = lists->looks.at[i].origin, wall = paths.points[paths.paths[i].first + 1];
        lists->shots.at[play->scratch.rows.at[i]].origin =
            kb_within_world(kb_add_scaled(start, kb_sub(wall, start), CLEAR_SHARE));
    }
    return KB_OK;
}

// Lists a rope for each shot that hits, and keeps only those shooters.
static kb_status cast_shots(kb_play *play, const kb_shapes *shapes) {
    kb_play_lists *lists = &play->lists;
    uint32_t *shooters = play->scratch.shooters.at;
    kb_paths paths;
    KB_TRY(kb_world_cast(play->world, lists->shots.at, lists->shots.count, &paths));
    for (uint32_t i = 0; i < paths.count; i++) {
        uint32_t row = shooters[i];
        if (paths.paths[i].hit_count == 0) {
            miss(play, row);
            continue;
        }
        const kb_hook_def *def = &lists->hook_defs.at[row];
        uint32_t struck = paths.bodies[paths.paths[i].first + 1];
        kb_vec3 hit = paths.points[paths.paths[i].first + 1];
        kb_rope_def rope = kb_rope_for_hook(def);
        rope.anchor_body = kb_world_body_at(play->world, struck);
        rope.anchor = kb_within_world(kb_to_local(
            kb_axes_at(shapes, struck), kb_sub(hit, kb_vector_at(shapes->position, struck))));
        if (def->length_from_hit)
            rope.length = kb_length(kb_sub(hit, kb_vector_at(shapes->position, def->body.index)));
        shooters[lists->added.count] = row;
        KB_NEXT(lists->added) = rope;
    }
    return KB_OK;
}

static void grip_anchor(kb_play *play, uint32_t row, const kb_rope_def *rope, kb_rope_id id) {
    const kb_hook_def *def = &play->lists.hook_defs.at[row];
    kb_grip *grip = &play->lists.grips.at[row];
    grip->anchor_body = rope->anchor_body.index;
    grip->anchor = rope->anchor;
    grip->threshold = def->style == KB_HOOK_AIMED ? def->swing_speed : rope->length;
    play->lists.ropes.at[row] = id;
    play->lists.hooks.at[row].anchor_body = rope->anchor_body;
    play->lists.hooks.at[row].length = rope->length;
    kb_enter_phase(play, row, KB_HOOK_GRAPPLING);
}

static void attach_ropes(kb_play *play) {
    kb_rope_def *ropes = play->lists.added.at;
    kb_rope_id *ids = play->scratch.ropes.at;
    uint32_t count = play->lists.added.count;
    kb_status batch = kb_world_add_ropes(play->world, ropes, count, ids);
    play->lists.added.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        // One hook in too light a body must not make the rest of its batch miss.
        kb_status status =
            batch == KB_UNSTABLE ? kb_world_add_ropes(play->world, &ropes[i], 1, &ids[i]) : batch;
        kb_note_trouble(play, status);
        if (status == KB_OK) {
            grip_anchor(play, play->scratch.shooters.at[i], &ropes[i], ids[i]);
            KB_NEXT(play->lists.added) = ropes[i];
        } else {
            kb_enter_phase(play, play->scratch.shooters.at[i], KB_HOOK_IDLE);
        }
    }
}

kb_status kb_shoot_hooks(kb_play *play) {
    uint32_t count = play->scratch.shooters.count;
    if (count == 0)
        return KB_OK;
    KB_TRY(KB_ROOM(play, play->lists.looks, count));
    KB_TRY(KB_ROOM(play, play->lists.shots, count));
    KB_TRY(KB_ROOM(play, play->lists.added, count));
    KB_TRY(KB_RENEW(play, play->scratch.rows, count));
    KB_TRY(KB_RENEW(play, play->scratch.ropes, count));
    kb_body_columns bodies = kb_world_body_columns(play->world);
    aim_shots(play, &bodies);
    KB_TRY(stop_at_walls(play));
    KB_TRY(cast_shots(play, &bodies.shapes));
    attach_ropes(play);
    return KB_OK;
}
