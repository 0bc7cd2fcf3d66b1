// The awake set: an edit wakes what it touches and nothing else, and idle bodies cost no work.
#include "stage.h"

enum {
    BOX_FLOOR,
    MESH_FLOOR,
    KINEMATIC_FLOOR,
    FLOOR_KINDS
};

// 8 m square, with its top at y = 0.
static kb_body_def floor_at(int kind, float x) {
    kb_body_def def =
        kind == MESH_FLOOR ? sheet(4, 2) : fixed(box(kb_v3(0, -1, 0), kb_v3(4, 1, 4)));
    def.position.x = x;
    def.type = kind == KINEMATIC_FLOOR ? KB_BODY_KINEMATIC : KB_BODY_STATIC;
    return def;
}

static bool sleeps(const kb_world *world, kb_body_id id) {
    return state_of(world, id).sleeping;
}

static void move_by(kb_world *world, kb_body_id id, kb_vec3 by) {
    kb_pose pose = state_of(world, id).pose;
    pose.position = kb_add(pose.position, by);
    assert_ok(kb_world_set_poses(world, &id, 1, &pose));
}

static void an_edit_to_one_floor_leaves_the_other_asleep(void **unused) {
    (void)unused;
    for (int i = 0; i < FLOOR_KINDS * FLOOR_KINDS * 3; i++) {
        int kind = i / FLOOR_KINDS % FLOOR_KINDS, edit = i / FLOOR_KINDS / FLOOR_KINDS;
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, floor_at(i % FLOOR_KINDS, 0));
        kb_body_id edited = add(world, floor_at(kind, 1000));
        kb_body_id near = add(world, cube(1000, 0.5F, 0)), far = add(world, cube(0, 0.5F, 0));
        run(world, 60);
        assert_true(sleeps(world, near) && sleeps(world, far));
        if (edit == 0) {
            assert_ok(kb_world_remove_bodies(world, &edited, 1));
        } else if (edit == 1) {
            move_by(world, edited, kb_v3(0, -1, 0));
        } else { // a new floor, which the near box is 10 cm deep in
            kb_body_def raised = floor_at(kind, 1000);
            raised.position.y += 0.1F;
            add(world, raised);
        }
        for (int step = 0; step < 10; step++) {
            assert_true(sleeps(world, far));
            run(world, 1);
            assert_false(sleeps(world, near));
        }
        assert_near(place_of(world, near).y, edit == 2 ? 0.6 : 0.3, 0.02);
        assert_int_equal(info_of(world).sleeping, 1);
        kb_world_destroy(world);
    }
}

static void a_body_that_comes_and_goes_nearby_wakes_nothing(void **unused) {
    (void)unused;
    for (int i = 0; i < FLOOR_KINDS * 4; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, floor_at(i % FLOOR_KINDS, 0));
        kb_body_id sleeper = add(world, cube(0, 0.5F, 0));
        run(world, 60);
        // 5 cm clear of it. The mesh is above it, and the others are beside it.
        kb_body_def def = i / FLOOR_KINDS == 3 ? sheet(1, 4) : cube(1.05F, 0.5F, 0);
        def.position.y = i / FLOOR_KINDS == 3 ? 1.05F : 0.5F;
        def.type = i / FLOOR_KINDS == 3 ? KB_BODY_STATIC : (kb_body_type)(i / FLOOR_KINDS);
        kb_body_id visitor = add(world, def);
        for (int step = 0; step < 9; step++) {
            if (step == 3)
                move_by(world, visitor, kb_v3(0, 0, 0.3F));
            if (step == 6)
                assert_ok(kb_world_remove_bodies(world, &visitor, 1));
            run(world, 1);
            assert_true(sleeps(world, sleeper));
        }
        kb_world_destroy(world);
    }
}

static void a_call_that_changes_nothing_wakes_nothing(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_id ids[] = {add(world, floor_at(KINEMATIC_FLOOR, 0)), add(world, cube(0, 0.5F, 0))};
    run(world, 60);
    const kb_vec3 zeros[2] = {{0, 0, 0}, {0, 0, 0}};
    const kb_motion still[2] = {{zeros[0], zeros[0]}, {zeros[0], zeros[0]}};
    const kb_pose poses[] = {state_of(world, ids[0]).pose, state_of(world, ids[1]).pose};
    assert_ok(kb_world_apply_forces(world, ids, 2, zeros));
    assert_ok(kb_world_apply_impulses(world, ids, 2, zeros));
    assert_ok(kb_world_apply_torques(world, ids, 2, zeros));
    assert_ok(kb_world_set_motions(world, ids, 2, still));
    assert_ok(kb_world_set_poses(world, ids, 2, poses));
    assert_ok(kb_world_set_types(world, &ids[1], 1, KB_BODY_DYNAMIC));
    run(world, 1);
    assert_true(sleeps(world, ids[1]));
    kb_world_destroy(world);
}

static void an_island_wakes_whole_and_begins_no_contact_again(void **unused) {
    (void)unused;
    for (int kind = 0; kind < FLOOR_KINDS; kind++) {
        kb_world *world = world_with_gravity(GRAVITY);
        add(world, floor_at(kind, 0));
        kb_body_id ids[5];
        for (int i = 0; i < 5; i++)
            ids[i] = add(world, cube(0, 0.5F + (float)i, 0));
        run(world, 150);
        assert_int_equal(info_of(world).sleeping, 5);
        float top = place_of(world, ids[4]).y;
        assert_ok(kb_world_apply_impulses(world, &ids[2], 1, &(kb_vec3){0.001F, 0, 0}));
        for (int i = 0; i < 5; i++)
            assert_false(sleeps(world, ids[i]));
        // Without its old impulses the stack would sag.
        for (int step = 0; step < 10; step++) {
            assert_int_equal(run(world, 1), 0);
            assert_near(place_of(world, ids[4]).y, top, 5e-4);
        }
        run(world, 30);
        assert_int_equal(info_of(world).sleeping, 5);
        kb_world_destroy(world);
    }
}

static void a_struck_sleeper_stops_at_a_wall_that_it_had_no_pair_with(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    add(world, fixed(box(kb_v3(0.4F, 1, 0), kb_v3(0.01F, 1, 1))));
    kb_body_id sleeper = add(world, ball(kb_v3(0, 0.1F, 0), 0.1F));
    run(world, 60);
    assert_true(sleeps(world, sleeper));
    kb_body_def shot = ball(kb_v3(-0.21F, 0.1F, 0), 0.1F);
    shot.mass = 10;
    shot.velocity.x = 100;
    add(world, shot);
    run(world, 1);
    assert_between(place_of(world, sleeper).x, 0.1, 0.39);
    kb_world_destroy(world);
}

static void count_items(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                        void *context) {
    (void)grain;
    *(uint64_t *)self += count;
    fn(context, 0, count, 0);
}

// The items of every loop in 40 steps of 300 rolling balls, among side² overlapping static boxes
// and as many sleepers.
static uint64_t work_among(int side, kb_contact_info *info) {
    uint64_t items = 0;
    kb_world_def def = kb_default_world_def();
    def.runtime.scheduler = (kb_scheduler){count_items, &items, 2};
    kb_world *world = world_from(def);
    add(world, ground());
    for (int i = 0; i < 300; i++) {
        kb_body_def rolling = ball(kb_v3((float)i - 150, 0.3F, -10), 0.3F);
        rolling.velocity.z = -3;
        add(world, rolling);
    }
    for (int i = 0; i < side * side; i++) {
        int row = i / side;
        add(world, fixed(cube(0.9F * (float)(i % side), 5, 0.9F * (float)row)));
        add(world, cube(2 * (float)(i % side), 0.5F, 2 * (float)row));
    }
    run(world, 40);
    items = 0;
    run(world, 40);
    *info = info_of(world);
    kb_world_destroy(world);
    return items;
}

static void idle_bodies_add_no_work_and_static_ones_no_pairs(void **unused) {
    (void)unused;
    kb_contact_info few, many;
    uint64_t work = work_among(5, &few);
    assert_true(work > 0);
    assert_int_equal(work_among(70, &many), work);
    assert_int_equal(many.sleeping, 70 * 70);
    assert_int_equal(many.manifolds, 300);
    assert_int_equal(many.pairs, 300 + 70 * 70);
}

static kb_body_def random_body(kb_random *random) {
    kb_body_def def =
        box(kb_random_point(random, kb_v3(-3, 0.4F, -3), kb_v3(3, 3, 3)),
            kb_random_point(random, kb_v3(0.4F, 0.2F, 0.4F), kb_v3(0.7F, 0.3F, 0.7F)));
    uint32_t kind = kb_random_below(random, 8);
    if (kind == 0) {
        kb_vec3 position = def.position;
        def = sheet(2, 1);
        def.position = position;
    }
    def.type = kind < 2 ? KB_BODY_STATIC : kind == 2 ? KB_BODY_KINEMATIC : KB_BODY_DYNAMIC;
    return def;
}

// The same edit to each world, given the same state of `random`. Body 0 is the ground.
static void edit_at_random(kb_world *world, kb_random random) {
    kb_body_id id = kb_world_body_at(world, 1 + kb_random_below(&random, 30));
    uint32_t kind = id.generation ? kb_random_below(&random, 6) : 0;
    kb_vec3 v = kb_scale(kb_random_direction(&random), 0.5F);
    if (kind == 0)
        add(world, random_body(&random));
    else if (kind == 1)
        assert_ok(kb_world_remove_bodies(world, &id, 1));
    else if (kind == 2)
        assert_ok(kb_world_kill_bodies(world, &id, 1));
    else if (kind == 3)
        move_by(world, id, kb_v3(v.x, fabsf(v.y), v.z));
    else if (kind == 4)
        assert_ok(kb_world_apply_impulses(world, &id, 1, &v));
    else // refused for a mesh
        kb_world_set_types(world, &id, 1, (kb_body_type)kb_random_below(&random, 3));
}

// The oracle is a query: a sleeper must have something within the contact margin of it, and waking
// everything must not let it fall.
static uint32_t assert_sleepers_are_supported(kb_world *world, kb_world *woken) {
    kb_shapes shapes = kb_world_body_columns(world).shapes;
    assert_ok(kb_world_copy(woken, world));
    uint32_t sleepers = 0;
    for (uint32_t i = 0; i < shapes.count; i++) {
        kb_body_id id = kb_world_body_at(world, i);
        if (!id.generation || !sleeps(world, id))
            continue;
        kb_pose pose = state_of(world, id).pose;
        kb_query query = kb_box_query(
            pose.position,
            kb_v3(shapes.size[0][i] + 0.03F, shapes.size[1][i] + 0.03F, shapes.size[2][i] + 0.03F),
            pose.rotation);
        kb_overlaps found;
        assert_ok(kb_world_query(world, &query, 1, &found));
        assert_true(found.first[1] >= 2);
        assert_ok(kb_world_apply_impulses(woken, &id, 1, &(kb_vec3){0, -1e-6F, 0}));
        sleepers++;
    }
    run(woken, 2);
    for (uint32_t i = 0; i < shapes.count; i++) {
        kb_body_id id = kb_world_body_at(world, i);
        if (id.generation && sleeps(world, id) && info_of(world).islands == 0)
            assert_between(velocity_of(woken, id).y, -0.2, 0.2);
    }
    return sleepers;
}

static void random_edits_leave_no_sleeper_in_the_air_and_copies_in_step(void **unused) {
    (void)unused;
    uint32_t sleepers = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        kb_random random = {seed};
        kb_world *world = world_with_gravity(GRAVITY), *copy = world_with_gravity(0),
                 *woken = world_with_gravity(0);
        add(world, seed & 1 ? sheet(10, 10) : ground());
        for (int i = 0; i < 20; i++)
            add(world, random_body(&random));
        for (int round = 0; round < 40; round++) {
            kb_random edits = {kb_random_bits(&random)};
            edit_at_random(world, edits);
            assert_ok(kb_world_copy(copy, world)); // with an edit pending
            edits.state++;
            edit_at_random(world, edits);
            edit_at_random(copy, edits);
            int steps = round % 4 ? 3 : 90;
            assert_int_equal(run(world, steps), run(copy, steps));
            assert_int_equal(kb_world_checksum(world), kb_world_checksum(copy));
            sleepers += assert_sleepers_are_supported(world, woken);
        }
        kb_world_destroy(world);
        kb_world_destroy(copy);
        kb_world_destroy(woken);
    }
    assert_true(sleepers > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_to_one_floor_leaves_the_other_asleep),
        cmocka_unit_test(a_body_that_comes_and_goes_nearby_wakes_nothing),
        cmocka_unit_test(a_call_that_changes_nothing_wakes_nothing),
        cmocka_unit_test(an_island_wakes_whole_and_begins_no_contact_again),
        cmocka_unit_test(a_struck_sleeper_stops_at_a_wall_that_it_had_no_pair_with),
        cmocka_unit_test(idle_bodies_add_no_work_and_static_ones_no_pairs),
        cmocka_unit_test(random_edits_leave_no_sleeper_in_the_air_and_copies_in_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
