// Points that are local to a hull are in the frame of its points, and not in its principal frame.
#include "play/arena.h"

// The hull is a wedge that lies well off the origin of its points, with a flat underside at y = 1.
static const kb_vec3 wedge[] = {{2, 1, -1}, {6, 1, -1}, {2, 1, 3}, {2, 2, -1}};
static const kb_vec3 wedge_centre = {3, 1.25F, 0}, place = {10, 0, 5};

// The body is turned 90 degrees about y, which takes +z to +x, and +x to -z.
static kb_vec3 in_world(kb_vec3 local) {
    return kb_add(place, kb_v3(local.z, local.y, -local.x));
}

static kb_body_id add_wedge(kb_body_type type) {
    kb_geometry *hull;
    assert_ok(kb_hull_create(NULL, wedge, COUNT_OF(wedge), &hull));
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_HULL;
    def.geometry = hull;
    def.type = type;
    def.mass = 70;
    def.position = place;
    def.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), 90);
    kb_body_id id;
    assert_ok(kb_world_add_bodies(world, &def, 1, &id));
    kb_geometry_release(hull);
    return id;
}

static void ropes_are_tied_to_its_points(void) {
    open_arena();
    const kb_body_id body = add_wedge(KB_BODY_DYNAMIC), ball = add_ball(kb_v3(0, 9, 0), 1);
    kb_rope_def defs[2] = {kb_default_rope_def(), kb_default_rope_def()};
    defs[0].body = defs[1].anchor_body = body;
    defs[0].body_anchor = wedge[1];
    defs[1].body = ball;
    defs[1].anchor = wedge[2];
    kb_rope_id ids[2];
    kb_vec3 ends[2];
    assert_ok(kb_world_add_ropes(world, defs, 2, ids));
    assert_ok(kb_world_get_rope_points(world, ids[0], ends, 2));
    expect_vector(ends[1], in_world(wedge[1]), 1e-4F);
    assert_ok(kb_world_get_rope_points(world, ids[1], ends, 2));
    expect_vector(ends[0], in_world(wedge[2]), 1e-4F);
}

static void beams_and_poses_follow_its_points(void) {
    world_def.history = 1;
    open_arena();
    kb_emitter_def emitter = kb_default_emitter_def();
    emitter.body = add_wedge(KB_BODY_DYNAMIC);
    emitter.beam.origin = wedge[3];
    kb_paths paths;
    assert_ok(kb_world_add_beams(world, &emitter, 1, NULL));
    assert_ok(kb_world_cast_stored(world, &paths));
    expect_vector(paths.points[0], in_world(wedge[3]), 1e-4F);
    expect_vector(paths.points[1], in_world(kb_add(wedge[3], kb_v3(0, 0, 50))), 1e-3F);

    set_velocity(emitter.body, kb_v3(0, 50, 0));
    step(1);
    kb_pose pose;
    assert_ok(kb_world_interpolate(world, &emitter.body, 1, 0.5F, &pose));
    expect_vector(pose.position, kb_add(place, kb_v3(0, 0.5F, 0)), 1e-4F);
    expect_vector(kb_rotate(pose.rotation, kb_v3(0, 0, 1)), kb_v3(1, 0, 0), 1e-5F);
}

static void a_laser_fires_from_its_points(void) {
    open_arena();
    kb_player_def player = kb_default_player_def();
    kb_laser_def laser = kb_default_laser_def();
    laser.body = player.body = add_wedge(KB_BODY_DYNAMIC);
    laser.beam.origin = wedge[0];
    laser.muzzle = wedge[2];
    laser.draw_offset = 0;
    assert_ok(kb_play_add_players(play, &player, 1));
    assert_ok(kb_play_add_lasers(play, &laser, 1));
    press(player.body, KB_BUTTON_FIRE);
    step(1);
    kb_drawn_path drawn;
    assert_ok(kb_play_draw_laser(play, player.body, 0, &drawn));
    expect_vector(event_of(KB_EVENT_SHOT, 0).position, in_world(wedge[0]), 1e-4F);
    expect_vector(drawn.points[0], in_world(wedge[2]), 1e-4F);
    expect_vector(drawn.points[1], in_world(kb_add(wedge[0], kb_v3(0, 0, 50))), 1e-3F);
}

static kb_hook_state shoot_up(kb_body_id body) {
    kb_hook_def def = kb_instant_hook_def();
    def.body = body;
    assert_ok(kb_play_add_hooks(play, &def, 1));
    aim(body, kb_v3(0, 1, 0));
    press(body, KB_BUTTON_HOOK);
    step(2);
    kb_hook_state state;
    assert_ok(kb_play_get_hooks(play, &body, 1, &state));
    return state;
}

// The rope is 5 m long, so only the farther of the two hooks swings.
static void hooks_hold_where_they_hit(void) {
    open_arena();
    add_wedge(KB_BODY_STATIC);
    for (int far = 0; far < 2; far++) {
        const kb_vec3 hit = in_world(far ? kb_v3(5, 1, -0.5F) : kb_v3(2.5F, 1, 2));
        const kb_hook_state hook =
            shoot_up(add_ball(kb_sub(hit, kb_v3(0, far ? 5.05F : 4.95F, 0)), 70));
        expect_vector(hook.rope_state.anchor, hit, 1e-4F);
        assert_int_equal(hook.phase, far ? KB_HOOK_SWINGING : KB_HOOK_GRAPPLING);
    }
}

static void a_hook_pulls_at_its_centre_of_mass(void) {
    open_arena();
    const kb_body_id body = add_wedge(KB_BODY_DYNAMIC);
    add_box(KB_BODY_STATIC, kb_v3(0, 11, 0), kb_v3(50, 1, 50));
    const kb_hook_state hook = shoot_up(body);
    expect_vector(hook.rope_state.anchor, in_world(kb_v3(wedge_centre.x, 10, wedge_centre.z)),
                  1e-4F);
    assert_true(body_of(body).motion.velocity.y > 0.1F);
    expect_vector(body_of(body).motion.angular_velocity, kb_v3(0, 0, 0), 0);
}

static void a_blast_pushes_its_centre_of_mass(void) {
    open_arena();
    const kb_body_id body = add_wedge(KB_BODY_DYNAMIC);
    kb_blast blast = kb_default_blast();
    blast.position = kb_sub(in_world(wedge_centre), kb_v3(0, blast.radius / 2, 0));
    assert_ok(kb_play_queue_blasts(play, &blast, 1));
    step(1);
    expect_vector(body_of(body).motion.velocity, kb_v3(0, blast.impulse / 2 / 70, 0), 1e-3F);
}

int main(void) {
    const rule_test tests[] = {
        RULE(ropes_are_tied_to_its_points),       RULE(beams_and_poses_follow_its_points),
        RULE(a_laser_fires_from_its_points),      RULE(hooks_hold_where_they_hit),
        RULE(a_hook_pulls_at_its_centre_of_mass), RULE(a_blast_pushes_its_centre_of_mass),
    };
    return run_rule_tests(tests, COUNT_OF(tests));
}
