// The calls of rays.h: their results on known shapes, bad input, memory and threads.
#include "ray_batch.h"

#include <float.h>
#include <pthread.h>

enum {
    RAYS = 300,
    THREADS = 4
};

static const kb_vec3 zero = {0, 0, 0};

static void known_hits(void **state) {
    (void)state;
    static const kb_vec3 corners[] = {{-1, 3, -1}, {1, 3, -1}, {1, 3, 1}, {-1, 3, 1}};
    static const uint32_t indices[] = {0, 0, 0, 0, 1, 2, 0, 2, 3}; // the first has no area
    test_scene scene = {0};
    add_sphere(&scene, kb_v3(0, 0, 5), 1)->layer = 1;
    add_box(&scene, kb_v3(0, 0, 9), kb_v3(1, 1, 1));
    add_mesh(&scene, zero, (kb_mesh){corners, 4, indices, 1});
    add_mesh(&scene, zero, (kb_mesh){corners, 4, indices, 3});
    const kb_vec3 up = {0, 1, 0}, down = {0, -1, 0}, ahead = {0, 0, 7}, back = {0, 0, -1};
    const kb_ray_def rays[] = {
        kb_default_ray_def(),
        {zero, ahead, 50, 1, KB_NO_BODY},
        {zero, ahead, 50, KB_ALL_LAYERS, 0},
        {zero, ahead, 50, KB_ALL_LAYERS, KB_MAX_ITEMS}, // no body has this index
        ray_of(zero, ahead, 4),
        ray_of(zero, ahead, 3.5F),
        ray_of(kb_v3(0, 0, 5), ahead, 50), // from inside the sphere
        ray_of(kb_v3(-0.5F, 0, 0), up, 50),
        ray_of(kb_v3(0.5F, 5, 0), down, 50),
        ray_of(zero, up, 50),             // on the shared edge
        ray_of(kb_v3(0, 3, 0), down, 50), // from on the mesh
    };
    const kb_ray_hit sphere = {4, back, 0, KB_NO_TRIANGLE}, box = {8, back, 1, KB_NO_TRIANGLE};
    const kb_ray_hit hits[COUNT_OF(rays)] = {sphere,
                                             box,
                                             box,
                                             sphere,
                                             sphere,
                                             {3.5F, zero, KB_NO_BODY, KB_NO_TRIANGLE},
                                             {3, back, 1, KB_NO_TRIANGLE},
                                             {3, down, 3, 2},
                                             {2, up, 3, 1},
                                             {3, down, 3, 1},
                                             {50, zero, KB_NO_BODY, KB_NO_TRIANGLE}};
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_index *index = make_index(runtime_at(r), &scene);
        kb_world *world = make_world(runtime_at(r), &scene, false);
        expect_hits((ray_target){.index = index}, rays, hits, COUNT_OF(rays));
        expect_hits((ray_target){.world = world}, rays, hits, COUNT_OF(rays));
        kb_index_destroy(index);
        kb_world_destroy(world);
    }
    free_scene(&scene);
}

static test_scene make_scene(kb_ray_def rays[RAYS]) {
    test_scene scene = make_field(FIELD_EVEN, 60, 1);
    add_terrain(&scene, scene.bodies[0].position, 6, 3, 0.5F);
    kb_random random = {2};
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_vec3 origin = point_near_a_body(&scene, &random, 3);
        rays[i] = ray_of(origin, kb_random_direction(&random), 30);
    }
    return scene;
}

// tests/beams checks thin beams on solids against the oracle, and rays must give their hits.
static uint64_t mixed_trial(const kb_runtime *runtime, const void *input) {
    kb_ray_def defs[RAYS];
    kb_ray_hit hits[RAYS];
    test_scene scene = make_scene(defs);
    const uint32_t count = *(const uint32_t *)input;
    const kb_rays rays = make_rays(defs, count);
    const ray_target targets[] = {{.index = make_index(runtime, &scene)},
                                  {.world = make_world(runtime, &scene, false)}};
    uint64_t checksum = 0;
    for (uint32_t i = 0; i < COUNT_OF(targets); i++) {
        cast_batch(targets[i], &rays, hits);
        expect_hits(targets[i], defs, hits, count);
        checksum = kb_checksum(checksum, hits, count * sizeof *hits);
    }
    kb_index_destroy(targets[0].index);
    kb_world_destroy(targets[1].world);
    free_rays(&rays);
    free_scene(&scene);
    return checksum;
}

static void solids_and_meshes_together(void **state) {
    (void)state;
    expect_same_bits_everywhere(mixed_trial, &(uint32_t){RAYS});
    expect_same_bits_everywhere(mixed_trial, &(uint32_t){3});
    refuse_each_allocation(mixed_trial, &(uint32_t){9});
}

static void expect_refusal(ray_target target, kb_ray_def bad, kb_status status) {
    kb_ray_def defs[RAYS];
    for (uint32_t i = 0; i < RAYS; i++)
        defs[i] = kb_default_ray_def();
    defs[RAYS - 2] = bad;
    defs[RAYS - 1].origin.x = status == KB_OVER_LIMIT ? NAN : 2e6F; // the first bad ray counts
    for (uint32_t count = RAYS - 1; count <= RAYS; count++) {
        kb_rays rays = make_rays(defs, count);
        rays.parallel = true;
        bool blocked[RAYS];
        assert_int_equal(kb_index_closest_hits(target.index, &rays, &(kb_ray_hits){0}), status);
        assert_int_equal(kb_world_any_hits(target.world, &rays, blocked), status);
        assert_int_equal(kb_index_any_hit(target.index, &bad, blocked), status);
        assert_int_equal(kb_world_closest_hit(target.world, &bad, &(kb_ray_hit){0}), status);
        free_rays(&rays);
    }
}

static void bad_rays_are_refused(void **state) {
    (void)state;
    const kb_vec3 ahead = {0, 0, 1};
    const kb_ray_def invalid[] = {ray_of(kb_v3(NAN, 0, 0), ahead, 1),
                                  ray_of(kb_v3(0, 0, INFINITY), ahead, 1),
                                  ray_of(zero, zero, 1),
                                  ray_of(zero, kb_v3(NAN, 1, 1), 1),
                                  ray_of(zero, kb_v3(1, -INFINITY, 1), 1),
                                  ray_of(zero, ahead, -1),
                                  ray_of(zero, ahead, NAN),
                                  ray_of(zero, ahead, INFINITY)};
    const test_scene empty = {0};
    for (uint32_t r = 0; r < runtime_count(); r++) {
        const ray_target both = {make_index(runtime_at(r), &empty),
                                 make_world(runtime_at(r), &empty, false)};
        for (uint32_t i = 0; i < COUNT_OF(invalid); i++)
            expect_refusal(both, invalid[i], KB_INVALID_ARGUMENT);
        expect_refusal(both, ray_of(kb_v3(0, -2e6F, 0), ahead, 1), KB_OVER_LIMIT);
        const kb_ray_def extreme[] = {ray_of(zero, kb_v3(FLT_MAX, FLT_MAX, 0), 0),
                                      ray_of(zero, kb_v3(0, FLT_TRUE_MIN, 0), 0)};
        const kb_ray_hit miss = {0, zero, KB_NO_BODY, KB_NO_TRIANGLE};
        expect_hits(both, extreme, (const kb_ray_hit[]){miss, miss}, 2);
        kb_index_destroy(both.index);
        kb_world_destroy(both.world);
    }
}

static void missing_arguments(void **state) {
    (void)state;
    test_scene scene = {0};
    add_sphere(&scene, kb_v3(0, 0, 5), 1);
    kb_index *index = make_index(NULL, &scene);
    kb_world *world = make_world(runtime_at(0), &scene, false);
    const kb_ray_def ray = kb_default_ray_def();
    const kb_rays whole = make_rays(&ray, 1);
    kb_rays bare = whole, incomplete = whole, too_many = whole;
    bare.layers = bare.skip = NULL;
    incomplete.direction[2] = NULL;
    too_many.count = KB_MAX_ITEMS + 1;
    bool blocked = false;
    float distance = 0;
    assert_ok(kb_index_closest_hits(index, &bare, &(kb_ray_hits){.distance = &distance}));
    assert_ok(kb_world_any_hits(world, &bare, &blocked));
    assert_true(distance == 4 && blocked);
    assert_ok(kb_index_any_hits(index, &(kb_rays){0}, NULL));
    assert_ok(kb_world_closest_hits(world, &(kb_rays){0}, NULL));
    assert_int_equal(kb_index_any_hits(index, &too_many, &blocked), KB_OVER_LIMIT);
    assert_int_equal(kb_world_any_hits(world, &too_many, &blocked), KB_OVER_LIMIT);
    const kb_status refused[] = {
        kb_index_any_hits(NULL, &whole, &blocked),       kb_index_any_hits(index, NULL, &blocked),
        kb_index_any_hits(index, &incomplete, &blocked), kb_index_closest_hits(index, &whole, NULL),
        kb_index_any_hit(NULL, &ray, &blocked),          kb_index_any_hit(index, NULL, &blocked),
        kb_index_closest_hit(index, &ray, NULL),         kb_world_any_hits(NULL, &whole, &blocked),
        kb_world_any_hits(world, NULL, &blocked),        kb_world_any_hits(world, &whole, NULL),
        kb_world_any_hit(NULL, &ray, &blocked),          kb_world_any_hit(world, NULL, &blocked)};
    for (uint32_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(refused[i], KB_INVALID_ARGUMENT);
    free_rays(&whole);
    kb_index_destroy(index);
    kb_world_destroy(world);
    free_scene(&scene);
}

typedef struct caster {
    const kb_index *index;
    const kb_rays *rays;
    const kb_ray_def *defs;
    const kb_ray_hit *expected;
    uint32_t right;
} caster;

static void *cast_repeatedly(void *context) {
    caster *c = context;
    for (uint32_t round = 0; round < 10; round++) {
        float distances[RAYS];
        if (kb_index_closest_hits(c->index, c->rays, &(kb_ray_hits){.distance = distances}) !=
            KB_OK)
            return NULL;
        for (uint32_t i = 0; i < RAYS; i++) {
            kb_ray_hit hit;
            c->right += kb_index_closest_hit(c->index, &c->defs[i], &hit) == KB_OK &&
                        hit.body == c->expected[i].body && hit.distance == distances[i] &&
                        hit.distance == c->expected[i].distance;
        }
    }
    return NULL;
}

// The last runtime has a pool, which only one outside thread may use, so no cast may touch it.
static void threads_share_an_index(void **state) {
    (void)state;
    kb_ray_def defs[RAYS];
    kb_ray_hit hits[RAYS];
    test_scene scene = make_scene(defs);
    const kb_runtime runtime = counting_runtime(runtime_at(runtime_count() - 1));
    kb_index *index = make_index(&runtime, &scene);
    const uint64_t allocations = allocations_made();
    const kb_rays rays = make_rays(defs, RAYS);
    cast_batch((ray_target){.index = index}, &rays, hits);
    pthread_t threads[THREADS];
    caster casters[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        casters[i] = (caster){index, &rays, defs, hits, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, cast_repeatedly, &casters[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(casters[i].right, 10 * RAYS);
    assert_int_equal(allocations_made(), allocations);
    free_rays(&rays);
    kb_index_destroy(index);
    free_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_hits),
        cmocka_unit_test(solids_and_meshes_together),
        cmocka_unit_test(bad_rays_are_refused),
        cmocka_unit_test(missing_arguments),
        cmocka_unit_test(threads_share_an_index),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
