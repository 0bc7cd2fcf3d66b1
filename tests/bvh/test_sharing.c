// Meshes that copies of a world share or clone, and what a rollback costs.
#include "support/scene.h"
#include "world/state.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    LEVEL_CELLS = 64,
    LEVEL_BYTES = 2 * LEVEL_CELLS * LEVEL_CELLS * (int)sizeof(kb_triangle), // at least
    STATIC_BOXES = 2000,
};

typedef struct heap {
    atomic_size_t held, allocated; // bytes
} heap;

static void *allocate(void *self, size_t size) {
    heap *h = self;
    h->held += size;
    h->allocated += size;
    return aligned_alloc(64, size);
}

static void release(void *self, void *memory, size_t size) {
    ((heap *)self)->held -= size;
    free(memory);
}

static kb_world *world_on(heap *h, kb_isa isa) {
    kb_world_def def = kb_default_world_def();
    def.runtime = (kb_runtime){.isa = isa, .allocator = {allocate, release, h}};
    kb_world *world;
    assert_ok(kb_world_create(&def, &world));
    return world;
}

static kb_body_id add_sheet(kb_world *world, uint32_t cells, float height) {
    test_scene scene = {0};
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_MESH;
    def.type = KB_BODY_STATIC;
    def.position.y = height;
    def.mesh = add_terrain(&scene, def.position, cells, 1, 0)->mesh;
    kb_body_id id;
    assert_ok(kb_world_add_bodies(world, &def, 1, &id));
    free_scene(&scene);
    return id;
}

// The height of the first thing under a point high above the origin; NaN if there is none.
static float ground_of(kb_world *world) {
    kb_beam beam = kb_default_beam();
    beam.origin = kb_v3(0.25F, 40, 0.125F);
    beam.direction = kb_v3(0, -1, 0);
    kb_paths paths;
    bool hit = kb_world_cast(world, &beam, 1, &paths) == KB_OK && paths.paths[0].hit_count == 1;
    return hit ? paths.points[paths.paths[0].first + 1].y : NAN;
}

static void one_allocator_shares_and_either_world_may_go_first(void **state) {
    (void)state;
    for (int first = 0; first < 2; first++) {
        heap h = {0};
        kb_world *worlds[2] = {world_on(&h, KB_ISA_BEST), world_on(&h, KB_ISA_BEST)};
        add_sheet(worlds[0], LEVEL_CELLS, 2);
        size_t before = h.allocated;
        assert_ok(kb_world_copy(worlds[1], worlds[0]));
        assert_true(h.allocated - before < LEVEL_BYTES / 4);
        kb_world_destroy(worlds[first]);
        assert_true(ground_of(worlds[!first]) == 2);
        kb_world_destroy(worlds[!first]);
        assert_int_equal(h.held, 0);
    }
}

static void another_allocator_gets_a_clone(void **state) {
    (void)state;
    heap heaps[2] = {0};
    kb_world *from = world_on(&heaps[0], KB_ISA_BEST), *to = world_on(&heaps[1], KB_ISA_SCALAR);
    kb_body_id level = add_sheet(from, LEVEL_CELLS, 2);
    assert_ok(kb_world_set_poses(from, &level, 1, &(kb_pose){{0, 3, 0}, kb_no_rotation()}));
    assert_ok(kb_world_copy(to, from));
    assert_true(heaps[1].held > LEVEL_BYTES);
    assert_true(ground_of(to) == 3);

    // Another mesh with the same body must not be taken for the clone.
    assert_ok(kb_world_remove_bodies(from, &level, 1));
    assert_int_equal(add_sheet(from, LEVEL_CELLS - 1, 5).index, level.index);
    assert_ok(kb_world_copy(to, from));
    kb_world_destroy(from);
    assert_int_equal(heaps[0].held, 0);
    assert_true(ground_of(to) == 5);
    kb_world_destroy(to);
    assert_int_equal(heaps[1].held, 0);
}

static void add_static_boxes(kb_world *world) {
    kb_body_def *defs = allocate_array(STATIC_BOXES, sizeof *defs);
    for (uint32_t i = 0; i < STATIC_BOXES; i++) {
        defs[i] = kb_default_body_def();
        defs[i].shape = KB_SHAPE_BOX;
        defs[i].type = KB_BODY_STATIC;
        defs[i].position = kb_v3(10 + 2 * (float)i, 0, 0);
    }
    assert_ok(kb_world_add_bodies(world, defs, STATIC_BOXES, NULL));
    free(defs);
}

static void a_rollback_builds_nothing(void **state) {
    (void)state;
    for (int other = 0; other < 2; other++) {
        heap heaps[2] = {0};
        kb_world *world = world_on(&heaps[0], KB_ISA_BEST);
        kb_world *saved = world_on(&heaps[other], KB_ISA_BEST);
        kb_body_id level = add_sheet(world, LEVEL_CELLS, 2);
        add_static_boxes(world);
        const kb_shared_mesh *mesh = kb_mesh_of(&world->idle_index.meshes, level.index)->mesh;
        for (int round = 0; round < 4; round++) {
            size_t before = heaps[0].allocated + heaps[1].allocated;
            assert_ok(kb_world_copy(saved, world));
            add_sheet(world, 1, 9);
            assert_ok(kb_world_set_poses(world, &level, 1, &(kb_pose){{0, 1, 0}, {0, 1, 0, 1}}));
            assert_ok(kb_world_step(world));
            assert_true(ground_of(world) == 9);
            assert_ok(kb_world_copy(world, saved));
            assert_ok(kb_world_step(world));
            assert_true(ground_of(world) == 2);
            assert_ptr_equal(kb_mesh_of(&world->idle_index.meshes, level.index)->mesh, mesh);
            if (round > 1)
                assert_true(heaps[0].allocated + heaps[1].allocated - before < LEVEL_BYTES / 4);
        }
        assert_true(ground_of(saved) == 2);
        assert_null(saved->idle_index.build_scratch.columns.at); // it has never built a BVH
        kb_world_destroy(world);
        kb_world_destroy(saved);
    }
}

typedef struct user {
    kb_world *world, *spare;
    bool right;
} user;

static void *use_and_destroy(void *context) {
    user *u = context;
    u->right = true;
    for (int i = 0; i < 200; i++) {
        u->right &= kb_world_copy(u->spare, u->world) == KB_OK && ground_of(u->spare) == 2;
        u->right &= kb_world_copy(u->world, u->spare) == KB_OK;
    }
    kb_world_destroy(u->world);
    kb_world_destroy(u->spare);
    return NULL;
}

static void copies_are_used_and_destroyed_on_two_threads(void **state) {
    (void)state;
    heap h = {0};
    user users[2];
    for (int i = 0; i < 2; i++)
        users[i] = (user){world_on(&h, KB_ISA_BEST), world_on(&h, KB_ISA_BEST), false};
    add_sheet(users[0].world, LEVEL_CELLS, 2);
    assert_ok(kb_world_copy(users[1].world, users[0].world));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, use_and_destroy, &users[1]), 0);
    use_and_destroy(&users[0]);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(users[0].right && users[1].right);
    assert_int_equal(h.held, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_allocator_shares_and_either_world_may_go_first),
        cmocka_unit_test(another_allocator_gets_a_clone),
        cmocka_unit_test(a_rollback_builds_nothing),
        cmocka_unit_test(copies_are_used_and_destroyed_on_two_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
