// The input of world.open is what its description says.
#include "testing.h"

#include "workloads/landscape.h"

#include <kinebench/contacts.h>

typedef struct fixture {
    kb_landscape land;
    kb_world *world;
} fixture;

static fixture open_fixture(uint32_t size, uint64_t seed) {
    fixture f;
    kb_world_def def = kb_default_world_def();
    assert_ok(kb_generate_landscape(&f.land, size, seed, NULL));
    assert_ok(kb_world_create(&def, &f.world));
    assert_ok(kb_add_blueprint(f.world, &f.land.blueprint));
    return f;
}

static void close_fixture(fixture *f) {
    kb_world_destroy(f->world);
    kb_free_landscape(&f->land);
}

static kb_body_state state_of(const fixture *f, uint32_t index) {
    kb_body_id id = kb_world_body_at(f->world, index);
    kb_body_state state;
    assert_ok(kb_world_get_bodies(f->world, &id, 1, &state));
    return state;
}

static void the_size_counts_the_props_and_sets_the_area(void **state) {
    (void)state;
    const uint32_t sizes[] = {1, 2, 7, 1000, 4001};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        fixture f = open_fixture(sizes[i], 1);
        uint32_t count = kb_world_body_columns(f.world).shapes.count;
        assert_int_equal(count, KB_FIRST_PROP + (sizes[i] < KB_SITES ? KB_SITES : sizes[i]));
        for (uint32_t body = 0; body < count; body++)
            assert_int_equal(state_of(&f, body).type,
                             body < KB_GROUND ? KB_BODY_DYNAMIC : KB_BODY_STATIC);
        float side = f.land.blueprint.ground.side;
        assert_float_equal(side * side, 10 * kb_max((float)sizes[i], 1000), 0.1);
        close_fixture(&f);
    }
}

static void the_ground_is_where_its_height_says(void **state) {
    (void)state;
    const uint32_t sizes[] = {1, 7, 1001};
    kb_random random = {1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        fixture f = open_fixture(sizes[i], 2);
        uint32_t ground_hits = 0;
        for (int ray = 0; ray < 200; ray++) {
            kb_beam beam = kb_default_beam();
            beam.origin = kb_random_point(&random, kb_v3(-50, 9, -50), kb_v3(50, 9, 50));
            beam.direction = kb_v3(0, -1, 0);
            kb_paths paths;
            assert_ok(kb_world_cast(f.world, &beam, 1, &paths));
            assert_int_equal(paths.paths[0].hit_count, 1);
            uint32_t hit = paths.paths[0].first + 1;
            if (paths.bodies[hit] != KB_GROUND)
                continue;
            ground_hits++;
            assert_float_equal(paths.points[hit].y,
                               kb_ground_height(&f.land.blueprint.ground, beam.origin), 1e-3);
        }
        assert_true(ground_hits > 150);
        close_fixture(&f);
    }
}

// Movers, crates, the ground and props are kinds 0 to 3.
static int kind_of(uint32_t body) {
    return (body >= KB_FIRST_CRATE) + (body >= KB_GROUND) + (body >= KB_FIRST_PROP);
}

static void step_with_input(fixture *f, kb_landscape_input *input) {
    kb_body_id movers[KB_MOVERS];
    for (uint32_t i = 0; i < KB_MOVERS; i++)
        movers[i] = kb_world_body_at(f->world, KB_FIRST_MOVER + i);
    kb_generate_landscape_input(input, &f->land, f->world);
    assert_ok(kb_world_apply_forces(f->world, movers, KB_MOVERS, input->forces));
    assert_ok(kb_world_step(f->world));
}

static void movers_meet_props_and_searches_find_things(void **state) {
    (void)state;
    fixture f = open_fixture(2000, 3);
    static kb_landscape_input input;
    uint32_t touched[4] = {0}, hit[4] = {0}, found[4] = {0};
    for (int step = 0; step < 150; step++) {
        step_with_input(&f, &input);
        kb_contact_events events = kb_world_contact_events(f.world);
        for (uint32_t i = 0; i < events.count; i++)
            if (kind_of(events.events[i].a.index) == 0)
                touched[kind_of(events.events[i].b.index)]++;
    }
    assert_true(touched[0] > 50 && touched[2] >= KB_MOVERS && touched[3] > 100);
    assert_int_equal(touched[1], 0);

    float speeds = 0;
    for (uint32_t i = 0; i < KB_MOVERS; i++) {
        speeds += kb_length(state_of(&f, KB_FIRST_MOVER + i).motion.velocity);
        kb_paths paths;
        assert_ok(kb_world_cast(f.world, &input.rays[i].beam, 1, &paths));
        if (paths.paths[0].hit_count)
            hit[kind_of(paths.bodies[paths.paths[0].first + 1])]++;
    }
    assert_true(speeds / KB_MOVERS > 1);
    assert_true(hit[2] > 50 && hit[3] > 20);

    kb_overlaps overlaps;
    assert_ok(kb_world_query(f.world, input.queries, KB_MOVER_QUERIES, &overlaps));
    for (uint32_t i = 0; i < overlaps.first[overlaps.count]; i++)
        found[kind_of(overlaps.bodies[i])]++;
    assert_true(found[0] > KB_MOVER_QUERIES && found[2] > 40 && found[3] > 50);
    close_fixture(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_counts_the_props_and_sets_the_area),
        cmocka_unit_test(the_ground_is_where_its_height_says),
        cmocka_unit_test(movers_meet_props_and_searches_find_things),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
