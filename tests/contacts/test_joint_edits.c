// Joints in a world that changes: sleep, contacts between jointed bodies, deaths and copies.
#include "linkage.h"

#include "support/runtimes.h"

#define BODIES 48U
#define JOINTS 90U

// Two boxes on a hinge, asleep on the ground and apart, and a third that sleeps by itself.
typedef struct sleepers {
    kb_world *world;
    kb_body_id left, right, bystander;
    kb_joint_id hinge;
} sleepers;

static bool is_asleep(const kb_world *world, kb_body_id id) {
    return state_of(world, id).sleeping;
}

static sleepers put_to_sleep(void) {
    sleepers s = {.world = world_with_gravity(GRAVITY)};
    add(s.world, ground());
    s.left = add(s.world, cube(-1, 0.5F, 0));
    s.right = add(s.world, cube(1, 0.5F, 0));
    s.bystander = add(s.world, cube(9, 0.5F, 0));
    s.hinge = join(s.world, joint_at(KB_JOINT_HINGE, s.left, s.right, kb_v3(0, 0.5F, 0)));
    run(s.world, 1);
    assert_int_equal(info_of(s.world).islands, 2);
    run(s.world, 50);
    assert_int_equal(info_of(s.world).sleeping, 3);
    return s;
}

static void each_change_wakes_the_joints_island_and_no_other(void **state) {
    (void)state;
    for (int change = 0; change < 6; change++) {
        sleepers s = put_to_sleep();
        assert_ok(kb_world_set_joint_motors(s.world, &s.hinge, 1, &(kb_joint_motor){0, 0}));
        assert_true(is_asleep(s.world, s.right));
        if (change == 0)
            assert_ok(kb_world_apply_impulses(s.world, &s.left, 1, &(kb_vec3){0, 0.1F, 0}));
        if (change == 1)
            assert_ok(kb_world_set_joint_motors(s.world, &s.hinge, 1, &(kb_joint_motor){0, 1}));
        if (change == 2)
            assert_ok(kb_world_remove_joints(s.world, &s.hinge, 1));
        if (change == 3)
            join(s.world, joint_at(KB_JOINT_BALL, s.left, THE_WORLD, kb_v3(-1, 1, 0)));
        if (change == 4)
            assert_ok(kb_world_remove_bodies(s.world, &s.left, 1));
        if (change == 5)
            assert_ok(kb_world_set_types(s.world, &s.left, 1, KB_BODY_STATIC));
        run(s.world, 2);
        assert_false(is_asleep(s.world, s.right));
        assert_true(is_asleep(s.world, s.bystander));
        run(s.world, 60);
        assert_true(is_asleep(s.world, s.right));
        kb_world_destroy(s.world);
    }
}

static void a_motor_keeps_its_island_awake_however_slowly_it_runs(void **state) {
    (void)state;
    sleepers s = put_to_sleep();
    assert_ok(kb_world_set_joint_motors(s.world, &s.hinge, 1, &(kb_joint_motor){1e-4F, 0.1F}));
    run(s.world, 200);
    assert_false(is_asleep(s.world, s.left));
    assert_ok(kb_world_set_joint_motors(s.world, &s.hinge, 1, &(kb_joint_motor){0, 0.1F}));
    run(s.world, 50);
    assert_true(is_asleep(s.world, s.left));
    kb_world_destroy(s.world);
}

static void a_sleeper_follows_a_partner_that_is_moved_or_started(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = fixed(cube(0, 0, 0));
    def.rotation = kb_quat_from_axis(kb_v3(1, 1, 0), 70);
    kb_body_id mount = add(world, def), load = add(world, cube(0, -3, 0));
    join(world, joint_at(KB_JOINT_FIXED, load, mount, kb_v3(0, -1, 0)));
    run(world, 120);
    assert_true(is_asleep(world, load));
    assert_ok(kb_world_set_poses(world, &mount, 1, &(kb_pose){{10, 0, 0}, def.rotation}));
    run(world, 170);
    assert_near(kb_length(kb_sub(place_of(world, load), kb_v3(10, -3, 0))), 0, 0.001);
    assert_ok(kb_world_set_types(world, &mount, 1, KB_BODY_KINEMATIC));
    run(world, 120);
    assert_true(is_asleep(world, load));
    assert_ok(kb_world_set_motions(world, &mount, 1, &(kb_motion){.velocity = {0, 0, 0.001F}}));
    run(world, 500);
    assert_near(place_of(world, load).z, 0.01, 0.0001);
    assert_ok(kb_world_set_types(world, &mount, 1, KB_BODY_DYNAMIC));
    run(world, 50);
    assert_near(velocity_of(world, load).y, -GRAVITY, 0.01);
    kb_world_destroy(world);
}

static void a_slow_pendulum_does_not_sleep_at_the_top_of_its_swing(void **state) {
    (void)state;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_id bob = add(world, ball(kb_v3(0.03F, -20, 0), 0.5F));
    join(world, joint_at(KB_JOINT_BALL, bob, THE_WORLD, kb_v3(0, 0, 0)));
    run(world, 224); // half a period
    assert_near(place_of(world, bob).x, -0.03, 0.001);
    kb_world_destroy(world);
}

// A box on an upright slider falls through the ground that it is jointed to, or onto it.
static void jointed_bodies_collide_only_if_every_joint_lets_them(void **state) {
    (void)state;
    for (int mesh = 0; mesh < 2; mesh++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_id floor = add(world, mesh ? sheet(4, 1) : ground());
        kb_body_id body = add(world, cube(0, 1, 0));
        kb_joint_def def =
            limited(joint_at(KB_JOINT_SLIDER, body, floor, kb_v3(0, 1, 0)), -0.7F, 0);
        def.axis = kb_v3(0, 1, 0);
        def.collide = true;
        join(world, def);
        run(world, 80);
        assert_near(place_of(world, body).y, 0.5, 0.002);
        def.collide = false;
        kb_joint_id second = join(world, def);
        run(world, 80);
        assert_near(place_of(world, body).y, 0.3, 0.002);
        assert_int_equal(info_of(world).pairs, 0);
        assert_ok(kb_world_remove_joints(world, &second, 1));
        run(world, 80);
        assert_near(place_of(world, body).y, 0.5, 0.002);
        kb_world_destroy(world);
    }
}

static void a_joint_outlives_its_body_and_holds_no_new_one(void **state) {
    (void)state;
    sleepers s = put_to_sleep();
    kb_joint_state before = joint_state(s.world, s.hinge);
    assert_ok(kb_world_remove_bodies(s.world, &s.left, 1));
    kb_body_id heir = add(s.world, cube(-20, 0.5F, 0));
    assert_int_equal(heir.index, s.left.index);
    run(s.world, 20);
    kb_joint_state after = joint_state(s.world, s.hinge);
    assert_true(before.attached && !after.attached && kb_length(after.force) == 0);
    assert_near(kb_length(kb_sub(after.anchor, before.anchor)), 0, 1e-6);
    assert_near(place_of(s.world, heir).x, -20, 0.001);
    assert_ok(kb_world_kill_bodies(s.world, &heir, 1));
    kb_joint_id late = join(s.world, joint_at(KB_JOINT_BALL, s.right, heir, kb_v3(0, 0, 0)));
    assert_false(joint_state(s.world, late).attached);
    kb_world_info info;
    assert_ok(kb_world_remove_joints(s.world, (kb_joint_id[]){s.hinge, s.hinge}, 2));
    assert_ok(kb_world_get_info(s.world, &info));
    assert_int_equal(info.joints, 1);
    kb_world_destroy(s.world);
}

static void a_world_without_contacts_takes_joints_at_any_time(void **state) {
    (void)state;
    kb_world_def def = kb_default_world_def();
    def.contacts = false;
    kb_world *world = world_from(def);
    add(world, ground());
    kb_body_id held = add(world, cube(0, 1, 0)), free = add(world, cube(0, 1, 0));
    run(world, 25);
    kb_vec3 place = place_of(world, held);
    kb_joint_id joint = join(world, joint_at(KB_JOINT_FIXED, held, THE_WORLD, place));
    run(world, 175);
    assert_near(place_of(world, held).y, place.y, 0.001);
    assert_ok(kb_world_remove_joints(world, &joint, 1));
    run(world, 50);
    assert_near(velocity_of(world, held).y, -GRAVITY, 0.01);
    assert_near(velocity_of(world, free).y, -5 * GRAVITY, 0.01);
    assert_int_equal(info_of(world).pairs, 0);
    kb_world_destroy(world);
}

// Joints of every kind, many of which cannot all hold. A third are on one hub, so that its colours
// overflow.
typedef struct tangle {
    kb_random random;
    kb_body_id bodies[BODIES];
    kb_joint_id joints[JOINTS];
} tangle;

static kb_body_def random_body(kb_random *random) {
    kb_vec3 place = kb_random_point(random, kb_v3(-4, 1, -4), kb_v3(4, 4, 4));
    kb_body_def def = kb_random_below(random, 2)
                          ? capsule(place, kb_random_below(random, 4) ? 0.1F : 0.02F, 0.4F)
                          : box(place, kb_v3(0.2F, 0.3F, 0.4F));
    def.rotation = kb_random_rotation(random);
    def.mass = kb_random_between(random, 0.5F, 20);
    def.planar = kb_random_below(random, 12) == 0;
    def.lock_rotation[1] = kb_random_below(random, 12) == 0;
    return def;
}

static void add_random_joint(kb_world *world, tangle *t, uint32_t index) {
    kb_random *random = &t->random;
    kb_body_id body = t->bodies[1 + kb_random_below(random, BODIES - 1)];
    kb_body_id other = t->bodies[index % 3 ? kb_random_below(random, BODIES) : 0];
    assert_ok(kb_world_set_types(world, &body, 1, KB_BODY_DYNAMIC));
    kb_joint_def def =
        joint_at((kb_joint_kind)kb_random_below(random, 5), body,
                 other.index == body.index ? THE_WORLD : other, place_of(world, body));
    def.other_anchor = place_of(world, other);
    def.axis = kb_random_direction(random);
    def.cone = kb_random_between(random, 0, 180);
    def.collide = kb_random_below(random, 2);
    def = index % 4 ? def : motorised(def, 1, 20);
    def = index % 5 ? limited(def, -1, 2) : def;
    assert_ok_on_retry(kb_world_add_joints(world, &def, 1, &t->joints[index]));
}

static void edit_tangle(kb_world *world, tangle *t) {
    uint32_t joint = kb_random_below(&t->random, JOINTS);
    assert_ok(kb_world_remove_joints(world, &t->joints[joint], 1));
    add_random_joint(world, t, joint);
    kb_body_id *body = &t->bodies[1 + kb_random_below(&t->random, BODIES - 1)];
    uint32_t change = kb_random_below(&t->random, 4);
    if (change < 3) {
        assert_ok(kb_world_set_types(world, body, 1, (kb_body_type)change));
        return;
    }
    kb_body_def def = random_body(&t->random);
    def.restitution = 0.7F;
    assert_ok(kb_world_remove_bodies(world, body, 1));
    assert_ok_on_retry(kb_world_add_bodies(world, &def, 1, body));
}

static void step_once(kb_world *world) {
    kb_world_info before, after;
    assert_ok(kb_world_get_info(world, &before));
    kb_status status = kb_world_step(world);
    assert_ok(kb_world_get_info(world, &after));
    assert_ok(after.steps == before.steps ? kb_world_step(world) : status);
}

typedef struct tangle_setup {
    bool contacts;
    int steps;
    bool moves_to_copies; // it goes on in a copy of the world, every few steps
} tangle_setup;

static uint64_t step_tangle(const kb_runtime *runtime, const void *input) {
    const tangle_setup *setup = input;
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.contacts = setup->contacts;
    kb_world *worlds[2];
    for (int i = 0; i < 2; i++)
        assert_ok_on_retry(kb_world_create(&def, &worlds[i]));
    tangle t = {.random = {9}};
    kb_body_def bodies[BODIES + 1] = {[BODIES] = ground()};
    for (uint32_t i = 0; i < BODIES; i++)
        bodies[i] = random_body(&t.random);
    assert_ok_on_retry(kb_world_add_bodies(worlds[0], bodies, BODIES, t.bodies));
    assert_ok_on_retry(kb_world_add_bodies(worlds[0], bodies + BODIES, 1, NULL));
    for (uint32_t i = 0; i < JOINTS; i++)
        add_random_joint(worlds[0], &t, i);
    int now = 0;
    for (int step = 0; step < setup->steps; step++) {
        if (step % 4 == 1)
            edit_tangle(worlds[now], &t);
        if (setup->moves_to_copies && step % 3 == 1) {
            assert_ok_on_retry(kb_world_copy(worlds[1 - now], worlds[now]));
            now = 1 - now;
        }
        step_once(worlds[now]);
    }
    assert_between(widest_gap(worlds[now], t.joints, JOINTS), 0, 10);
    uint64_t checksum = kb_world_checksum(worlds[now]);
    for (int i = 0; i < 2; i++)
        kb_world_destroy(worlds[i]);
    return checksum;
}

static void an_edited_tangle_has_the_same_bits_everywhere_and_in_copies(void **state) {
    (void)state;
    for (int contacts = 0; contacts < 2; contacts++)
        expect_checksum_everywhere(
            step_tangle, &(tangle_setup){contacts, 40, true},
            step_tangle(runtime_at(0), &(tangle_setup){contacts, 40, false}));
}

static void a_refused_allocation_changes_nothing(void **state) {
    (void)state;
    refuse_each_allocation(step_tangle, &(tangle_setup){false, 2, true});
}

// It is one island, large enough to be shared among the workers.
static uint64_t step_net(const kb_runtime *runtime, const void *input) {
    (void)input;
    const uint32_t side = 30;
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.substeps = 4;
    kb_world *world = world_from(def);
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t column = i % side, row = i / side;
        kb_vec3 place = {(float)column, 0, (float)row};
        kb_body_id id = add(world, ball(place, 0.2F));
        if (column > 0)
            join(world, joint_at(KB_JOINT_BALL, id, kb_world_body_at(world, i - 1), place));
        join(world, limited(joint_at(KB_JOINT_SLIDER, id,
                                     row ? kb_world_body_at(world, i - side) : THE_WORLD, place),
                            0, 1));
    }
    run(world, 4);
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void a_net_has_the_same_bits_everywhere(void **state) {
    (void)state;
    expect_same_bits_everywhere(step_net, NULL);
}

// The solver may overflow, but nothing that a caller can read may be left not finite.
static void extreme_joints_leave_finite_numbers(void **state) {
    (void)state;
    const float masses[] = {1e-30F, 1, 1e30F}, reaches[] = {0, 1e-20F, 1e5F};
    for (uint32_t trial = 0; trial < 45; trial++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def body = box(kb_v3(0, 0, 0), kb_v3(1, 1e-3F, 1e-3F));
        body.mass = masses[trial % 3];
        body.angular_velocity = kb_v3(1e4F, 3e3F, 0);
        kb_body_id ids[] = {add(world, body), add(world, cube(0, 0, 0))};
        kb_joint_def def = joint_at((kb_joint_kind)(trial / 9), ids[0], ids[1],
                                    kb_v3(0, reaches[trial / 3 % 3], 0));
        kb_joint_id id = join(world, motorised(def, 3e38F, trial % 2 ? INFINITY : 0));
        run(world, 10);
        kb_joint_state joint = joint_state(world, id);
        assert_true(isfinite(joint.position + joint.swing + joint.gap));
        assert_true(isfinite(kb_magnitude(joint.force)) && isfinite(kb_magnitude(joint.torque)));
        for (int i = 0; i < 2; i++)
            assert_true(
                isfinite(kb_length(kb_add(place_of(world, ids[i]), velocity_of(world, ids[i])))));
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_wakes_the_joints_island_and_no_other),
        cmocka_unit_test(a_motor_keeps_its_island_awake_however_slowly_it_runs),
        cmocka_unit_test(a_sleeper_follows_a_partner_that_is_moved_or_started),
        cmocka_unit_test(a_slow_pendulum_does_not_sleep_at_the_top_of_its_swing),
        cmocka_unit_test(jointed_bodies_collide_only_if_every_joint_lets_them),
        cmocka_unit_test(a_joint_outlives_its_body_and_holds_no_new_one),
        cmocka_unit_test(a_world_without_contacts_takes_joints_at_any_time),
        cmocka_unit_test(an_edited_tangle_has_the_same_bits_everywhere_and_in_copies),
        cmocka_unit_test(a_refused_allocation_changes_nothing),
        cmocka_unit_test(a_net_has_the_same_bits_everywhere),
        cmocka_unit_test(extreme_joints_leave_finite_numbers),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
