// Lasers. All that are on are cast in one batch, and their paths kept for drawing.
#include "play/state.h"

// A fire rate need not divide the step rate, so ticks are timed in whole parts of a step. Unlike a
// sum of floats, that neither drifts nor loses a tick to rounding.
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

// The laser's row plus 1, or 0.
static uint32_t laser_of(const kb_play *play, kb_body_id id) {
    const kb_role *role = kb_find_role(play, id);
    bool own = role && role->laser &&
               play->lists.laser_defs.at[role->laser - 1].body.generation == id.generation;
    return own ? role->laser : 0;
}

// The world checks the beams, in a cast that sees nothing.
static kb_status check_defs(kb_play *play, const kb_laser_def *defs, uint32_t count) {
    KB_TRY(KB_RENEW(play, play->scratch.beams, count));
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
    KB_TRY(kb_admit_bodies(play, defs, sizeof *defs, count));
    KB_TRY(check_defs(play, defs, count));
    kb_play_lists *lists = &play->lists;
    KB_TRY(KB_ROOM(play, lists->lasers, count));
    KB_TRY(KB_ROOM(play, lists->laser_defs, count));
    for (uint32_t i = 0; i < count; i++) {
        kb_role *role = kb_take_role(play, defs[i].body);
        if (!role->laser)
            role->laser = lists->laser_defs.count = ++lists->lasers.count;
        lists->laser_defs.at[role->laser - 1] = defs[i];
        lists->lasers.at[role->laser - 1] = (kb_laser){.ammunition = defs[i].ammunition};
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
        const kb_laser *laser = &play->lists.lasers.at[laser_of(play, ids[i]) - 1];
        states[i] = (kb_laser_state){laser->path_count > 0, laser->fired, laser->ammunition,
                                     laser->first_path, laser->path_count};
    }
    return KB_OK;
}

kb_status kb_play_set_ammunition(kb_play *play, const kb_body_id *ids, uint32_t count,
                                 const uint32_t *rounds) {
    KB_TRY(check_lasers(play, ids, count, rounds));
    for (uint32_t i = 0; i < count; i++)
        play->lists.lasers.at[laser_of(play, ids[i]) - 1].ammunition = rounds[i];
    return KB_OK;
}

kb_status kb_play_set_rewinds(kb_play *play, const kb_body_id *ids, uint32_t count,
                              const uint32_t *steps) {
    KB_TRY(check_lasers(play, ids, count, steps));
    for (uint32_t i = 0; i < count; i++)
        if (steps[i] > KB_MAX_REWIND)
            return KB_OVER_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        play->lists.laser_defs.at[laser_of(play, ids[i]) - 1].beam.rewind = steps[i];
    return KB_OK;
}

kb_paths kb_play_laser_paths(const kb_play *play) {
    if (!play)
        return (kb_paths){0};
    const kb_play_lists *lists = &play->lists;
    return (kb_paths){.count = lists->paths.count,
                      .first_path = lists->first_paths.at,
                      .paths = lists->paths.at,
                      .points = lists->path_points.at,
                      .bodies = lists->path_bodies.at,
                      .segments = lists->path_points.count - lists->paths.count,
                      .rays = play->tallies.laser_rays};
}

static kb_vec3 point_on(const kb_shapes *shapes, uint32_t body, kb_vec3 local) {
    return kb_add(kb_vector_at(shapes->position, body),
                  kb_to_world(kb_axes_at(shapes, body), local));
}

kb_status kb_play_draw_laser(const kb_play *play, kb_body_id id, uint32_t member,
                             kb_drawn_path *drawn) {
    KB_TRY(check_lasers(play, &id, 1, drawn));
    const kb_play_lists *lists = &play->lists;
    uint32_t row = laser_of(play, id) - 1;
    const kb_laser_def *def = &lists->laser_defs.at[row];
    if (member >= (def->beam.pattern == KB_PATTERN_SINGLE ? 1 : def->beam.count))
        return KB_INVALID_ARGUMENT;
    drawn->count = 0;
    if (lists->lasers.at[row].path_count > 0) {
        kb_shapes shapes = kb_world_body_columns(play->world).shapes;
        kb_path path = lists->paths.at[lists->lasers.at[row].first_path + member];
        drawn->count = kb_path_for_drawing(lists->path_points.at + path.first, path.point_count,
                                           point_on(&shapes, id.index, def->muzzle),
                                           def->draw_offset, drawn->points);
    }
    drawn->length = kb_path_length(drawn->points, drawn->count);
    return KB_OK;
}

void kb_work_laser(kb_play *play, kb_input input) {
    uint32_t number = laser_of(play, input.body);
    if (number) {
        play->lists.lasers.at[number - 1].held = input.pressed;
        play->lists.lasers.at[number - 1].tapped |= input.pressed;
    }
}

// Lists the lasers that are on, and their beams in the world.
static void aim_lasers(kb_play *play) {
    kb_shapes shapes = kb_world_body_columns(play->world).shapes;
    for (uint32_t row = 0; row < play->lists.lasers.count; row++) {
        kb_laser *laser = &play->lists.lasers.at[row];
        const kb_laser_def *def = &play->lists.laser_defs.at[row];
        bool on = (laser->held || laser->tapped) && laser->ammunition > 0;
        laser->tapped = laser->fired = laser->first_path = laser->path_count = 0;
        if (!on || !kb_body_exists(play, def->body) ||
            shapes.shape[def->body.index] == KB_SHAPE_NONE)
            continue;
        kb_beam beam = def->beam;
        beam.skip = def->body.index;
        beam.origin = kb_within_world(point_on(&shapes, beam.skip, beam.origin));
        beam.direction = play->lists.roles.at[beam.skip].aim;
        if (kb_magnitude(beam.direction) == 0)
            beam.direction =
                kb_to_world(kb_axes_at(&shapes, beam.skip), kb_normalize(def->beam.direction));
        KB_NEXT(play->scratch.beams) = beam;
        KB_NEXT(play->scratch.rows) = row;
    }
}

static void use_round_if_due(kb_play *play, uint32_t row, kb_vec3 eye) {
    kb_laser *laser = &play->lists.lasers.at[row];
    const kb_laser_def *def = &play->lists.laser_defs.at[row];
    uint64_t now = play->tallies.steps * PARTS;
    if (now < laser->next_tick)
        return;
    // Steady fire keeps its fraction of a step. A pause saves nothing up.
    if (now - laser->next_tick >= PARTS)
        laser->next_tick = now;
    laser->next_tick += (uint64_t)fmin(PARTS / ((double)def->fire_rate * play->dt) + 0.5, 0x1p60);
    laser->fired = true;
    laser->ammunition--;
    kb_report(play, (kb_play_event){.kind = KB_EVENT_SHOT, .body = def->body, .position = eye});
}

// Keeps the path as far as the first enemy, and on a tick hurts what it hits.
static void follow_path(kb_play *play, uint32_t row, const kb_paths *cast, kb_path path) {
    kb_play_lists *lists = &play->lists;
    const kb_laser_def *def = &lists->laser_defs.at[row];
    uint32_t team = lists->roles.at[def->body.index].target.team;
    for (uint16_t hit = 1; hit <= path.hit_count; hit++) {
        kb_body_id body = kb_world_body_at(play->world, cast->bodies[path.first + hit]);
        kb_target *target = kb_find_target(play, body);
        bool enemy = target && target->kind == KB_TARGET_IS_PLAYER && target->team != team;
        if (enemy)
            path = (kb_path){path.first, hit + 1, hit};
        if (lists->lasers.at[row].fired && (enemy || kb_is_block(target)))
            kb_hurt(play, target,
                    (kb_play_event){.cause = KB_CAUSE_LASER,
                                    .body = body,
                                    .other = def->body,
                                    .position = cast->points[path.first + hit],
                                    .amount = def->damage});
    }
    KB_NEXT(lists->paths) = (kb_path){lists->path_points.count, path.point_count, path.hit_count};
    for (uint32_t point = path.first; point < path.first + path.point_count; point++) {
        KB_NEXT(lists->path_points) = cast->points[point];
        KB_NEXT(lists->path_bodies) = cast->bodies[point];
    }
}

kb_status kb_run_lasers(kb_play *play) {
    kb_play_lists *lists = &play->lists;
    kb_play_scratch *scratch = &play->scratch;
    KB_TRY(KB_RENEW(play, scratch->beams, lists->lasers.count));
    KB_TRY(KB_RENEW(play, scratch->rows, lists->lasers.count));
    aim_lasers(play);
    lists->paths.count = lists->path_points.count = lists->path_bodies.count = 0;
    play->tallies.laser_rays = 0;
    if (scratch->beams.count == 0)
        return KB_OK;
    kb_paths cast;
    KB_TRY(kb_world_cast(play->world, scratch->beams.at, scratch->beams.count, &cast));
    KB_TRY(KB_RENEW(play, lists->first_paths, scratch->beams.count + 1));
    KB_TRY(KB_ROOM(play, lists->paths, cast.count));
    KB_TRY(KB_ROOM(play, lists->path_points, cast.count + cast.segments));
    KB_TRY(KB_ROOM(play, lists->path_bodies, cast.count + cast.segments));
    play->tallies.laser_rays = cast.rays;
    KB_NEXT(lists->first_paths) = 0;
    for (uint32_t i = 0; i < scratch->beams.count; i++) {
        uint32_t row = scratch->rows.at[i], first = cast.first_path[i],
                 end = cast.first_path[i + 1];
        lists->lasers.at[row].first_path = first;
        lists->lasers.at[row].path_count = end - first;
        use_round_if_due(play, row, scratch->beams.at[i].origin);
        for (uint32_t path = first; path < end; path++)
            follow_path(play, row, &cast, cast.paths[path]);
        KB_NEXT(lists->first_paths) = end;
    }
    return KB_OK;
}
