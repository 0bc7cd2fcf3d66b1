// Lasers. All that are on are cast in one batch, and their paths kept for drawing.
#include "play/state.h"

// A fire rate need not divide the step rate, so the time of a tick is in fixed point, with this
// many parts to a step. Unlike a sum of floats, it neither drifts nor loses a tick to rounding.
#define PARTS 65536U

kb_laser_def kb_default_laser_def(void) {
    kb_laser_def def = {.beam = kb_default_beam(),
                        .damage = 10,
                        .fire_rate = 10,
                        .ammunition = 100,
                        .draw_offset = 0.5F};
    def.beam.radius = 0.2F;
    def.beam.rays = 5;
    def.beam.reflections = 4;
    return def;
}

// The laser's index plus 1, or 0.
static uint32_t laser_of(const kb_play *play, kb_body_id id) {
    const kb_role *role = kb_find_role(play, id);
    bool own = role && role->laser &&
               play->arrays.laser_defs.at[role->laser - 1].body.generation == id.generation;
    return own ? role->laser : 0;
}

// The world checks the beams, in a cast with no layers.
static kb_status check_defs(kb_play *play, const kb_laser_def *defs, uint32_t count) {
    KB_TRY(KB_RESET(&play->runtime, play->scratch.beams, count));
    for (uint32_t i = 0; i < count; i++) {
        const kb_role *role = kb_find_role(play, defs[i].body);
        if (!role || role->target.kind != KB_TARGET_IS_PLAYER || laser_of(play, defs[i].body) ||
            !kb_is_amount(defs[i].damage) || !kb_is_size(defs[i].fire_rate) ||
            !kb_is_amount(defs[i].draw_offset))
            return KB_INVALID_ARGUMENT;
        KB_TRY(kb_check_point(defs[i].muzzle));
        play->scratch.beams.at[i] = defs[i].beam;
        play->scratch.beams.at[i].layers = 0;
    }
    kb_paths unused;
    return kb_world_cast(play->world, play->scratch.beams.at, count, &unused);
}

kb_status kb_play_add_lasers(kb_play *play, const kb_laser_def *defs, uint32_t count) {
    KB_TRY(kb_prepare_roles(play, defs, sizeof *defs, count));
    KB_TRY(check_defs(play, defs, count));
    kb_play_arrays *arrays = &play->arrays;
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->lasers, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->laser_defs, count));
    for (uint32_t i = 0; i < count; i++) {
        kb_role *role = kb_take_role(play, defs[i].body);
        if (!role->laser)
            role->laser = arrays->laser_defs.count = ++arrays->lasers.count;
        arrays->laser_defs.at[role->laser - 1] = defs[i];
        arrays->lasers.at[role->laser - 1] = (kb_laser){.ammunition = defs[i].ammunition};
    }
    return KB_OK;
}

static kb_status check_lasers(const kb_play *play, const kb_body_id *ids, uint32_t count,
                              const void *items) {
    KB_TRY(kb_check_bodies(play, ids, count, items));
    for (uint32_t i = 0; i < count; i++)
        if (!laser_of(play, ids[i]))
            return KB_INVALID_ARGUMENT;
    return KB_OK;
}

kb_status kb_play_get_lasers(const kb_play *play, const kb_body_id *ids, uint32_t count,
                             kb_laser_state *states) {
    KB_TRY(check_lasers(play, ids, count, states));
    for (uint32_t i = 0; i < count; i++) {
        const kb_laser *laser = &play->arrays.lasers.at[laser_of(play, ids[i]) - 1];
        states[i] = (kb_laser_state){laser->path_count > 0, laser->fired, laser->ammunition,
                                     laser->first_path, laser->path_count};
    }
    return KB_OK;
}

kb_status kb_play_set_ammunition(kb_play *play, const kb_body_id *ids, uint32_t count,
                                 const uint32_t *rounds) {
    KB_TRY(check_lasers(play, ids, count, rounds));
    for (uint32_t i = 0; i < count; i++)
        play->arrays.lasers.at[laser_of(play, ids[i]) - 1].ammunition = rounds[i];
    return KB_OK;
}

kb_status kb_play_set_rewinds(kb_play *play, const kb_body_id *ids, uint32_t count,
                              const uint32_t *steps) {
    KB_TRY(check_lasers(play, ids, count, steps));
    for (uint32_t i = 0; i < count; i++)
        if (steps[i] > KB_MAX_REWIND)
            return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        play->arrays.laser_defs.at[laser_of(play, ids[i]) - 1].beam.rewind = steps[i];
    return KB_OK;
}

kb_paths kb_play_laser_paths(const kb_play *play) {
    if (!play)
        return (kb_paths){0};
    const kb_play_arrays *arrays = &play->arrays;
    return (kb_paths){.count = arrays->paths.count,
                      .first_path = arrays->first_paths.at,
                      .paths = arrays->paths.at,
                      .points = arrays->path_points.at,
                      .bodies = arrays->path_bodies.at,
                      .segments = arrays->path_points.count - arrays->paths.count,
                      .rays = play->counters.laser_rays,
                      .normals = arrays->path_normals.at,
                      .triangles = arrays->path_triangles.at};
}

static kb_vec3 point_on(kb_body_frame frame, kb_vec3 local) {
    return kb_add(frame.origin, kb_to_world(frame.axes, local));
}

kb_status kb_play_draw_laser(const kb_play *play, kb_body_id id, uint32_t member,
                             kb_drawn_path *drawn) {
    KB_TRY(check_lasers(play, &id, 1, drawn));
    const kb_play_arrays *arrays = &play->arrays;
    uint32_t index = laser_of(play, id) - 1;
    const kb_laser_def *def = &arrays->laser_defs.at[index];
    if (member >= (def->beam.pattern == KB_PATTERN_SINGLE ? 1 : def->beam.count))
        return KB_INVALID_ARGUMENT;
    drawn->count = 0;
    if (arrays->lasers.at[index].path_count > 0) {
        kb_body_columns bodies = kb_world_body_columns(play->world);
        kb_path path = arrays->paths.at[arrays->lasers.at[index].first_path + member];
        drawn->count =
            kb_path_for_drawing(arrays->path_points.at + path.first, path.point_count,
                                point_on(kb_user_frame_at(play, &bodies, id.index), def->muzzle),
                                def->draw_offset, drawn->points);
    }
    drawn->length = kb_path_length(drawn->points, drawn->count);
    return KB_OK;
}

void kb_take_laser_input(kb_play *play, kb_input input) {
    uint32_t number = laser_of(play, input.body);
    if (number) {
        play->arrays.lasers.at[number - 1].held = input.pressed;
        play->arrays.lasers.at[number - 1].tapped |= input.pressed;
    }
}

// Lists the lasers that are on, and their beams in the world.
static void aim_lasers(kb_play *play) {
    kb_body_columns bodies = kb_world_body_columns(play->world);
    for (uint32_t index = 0; index < play->arrays.lasers.count; index++) {
        kb_laser *laser = &play->arrays.lasers.at[index];
        const kb_laser_def *def = &play->arrays.laser_defs.at[index];
        bool on = (laser->held || laser->tapped) && laser->ammunition > 0;
        laser->tapped = laser->fired = laser->first_path = laser->path_count = 0;
        if (!on || !kb_body_exists(play, def->body) ||
            bodies.shapes.shape[def->body.index] == KB_SHAPE_NONE)
            continue;
        kb_beam beam = def->beam;
        beam.skip = def->body.index;
        const kb_body_frame frame = kb_user_frame_at(play, &bodies, beam.skip);
        beam.origin = kb_within_world(point_on(frame, beam.origin));
        beam.direction = play->arrays.roles.at[beam.skip].aim;
        if (kb_magnitude(beam.direction) == 0)
            beam.direction = kb_to_world(frame.axes, kb_normalize(def->beam.direction));
        KB_PUSH(play->scratch.beams) = beam;
        KB_PUSH(play->scratch.indices) = index;
    }
}

static void use_round_if_due(kb_play *play, uint32_t index, kb_vec3 eye) {
    kb_laser *laser = &play->arrays.lasers.at[index];
    const kb_laser_def *def = &play->arrays.laser_defs.at[index];
    uint64_t now = play->counters.steps * PARTS;
    if (now < laser->next_tick)
        return;
    // Steady fire carries the fraction of a step over to the next tick. After a pause the timing
    // starts again from this step.
    if (now - laser->next_tick >= PARTS)
        laser->next_tick = now;
    laser->next_tick += (uint64_t)fmin(PARTS / ((double)def->fire_rate * play->dt) + 0.5, 0x1p60);
    laser->fired = true;
    laser->ammunition--;
    kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_SHOT, .body = def->body, .position = eye});
}

// Keeps the path as far as an enemy that stops it, and on a tick damages what it hits.
static void follow_path(kb_play *play, uint32_t index, const kb_paths *cast, kb_path path) {
    kb_play_arrays *arrays = &play->arrays;
    const kb_laser_def *def = &arrays->laser_defs.at[index];
    uint32_t team = arrays->roles.at[def->body.index].target.team;
    for (uint16_t hit = 1; hit <= path.hit_count; hit++) {
        kb_body_id body = kb_world_body_at(play->world, cast->bodies[path.first + hit]);
        kb_target *target = kb_find_target(play, body);
        bool enemy = target && target->kind == KB_TARGET_IS_PLAYER &&
                     (target->team != team || def->friendly_fire);
        if (enemy && !def->reflects_off_players)
            path = (kb_path){path.first, hit + 1, hit};
        if (arrays->lasers.at[index].fired && (enemy || kb_is_block(target)))
            kb_apply_damage(play, target,
                            (kb_play_event){.cause = KB_CAUSE_LASER,
                                            .body = body,
                                            .other = def->body,
                                            .position = cast->points[path.first + hit],
                                            .amount = def->damage,
                                            .damage_tag = def->damage_tag});
    }
    KB_PUSH(arrays->paths) = (kb_path){arrays->path_points.count, path.point_count, path.hit_count};
    for (uint32_t point = path.first; point < path.first + path.point_count; point++) {
        KB_PUSH(arrays->path_points) = cast->points[point];
        KB_PUSH(arrays->path_bodies) = cast->bodies[point];
        KB_PUSH(arrays->path_normals) = cast->normals[point];
        KB_PUSH(arrays->path_triangles) = cast->triangles[point];
    }
}

kb_status kb_run_lasers(kb_play *play) {
    kb_play_arrays *arrays = &play->arrays;
    kb_play_scratch *scratch = &play->scratch;
    KB_TRY(KB_RESET(&play->runtime, scratch->beams, arrays->lasers.count));
    KB_TRY(KB_RESET(&play->runtime, scratch->indices, arrays->lasers.count));
    aim_lasers(play);
    arrays->paths.count = arrays->path_points.count = arrays->path_bodies.count = 0;
    arrays->path_normals.count = arrays->path_triangles.count = 0;
    play->counters.laser_rays = 0;
    if (scratch->beams.count == 0)
        return KB_OK;
    kb_paths cast;
    KB_TRY(kb_world_cast(play->world, scratch->beams.at, scratch->beams.count, &cast));
    KB_TRY(KB_RESET(&play->runtime, arrays->first_paths, scratch->beams.count + 1));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->paths, cast.count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->path_points, cast.count + cast.segments));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->path_bodies, cast.count + cast.segments));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->path_normals, cast.count + cast.segments));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, arrays->path_triangles, cast.count + cast.segments));
    play->counters.laser_rays = cast.rays;
    KB_PUSH(arrays->first_paths) = 0;
    for (uint32_t i = 0; i < scratch->beams.count; i++) {
        uint32_t index = scratch->indices.at[i], first = cast.first_path[i],
                 end = cast.first_path[i + 1];
        arrays->lasers.at[index].first_path = first;
        arrays->lasers.at[index].path_count = end - first;
        use_round_if_due(play, index, scratch->beams.at[i].origin);
        for (uint32_t path = first; path < end; path++)
            follow_path(play, index, &cast, cast.paths[path]);
        KB_PUSH(arrays->first_paths) = end;
    }
    return KB_OK;
}
