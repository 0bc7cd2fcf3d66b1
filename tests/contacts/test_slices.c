// A world large enough that its pairs, islands and events are cut into many jobs. However they are
// cut and ordered, each step must give what one thread does.
#include "stage.h"

enum {
    SIDE = 40,
    BODIES = SIDE * SIDE,
    STEPS = 16,
    STACKS = 550,
    YARD_BODIES = 4 * STACKS,
    YARD_STEPS = 28,
    WORLDS = 3
};

static void run_backward(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                         void *context) {
    (void)self;
    for (uint32_t job = (count - 1) / grain + 1; job-- > 0;)
        fn(context, job * grain, count - job * grain > grain ? (job + 1) * grain : count, job % 64);
}

// Balls that jostle on a mesh, with some heavy ones and some compounds among them, and a rail
// that pushes them.
static kb_world *make_crowd(kb_scheduler scheduler, kb_body_id *ids) {
    kb_world_def def = kb_default_world_def();
    def.runtime.scheduler = scheduler;
    kb_world *world = world_from(def);
    add(world, sheet(10, 5));
    kb_body_def rail = box(kb_v3(-20.5F, 0.5F, 0), kb_v3(0.5F, 0.5F, 20));
    rail.type = KB_BODY_KINEMATIC;
    rail.velocity = kb_v3(1, 0, 0);
    add(world, rail);
    const kb_convex parts[] = {part_of(ball(kb_v3(-0.2F, 0, 0), 0.3F)),
                               part_of(ball(kb_v3(0.2F, 0, 0), 0.3F))};
    for (uint32_t i = 0; i < BODIES; i++) {
        const uint32_t place = i * 7 % BODIES, row = place / SIDE; // neighbours are in other jobs
        kb_vec3 at = {(float)(place % SIDE) - 19.5F, 0.5F, (float)row - 19.5F};
        kb_body_def body = i % 23 == 0 ? compound(at, parts, 2) : ball(at, 0.5F);
        body.mass = i % 31 == 0 ? 50 : 1;
        body.velocity = kb_v3((float)(i % 5) - 2, i % 11 == 0 ? 9 : 0, (float)(i % 3) - 1);
        ids[i] = i % 23 == 0 ? add_and_release(world, body) : add(world, body);
    }
    return world;
}

static void expect_same_step(const kb_world *found, const kb_world *expected) {
    assert_int_equal(kb_world_checksum(found), kb_world_checksum(expected));
    assert_int_equal(info_of(found).pairs, info_of(expected).pairs);
    assert_int_equal(info_of(found).islands, info_of(expected).islands);
    const kb_contact_events began = kb_world_contact_events(expected);
    assert_int_equal(kb_world_contact_events(found).count, began.count);
    if (began.count)
        assert_memory_equal(kb_world_contact_events(found).events, began.events,
                            began.count * sizeof *began.events);
    const kb_body_pairs ended = kb_world_ended_contacts(expected);
    assert_int_equal(kb_world_ended_contacts(found).count, ended.count);
    if (ended.count)
        assert_memory_equal(kb_world_ended_contacts(found).pairs, ended.pairs,
                            ended.count * sizeof *ended.pairs);
}

typedef kb_world *make_fn(kb_scheduler scheduler, kb_body_id *ids);

// `ids` are the same in each world.
static kb_pool *make_worlds(make_fn *make, kb_world **worlds, kb_body_id *ids) {
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    const kb_scheduler schedulers[WORLDS] = {
        {0}, {.parallel_for = run_backward, .workers = 64}, kb_pool_scheduler(pool)};
    for (int i = 0; i < WORLDS; i++)
        worlds[i] = make(schedulers[i], ids);
    return pool;
}

static void destroy_worlds(kb_world **worlds, kb_pool *pool) {
    for (int i = 0; i < WORLDS; i++)
        kb_world_destroy(worlds[i]);
    kb_pool_destroy(pool);
}

static void every_cut_gives_the_same_steps_and_events(void **unused) {
    (void)unused;
    static kb_body_id ids[BODIES];
    kb_world *worlds[WORLDS];
    kb_pool *pool = make_worlds(make_crowd, worlds, ids);
    uint32_t began = 0, ended = 0;
    for (size_t step = 0; step < STEPS; step++) {
        for (int i = 0; i < WORLDS; i++) {
            assert_ok(kb_world_remove_bodies(worlds[i], &ids[step * 53], 3));
            run(worlds[i], 1);
            expect_same_step(worlds[i], worlds[0]);
        }
        if (step % 4 == 2) // a copy plans again, and must keep a large island's colours
            assert_ok(kb_world_copy(worlds[1], worlds[0]));
        assert_true(info_of(worlds[0]).pairs > 3 * 1024);
        began += kb_world_contact_events(worlds[0]).count;
        ended += kb_world_ended_contacts(worlds[0]).count;
    }
    assert_true(began > BODIES && ended > BODIES / 2);
    destroy_worlds(worlds, pool);
}

// Short stacks, laid a layer at a time, so that each island's bodies are in different jobs. Some
// are jointed, some are roped to a ball, and boxes fall on others after they have gone to sleep.
static kb_world *make_yard(kb_scheduler scheduler, kb_body_id *ids) {
    kb_world_def def = kb_default_world_def();
    def.runtime.scheduler = scheduler;
    def.dt = 1 / 30.0F;
    def.substeps = 4;
    kb_world *world = world_from(def);
    add(world, fixed(box(kb_v3(0, -1, 0), kb_v3(200, 1, 200))));
    for (uint32_t i = 0; i < YARD_BODIES; i++) {
        const uint32_t stack = i % STACKS, layer = i / STACKS, row = stack / 25;
        kb_vec3 at = {3 * (float)(stack % 25), 0.5F + (float)layer, 3 * (float)row};
        if (layer == 3 && stack % 4 > 1)
            at.y += 2 + 0.3F * (float)(stack % 7);
        ids[i] = add(world, cube(at.x, at.y, at.z));
        if (layer == 1 && stack % 4 == 0) {
            kb_joint_def joint = kb_default_joint_def();
            joint.body = ids[i];
            joint.other = ids[stack];
            joint.anchor = kb_v3(at.x, 1, at.z);
            assert_ok(kb_world_add_joints(world, &joint, 1, NULL));
        }
        if (layer == 3) {
            kb_rope_def rope = kb_default_rope_def();
            rope.body = stack % 4 == 1 ? ids[i] : add(world, ball(kb_v3(at.x, 18, at.z), 0.2F));
            rope.anchor = kb_v3(at.x, 20, at.z);
            rope.length = stack % 4 == 1 ? 16.5F : 2;
            rope.segments = 2;
            rope.mass = 1;
            rope.stiffness = 50;
            assert_ok(kb_world_add_ropes(world, &rope, 1, NULL));
        }
    }
    return world;
}

static void every_cut_puts_the_same_islands_to_sleep_and_wakes_them(void **unused) {
    (void)unused;
    static kb_body_id ids[YARD_BODIES];
    kb_world *worlds[WORLDS];
    kb_pool *pool = make_worlds(make_yard, worlds, ids);
    uint32_t slept = 0, woke = 0;
    for (size_t step = 0; step < YARD_STEPS; step++) {
        const uint32_t before = info_of(worlds[0]).sleeping;
        for (int i = 0; i < WORLDS; i++) {
            run(worlds[i], 1);
            expect_same_step(worlds[i], worlds[0]);
        }
        const uint32_t now = info_of(worlds[0]).sleeping;
        slept += now > before ? now - before : 0;
        woke += now < before ? before - now : 0;
    }
    assert_true(slept > STACKS && woke > STACKS / 4);
    destroy_worlds(worlds, pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_gives_the_same_steps_and_events),
        cmocka_unit_test(every_cut_puts_the_same_islands_to_sleep_and_wakes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
