// Reads bodies, meshes, ropes, beams, lasers and jumpers into a frame.
#include "output/replay/recorder.h"

// This many static bodies are kept besides the sample, because a viewer notices a missing floor
// more than a missing small body.
#define MAX_EXTRA_STATIC 5000U

static void add_points(kb_tape *tape, size_t table, const kb_vec3 *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        kb_tape_add(tape, table, &(kb_point_row){points[i].x, points[i].y, points[i].z});
}

void kb_record_meshes(kb_replay *replay) {
    kb_scene_counts counts = kb_scene_count(replay->scene);
    kb_fit_sample(replay, KB_SAMPLE_TRIANGLES, counts.triangles);
    uint32_t seen = 0;
    for (uint32_t body = 0; body < counts.bodies; body++) {
        kb_mesh mesh = kb_scene_mesh(replay->scene, body);
        kb_mesh_row row = {body, (double)kb_tape_row_count(&replay->fixed, KB_CORNER_ROWS), 0};
        for (uint32_t triangle = 0; triangle < mesh.triangle_count; triangle++) {
            if (!kb_in_sample(replay, KB_SAMPLE_TRIANGLES, seen++))
                continue;
            for (uint32_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++)
                add_points(&replay->fixed, KB_CORNER_ROWS, &mesh.vertices[mesh.indices[corner]], 1);
            row.corners += 3;
        }
        if (row.corners > 0)
            kb_tape_add(&replay->fixed, KB_MESH_ROWS, &row);
    }
}

static void add_rope(kb_replay *replay, const kb_world *world, kb_rope_id id, kb_rope_row row) {
    kb_rope_state state;
    if (kb_world_get_ropes(world, &id, 1, &state) != KB_OK)
        return;
    uint32_t count = state.attached ? state.segments + 1 : 0;
    if (!KB_REPLAY_REACH(replay, rope_points, count))
        return;
    if (count > 0 && kb_world_get_rope_points(world, id, replay->rope_points.at, count) != KB_OK)
        return;
    row.index = id.index;
    row.generation = id.generation;
    row.points = count;
    row.tension = state.tension;
    kb_tape_add(&replay->frames, KB_ROPE_ROWS, &row);
    add_points(&replay->frames, KB_ROPE_POINT_ROWS, replay->rope_points.at, count);
}

static double route_of(const kb_paths *paths, const kb_path *path) {
    uint32_t route = 0;
    for (uint32_t hit = 1; hit <= path->hit_count; hit++)
        route = (route * 31 + paths->bodies[path->first + hit] + 1) % 8191;
    return route;
}

static void add_beams(kb_replay *replay, const kb_paths *paths, uint32_t beams) {
    for (uint32_t beam = 0; paths->count > 0 && beam < beams; beam++) {
        for (uint32_t i = paths->first_path[beam]; i < paths->first_path[beam + 1]; i++) {
            const kb_path *path = &paths->paths[i];
            if (!kb_in_sample(replay, KB_SAMPLE_PATHS, i))
                continue;
            kb_tape_add(&replay->frames, KB_PATH_ROWS,
                        &(kb_path_row){.source = beam,
                                       .points = path->point_count,
                                       .hits = path->hit_count,
                                       .route = route_of(paths, path)});
            add_points(&replay->frames, KB_PATH_POINT_ROWS, &paths->points[path->first],
                       path->point_count);
        }
    }
}

static void add_laser(kb_replay *replay, const kb_play *play, kb_body_id id, kb_body_row *body) {
    kb_laser_state laser;
    if (kb_play_get_lasers(play, &id, 1, &laser) != KB_OK)
        return;
    body->rounds = laser.ammunition + 1.0;
    kb_paths paths = kb_play_laser_paths(play);
    for (uint32_t member = 0; member < laser.path_count; member++) {
        const kb_path *path = &paths.paths[laser.first_path + member];
        kb_drawn_path drawn;
        if (!kb_in_sample(replay, KB_SAMPLE_PATHS, laser.first_path + member) ||
            kb_play_draw_laser(play, id, member, &drawn) != KB_OK)
            continue;
        kb_tape_add(&replay->frames, KB_PATH_ROWS,
                    &(kb_path_row){.source = id.index,
                                   .laser = 1,
                                   .team = body->team,
                                   .points = drawn.count,
                                   .hits = path->hit_count,
                                   .route = route_of(&paths, path)});
        add_points(&replay->frames, KB_PATH_POINT_ROWS, drawn.points, drawn.count);
    }
}

static void add_hook(kb_replay *replay, const kb_scene_view *view, kb_body_id id,
                     kb_body_row *body) {
    kb_hook_state hook;
    if (kb_play_get_hooks(view->play, &id, 1, &hook) != KB_OK)
        return;
    body->hook = kb_replay_text(replay, kb_hook_phase_name(hook.phase));
    if (hook.attached)
        add_rope(replay, view->world, hook.rope, (kb_rope_row){.name = body->name, .hook = 1});
}

static void describe_role(const kb_play *play, kb_body_id id, kb_body_row *body) {
    kb_block_state block;
    kb_player_state player;
    if (kb_play_get_blocks(play, &id, 1, &block) == KB_OK && block.block) {
        kb_role core = block.shielded ? KB_ROLE_SHIELDED_CORE : KB_ROLE_CORE;
        body->role = block.core ? core : KB_ROLE_BLOCK;
        body->health = block.hp / block.full_hp;
    } else if (kb_play_get_players(play, &id, 1, &player) == KB_OK && player.player) {
        body->role = KB_ROLE_PLAYER;
        body->team = player.team;
        body->health = player.health / player.full_health;
    }
}

static kb_body_row describe_body(const kb_replay *replay, const kb_body_columns *columns,
                                 kb_body_id id, const kb_body_state *state) {
    const kb_shapes *shapes = &columns->shapes;
    uint32_t at = id.index;
    kb_placed_form placed = {
        {{shapes->size[0][at], shapes->size[1][at], shapes->size[2][at]}, shapes->shape[at], NULL},
        kb_principal_pose(columns->geometry[at], state->pose)};
    uint32_t model = at < replay->models.count ? replay->models.at[at] : 0;
    return (kb_body_row){.form = kb_describe_form(&placed, model),
                         .index = at,
                         .generation = id.generation,
                         .type = state->type};
}

// What is left of the scene's sensors and of their touching pairs, as the bodies go by in order.
typedef struct sensor_lists {
    const uint32_t *sensors;
    uint32_t count;
    kb_body_pairs touching;
} sensor_lists;

static double sensor_state(sensor_lists *rest, uint32_t body) {
    for (; rest->count > 0 && *rest->sensors < body; rest->count--)
        rest->sensors++;
    if (rest->count == 0 || *rest->sensors != body)
        return 0;
    kb_body_pairs *touching = &rest->touching;
    for (; touching->count > 0 && touching->pairs->a.index < body; touching->count--)
        touching->pairs++;
    return touching->count > 0 && touching->pairs->a.index == body ? 2 : 1;
}

// An unused body index has a row too, so that the other bodies keep their rows.
static void add_bodies(kb_replay *replay, const kb_scene_view *view) {
    kb_body_columns columns = kb_world_body_columns(view->world);
    kb_shapes shapes = columns.shapes;
    kb_scene_counts counts = kb_scene_count(replay->scene);
    sensor_lists sensors = {view->sensors, counts.sensors,
                            kb_world_sensor_events(view->world).touching};
    if (!KB_REPLAY_REACH(replay, hit_times, shapes.count) ||
        !KB_REPLAY_REACH(replay, colors, shapes.count))
        return;
    kb_fit_sample(replay, KB_SAMPLE_BODIES, shapes.count);
    uint32_t extra_static = 0;
    for (uint32_t index = 0; index < shapes.count; index++) {
        kb_body_id id = kb_world_body_at(view->world, index);
        kb_body_state state = {0};
        bool present = kb_world_get_bodies(view->world, &id, 1, &state) == KB_OK;
        if (!kb_in_sample(replay, KB_SAMPLE_BODIES, index) &&
            (state.type != KB_BODY_STATIC || extra_static++ >= MAX_EXTRA_STATIC))
            continue;
        kb_body_row row = {.index = index};
        if (present) {
            row = describe_body(replay, &columns, id, &state);
            row.sensor = sensor_state(&sensors, index);
            row.name = kb_replay_name(replay, KB_BODIES, index);
            row.listed = index < counts.listed_bodies;
            row.color = replay->colors.at[index];
            row.hit_at = replay->hit_times.at[index];
            describe_role(view->play, id, &row);
            add_hook(replay, view, id, &row);
            add_laser(replay, view->play, id, &row);
        }
        kb_tape_add(&replay->frames, KB_BODY_ROWS, &row);
    }
}

static void add_jumpers(kb_replay *replay, const kb_play *play) {
    kb_jumper_columns jumpers = kb_play_jumper_columns(play);
    kb_fit_sample(replay, KB_SAMPLE_JUMPERS, jumpers.count);
    for (uint32_t i = 0; i < jumpers.count; i++) {
        if (!kb_in_sample(replay, KB_SAMPLE_JUMPERS, i))
            continue;
        kb_jumper_row row = {.altitude = jumpers.altitude[i], .ground = jumpers.ground[i]};
        row.name = kb_replay_name(replay, KB_JUMPERS, i);
        row.phase = kb_replay_text(replay, kb_jump_phase_name((kb_jump_phase)jumpers.phase[i]));
        kb_tape_add(&replay->frames, KB_JUMPER_ROWS, &row);
    }
}

// Temporary things (hooks and lasers, with their bodies) are added after the permanent ones, so
// that those keep their row indices from frame to frame.
void kb_record_world(kb_replay *replay, const kb_scene_view *view) {
    kb_scene_counts counts = kb_scene_count(replay->scene);
    kb_paths lasers = kb_play_laser_paths(view->play);
    kb_fit_sample(replay, KB_SAMPLE_ROPES, (uint64_t)counts.rope_segments + counts.ropes);
    kb_fit_sample(replay, KB_SAMPLE_PATHS,
                  view->paths.segments + view->paths.count + lasers.segments + lasers.count);
    for (uint32_t rope = 0; rope < counts.ropes; rope++)
        if (kb_in_sample(replay, KB_SAMPLE_ROPES, rope))
            add_rope(replay, view->world, view->ropes[rope],
                     (kb_rope_row){.name = kb_replay_name(replay, KB_ROPES, rope)});
    add_beams(replay, &view->paths, counts.beams);
    add_bodies(replay, view);
    add_jumpers(replay, view->play);
}
