// A world's searches after random edits, steps and rollbacks. Queries and beams must give the bits
// of a kb_index that is built afresh from the poses, and pairs those of testing every two AABBs.
#include "support/scene.h"

#include <kinebench/kinebench.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BODIES = 512,
    HISTORY = 3,
    TERRAINS = 3,
    SEARCHES = 48,
};

// What the test knows of a world, apart from what it reads back.
typedef struct model {
    kb_mesh meshes[MOST_BODIES];
    kb_pose past[HISTORY + 1][MOST_BODIES]; // by steps ago
    uint32_t steps;
} model;

typedef struct fixture {
    kb_random random;
    kb_world *world, *saved;
    model now, then;
    test_scene terrains;
    kb_index *index;
    uint64_t indexed_meshes; // a checksum of what the index holds, which is slow to build
    uint64_t checksum, hits, pairs;
} fixture;

static uint32_t below(fixture *f, uint32_t bound) {
    return kb_random_below(&f->random, bound);
}

static kb_vec3 random_point(fixture *f) {
    return kb_random_point(&f->random, kb_v3(-20, 0.5F, -20), kb_v3(20, 4, 20));
}

static kb_pose random_pose(fixture *f) {
    kb_pose pose = {random_point(f), kb_no_rotation()};
    if (below(f, 3))
        pose.rotation = kb_random_rotation(&f->random);
    return pose;
}

static kb_body_state state_of(const fixture *f, uint32_t body) {
    kb_body_id id = kb_world_body_at(f->world, body);
    kb_body_state state = {.pose.rotation = kb_no_rotation()};
    if (id.generation)
        assert_ok(kb_world_get_bodies(f->world, &id, 1, &state));
    return state;
}

static uint32_t body_count(const fixture *f) {
    return kb_world_body_columns(f->world).shapes.count;
}

static void add_body(fixture *f, kb_body_def def) {
    kb_body_id id;
    assert_ok_on_retry(kb_world_add_bodies(f->world, &def, 1, &id));
    assert_true(id.index < MOST_BODIES);
    f->now.meshes[id.index] = def.mesh;
    for (uint32_t ago = 0; ago <= HISTORY; ago++)
        f->now.past[ago][id.index] = state_of(f, id.index).pose;
}

// Few bodies move. A dynamic one starts on the floor, so that it soon sleeps.
static void add_random_body(fixture *f) {
    kb_body_def def = kb_default_body_def();
    kb_pose pose = random_pose(f);
    const uint32_t kind = below(f, 40);
    def.position = pose.position;
    def.rotation = pose.rotation;
    def.layer = below(f, 3);
    def.shape = kind % 2 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
    def.type = KB_BODY_STATIC;
    if (kind == 0) {
        def.type = KB_BODY_KINEMATIC;
        def.velocity = kb_v3(3, 0, 1);
    } else if (kind == 1 || kind == 3) {
        def.type = KB_BODY_DYNAMIC;
        def.position.y = 0.5F;
        def.rotation = kb_no_rotation();
    } else if (kind < 7) {
        def.shape = KB_SHAPE_MESH;
        def.mesh = f->terrains.bodies[below(f, TERRAINS)].mesh;
    }
    add_body(f, def);
}

static void step(fixture *f) {
    for (uint32_t body = 0; body < body_count(f); body++)
        f->now.past[0][body] = state_of(f, body).pose;
    memmove(f->now.past[1], f->now.past[0], HISTORY * sizeof f->now.past[0]);
    // A step that runs out of memory may have been taken all the same.
    kb_status status = kb_world_step(f->world);
    kb_world_info info;
    assert_ok(kb_world_get_info(f->world, &info));
    if (status == KB_OUT_OF_MEMORY && info.steps == f->now.steps)
        assert_ok(kb_world_step(f->world));
    else
        assert_true(status == KB_OK || status == KB_OUT_OF_MEMORY);
    f->now.steps++;
}

static void edit(fixture *f) {
    const kb_body_id id = kb_world_body_at(f->world, 1 + below(f, body_count(f) - 1));
    const kb_pose pose = random_pose(f);
    const uint32_t choice = below(f, 12);
    if (choice < 3 || !id.generation) {
        add_random_body(f);
    } else if (choice == 3) {
        assert_ok(kb_world_kill_bodies(f->world, &id, 1));
    } else if (choice < 6) {
        assert_ok(kb_world_remove_bodies(f->world, &id, 1));
    } else if (choice < 10 || f->now.meshes[id.index].triangle_count > 0) {
        assert_ok(kb_world_set_poses(f->world, &id, 1, &pose));
    } else {
        assert_ok(kb_world_set_types(f->world, &id, 1, (kb_body_type)below(f, 3)));
        assert_ok(kb_world_set_motions(f->world, &id, 1, &(kb_motion){.velocity = {0, 0, 2}}));
    }
}

// Stops or starts the kinematic bodies, which moves them between the awake set and the idle index.
static void toggle_kinematic_bodies(fixture *f) {
    for (uint32_t body = 0; body < body_count(f); body++) {
        kb_body_id id = kb_world_body_at(f->world, body);
        kb_motion motion = {.velocity = {(float)below(f, 2), 0, 0}};
        if (id.generation && state_of(f, body).type == KB_BODY_KINEMATIC)
            assert_ok(kb_world_set_motions(f->world, &id, 1, &motion));
    }
}

// Meshes are at their present poses, however far a beam rewinds.
static void fill_reference(fixture *f, uint32_t ago) {
    static float columns[7][MOST_BODIES];
    static kb_placed_mesh placed[MOST_BODIES];
    kb_shapes shapes = kb_world_body_columns(f->world).shapes;
    uint32_t mesh_count = 0;
    uint64_t meshes = 1;
    ago = ago < HISTORY ? ago : HISTORY;
    ago = ago < f->now.steps ? ago : f->now.steps;
    for (uint32_t body = 0; body < shapes.count; body++) {
        kb_pose pose = state_of(f, body).pose;
        if (shapes.shape[body] == KB_SHAPE_MESH) {
            placed[mesh_count++] = (kb_placed_mesh){f->now.meshes[body], pose.position,
                                                    pose.rotation, body, shapes.layer[body]};
            const uint32_t which[] = {f->now.meshes[body].triangle_count, body, shapes.layer[body]};
            meshes = kb_checksum(kb_checksum(meshes, which, sizeof which), &pose, sizeof pose);
        }
        pose = ago ? f->now.past[ago][body] : pose;
        const float values[7] = {pose.position.x, pose.position.y, pose.position.z, pose.rotation.x,
                                 pose.rotation.y, pose.rotation.z, pose.rotation.w};
        for (int c = 0; c < 7; c++)
            columns[c][body] = values[c];
    }
    for (int c = 0; c < 7; c++)
        *(c < 3 ? &shapes.position[c] : &shapes.rotation[c - 3]) = columns[c];
    assert_ok(kb_index_set_shapes(f->index, &shapes));
    if (meshes != f->indexed_meshes)
        assert_ok(kb_index_set_meshes(f->index, placed, mesh_count));
    f->indexed_meshes = meshes;
}

static void check_queries(fixture *f, uint32_t layers) {
    kb_query queries[SEARCHES];
    for (uint32_t i = 0; i < SEARCHES; i++) {
        kb_pose pose = random_pose(f);
        queries[i] = i % 2 ? kb_sphere_query(pose.position, 2)
                           : kb_box_query(pose.position, kb_v3(3, 1, 2), pose.rotation);
        queries[i].layers = i % 5 ? layers : layers & 3;
    }
    kb_overlaps found, expected;
    fill_reference(f, 0);
    assert_ok_on_retry(kb_world_query(f->world, queries, SEARCHES, &found));
    assert_ok(kb_index_query(f->index, queries, SEARCHES, &expected));
    const size_t size = expected.first[SEARCHES] * sizeof(uint32_t);
    assert_memory_equal(found.first, expected.first, (SEARCHES + 1) * sizeof(uint32_t));
    assert_memory_equal(found.bodies, expected.bodies, size);
    f->checksum = kb_checksum(f->checksum, found.bodies, size);
}

// Half of the beams are aimed at a body that is not static, if a few tries find one.
static kb_beam random_beam(fixture *f, uint32_t number) {
    kb_beam beam = kb_default_beam();
    beam.origin = random_point(f);
    uint32_t target = below(f, body_count(f));
    for (int i = 0; number % 2 && i < 20 && state_of(f, target).type == KB_BODY_STATIC; i++)
        target = below(f, body_count(f));
    beam.direction =
        kb_add(kb_sub(state_of(f, target).pose.position, beam.origin), kb_v3(0, 0.1F, 0));
    beam.reflections = 4;
    beam.rays = number % 3 ? 1 : 5;
    beam.radius = 0.3F;
    beam.skip = number % 7 ? KB_NO_BODY : target;
    return beam;
}

static void check_beams(fixture *f, uint32_t layers, uint32_t ago) {
    kb_beam beams[SEARCHES];
    for (uint32_t i = 0; i < SEARCHES; i++) {
        beams[i] = random_beam(f, i);
        beams[i].layers = layers;
        beams[i].rewind = ago;
    }
    kb_paths found, expected;
    fill_reference(f, ago);
    assert_ok_on_retry(kb_world_cast(f->world, beams, SEARCHES, &found));
    assert_ok(kb_index_cast(f->index, beams, SEARCHES, &expected));
    assert_memory_equal(found.paths, expected.paths, SEARCHES * sizeof(kb_path));
    assert_int_equal(found.rays, expected.rays);
    for (const kb_path *path = found.paths; path < found.paths + SEARCHES; path++) {
        const uint32_t first = path->first, count = path->point_count;
        assert_memory_equal(found.points + first, expected.points + first, count * sizeof(kb_vec3));
        assert_memory_equal(found.bodies + first, expected.bodies + first,
                            count * sizeof(uint32_t));
        f->checksum = kb_checksum(f->checksum, found.points + first, count * sizeof(kb_vec3));
        f->hits += path->hit_count;
    }
}

static bool aabbs_touch(const kb_body_state *a, const kb_body_state *b) {
    return a->alive && b->alive && a->low.x <= b->high.x && b->low.x <= a->high.x &&
           a->low.y <= b->high.y && b->low.y <= a->high.y && a->low.z <= b->high.z &&
           b->low.z <= a->high.z;
}

static void check_pairs(fixture *f, uint32_t layers) {
    static kb_body_state states[MOST_BODIES];
    const kb_shapes shapes = kb_world_body_columns(f->world).shapes;
    for (uint32_t body = 0; body < shapes.count; body++) {
        states[body] = state_of(f, body);
        states[body].alive &= layers >> shapes.layer[body] & 1;
    }
    kb_pairs found;
    assert_ok_on_retry(kb_world_find_pairs(f->world, layers, &found));
    size_t count = 0;
    for (uint32_t a = 0; a < shapes.count; a++) {
        for (uint32_t b = a + 1; b < shapes.count; b++) {
            if (!aabbs_touch(&states[a], &states[b]))
                continue;
            assert_true(count < found.count);
            assert_memory_equal(&found.pairs[count++], (&(kb_pair){a, b}), sizeof(kb_pair));
        }
    }
    assert_int_equal(found.count, count);
    f->pairs += count;
}

typedef struct plan {
    uint64_t seed;
    uint32_t bodies, rounds;
    bool contacts;
} plan;

static void set_up(fixture *f, const kb_runtime *runtime, const plan *p) {
    kb_world_def def = kb_default_world_def();
    def.history = HISTORY;
    def.contacts = p->contacts;
    def.dt = 0.05F;
    assert_ok(kb_world_create(&def, &f->saved)); // with the default runtime
    def.runtime = *runtime;
    assert_ok_on_retry(kb_world_create(&def, &f->world));
    assert_ok(kb_index_create(NULL, &f->index));
    for (uint32_t i = 0; i < TERRAINS; i++)
        add_terrain(&f->terrains, kb_v3(0, 0, 0), 1 + 3 * i, 1, 0.3F * (float)i);
    kb_body_def floor = kb_default_body_def();
    floor.shape = KB_SHAPE_BOX;
    floor.type = KB_BODY_STATIC;
    floor.position.y = -1;
    floor.half_extents = kb_v3(500, 1, 500);
    add_body(f, floor);
    for (uint32_t i = 0; i < p->bodies; i++)
        add_random_body(f);
}

static uint64_t edit_and_search(const kb_runtime *runtime, const void *input) {
    const plan *p = input;
    fixture *f = allocate_array(1, sizeof *f);
    f->random.state = p->seed;
    set_up(f, runtime, p);
    for (uint32_t round = 0; round < p->rounds; round++) {
        if (round % 16 == 1) {
            assert_ok(kb_world_copy(f->saved, f->world));
            f->then = f->now;
        } else if (round % 16 == 2 || round % 32 == 9) {
            assert_ok_on_retry(kb_world_copy(f->world, f->saved));
            f->now = f->then;
        }
        for (uint32_t edits = below(f, 2) ? 0 : below(f, 8); edits > 0; edits--)
            edit(f);
        if (below(f, 6) == 0)
            toggle_kinematic_bodies(f);
        if (below(f, 5))
            step(f);
        const uint32_t layers = round % 40 < 30 ? KB_ALL_LAYERS : 5;
        check_beams(f, layers, below(f, HISTORY + 2));
        check_beams(f, layers, below(f, 2));
        check_queries(f, layers);
        if (below(f, 4))
            check_pairs(f, layers);
    }
    assert_true(f->hits > p->rounds * SEARCHES / 4 && f->pairs > 0);
    uint64_t checksum = f->checksum;
    kb_world_destroy(f->world);
    kb_world_destroy(f->saved);
    kb_index_destroy(f->index);
    free_scene(&f->terrains);
    free(f);
    return checksum;
}

static void searches_follow_edits_and_rollbacks(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 2; seed++)
        expect_same_bits_everywhere(edit_and_search, &(plan){seed, 300, 80, .contacts = false});
}

static void searches_follow_bodies_that_sleep_and_wake(void **state) {
    (void)state;
    expect_same_bits_everywhere(edit_and_search, &(plan){3, 150, 80, .contacts = true});
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    refuse_each_allocation(edit_and_search, &(plan){4, 40, 4, .contacts = false});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_follow_edits_and_rollbacks),
        cmocka_unit_test(searches_follow_bodies_that_sleep_and_wake),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
