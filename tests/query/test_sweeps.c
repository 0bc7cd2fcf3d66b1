// Shape sweeps: against the oracle in a yard of every shape, and in the cases that games meet.
#include "yard.h"

#include <float.h>
#include <stdlib.h>

enum {
    SWEEPS = 300 // more than two batches
};

typedef struct trial {
    yard *yard;
    kb_sweep sweeps[SWEEPS];
} trial;

static trial *make_trial(kb_vec3 centre, uint32_t meshes, float slop, uint64_t seed) {
    trial *made = allocate_array(1, sizeof *made);
    made->yard = make_yard(centre, meshes, seed);
    kb_random random = {seed + 100};
    for (uint32_t i = 0; i < SWEEPS; i++) {
        kb_sweep *sweep = &made->sweeps[i];
        *sweep = kb_default_sweep();
        // The oracle is slow on boxes and hulls, so there are fewer of them.
        sweep->convex = random_convex(made->yard, i % 3 ? 2 * i : i, &random);
        sweep->direction = i % 13 ? kb_random_direction(&random) : kb_v3(0, -3, 0);
        sweep->range = i % 5 ? 6 : 50;
        sweep->slop = slop;
        sweep->layers = i % 11 ? KB_ALL_LAYERS : 1;
        sweep->skip = i % 4 ? i % 50 : YARD_SOLIDS + i % 2;
        sweep->convex.radius *= i % 17 ? 1 : 0;
    }
    return made;
}

static void free_trial(trial *made) {
    free_yard(made->yard);
    free(made);
}

static vec path_of(const kb_sweep *sweep, double distance) {
    return times(unit(widen(sweep->direction)), distance);
}

// Is this piece touched where the hit says, and is it more than a graze?
static bool explains(const yard_piece *piece, const kb_sweep *sweep, const kb_sweep_hit *hit,
                     double tolerance) {
    const exact_shape shape = exact_placed(exact_convex(&sweep->convex, 0),
                                           path_of(sweep, hit->distance), kb_no_rotation());
    const vec point = widen(hit->point), normal = widen(hit->normal);
    const exact_shape at = exact_triangle(point, point, point);
    if (least_gap(&at, (vec){0}, &piece->shape) > tolerance ||
        least_gap(&shape, (vec){0}, &piece->shape) > tolerance)
        return false;
    if (sweep->slop > 0) {
        const exact_shape inner = exact_convex(&sweep->convex, sweep->slop);
        if (least_gap(&inner, path_of(sweep, 100), &piece->shape) > tolerance)
            return false;
    }
    if (hit->distance == 0)
        return true;
    // The plane of the hit lies between the two. With a slop, a sharp shape's is that of a later
    // touch. A normal is as good as the point, over the size of the shape.
    const double plane = dot(point, normal), off = 100 * tolerance;
    return least_gap(&at, (vec){0}, &shape) <= tolerance && dot(normal, path_of(sweep, 1)) < 0 &&
           (sweep->slop > 0 || (exact_support(&piece->shape, normal) <= plane + off &&
                                exact_support(&shape, times(normal, -1)) <= off - plane));
}

static void expect_oracles_hit(const yard *in, const kb_sweep *sweep, const kb_sweep_hit *hit,
                               double tolerance) {
    // The faces of a flat hull shrink by much less than its corners.
    const double error = sweep->convex.shape == KB_SHAPE_HULL ? 10 * tolerance : tolerance;
    const exact_shape inner = exact_convex(&sweep->convex, sweep->slop + error);
    // A shape without thickness cannot shrink, so it stops a little early instead.
    const double free = hit->distance - (sweep->convex.radius > 0.01F ? 0 : 100 * tolerance);
    bool explained = hit->body == KB_NO_BODY && hit->distance == sweep->range;
    for (const yard_piece *piece = in->pieces; piece < in->pieces + in->piece_count; piece++) {
        if (!(sweep->layers >> piece->layer & 1) || piece->body == sweep->skip)
            continue;
        if (free > 0 && least_gap(&inner, path_of(sweep, free), &piece->shape) < 0)
            fail_msg("shape %d passes through body %u", sweep->convex.shape, piece->body);
        if (!explained && piece->body == hit->body && piece->triangle == hit->triangle)
            explained = explains(piece, sweep, hit, tolerance);
    }
    if (!explained)
        fail_msg("shape %d does not hit body %u at %g", sweep->convex.shape, hit->body,
                 hit->distance);
    assert_float_equal(kb_length(hit->normal), (hit->body != KB_NO_BODY), 1e-5);
}

static void expect_oracles_hits(kb_vec3 centre, float slop, uint64_t seed, double tolerance) {
    trial *given = make_trial(centre, 2, slop, seed);
    kb_world *world = yard_world(given->yard, &(kb_runtime){0});
    kb_sweep_hit hits[SWEEPS];
    assert_ok(kb_world_sweep(world, given->sweeps, SWEEPS, hits));
    uint32_t on_solids = 0, on_triangles = 0;
    for (uint32_t i = 0; i < SWEEPS; i++) {
        expect_oracles_hit(given->yard, &given->sweeps[i], &hits[i], tolerance);
        on_solids += hits[i].distance > 0 && hits[i].body < YARD_SOLIDS;
        on_triangles += hits[i].distance > 0 && hits[i].triangle != KB_NO_TRIANGLE;
    }
    assert_true(on_solids > SWEEPS / 30 && on_triangles > SWEEPS / 30);
    kb_world_destroy(world);
    free_trial(given);
}

static void hits_are_those_of_the_oracle(void **state) {
    (void)state;
    expect_oracles_hits(kb_v3(0, 0, 0), 0, 1, 4e-5);
    expect_oracles_hits(kb_v3(0, 0, 0), 0.015F, 2, 4e-5);
    expect_oracles_hits(kb_v3(-2000, 500, 0), 0, 3, 1e-3);
}

static uint64_t sweep_world(const kb_runtime *runtime, const void *input) {
    const trial *given = input;
    kb_world *world = yard_world(given->yard, runtime);
    kb_sweep_hit hits[SWEEPS];
    assert_ok_on_retry(kb_world_sweep(world, given->sweeps, SWEEPS, hits));
    kb_world_destroy(world);
    return kb_checksum(0, hits, sizeof hits);
}

static uint64_t sweep_index_singly(const kb_runtime *runtime, const void *input) {
    const trial *given = input;
    kb_index *index = yard_index(given->yard, runtime);
    kb_sweep_hit hits[SWEEPS];
    for (uint32_t i = 0; i < SWEEPS; i++)
        assert_ok(kb_index_sweep(index, &given->sweeps[i], 1, &hits[i]));
    kb_index_destroy(index);
    return kb_checksum(0, hits, sizeof hits);
}

// Ten meshes are too many to be interleaved.
static void worlds_indexes_batches_and_single_calls_give_the_same_bits(void **state) {
    (void)state;
    for (uint32_t meshes = 2; meshes <= MOST_YARD_MESHES; meshes += 8) {
        trial *given = make_trial(kb_v3(1, 2, 3), meshes, 0.001F, meshes);
        const uint64_t expected = sweep_world(runtime_at(0), given);
        expect_checksum_everywhere(sweep_world, given, expected);
        expect_checksum_everywhere(sweep_index_singly, given, expected);
        free_trial(given);
    }
}

// ---- Small scenes ----

static const kb_shape every_convex[] = {KB_SHAPE_SPHERE, KB_SHAPE_CAPSULE, KB_SHAPE_BOX,
                                        KB_SHAPE_HULL};

typedef struct stage {
    kb_world *world;
    kb_geometry *cube;
} stage;

static int open_stage(void **state) {
    stage *made = *state = allocate_array(1, sizeof *made);
    const kb_world_def def = kb_default_world_def();
    assert_ok(kb_world_create(&def, &made->world));
    kb_vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = kb_v3(i & 1 ? 0.5F : -0.5F, i & 2 ? 0.5F : -0.5F, i & 4 ? 0.5F : -0.5F);
    assert_ok(kb_hull_create(NULL, corners, 8, &made->cube));
    return 0;
}

static int close_stage(void **state) {
    stage *made = *state;
    kb_world_destroy(made->world);
    kb_geometry_release(made->cube);
    free(made);
    return 0;
}

static void add_block(const stage *to, kb_vec3 position, kb_vec3 half_extents) {
    kb_body_def body = kb_default_body_def();
    body.shape = KB_SHAPE_BOX;
    body.type = KB_BODY_STATIC;
    body.position = position;
    body.half_extents = half_extents;
    assert_ok(kb_world_add_bodies(to->world, &body, 1, NULL));
}

static void add_faces(const stage *to, const kb_vec3 *corners, uint32_t triangles) {
    uint32_t *indices = allocate_array((size_t)3 * triangles, sizeof *indices);
    for (uint32_t i = 0; i < 3 * triangles; i++)
        indices[i] = i;
    kb_body_def body = kb_default_body_def();
    body.shape = KB_SHAPE_MESH;
    body.type = KB_BODY_STATIC;
    body.mesh = (kb_mesh){corners, 3 * triangles, indices, triangles};
    assert_ok(kb_world_add_bodies(to->world, &body, 1, NULL));
    free(indices);
}

// Each shape reaches 0.5 m along x, y and z.
static kb_sweep sweep_of(const stage *on, kb_shape shape, kb_vec3 position, kb_vec3 direction) {
    kb_sweep sweep = kb_default_sweep();
    sweep.convex.shape = shape;
    sweep.convex.half_height = 0;
    sweep.convex.hull = on->cube;
    sweep.convex.position = position;
    sweep.direction = direction;
    return sweep;
}

static kb_sweep_hit cast(const stage *on, kb_sweep sweep) {
    kb_sweep_hit hit;
    assert_ok(kb_world_sweep(on->world, &sweep, 1, &hit));
    return hit;
}

static void a_thin_pole_and_a_wire_are_hit_from_any_range(void **state) {
    const stage *on = *state;
    add_block(on, kb_v3(10, 0, 0.3F), kb_v3(0.02F, 5, 0.02F));
    add_faces(on, (kb_vec3[]){{20, -500, 0}, {20, 500, 0}, {20.0001F, 500, 0}}, 1);
    kb_sweep sweep = sweep_of(on, KB_SHAPE_SPHERE, kb_v3(0, 0, 0), kb_v3(1, 0, 0));
    const kb_sweep_hit pole = cast(on, sweep);
    assert_int_equal(pole.body, 0);
    assert_float_equal(pole.distance, 9.98 - sqrt(0.25 - 0.28 * 0.28), 2e-6);
    assert_true(kb_length(kb_sub(pole.point, kb_v3(9.98F, 0, 0.28F))) < 1e-5F);
    assert_float_equal(pole.normal.z, -0.56, 1e-4);
    for (uint32_t i = 0; i < COUNT_OF(every_convex); i++) {
        sweep = sweep_of(on, every_convex[i], kb_v3(-980, 30, 0), kb_v3(1e-30F, 0, 0));
        sweep.range = FLT_MAX;
        const kb_sweep_hit wire = cast(on, sweep);
        assert_int_equal(wire.triangle, 0);
        assert_float_equal(wire.distance, 999.5, 2e-4);
    }
}

static void a_graze_counts_if_it_is_deeper_than_the_slop(void **state) {
    const stage *on = *state;
    add_faces(on, (kb_vec3[]){{5, 0, -30}, {5, 0, 30}, {6, -9, 0}}, 1);
    for (uint32_t i = 0; i < COUNT_OF(every_convex); i++) {
        kb_sweep sweep = sweep_of(on, every_convex[i], kb_v3(0, 0.4989F, 0), kb_v3(1, 0, 0));
        assert_float_equal(cast(on, sweep).distance, i < 2 ? 5 - sqrt(0.25 - 0.4989 * 0.4989) : 4.5,
                           2e-4);
        sweep.convex.position.y = 0.49999F;
        assert_int_equal(cast(on, sweep).body, KB_NO_BODY);
        sweep.slop = 0;
        assert_int_equal(cast(on, sweep).body, 0);
        sweep.convex.position.y = 0.50001F;
        assert_int_equal(cast(on, sweep).body, KB_NO_BODY);
    }
}

// The floor is two blocks and then two triangles, with an upright one whose top edge is flush.
static void a_resting_shape_slides_over_seams_and_lifts_off(void **state) {
    const stage *on = *state;
    add_block(on, kb_v3(0, -1, 0), kb_v3(2, 1, 50));
    add_block(on, kb_v3(4, -1, 0), kb_v3(2, 1, 50));
    const kb_vec3 faces[] = {{6, 0, -9}, {6, 0, 9},   {12, 0, 9}, {6, 0, -9},
                             {12, 0, 9}, {12, 0, -9}, {8, 0, -9}, {8, 0, 9},
                             {8, -1, 0}, {12, 0, -9}, {12, 0, 9}, {16, 1, 0}};
    add_faces(on, faces, 4);
    for (uint32_t i = 0; i < 3 * COUNT_OF(every_convex); i++) {
        const kb_shape shape = every_convex[i % 4];
        const float heights[] = {0.5F, 0.4996F, 0.500001F};
        const kb_vec3 start = {i % 3 ? 0 : 9, heights[i / 4], 0};
        const kb_sweep_hit ramp = cast(on, sweep_of(on, shape, start, kb_v3(1, 0, 0)));
        assert_int_equal(ramp.triangle, 3);
        assert_float_equal(ramp.normal.y, 4 / sqrt(17), 1e-3);
        assert_int_equal(cast(on, sweep_of(on, shape, start, kb_v3(0, 1, 0))).body, KB_NO_BODY);
        assert_int_equal(cast(on, sweep_of(on, shape, start, kb_v3(0, 1e-3F, 1))).body, KB_NO_BODY);
        // Steps that are shorter than the slop cannot creep through the floor.
        kb_sweep down = sweep_of(on, shape, start, kb_v3(0.3F, -1, 0));
        down.range = 1e-4F;
        const kb_sweep_hit floor = cast(on, down);
        assert_true(floor.body != KB_NO_BODY && floor.distance < 2e-6F);
        assert_float_equal(floor.normal.y, 1, 1e-5);
    }
}

static void a_body_that_has_settled_can_be_swept_along_its_floor(void **state) {
    const stage *on = *state;
    for (uint32_t i = 0; i < 10; i++)
        add_block(on, kb_v3(2 * (float)i, -1, 0), kb_v3(1, 1, 20));
    add_block(on, kb_v3(15, 1, 0), kb_v3(1, 1, 20));
    for (uint32_t i = 0; i < COUNT_OF(every_convex); i++) {
        kb_body_def body = kb_default_body_def();
        body.shape = every_convex[i];
        body.geometry = body.shape == KB_SHAPE_HULL ? on->cube : NULL;
        body.half_height = 0;
        body.mass = 80;
        body.position = kb_v3(0, 0.7F, 3 * (float)i);
        kb_body_id id;
        assert_ok(kb_world_add_bodies(on->world, &body, 1, &id));
        for (uint32_t step = 0; step < 60; step++)
            assert_ok(kb_world_step(on->world));
        kb_body_state rest;
        assert_ok(kb_world_get_bodies(on->world, &id, 1, &rest));
        kb_sweep sweep = sweep_of(on, body.shape, rest.pose.position, kb_v3(1, 0, 0));
        sweep.convex.rotation = rest.pose.rotation;
        assert_int_equal(cast(on, sweep).body, id.index);
        sweep.skip = id.index;
        const kb_sweep_hit wall = cast(on, sweep);
        assert_int_equal(wall.body, 10);
        assert_float_equal(wall.distance, 13.5, 0.01);
    }
}

// The hull has nearly as many vertices as a hull may.
static void a_small_round_hull_lands_on_a_vast_floor(void **state) {
    const stage *on = *state;
    add_block(on, kb_v3(-5000, -1, 0), kb_v3(5000, 1, 5000));
    add_faces(on, (kb_vec3[]){{0, 0, -9000}, {0, 0, 9000}, {9000, 0, 0}}, 1);
    kb_random random = {7};
    kb_vec3 points[250];
    for (uint32_t i = 0; i < COUNT_OF(points); i++)
        points[i] = kb_scale(kb_random_direction(&random), 0.05F);
    kb_geometry *hull = NULL;
    assert_ok(kb_hull_create(NULL, points, COUNT_OF(points), &hull));
    for (uint32_t i = 0; i < 100; i++) {
        const kb_vec3 start = {i % 2 ? 5 : -5, 1, 0};
        kb_sweep sweep = sweep_of(on, KB_SHAPE_HULL, start, kb_v3(0, -0.6F, 0.8F));
        sweep.convex.hull = hull;
        sweep.convex.rotation = kb_random_rotation(&random);
        double lowest = 0;
        for (uint32_t n = 0; n < COUNT_OF(points); n++)
            lowest = fmin(lowest, turned(sweep.convex.rotation, widen(points[n])).y);
        const kb_sweep_hit hit = cast(on, sweep);
        assert_int_equal(hit.body, i % 2);
        assert_float_equal(0.6 * hit.distance, 1 + lowest, 5e-4);
        assert_float_equal(hit.normal.y, 1, 1e-6);
    }
    kb_geometry_release(hull);
}

static void a_shape_that_starts_deep_in_a_body_hits_it_at_once(void **state) {
    const stage *on = *state;
    add_block(on, kb_v3(0, -1, 0), kb_v3(5, 1, 5));
    for (uint32_t i = 0; i < COUNT_OF(every_convex); i++) {
        const kb_sweep_hit inside =
            cast(on, sweep_of(on, every_convex[i], kb_v3(0, -1, 0), kb_v3(0, 0, 2)));
        assert_true(inside.body == 0 && inside.distance == 0 && inside.normal.z == -1);
    }
    const kb_sweep_hit sunk =
        cast(on, sweep_of(on, KB_SHAPE_CAPSULE, kb_v3(1, 0.3F, 2), kb_v3(0, 1, 1)));
    assert_true(sunk.body == 0 && sunk.distance == 0 && sunk.normal.y == 1);
    assert_true(kb_length(kb_sub(sunk.point, kb_v3(1, 0, 2))) < 1e-6F);
}

// So many triangles in one place also overflow the short stacks.
static void a_tie_goes_to_the_lower_body_and_then_the_lower_triangle(void **state) {
    const stage *on = *state;
    enum {
        COPIES = 40000
    };
    kb_vec3(*faces)[3] = allocate_array(COPIES, sizeof *faces);
    for (uint32_t i = 0; i < COPIES; i++) {
        const float y = i < 5 ? -1 : 0;
        faces[i][0] = kb_v3(-4, y, -4);
        faces[i][1] = kb_v3(4, y, -4);
        faces[i][2] = kb_v3(0, y, 4);
    }
    add_faces(on, *faces, COPIES);
    add_faces(on, faces[5], 1);
    free(faces);
    kb_sweep sweep = sweep_of(on, KB_SHAPE_SPHERE, kb_v3(0, 2, 0), kb_v3(0, -1, 0));
    sweep.range = 1.5F; // a touch at the very end counts
    kb_sweep_hit hit = cast(on, sweep);
    assert_true(hit.body == 0 && hit.triangle == 5 && hit.distance == 1.5F);
    sweep.skip = 0;
    hit = cast(on, sweep);
    assert_true(hit.body == 1 && hit.triangle == 0);
}

static void bad_sweeps_are_refused(void **state) {
    const stage *on = *state;
    kb_sweep bad[11];
    for (uint32_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = kb_default_sweep();
    kb_sweep_hit hits[COUNT_OF(bad)];
    assert_ok(kb_world_sweep(on->world, bad, 1, hits));
    assert_true(hits->body == KB_NO_BODY && hits->distance == 50);
    bad[0].direction.z = 0;
    bad[1].direction.x = NAN;
    bad[2].range = INFINITY;
    bad[3].range = -1;
    bad[4].slop = -1;
    bad[5].convex.radius = NAN;
    bad[6].convex.shape = KB_SHAPE_HULL;
    bad[7].convex.shape = KB_SHAPE_MESH;
    bad[8].convex.rotation.w = 0;
    bad[9].convex.position.y = 2 * KB_MAX_COORDINATE;
    for (uint32_t i = 0; i < 10; i++)
        assert_int_equal(kb_world_sweep(on->world, bad + i, COUNT_OF(bad) - i, hits),
                         i == 9 ? KB_OVER_LIMIT : KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_sweep(on->world, NULL, 1, hits), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_sweep(on->world, bad + 10, 1, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_sweep(NULL, bad + 10, 1, hits), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_sweep(NULL, bad + 10, 1, hits), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_sweep(on->world, bad, KB_MAX_ITEMS + 1, hits), KB_OVER_LIMIT);
    assert_ok(kb_world_sweep(on->world, NULL, 0, NULL));
}

#define ON_STAGE(test) cmocka_unit_test_setup_teardown(test, open_stage, close_stage)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_are_those_of_the_oracle),
        cmocka_unit_test(worlds_indexes_batches_and_single_calls_give_the_same_bits),
        ON_STAGE(a_thin_pole_and_a_wire_are_hit_from_any_range),
        ON_STAGE(a_graze_counts_if_it_is_deeper_than_the_slop),
        ON_STAGE(a_resting_shape_slides_over_seams_and_lifts_off),
        ON_STAGE(a_body_that_has_settled_can_be_swept_along_its_floor),
        ON_STAGE(a_small_round_hull_lands_on_a_vast_floor),
        ON_STAGE(a_shape_that_starts_deep_in_a_body_hits_it_at_once),
        ON_STAGE(a_tie_goes_to_the_lower_body_and_then_the_lower_triangle),
        ON_STAGE(bad_sweeps_are_refused),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
