// The wide kernels leave out trials that the scalar ISA makes, and each ISA has its own tree. So
// where all agree on awkward scenes, nothing that matters has been culled.
#include "casting.h"

#include <float.h>

enum {
    BEAMS = 96
};

typedef struct stage {
    kb_random random;
    kb_vec3 centre;
    float unit;  // a usual body's size
    float giant; // the size of the few that are not usual
    bool square; // on a lattice and along the axes, so that rays graze faces and edges
    test_scene scene;
    kb_beam beams[BEAMS];
} stage;

static bool one_in(stage *s, uint32_t n) {
    return kb_random_below(&s->random, n) == 0;
}

static kb_vec3 any_place(stage *s) {
    kb_vec3 p = kb_random_point(&s->random, kb_v3(-6, -6, -6), kb_v3(6, 6, 6));
    if (s->square)
        p = kb_v3(floorf(p.x), floorf(p.y), floorf(p.z));
    return kb_add_scaled(s->centre, p, s->unit);
}

static void add_any_solid(stage *s) {
    kb_vec3 place = any_place(s), size = kb_v3(1, 1, 1);
    if (!s->square)
        size = kb_random_point(&s->random, kb_v3(0.01F, 0.01F, 0.01F), size);
    size = kb_scale(size, s->unit);
    if (one_in(s, 20))
        size.x = size.z = s->giant;
    test_body *body =
        one_in(s, 3) ? add_sphere(&s->scene, place, size.x) : add_box(&s->scene, place, size);
    if (!s->square && !one_in(s, 4))
        body->rotation = kb_random_rotation(&s->random);
    body->layer = (uint8_t)kb_random_below(&s->random, 3);
}

static kb_beam any_beam(stage *s) {
    static const uint32_t rays[] = {1, 1, 2, 3, 5, 9, 17, 32, 33, 34, 64};
    static const float radii[] = {0, 1e-6F, 0.05F, 0.3F, 0.5F, 1, 1, 2, 30, 1e6F};
    static const float ranges[] = {0, 1, 20, 1000};
    kb_beam beam = kb_default_beam();
    beam.origin = one_in(s, 6) ? point_near_a_body(&s->scene, &s->random, 0) : any_place(s);
    beam.direction = kb_random_direction(&s->random);
    if (s->square || one_in(s, 6)) {
        kb_vec3 d = kb_scale(beam.direction, 1.8F);
        beam.direction = kb_v3(truncf(d.x), truncf(d.y), truncf(d.z));
    }
    beam.rays = rays[kb_random_below(&s->random, COUNT_OF(rays))];
    beam.radius = radii[kb_random_below(&s->random, COUNT_OF(radii))] * s->unit;
    beam.radius = kb_min(beam.radius, KB_MAX_COORDINATE);
    beam.range = ranges[kb_random_below(&s->random, COUNT_OF(ranges))] * s->unit;
    beam.range = one_in(s, 3) ? FLT_MAX : beam.range;
    beam.reflections = kb_random_below(&s->random, 7);
    beam.layers = one_in(s, 4) ? kb_random_below(&s->random, 8) : KB_ALL_LAYERS;
    beam.skip = one_in(s, 3) ? kb_random_below(&s->random, s->scene.count + 2) : KB_NO_BODY;
    return beam;
}

static void set_stage(stage *s, uint32_t solids) {
    for (uint32_t i = 0; i < solids; i++)
        add_any_solid(s);
    for (int i = 0; i < 2; i++) {
        test_body *mesh =
            add_terrain(&s->scene, any_place(s), 3, 4 * s->unit, s->square ? 0 : s->unit);
        if (!s->square)
            mesh->rotation = kb_random_rotation(&s->random);
    }
    for (uint32_t i = 0; i < BEAMS; i++)
        s->beams[i] = any_beam(s);
}

static void check_stages(float distance, float unit, float giant) {
    for (uint32_t seed = 0; seed < 4; seed++) {
        stage s = {.random = {seed},
                   .centre = {distance, -distance / 2, distance},
                   .unit = unit,
                   .giant = giant,
                   .square = seed % 2};
        set_stage(&s, seed < 2 ? 70 : 19);
        kb_paths paths = cast_all(&s.scene, s.beams, BEAMS);
        assert_true(paths.rays > paths.segments);
        free_scene(&s.scene);
    }
}

static void near_and_far_from_the_origin(void **state) {
    (void)state;
    check_stages(0, 1, 20);
    check_stages(10000, 1, 20);
    check_stages(900000, 1, 20);
}

static void tiny_and_vast_shapes(void **state) {
    (void)state;
    check_stages(0, 1e-6F, 1);
    check_stages(0, 1e-25F, 1e-24F);
    check_stages(0, 1, 1e6F);
    check_stages(0, 1e4F, 1e6F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(near_and_far_from_the_origin),
        cmocka_unit_test(tiny_and_vast_shapes),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
