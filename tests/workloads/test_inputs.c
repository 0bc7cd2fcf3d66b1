// The generators, against the figures that docs/workloads.md states. Nothing here uses a kernel to
// judge them.
#include "testing.h"

#include "workloads/inputs.h"

#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        double found = (value);                                                                    \
        if (!(found >= (low) && found <= (high)))                                                  \
            fail_msg("%s is %g", #value, found);                                                   \
    } while (0)

enum {
    SIZE = 10000,
};

static double pairs_a_body(const kb_field *field) {
    static kb_vec3 centres[SIZE], reaches[SIZE];
    uint32_t pairs = 0;
    for (uint32_t i = 0; i < field->count; i++) {
        kb_body_def body = kb_field_body(field, i);
        kb_axes axes = kb_quat_axes(body.rotation);
        centres[i] = body.position;
        reaches[i] = kb_to_world((kb_axes){kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)},
                                 body.half_extents);
        for (uint32_t j = 0; j < i; j++)
            pairs += fabsf(centres[i].x - centres[j].x) <= reaches[i].x + reaches[j].x &&
                     fabsf(centres[i].y - centres[j].y) <= reaches[i].y + reaches[j].y &&
                     fabsf(centres[i].z - centres[j].z) <= reaches[i].z + reaches[j].z;
    }
    return (double)pairs / field->count;
}

static void the_even_field_is_as_stated(void **state) {
    (void)state;
    kb_field field;
    assert_ok(kb_generate_field(&field, KB_FIELD_EVEN, SIZE, 1));
    assert_between(field.side, 43.088, 43.089);
    uint32_t spheres = 0;
    for (uint32_t i = 0; i < SIZE; i++) {
        kb_body_def body = kb_field_body(&field, i);
        spheres += body.shape == KB_SHAPE_SPHERE;
        assert_between(kb_magnitude(body.half_extents), 0.3, 0.8001);
        assert_between(kb_length(body.velocity), 0.999, 10.001);
        assert_between(kb_magnitude(body.position), 0, field.side / 2);
    }
    assert_int_equal(spheres, SIZE / 2);
    assert_between(pairs_a_body(&field), 1.28, 1.42);
    kb_free_field(&field);
}

static void the_clustered_field_is_as_stated(void **state) {
    (void)state;
    kb_field field;
    assert_ok(kb_generate_field(&field, KB_FIELD_CLUSTERED, SIZE, 1));
    assert_between(field.side, 86.177, 86.178);
    uint32_t large[KB_SHAPE_MESH] = {0};
    for (uint32_t i = 0; i < SIZE; i++)
        large[field.shape[i]] += field.size[0][i] > 2;
    assert_int_equal(large[KB_SHAPE_SPHERE], SIZE / 200);
    assert_int_equal(large[KB_SHAPE_BOX], SIZE / 200);
    assert_between(pairs_a_body(&field), 5, 7);
    kb_free_field(&field);
}

static void a_field_moves_out_and_back(void **state) {
    (void)state;
    kb_field field;
    assert_ok(kb_generate_field(&field, KB_FIELD_EVEN, 100, 1));
    for (uint32_t frame = 0; frame < KB_FIELD_FRAMES; frame++) {
        kb_body_def before = kb_field_body(&field, 7);
        kb_move_field(&field, frame);
        kb_vec3 expected =
            kb_add_scaled(before.position, before.velocity, frame < 16 ? .02F : -.02F);
        assert_between(kb_length(kb_sub(kb_field_body(&field, 7).position, expected)), 0, 1e-5);
    }
    assert_memory_equal(field.position[1], field.start[1], 100 * sizeof(float));
    kb_free_field(&field);
}

static bool contains(const kb_body_def *body, kb_vec3 point) {
    kb_vec3 local = kb_to_local(kb_quat_axes(body->rotation), kb_sub(point, body->position));
    if (body->shape == KB_SHAPE_SPHERE)
        return kb_length(local) <= body->radius;
    kb_vec3 gap = kb_sub(kb_abs(local), body->half_extents);
    return gap.x <= 0 && gap.y <= 0 && gap.z <= 0;
}

static void beams_start_in_free_space_and_go_every_way(void **state) {
    (void)state;
    static kb_beam beams[2000];
    kb_field field;
    assert_ok(kb_generate_field(&field, KB_FIELD_EVEN, 500, 1));
    kb_enclose_field(&field);
    assert_int_equal(field.count, 506);
    assert_ok(kb_generate_beams(beams, 2000, &field, 1));
    kb_vec3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < field.count; i++) {
        kb_body_def body = kb_field_body(&field, i);
        for (int beam = 0; beam < 2000; beam++)
            assert_false(contains(&body, beams[beam].origin));
    }
    for (int beam = 0; beam < 2000; beam++)
        sum = kb_add(sum, beams[beam].direction);
    assert_between(kb_length(sum) / 2000, 0, 0.06);
    kb_free_field(&field);
}

static void the_level_has_its_size_and_shares(void **state) {
    (void)state;
    for (uint32_t size = 1; size <= 200000; size += size < 300 ? 1 : size) {
        kb_level level;
        assert_ok(kb_generate_level(&level, size, size));
        assert_int_equal(level.triangle_count, size < 12 ? 12 : size / 2 * 2);
        for (uint32_t i = 0; i < 3 * level.triangle_count; i++) {
            assert_true(level.indices[i] < level.vertex_count);
            kb_vec3 vertex = level.vertices[level.indices[i]];
            assert_true(fabsf(vertex.x) <= 50 && fabsf(vertex.z) <= 50);
            assert_true(vertex.y >= 0 && vertex.y <= 20);
        }
        if (size >= 1000) {
            assert_between((double)level.terrain_triangles / size, 0.57, 0.61);
            assert_between((double)level.pillar_triangles / size, 0.29, 0.33);
        }
        kb_free_level(&level);
    }
}

// How many of the triangles from `first` up to `end` a ray crosses.
static uint32_t crossings(const kb_level *level, uint32_t first, uint32_t end, kb_vec3 origin,
                          kb_vec3 direction) {
    uint32_t count = 0;
    for (size_t i = first; i < end; i++) {
        kb_vec3 a = kb_sub(level->vertices[level->indices[3 * i]], origin);
        kb_vec3 b = kb_sub(level->vertices[level->indices[3 * i + 1]], origin);
        kb_vec3 c = kb_sub(level->vertices[level->indices[3 * i + 2]], origin);
        float side = kb_dot(a, kb_cross(b, c));
        count += kb_dot(direction, kb_cross(a, b)) * side > 0 &&
                 kb_dot(direction, kb_cross(b, c)) * side > 0 &&
                 kb_dot(direction, kb_cross(c, a)) * side > 0;
    }
    return count;
}

static void the_level_is_closed_and_beams_start_in_its_open_space(void **state) {
    (void)state;
    static kb_beam beams[1000];
    kb_level level;
    assert_ok(kb_generate_level(&level, 1000, 1));
    kb_generate_level_beams(beams, 1000, &level, 1);
    uint32_t terrain = level.terrain_triangles, pillars = terrain + level.pillar_triangles;
    for (int i = 0; i < 1000; i++) {
        kb_vec3 origin = beams[i].origin;
        assert_true(crossings(&level, pillars, 1000, origin, beams[i].direction) >= 1);
        assert_int_equal(crossings(&level, 0, terrain, origin, kb_v3(0, -1, 0)), 1);
        assert_int_equal(crossings(&level, terrain, pillars, origin, kb_v3(1, 0, 0)) % 2, 0);
    }
    kb_free_level(&level);
}

static void about_half_the_tethers_are_taut_throughout(void **state) {
    (void)state;
    static kb_tether tethers[2000];
    kb_generate_tethers(tethers, 2000, 1);
    kb_world_def def = kb_default_world_def();
    def.contacts = false;
    kb_world *world = NULL;
    assert_ok(kb_world_create(&def, &world));
    assert_ok(kb_add_tethers(world, tethers, 2000));
    double mean = 0;
    for (int step = 0; step < KB_WORKLOAD_STEPS; step++) {
        assert_ok(kb_world_step(world));
        kb_shapes bodies = kb_world_body_columns(world).shapes;
        uint32_t taut = 0;
        for (int i = 0; i < 2000; i++) {
            kb_vec3 at = {bodies.position[0][i], bodies.position[1][i], bodies.position[2][i]};
            taut += kb_length(kb_sub(at, tethers[i].anchor)) > tethers[i].length;
        }
        assert_between(taut / 2000.0, 0.4, 0.68);
        mean += taut / 2000.0 / KB_WORKLOAD_STEPS;
    }
    assert_between(mean, 0.45, 0.55);
    kb_world_destroy(world);
}

static void chains_add_up_and_need_four_substeps(void **state) {
    (void)state;
    static kb_tether chains[1001];
    for (uint32_t segments = 1; segments <= 32001; segments += segments < 70 ? 1 : 31931) {
        kb_generate_chains(chains, segments, segments);
        kb_world_def def = kb_default_world_def();
        def.contacts = false;
        kb_world *world = NULL;
        assert_ok(kb_world_create(&def, &world));
        assert_ok(kb_add_tethers(world, chains, kb_chain_count(segments)));
        kb_world_info info;
        assert_ok(kb_world_get_info(world, &info));
        assert_int_equal(info.rope_segments, segments);
        assert_int_equal(info.substeps, KB_WORKLOAD_SUBSTEPS);
        kb_world_destroy(world);
    }
}

static void jobs_are_uneven_with_sixty_rounds_on_average(void **state) {
    (void)state;
    static uint16_t rounds[SIZE];
    kb_generate_job_lengths(rounds, SIZE, 1);
    double sum = 0, long_jobs = 0;
    for (int i = 0; i < SIZE; i++) {
        sum += rounds[i];
        long_jobs += rounds[i] >= 100;
    }
    assert_between(sum / SIZE, 57, 63);
    assert_between(long_jobs / SIZE, 0.11, 0.14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_even_field_is_as_stated),
        cmocka_unit_test(the_clustered_field_is_as_stated),
        cmocka_unit_test(a_field_moves_out_and_back),
        cmocka_unit_test(beams_start_in_free_space_and_go_every_way),
        cmocka_unit_test(the_level_has_its_size_and_shares),
        cmocka_unit_test(the_level_is_closed_and_beams_start_in_its_open_space),
        cmocka_unit_test(about_half_the_tethers_are_taut_throughout),
        cmocka_unit_test(chains_add_up_and_need_four_substeps),
        cmocka_unit_test(jobs_are_uneven_with_sixty_rounds_on_average),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
