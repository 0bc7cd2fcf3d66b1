// Capsules lie still, slide over seams and curves, and hit only what they meet.
#include "stage.h"

#define HALF_TURN 3.14159265F

static kb_quat lying(float heading) {
    return kb_quat_multiply(kb_quat_from_axis(kb_v3(0, 1, 0), heading),
                            kb_quat_from_axis(kb_v3(0, 0, 1), 90));
}

static kb_body_def log_at(kb_vec3 position, float radius, float half_height, float heading) {
    kb_body_def def = capsule(position, radius, half_height);
    def.rotation = lying(heading);
    return def;
}

static kb_vec3 axis_of(const kb_world *world, kb_body_id id) {
    return kb_quat_axes(state_of(world, id).pose.rotation).y;
}

static void a_tilted_capsule_lies_down(void **unused) {
    (void)unused;
    for (int floor = 0; floor < FLOOR_MAKES; floor++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = capsule(kb_v3(0, 1.2F, 0), 0.3F, 0.6F);
        def.rotation = (kb_quat){0, 0, 0.2F, 1};
        kb_body_id id = add(world, def);
        add_floor(world, floor);
        run(world, 400);
        assert_between(place_of(world, id).y, 0.298, 0.301);
        assert_near(axis_of(world, id).y, 0, 0.002);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static void a_lying_capsule_stays_where_it_is(void **unused) {
    (void)unused;
    kb_random random = {51};
    for (int i = 0; i < 60; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        float radius = kb_random_between(&random, 0.04F, 0.4F);
        kb_body_def def =
            log_at(kb_random_point(&random, kb_v3(-1, radius, -1), kb_v3(1, radius, 1)), radius,
                   kb_random_between(&random, 0.05F, 1.5F),
                   i & 4 ? kb_random_between(&random, 0, 180) : 0);
        def.position.z = i & 8 ? 0 : def.position.z; // along a seam
        add_floor(world, i % FLOOR_MAKES);
        kb_body_id id = add(world, def);
        run(world, 40);
        assert_near(kb_length(kb_sub(place_of(world, id), def.position)), 0, 0.002);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

// A log lies across two rails or in the groove between them, and a plank lies across them.
static void capsules_carry_loads(void **unused) {
    (void)unused;
    for (int i = 0; i < 8; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def load =
            log_at(kb_v3(0.1F, i & 1 ? 0.4F : sqrtf(0.16F - 0.09F), 0), 0.2F, 1, i & 1 ? 90 : 0);
        if (i % 4 == 3)
            load = box(kb_v3(0.1F, 0.3F, 0), kb_v3(0.5F, 0.1F, 1));
        kb_body_id id = i & 4 ? add(world, load) : (kb_body_id){0};
        for (int side = -1; side <= 1; side += 2)
            add(world, fixed(log_at(kb_v3(0, 0, 0.3F * (float)side), 0.2F, i & 2 ? 0.5F : 2, 0)));
        id = i & 4 ? id : add(world, load);
        run(world, 60);
        assert_near(kb_length(kb_sub(place_of(world, id), load.position)), 0, 0.003);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static void a_capsule_tips_only_if_its_centre_is_past_the_edge(void **unused) {
    (void)unused;
    for (int i = 0; i < 16; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, i & 1 ? sheet(4, 1) : fixed(box(kb_v3(0, -1, 0), kb_v3(2, 1, 2))));
        kb_body_id id = add(world, log_at(kb_v3(i & 2 ? 2.05F : 1.95F, 0.1F, 0.3F), 0.1F, 0.8F,
                                          15 * (float)(i >> 2)));
        run(world, 150);
        assert_between(place_of(world, id).y, i & 2 ? -100 : 0.098, i & 2 ? -1 : 0.101);
        kb_world_destroy(world);
    }
}

static void seams_catch_no_capsule(void **unused) {
    (void)unused;
    kb_random random = {52};
    for (int i = 0; i < 64; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, i & 1 ? FLOOR_OF_TILES : FLOOR_OF_TRIANGLES);
        float radius = kb_random_between(&random, 0.08F, 0.4F), speed = i & 2 ? 20 : 2;
        kb_body_def def = log_at(kb_v3(-4, radius, 0), radius, 0.5F, 22.5F * (float)(i >> 3));
        if (i & 4) {
            def = capsule(kb_v3(-4, radius + 0.5F, 0), radius, 0.5F);
            def.lock_rotation[0] = def.lock_rotation[2] = true;
        }
        def.friction = 0;
        def.velocity = kb_v3(speed, 0, speed * kb_random_between(&random, -0.2F, 0.2F));
        kb_body_id id = add(world, def);
        run(world, (int)(400 / speed));
        assert_near(kb_length(kb_sub(velocity_of(world, id), def.velocity)), 0, 0.005 * speed);
        assert_near(place_of(world, id).y, def.position.y, 0.003);
        kb_world_destroy(world);
    }
}

static void a_capsule_rolls_without_loss(void **unused) {
    (void)unused;
    for (int floor = 0; floor < FLOOR_MAKES; floor++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, floor);
        kb_body_def def = log_at(kb_v3(-4, 0.2F, 0.3F), 0.2F, 0.7F, 90);
        def.velocity.x = 4;
        def.angular_velocity.z = -20;
        kb_body_id id = add(world, def);
        run(world, 100);
        assert_near(kb_length(kb_sub(velocity_of(world, id), def.velocity)), 0, 0.04);
        assert_near(place_of(world, id).y, 0.2, 0.002);
        kb_world_destroy(world);
    }
}

// It lies along the pipe, and should then keep as much of its energy as a ball does.
static void a_half_pipe_takes_no_more_from_a_capsule(void **unused) {
    (void)unused;
    enum {
        FACETS = 96
    };
    kb_vec3 points[FACETS + 1];
    for (int i = 0; i <= FACETS; i++) {
        float angle = HALF_TURN * (float)i / FACETS;
        points[i] = kb_v3(-5 * cosf(angle), 5 - 5 * sinf(angle), 0);
    }
    for (int i = 0; i < 4; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_track(world, points, FACETS, i & 1);
        float radius = i & 2 ? 0.1F : 0.3F, arm = 4.999F - radius;
        kb_body_def def =
            log_at(kb_v3(-arm * cosf(0.35F), 5 - arm * sinf(0.35F), 0.1F), radius, 0.8F, 90);
        def.friction = 0;
        kb_body_id id = add(world, def);
        run(world, 119);
        kb_vec3 velocity = velocity_of(world, id);
        double height = place_of(world, id).y + kb_dot(velocity, velocity) / (2 * GRAVITY);
        assert_between((height - radius) / (def.position.y - radius), 0.88, 1);
        kb_world_destroy(world);
    }
}

// A bar turns about y, a centimetre over a sphere, a box, a capsule or a mesh; or a centimetre into
// it.
static void a_rotor_hits_only_what_it_reaches(void **unused) {
    (void)unused;
    for (int i = 0; i < 32; i++) {
        kb_world *world = world_with_gravity(0);
        bool hits = i & 4;
        kb_vec3 at = {0, hits ? -0.28F : -0.31F, 0.8F};
        kb_body_def posts[] = {ball(at, 0.2F), box(at, kb_v3(0.2F, 0.2F, 0.2F)),
                               log_at(at, 0.2F, 0.1F, 30), sheet(1, 0.4F)};
        posts[3].position = kb_add(at, kb_v3(0, 0.2F, 0));
        kb_body_def bar = log_at(kb_v3(0, 0, 0), 0.1F, 1, 0);
        if (i & 16) {
            kb_convex parts[] = {part_of(log_at(kb_v3(0.7F, 0, 0), 0.1F, 0.3F, 0)),
                                 part_of(box(kb_v3(-0.7F, 0, 0), kb_v3(0.3F, 0.1F, 0.1F)))};
            bar = compound(kb_v3(0, 0, 0), parts, 2);
        }
        bar.angular_velocity.y = i & 8 ? 30 : 8;
        add(world, fixed(posts[i % 4]));
        kb_body_id id = add_and_release(world, bar);
        assert_int_equal(run(world, 40) > 0, hits);
        if (!hits)
            assert_near(kb_length(velocity_of(world, id)), 0, 0);
        kb_world_destroy(world);
    }
}

static void planar_capsules_part_in_their_plane(void **unused) {
    (void)unused;
    for (int i = 0; i < 12; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def a = log_at(kb_v3(0, 0, 0), 0.1F, 0.5F, 0);
        kb_body_def b = i & 1 ? box(kb_v3(0.1F, 0.1F, 0), kb_v3(0.4F, 0.4F, 0.05F))
                              : capsule(kb_v3(0.1F, 0.3F, 0), 0.1F, 0.5F);
        b.position.z = i & 2 ? 0.02F : 0;
        b.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), 20 * (float)(i >> 2));
        a.planar = b.planar = true;
        kb_body_id ids[] = {add(world, a), add(world, b)};
        run(world, 60);
        kb_vec3 between = kb_sub(place_of(world, ids[1]), place_of(world, ids[0]));
        assert_between(hypotf(between.x, between.y), i & 1 ? 0.48 : 0.4, 5);
        assert_near(between.z, b.position.z, 0);
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tilted_capsule_lies_down),
        cmocka_unit_test(a_lying_capsule_stays_where_it_is),
        cmocka_unit_test(capsules_carry_loads),
        cmocka_unit_test(a_capsule_tips_only_if_its_centre_is_past_the_edge),
        cmocka_unit_test(seams_catch_no_capsule),
        cmocka_unit_test(a_capsule_rolls_without_loss),
        cmocka_unit_test(a_half_pipe_takes_no_more_from_a_capsule),
        cmocka_unit_test(a_rotor_hits_only_what_it_reaches),
        cmocka_unit_test(planar_capsules_part_in_their_plane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
