// Contacts as part of a world: sleep, events, ropes, copies, threads and memory.
#include "stage.h"

#include <stdlib.h>

static void sleepers_wake_for_every_cause(void **unused) {
    (void)unused;
    for (int cause = 0; cause < 9; cause++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_id floor = add(world, cause & 1 ? sheet(2, 9) : ground());
        kb_body_id under = add(world, cube(0, 0.5F, 0)), over = add(world, cube(0, 1.5F, 0));
        kb_body_id aside = add(world, cube(4, 0.5F, 0));
        run(world, 60);
        kb_vec3 before = place_of(world, over), push = {200, 0, 0};
        run(world, 5);
        assert_int_equal(info_of(world).sleeping, 3);
        assert_true(place_of(world, over).y == before.y);

        kb_pose away = {{0, -30, 0}, kb_no_rotation()};
        kb_body_def shot = ball(kb_v3(-2, 1.5F, 0), 0.3F);
        shot.velocity.x = 20;
        kb_rope_def rope = kb_default_rope_def();
        rope.body = over;
        rope.anchor = kb_v3(0, 5, 0);
        rope.length = 1;
        rope.stiffness = 50;
        if (cause < 2)
            assert_ok(kb_world_remove_bodies(world, &floor, 1));
        else if (cause < 5)
            assert_ok(kb_world_set_poses(world, cause < 4 ? &floor : &under, 1, &away));
        else if (cause == 5)
            assert_ok(kb_world_kill_bodies(world, &under, 1));
        else if (cause == 6)
            assert_ok(kb_world_apply_forces(world, &over, 1, &push));
        else if (cause == 7)
            add(world, shot);
        else
            assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
        run(world, 10);
        assert_between(kb_length(kb_sub(place_of(world, over), before)), 0.1, 10);
        assert_int_equal(state_of(world, aside).sleeping, cause >= 4);
        kb_world_destroy(world);
    }
}

static void a_lift_wakes_and_carries_its_load(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def def = ground();
    def.type = KB_BODY_KINEMATIC;
    kb_body_id lift = add(world, def), load = add(world, cube(0, 0.5F, 0));
    run(world, 60);
    assert_true(state_of(world, load).sleeping);
    kb_motion creep = {{0, 0.01F, 0}, {0, 0, 0}};
    assert_ok(kb_world_set_motions(world, &lift, 1, &creep));
    run(world, 250);
    assert_near(place_of(world, load).y, 0.55, 0.002);
    kb_world_destroy(world);
}

static void a_contact_begins_once_with_its_full_speed(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_body_def def = ball(kb_v3(0, 1, 0), 0.5F);
    def.velocity = kb_v3(12, -5, 0);
    def.friction = 0;
    kb_body_id floor = add(world, ground()), id = add(world, def);
    int steps = 1;
    while (run(world, 1) == 0 && steps < 10)
        steps++;
    assert_between(steps, 5, 6);
    kb_contact_event event = kb_world_contact_events(world).events[0];
    assert_memory_equal(&event.a, &id, sizeof id);
    assert_memory_equal(&event.b, &floor, sizeof floor);
    assert_near(event.speed, 13, 1e-3);
    assert_near(event.normal.y, -1, 1e-6);
    assert_near(kb_length(kb_sub(event.point, kb_v3(1.2F, 0, 0))), 0, 0.01);
    assert_int_equal(run(world, 20), 0);
    kb_world_destroy(world);
}

static void a_rope_drags_a_box_against_friction(void **unused) {
    (void)unused;
    for (int pull = 5; pull < 9; pull += 3) { // friction holds 5.886 N
        kb_world *world = world_with_gravity(GRAVITY);
        kb_rope_def rope = kb_default_rope_def();
        add(world, ground());
        rope.body = add(world, cube(0, 0.5F, 0));
        rope.anchor = kb_v3(50, 0.5F, 0);
        rope.length = 1;
        rope.stiffness = 10;
        rope.max_force = (float)pull;
        assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
        run(world, 100);
        assert_near(place_of(world, rope.body).x, 2 * fmax(pull - 0.6 * GRAVITY, 0), 0.04);
        assert_near(place_of(world, rope.body).y, 0.5, 0.002);
        kb_world_destroy(world);
    }
}

static void one_body_takes_hundreds_of_contacts(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_body_def tray = box(kb_v3(9.5F, 0.2F, 9.5F), kb_v3(11, 0.2F, 11));
    tray.mass = 400;
    for (int z = 0; z < 20; z++)
        for (int x = 0; x < 20; x++)
            add(world, ball(kb_v3((float)x, 0.8F, (float)z), 0.4F));
    add(world, tray);
    add(world, ground());
    assert_int_equal(run(world, 1), 401);
    run(world, 100);
    for (uint32_t i = 0; i < 400; i++)
        assert_near(place_of(world, kb_world_body_at(world, i)).y, 0.8, 0.01);
    kb_world_destroy(world);
}

// Small islands, a large one, an overflow, a mesh, a rope, and every kind of pair.
static kb_world *busy_world(kb_runtime runtime, int wall_width, bool roped) {
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime;
    kb_world *world = world_from(def);
    kb_random random = {5};
    add_wall(world, wall_width, 10, 30);
    for (int i = 0; i < wall_width / 12; i++)
        add_wall(world, 10, 10, 35 + 3 * (float)i);
    add(world, fixed(box(kb_v3(0, -1, 60), kb_v3(200, 1, 40))));
    add(world, sheet(30, 1));
    add(world, box(kb_v3(8, 0.2F, 8), kb_v3(3, 0.2F, 3)));
    kb_rope_def rope = kb_default_rope_def();
    for (int i = 0; i < 2 * wall_width; i++) {
        kb_body_def body = cube(0, 0, 0);
        body.shape = i % 3 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        body.position = kb_random_point(&random, kb_v3(-4, 0.5F, -4), kb_v3(4, 6, 4));
        body.rotation = kb_random_rotation(&random);
        body.velocity = kb_scale(kb_random_direction(&random), 8);
        body.restitution = i % 5 ? 0 : 0.6F;
        body.planar = i % 7 == 0;
        rope.body = add(world, body);
    }
    rope.length = 2;
    rope.stiffness = 20;
    rope.segments = 3;
    assert_ok(kb_world_add_ropes(world, &rope, roped, NULL));
    return world;
}

static void every_isa_and_thread_count_gives_the_same_bits(void **unused) {
    (void)unused;
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    for (int roped = 0; roped < 2; roped++) {
        uint64_t expected = 0;
        for (kb_isa isa = KB_ISA_SCALAR; isa <= KB_ISA_NEON; isa++) {
            if (!kb_isa_usable(isa))
                continue;
            kb_runtime runtime = {.isa = isa};
            if (isa != KB_ISA_SCALAR)
                runtime.scheduler = kb_pool_scheduler(pool);
            kb_world *world = busy_world(runtime, 100, roped);
            uint32_t began = run(world, 30);
            uint64_t checksum = kb_checksum(kb_world_checksum(world), &began, sizeof began);
            expected = expected ? expected : checksum;
            assert_int_equal(checksum, expected);
            kb_world_destroy(world);
        }
    }
    kb_pool_destroy(pool);
}

static void a_copy_steps_to_the_same_bits(void **unused) {
    (void)unused;
    kb_world *world = busy_world((kb_runtime){0}, 12, true),
             *copy = busy_world((kb_runtime){0}, 30, false);
    run(copy, 3);
    for (int round = 0; round < 4; round++) {
        assert_ok(kb_world_copy(copy, world));
        assert_int_equal(run(copy, 20), run(world, 20));
        assert_int_equal(kb_world_checksum(copy), kb_world_checksum(world));
    }
    kb_world_destroy(world);
    kb_world_destroy(copy);
}

typedef struct ledger {
    long calls, failing_call, bytes;
} ledger;

static void *allocate(void *self, size_t size) {
    ledger *l = self;
    if (++l->calls == l->failing_call)
        return NULL;
    l->bytes += (long)size;
    return aligned_alloc(64, size);
}

static void release(void *self, void *memory, size_t size) {
    ((ledger *)self)->bytes -= (long)size;
    free(memory);
}

static kb_runtime runtime_on(ledger *l) {
    return (kb_runtime){.allocator = {.allocate = allocate, .release = release, .self = l}};
}

static void a_steady_pile_allocates_nothing(void **unused) {
    (void)unused;
    ledger l = {0};
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime_on(&l);
    def.sleeping = false;
    kb_world *world = world_from(def);
    add(world, ground());
    for (int i = 0; i < 30; i++)
        add_wall(world, 10, 10, 3 * (float)i);
    run(world, 10);
    long calls = l.calls;
    run(world, 30);
    assert_int_equal(l.calls, calls);
    assert_between((double)l.bytes / 3000, 0, 2048);
    kb_world_destroy(world);
    assert_int_equal(l.bytes, 0);
}

static void running_out_of_memory_leaks_nothing(void **unused) {
    (void)unused;
    kb_status status = KB_OUT_OF_MEMORY;
    for (long failing = 1; status != KB_OK; failing++) {
        ledger l = {0};
        kb_world *world = busy_world(runtime_on(&l), 4, true);
        l.failing_call = l.calls + failing;
        status = kb_world_step(world);
        assert_true(status == KB_OK || status == KB_OUT_OF_MEMORY);
        l.failing_call = 0;
        run(world, 2);
        assert_true(info_of(world).manifolds > 40);
        kb_world_destroy(world);
        assert_int_equal(l.bytes, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleepers_wake_for_every_cause),
        cmocka_unit_test(a_lift_wakes_and_carries_its_load),
        cmocka_unit_test(a_contact_begins_once_with_its_full_speed),
        cmocka_unit_test(a_rope_drags_a_box_against_friction),
        cmocka_unit_test(one_body_takes_hundreds_of_contacts),
        cmocka_unit_test(every_isa_and_thread_count_gives_the_same_bits),
        cmocka_unit_test(a_copy_steps_to_the_same_bits),
        cmocka_unit_test(a_steady_pile_allocates_nothing),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
