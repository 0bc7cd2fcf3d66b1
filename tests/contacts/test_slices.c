// A world large enough that its pairs, islands and events are cut into many jobs. However they are
// cut and ordered, each step must give what one thread does.
#include "stage.h"

enum {
    SIDE = 40,
    BODIES = SIDE * SIDE,
    STEPS = 16,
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

static void every_cut_gives_the_same_steps_and_events(void **unused) {
    (void)unused;
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    const kb_scheduler schedulers[WORLDS] = {
        {0}, {.parallel_for = run_backward, .workers = 64}, kb_pool_scheduler(pool)};
    static kb_body_id ids[BODIES]; // the same in each world
    kb_world *worlds[WORLDS];
    for (int i = 0; i < WORLDS; i++)
        worlds[i] = make_crowd(schedulers[i], ids);
    uint32_t began = 0, ended = 0;
    for (size_t step = 0; step < STEPS; step++) {
        for (int i = 0; i < WORLDS; i++) {
            assert_ok(kb_world_remove_bodies(worlds[i], &ids[step * 53], 3));
            run(worlds[i], 1);
            expect_same_step(worlds[i], worlds[0]);
        }
        assert_true(info_of(worlds[0]).pairs > 3 * 1024);
        began += kb_world_contact_events(worlds[0]).count;
        ended += kb_world_ended_contacts(worlds[0]).count;
    }
    assert_true(began > BODIES && ended > BODIES / 2);
    for (int i = 0; i < WORLDS; i++)
        kb_world_destroy(worlds[i]);
    kb_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_gives_the_same_steps_and_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
