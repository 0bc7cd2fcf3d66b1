// Copying, running out of memory, and steps that allocate nothing.
#include "world/worlds.h"

#include <stdlib.h>

typedef struct heap {
    long calls, fail_at;
    size_t held;
} heap;

static void *allocate(void *self, size_t size) {
    heap *h = self;
    if (++h->calls == h->fail_at)
        return NULL;
    h->held += size;
    return aligned_alloc(64, size);
}

static void release(void *self, void *memory, size_t size) {
    ((heap *)self)->held -= size;
    free(memory);
}

static kb_world_def def_on(heap *h) {
    kb_world_def def = kb_default_world_def();
    def.runtime.allocator = (kb_allocator){allocate, release, h};
    def.history = 2;
    return def;
}

// One allocation at most fails, so a call that ran out must have changed nothing and must work now.
#define assert_ok_in_the_end(world, call)                                                          \
    do {                                                                                           \
        uint64_t before = kb_world_checksum(world);                                                \
        kb_status status = (call);                                                                 \
        if (status == KB_OUT_OF_MEMORY) {                                                          \
            assert_int_equal(kb_world_checksum(world), before);                                    \
            status = (call);                                                                       \
        }                                                                                          \
        assert_ok(status);                                                                         \
    } while (0)

static void furnish(kb_world *world) {
    enum {
        COUNT = 100
    };
    kb_body_def bodies[COUNT];
    kb_body_id ids[COUNT];
    kb_rope_def ropes[COUNT - 3];
    for (int i = 0; i < COUNT; i++) {
        bodies[i] = i < 2 ? triangle_body() : kb_default_body_def();
        bodies[i].position = kb_v3(3.0F * (float)i, -4, 0);
    }
    bodies[2].type = KB_BODY_STATIC;
    bodies[2].mass = 100;
    assert_ok_in_the_end(world, kb_world_add_bodies(world, bodies, COUNT, ids));
    for (int i = 0; i < COUNT - 3; i++) {
        ropes[i] = rope_on(ids[i + 3], 2, 1);
        ropes[i].anchor_body = ids[2];
        ropes[i].segments = i % 10 ? 1 : 4;
    }
    assert_ok_in_the_end(world, kb_world_add_ropes(world, ropes, COUNT - 3, NULL));
    assert_ok_in_the_end(world, kb_world_step(world));
    assert_ok_in_the_end(world, kb_world_set_types(world, &ids[2], 1, KB_BODY_DYNAMIC));
    assert_ok_in_the_end(world, kb_world_kill_bodies(world, &ids[13], 1));
    assert_ok_in_the_end(world, kb_world_apply_forces(world, &ids[5], 1, &(kb_vec3){1, 2, 3}));
}

static kb_world *create_in_the_end(kb_world_def def) {
    kb_world *world = NULL;
    assert_ok_in_the_end(NULL, kb_world_create(&def, &world));
    return world;
}

static uint64_t build_copy_and_step(heap *h) {
    kb_world *world = create_in_the_end(def_on(h));
    kb_world *copy = create_in_the_end(def_on(h));
    furnish(world);
    assert_ok_in_the_end(copy, kb_world_copy(copy, world));
    kb_world_destroy(world);
    assert_ok_in_the_end(copy, kb_world_step(copy));
    uint64_t checksum = kb_world_checksum(copy);
    kb_world_destroy(copy);
    assert_int_equal(h->held, 0);
    return checksum;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    heap plenty = {0};
    uint64_t expected = build_copy_and_step(&plenty);
    for (long call = 1; call <= plenty.calls; call++)
        assert_int_equal(build_copy_and_step(&(heap){.fail_at = call}), expected);
}

static void a_steady_step_allocates_nothing(void **state) {
    (void)state;
    heap h = {0};
    kb_world *world = world_of(def_on(&h));
    furnish(world);
    take_steps(world, 1);
    long calls = h.calls;
    take_steps(world, 40);
    assert_int_equal(h.calls, calls);
    kb_world_destroy(world);
}

static void a_copy_replaces_everything_and_steps_alike(void **state) {
    (void)state;
    heap h = {0};
    kb_world *world = world_of(def_on(&h)), *copy = weightless_world();
    furnish(world);
    furnish(copy);
    furnish(copy);
    assert_ok(kb_world_copy(copy, world));
    assert_int_equal(world_info(copy).def.history, 2);
    assert_null(world_info(copy).def.runtime.allocator.self);
    for (int round = 0; round < 2; round++) {
        take_steps(world, 20);
        take_steps(copy, 20);
        assert_int_equal(kb_world_checksum(copy), kb_world_checksum(world));
        furnish(world);
        furnish(copy);
    }
    kb_world_destroy(world);
    kb_world_destroy(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_steady_step_allocates_nothing),
        cmocka_unit_test(a_copy_replaces_everything_and_steps_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
