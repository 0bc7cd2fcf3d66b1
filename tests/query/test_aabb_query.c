// The index of idle bodies under random edits of a body store, against testing every AABB.
#include "query/aabb_query.h"
#include "support/scene.h"

enum {
    BODIES = 600,
    MESHES = 12, // the first bodies
    QUERIES = 150,
};

typedef struct fixture {
    kb_runtime runtime;
    kb_random random;
    kb_vec3 centre;
    kb_body_store bodies;
    kb_idle_index index;
    kb_aabb_query query;
    test_scene terrains;
    float columns[6][QUERIES];
    uint64_t checksum, found;
} fixture;

static kb_vec3 random_point(fixture *f) {
    return kb_add(f->centre, kb_random_point(&f->random, kb_v3(-20, -5, -20), kb_v3(20, 5, 20)));
}

static void add_mesh_body(fixture *f, kb_placed_mesh placed) {
    kb_mesh_builder builder = {0};
    assert_ok_on_retry(kb_add_mesh(&f->index.meshes, &f->runtime, &builder, &placed));
    kb_free_mesh_builder(&builder, &f->runtime);
}

// Adds, kills or moves a body, and makes it static, sleeping or awake.
static void edit_body(fixture *f, uint32_t body) {
    kb_body_store *bodies = &f->bodies;
    const kb_vec3 position = random_point(f);
    const kb_quat rotation = kb_random_rotation(&f->random);
    const uint32_t choice = kb_random_below(&f->random, 6);
    const bool was_mesh = bodies->shape[body] == KB_SHAPE_MESH, solid = body >= MESHES;
    const kb_shape shape = body % 2 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    bodies->shape[body] = solid ? shape : KB_SHAPE_MESH;
    if (choice == 0)
        bodies->shape[body] = KB_SHAPE_NONE;
    kb_put3(bodies->position, body, position);
    kb_put4(bodies->rotation, body, rotation);
    kb_put3(bodies->size, body, body % 2 ? kb_v3(1, 0.25F, 2) : kb_v3(1, 1, 1));
    bodies->flags[body] = solid && choice > 2 ? KB_FLAG_DYNAMIC : 0;
    (solid && choice == 5 ? kb_bitset_add : kb_bitset_remove)(&bodies->awake, body);
    kb_bitset_add(&bodies->unindexed, body);
    if (was_mesh && choice == 0)
        kb_remove_mesh(&f->index.meshes, &f->runtime, body);
    else if (was_mesh)
        kb_move_mesh(&f->index.meshes, body, position, rotation);
    else if (!solid && choice != 0)
        add_mesh_body(f,
                      (kb_placed_mesh){f->terrains.bodies[body].mesh, position, rotation, body, 0});
}

// Every tenth is empty.
static kb_boxes make_queries(fixture *f) {
    for (uint32_t i = 0; i < QUERIES; i++) {
        kb_vec3 low = random_point(f);
        kb_vec3 high = kb_add(low, kb_random_point(&f->random, kb_v3(0, 0, 0), kb_v3(6, 6, 6)));
        const float values[6] = {low.x, low.y, low.z, high.x, i % 10 ? high.y : low.y - 1, high.z};
        for (int c = 0; c < 6; c++)
            f->columns[c][i] = values[c];
    }
    return (kb_boxes){QUERIES,
                      {f->columns[0], f->columns[1], f->columns[2]},
                      {f->columns[3], f->columns[4], f->columns[5]}};
}

static bool query_touches(const fixture *f, uint32_t i, kb_aabb aabb) {
    bool touches = i % 10 != 0;
    for (int axis = 0; axis < 3; axis++)
        touches &=
            f->columns[axis][i] <= aabb.high[axis] && aabb.low[axis] <= f->columns[3 + axis][i];
    return touches;
}

static kb_transform transform_of(const fixture *f, uint32_t body) {
    return (kb_transform){kb_get3(f->bodies.position, body),
                          kb_quat_axes(kb_get4(f->bodies.rotation, body))};
}

static kb_aabb tight_aabb(const fixture *f, uint32_t body) {
    kb_transform transform = transform_of(f, body);
    if (body < MESHES)
        return kb_corners_aabb(&f->terrains.bodies[body].mesh, &transform);
    kb_vec3 half = kb_get3(f->bodies.size, body);
    half = body % 2 ? kb_box_half_aabb(transform.axes, half) : half;
    return kb_make_aabb(kb_sub(transform.position, half), kb_add(transform.position, half));
}

// Takes the next pair if it is this one.
static bool take(kb_pairs *pairs, uint32_t a, uint32_t b) {
    if (pairs->count == 0 || pairs->pairs->a != a || pairs->pairs->b != b)
        return false;
    *pairs = (kb_pairs){pairs->pairs + 1, pairs->count - 1};
    return true;
}

static void note(fixture *f, kb_pairs pairs) {
    if (pairs.count > 0)
        f->checksum = kb_checksum(f->checksum, pairs.pairs, pairs.count * sizeof(kb_pair));
    f->found += pairs.count;
}

static void check_bodies(fixture *f, const kb_boxes *queries, unsigned which) {
    kb_pairs found;
    assert_ok_on_retry(
        kb_find_idle_bodies(&f->query, &f->runtime, &f->index, which, queries, &found));
    note(f, found);
    kb_aabb tight[BODIES];
    for (uint32_t body = 0; body < BODIES; body++) {
        unsigned kind = f->bodies.flags[body] ? KB_SLEEPING_BODIES : KB_STATIC_BODIES;
        bool wanted = f->bodies.shape[body] != KB_SHAPE_NONE && (which & kind) &&
                      !kb_bitset_has(&f->bodies.awake, body);
        tight[body] = wanted ? tight_aabb(f, body) : kb_empty_aabb();
    }
    const float margin = 0.01F + 1e-5F * kb_magnitude(f->centre);
    for (uint32_t i = 0; i < QUERIES; i++) {
        for (uint32_t body = 0; body < BODIES; body++) {
            if (take(&found, i, body))
                assert_true(query_touches(f, i, kb_enlarge_aabb(&tight[body], margin)));
            else if (query_touches(f, i, tight[body]))
                fail_msg("AABB %u missed body %u", i, body);
        }
    }
    assert_int_equal(found.count, 0);
}

static kb_triangle triangle_of(const fixture *f, uint32_t body, uint32_t number) {
    kb_transform transform = {kb_get3(f->bodies.position, body),
                              kb_quat_axes(kb_quat_normalize(kb_get4(f->bodies.rotation, body)))};
    return kb_make_triangle(&f->terrains.bodies[body].mesh, &transform, number, body, 0);
}

static void check_triangles(fixture *f, const kb_boxes *queries) {
    const kb_mesh_store *store = &f->index.meshes;
    uint32_t meshes[QUERIES];
    for (uint32_t i = 0; i < QUERIES; i++)
        meshes[i] = store->instances.at[i % store->instances.count].mesh->baked.body;
    kb_pairs found;
    assert_ok_on_retry(
        kb_find_triangles(&f->query, &f->runtime, &f->index, queries, meshes, &found));
    note(f, found);
    for (uint32_t i = 0; i < QUERIES; i++) {
        kb_vec3 low, high;
        kb_mesh_aabb(&f->index, meshes[i], &low, &high);
        kb_aabb given = kb_make_aabb(low, high), tight = tight_aabb(f, meshes[i]);
        assert_memory_equal(&given, &tight, sizeof tight);
        for (uint32_t n = 0; n < f->terrains.bodies[meshes[i]].mesh.triangle_count; n++) {
            kb_triangle t = triangle_of(f, meshes[i], n);
            bool touches = t.has_area && query_touches(f, i, kb_triangle_aabb(t.a, t.b, t.c));
            assert_int_equal(take(&found, i, n), touches);
            const kb_vec3 expected[3] = {t.a, t.b, t.c};
            kb_vec3 corners[3];
            kb_triangle_corners(&f->index, meshes[i], n, corners);
            assert_memory_equal(corners, expected, sizeof corners);
        }
    }
    assert_int_equal(found.count, 0);
}

static void tear_down(fixture *f) {
    kb_free_aabb_query(&f->query, &f->runtime);
    kb_free_idle_index(&f->index, &f->runtime);
    kb_bodies_free(&f->runtime, &f->bodies);
    free_scene(&f->terrains);
}

typedef struct plan {
    float distance; // from the origin
    uint32_t rounds, cells;
} plan;

static uint64_t edit_and_search(const kb_runtime *runtime, const void *input) {
    const plan *p = input;
    fixture f = {.random = {7}, .centre = {p->distance, 100, -p->distance}};
    assert_ok(kb_resolve_runtime(runtime, &f.runtime));
    for (uint32_t i = 0; i < MESHES; i++) {
        kb_mesh mesh =
            add_terrain(&f.terrains, f.centre, 1 + i * p->cells / MESHES, 2, i % 2)->mesh;
        if (i % 3 == 0) // a triangle without area
            ((uint32_t *)mesh.indices)[1] = mesh.indices[0];
    }
    assert_ok_on_retry(kb_bodies_reserve(&f.runtime, &f.bodies, BODIES));
    f.bodies.count = BODIES;
    for (uint32_t round = 0; round < p->rounds; round++) {
        for (uint32_t body = 0; body < BODIES; body++)
            if (round % 10 == 0 || kb_random_below(&f.random, body < MESHES ? 8 : 60) == 0)
                edit_body(&f, body);
        assert_ok_on_retry(kb_update_idle_index(&f.index, &f.runtime, &f.bodies));
        assert_int_equal(f.bodies.unindexed.count, 0);
        kb_boxes queries = make_queries(&f);
        check_bodies(&f, &queries, 1 + round % 3);
        check_triangles(&f, &queries);
    }
    assert_true(f.found > 50 * p->rounds);
    tear_down(&f);
    return f.checksum;
}

static void edits_near_and_far_from_the_origin(void **state) {
    (void)state;
    expect_same_bits_everywhere(edit_and_search, &(plan){0, 20, 12});
    expect_same_bits_everywhere(edit_and_search, &(plan){900000, 8, 12});
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    refuse_each_allocation(edit_and_search, &(plan){0, 2, 1});
}

static void bodies_fall_asleep_without_allocating(void **state) {
    (void)state;
    for (uint32_t r = 0; r < runtime_count(); r++) {
        fixture f = {.random = {r}};
        kb_runtime counting = counting_runtime(runtime_at(r));
        assert_ok(kb_resolve_runtime(&counting, &f.runtime));
        assert_ok(kb_bodies_reserve(&f.runtime, &f.bodies, BODIES));
        f.bodies.count = BODIES;
        for (uint32_t body = MESHES; body < BODIES; body++)
            edit_body(&f, body);
        assert_ok(kb_update_idle_index(&f.index, &f.runtime, &f.bodies));
        assert_ok(kb_reserve_for_sleepers(&f.index, &f.runtime, &f.bodies));
        const uint64_t allocations = allocations_made();
        for (uint32_t body = MESHES; body < BODIES; body++) {
            if (!kb_bitset_has(&f.bodies.awake, body))
                continue;
            kb_bitset_remove(&f.bodies.awake, body);
            kb_bitset_add(&f.bodies.unindexed, body);
            assert_ok(kb_update_idle_index(&f.index, &f.runtime, &f.bodies));
        }
        assert_int_equal(allocations_made(), allocations);
        kb_boxes queries = make_queries(&f);
        check_bodies(&f, &queries, KB_SLEEPING_BODIES);
        tear_down(&f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_near_and_far_from_the_origin),
        cmocka_unit_test(bodies_fall_asleep_without_allocating),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
