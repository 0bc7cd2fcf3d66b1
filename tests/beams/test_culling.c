// Culling must drop only what the primitive tests would miss. On awkward scenes, the ISAs must
// agree although each has its own BVH, and the silhouettes of thick beams are checked against
// testing every ray with every solid.
#include "beams/thick.h"
#include "casting.h"

#include <float.h>

enum {
    BEAMS = 96,
    MAX_SOLIDS = 70
};

typedef struct fixture {
    kb_random random;
    kb_vec3 centre;
    float unit;  // a usual body's size
    float giant; // the size of the few that are not usual
    bool square; // on a lattice and along the axes, so that rays graze faces and edges
    test_scene scene;
    kb_beam beams[BEAMS];
} fixture;

static bool one_in(fixture *s, uint32_t n) {
    return kb_random_below(&s->random, n) == 0;
}

static kb_vec3 any_position(fixture *s) {
    kb_vec3 p = kb_random_point(&s->random, kb_v3(-6, -6, -6), kb_v3(6, 6, 6));
    if (s->square)
        p = kb_v3(floorf(p.x), floorf(p.y), floorf(p.z));
    return kb_add_scaled(s->centre, p, s->unit);
}

static void add_any_solid(fixture *s) {
    kb_vec3 position = any_position(s), size = kb_v3(1, 1, 1);
    if (!s->square)
        size = kb_random_point(&s->random, kb_v3(0.01F, 0.01F, 0.01F), size);
    size = kb_scale(size, s->unit);
    if (one_in(s, 20))
        size.x = size.z = s->giant;
    test_body *body =
        one_in(s, 3) ? add_sphere(&s->scene, position, size.x) : add_box(&s->scene, position, size);
    if (!s->square && !one_in(s, 4))
        body->rotation = kb_random_rotation(&s->random);
    body->layer = (uint8_t)kb_random_below(&s->random, 3);
}

static kb_beam any_beam(fixture *s) {
    static const uint32_t rays[] = {1, 1, 2, 3, 5, 9, 17, 32, 33, 34, 64};
    static const float radii[] = {0, 1e-6F, 0.05F, 0.3F, 0.5F, 1, 1, 2, 30, 1e6F};
    static const float ranges[] = {0, 1, 20, 1000};
    kb_beam beam = kb_default_beam();
    beam.origin = one_in(s, 6) ? point_near_a_body(&s->scene, &s->random, 0) : any_position(s);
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

static void set_up(fixture *s, uint32_t solids) {
    for (uint32_t i = 0; i < solids; i++)
        add_any_solid(s);
    for (int i = 0; i < 2; i++) {
        test_body *mesh =
            add_terrain(&s->scene, any_position(s), 3, 4 * s->unit, s->square ? 0 : s->unit);
        if (!s->square)
            mesh->rotation = kb_random_rotation(&s->random);
    }
    for (uint32_t i = 0; i < BEAMS; i++)
        s->beams[i] = any_beam(s);
}

static kb_solid solid_of(const test_body *body) {
    bool sphere = body->shape == KB_SHAPE_SPHERE, rotated = !sphere && body->rotation.w != 1;
    kb_axes axes = kb_quat_axes(rotated ? body->rotation : (kb_quat){0, 0, 0, 1});
    kb_vec3 half = sphere ? kb_v3(body->size.x, body->size.x, body->size.x) : body->size;
    return (kb_solid){body->position,
                      (sphere ? KB_SOLID_SPHERE : 0) | (rotated ? KB_SOLID_TURNED : 0),
                      {{axes.x, half.x}, {axes.y, half.y}, {axes.z, half.z}}};
}

static void start_packet(kb_ray_batch *rays, const kb_beam *beam) {
    kb_start_ray(rays, 0, 0, beam->origin, kb_normalize(beam->direction), beam->range);
    rays->queries[0].radius = beam->radius;
    rays->queries[0].displaced_rays = beam->rays - 1;
    kb_rim_angles angles = {0};
    kb_start_thick_segments(rays, &(kb_active_list){.count = 1}, 0, &angles);
}

// Returns how many of the packet's tests were culled.
static uint32_t check_packet(kb_ray_batch *rays, uint32_t ray_count, uint32_t solid_count) {
    kb_primitive_tests *tests = &rays->tests;
    uint32_t work[MAX_SOLIDS + KB_MAX_LANES], culled = ray_count * solid_count;
    for (uint32_t i = 0; i < solid_count; i++)
        work[i] = i;
    kb_pad_list(work, solid_count);
    bool listed[MAX_SOLIDS][KB_MAX_PACKET_RAYS] = {0};
    for (uint32_t used = 0; used < solid_count;) {
        used += kb_thick_kernels_for(rays->scene->isa)
                    ->list_solid_tests(rays, work + used, solid_count - used);
        for (uint32_t i = 0; i < tests->count; i++, culled--)
            listed[tests->primitive_offsets[i] / KB_PRIMITIVE_FLOATS]
                  [tests->ray_offsets[i] / KB_RAY_FLOATS] = true;
    }
    for (uint32_t solid = 0; solid < solid_count; solid++) {
        kb_end_test_list(
            tests, kb_list_adjacent_rays(tests, 0, 0, ray_count, solid * KB_PRIMITIVE_FLOATS));
        const kb_test_list all = {tests->ray_offsets, tests->primitive_offsets, tests->count};
        kb_test_results results;
        uint32_t passed = kb_intersect_kernels_for(KB_ISA_SCALAR)
                              ->test_solids(rays->rays, rays->records.solids, all, &results);
        for (uint32_t i = 0; i < passed; i++)
            assert_true(listed[solid][results.passed[i]]);
    }
    return culled;
}

// Returns how many tests were culled.
static uint32_t check_silhouettes(const fixture *s, uint32_t solid_count) {
    kb_solid solids[MAX_SOLIDS];
    for (uint32_t i = 0; i < solid_count; i++)
        solids[i] = solid_of(&s->scene.bodies[i]);
    static kb_ray_batch rays;
    static kb_raycast_scene scene; // empty, so that starting a packet tests nothing
    rays.records.solids = solids;
    rays.scene = &scene;
    uint32_t culled = 0;
    for (uint32_t r = 0; r < runtime_count(); r++) {
        if (r > 0 && runtime_at(r)->isa == scene.isa)
            continue;
        scene.isa = runtime_at(r)->isa;
        for (uint32_t i = 0; i < BEAMS; i++) {
            start_packet(&rays, &s->beams[i]);
            culled += check_packet(&rays, 2 * s->beams[i].rays - 1, solid_count);
        }
    }
    rays.records.solids = NULL;
    return culled;
}

static void check_scenes(float distance, float unit, float giant) {
    for (uint32_t seed = 0; seed < 4; seed++) {
        fixture s = {.random = {seed},
                     .centre = {distance, -distance / 2, distance},
                     .unit = unit,
                     .giant = giant,
                     .square = seed % 2};
        uint32_t solids = seed < 2 ? MAX_SOLIDS : 19;
        set_up(&s, solids);
        assert_true(check_silhouettes(&s, solids) > 0 || unit < 1e-10F);
        kb_paths paths = cast_all(&s.scene, s.beams, BEAMS);
        assert_true(paths.rays > paths.segments);
        free_scene(&s.scene);
    }
}

static void near_and_far_from_the_origin(void **state) {
    (void)state;
    check_scenes(0, 1, 20);
    check_scenes(10000, 1, 20);
    check_scenes(900000, 1, 20);
}

static void tiny_and_vast_shapes(void **state) {
    (void)state;
    check_scenes(0, 1e-6F, 1);
    check_scenes(0, 1e-25F, 1e-24F);
    check_scenes(0, 1, 1e6F);
    check_scenes(0, 1e4F, 1e6F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(near_and_far_from_the_origin),
        cmocka_unit_test(tiny_and_vast_shapes),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_casting);
}
