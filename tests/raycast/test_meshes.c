// Rays against awkward meshes. Testing every triangle gives the bits that every traversal must
// give, and an oracle in double precision checks that those are right.
#include "raycast/intersect.h"

#include "ray_batch.h"

enum {
    RAYS = 211,       // not a whole number of vectors, or of batches
    CAMERA_RAYS = 48, // the first rays, which make three frustums
    TRIANGLES = 300,
};

typedef struct fixture {
    kb_random random;
    kb_vec3 centre;
    float unit;  // a usual triangle's size
    bool square; // on a lattice, so that triangles overlap in planes and rays meet edges exactly
    test_scene scene;
    kb_ray_def rays[RAYS];
    kb_ray_hit hits[RAYS];
} fixture;

static bool one_in(fixture *f, uint32_t n) {
    return kb_random_below(&f->random, n) == 0;
}

static kb_vec3 any_offset(fixture *f, float units) {
    kb_vec3 p =
        kb_random_point(&f->random, kb_v3(-units, -units, -units), kb_v3(units, units, units));
    return kb_scale(f->square ? kb_v3(rintf(p.x), rintf(p.y), rintf(p.z)) : p, f->unit);
}

static void add_triangle_soup(fixture *f, uint32_t count) {
    kb_vec3 corners[3 * TRIANGLES];
    uint32_t indices[3 * TRIANGLES];
    for (uint32_t i = 0; i < 3 * count; i += 3) {
        kb_vec3 *v = corners + i;
        const float size = one_in(f, 100) ? 60 : one_in(f, 10) ? 1e-4F : one_in(f, 10) ? 8 : 1.4F;
        v[0] = any_offset(f, 5);
        v[1] = kb_add(v[0], any_offset(f, size));
        v[2] = kb_add(v[0], any_offset(f, one_in(f, 8) ? 1e-4F : size)); // perhaps a sliver
        const uint32_t copied = i > 0 && one_in(f, 10) ? 3 : 0;          // a duplicate
        const uint32_t shared = i > 0 && one_in(f, 3) ? 3 : copied;      // or an edge in common
        indices[i] = i - shared;
        indices[i + 1] = i + 1 - shared;
        indices[i + 2] = i + 2 - copied;
    }
    test_body *mesh = add_mesh(&f->scene, f->centre, (kb_mesh){corners, 3 * count, indices, count});
    mesh->layer = (uint8_t)kb_random_below(&f->random, 3);
    if (!f->square)
        mesh->rotation = kb_quat_from_axis(kb_v3(0, 1, 0), 180);
}

static triangle any_triangle(fixture *f) {
    const test_body *mesh = &f->scene.bodies[kb_random_below(&f->random, f->scene.count)];
    return mesh_triangle(mesh, kb_random_below(&f->random, mesh->mesh.triangle_count));
}

// A corner, or a point on an edge or in the face.
static kb_vec3 point_on(fixture *f, const triangle *face) {
    vec point = face->corners[0];
    for (uint32_t i = kb_random_below(&f->random, 3); i > 0; i--)
        point = along(point, minus(face->corners[i], point), kb_random_between(&f->random, 0, 1));
    return narrow(point);
}

static kb_ray_def any_ray(fixture *f) {
    static const float ranges[] = {0, 2, 30, 30, 3000};
    const triangle start = any_triangle(f), aim = one_in(f, 4) ? start : any_triangle(f);
    const float spread = one_in(f, 8) ? 1000 : 6;
    const kb_vec3 origin =
        one_in(f, 2) ? point_on(f, &start) : kb_add(f->centre, any_offset(f, spread));
    kb_vec3 direction = one_in(f, 4) ? any_offset(f, 1) : kb_sub(point_on(f, &aim), origin);
    if (kb_magnitude(direction) == 0)
        direction = kb_v3(0, -1, 0);
    kb_ray_def ray =
        ray_of(origin, direction, ranges[kb_random_below(&f->random, COUNT_OF(ranges))] * f->unit);
    ray.range = one_in(f, 4) ? FLT_MAX : ray.range;
    ray.layers = one_in(f, 5) ? kb_random_below(&f->random, 8) : KB_ALL_LAYERS;
    ray.skip = one_in(f, 8) ? kb_random_below(&f->random, f->scene.count + 1) : KB_NO_BODY;
    return ray;
}

static void make_rays_of(fixture *f) {
    for (uint32_t i = 0; i < RAYS; i++) {
        f->rays[i] = any_ray(f);
        if (i >= CAMERA_RAYS)
            continue;
        const kb_ray_def *first = &f->rays[i / 16 * 16];
        const kb_vec3 turn = kb_random_direction(&f->random);
        f->rays[i].origin = first->origin;
        f->rays[i].direction =
            kb_add_scaled(kb_normalize(first->direction), turn, i % 16 ? 0.02F : 0);
        f->rays[i].layers = i < 16 ? f->rays[i].layers : KB_ALL_LAYERS;
        f->rays[i].skip = KB_NO_BODY;
    }
}

static void test_every_triangle(fixture *f) {
    kb_ray rays[RAYS];
    kb_ray_query unused;
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_ray_def *def = &f->rays[i];
        kb_set_ray(&rays[i], def->origin, kb_normalize(def->direction), def->range, def->layers,
                   def->skip);
    }
    const uint32_t first_id = kb_first_id(KB_TRIANGLE_IDS);
    for (uint32_t body = 0; body < f->scene.count; body++) {
        const test_body *mesh = &f->scene.bodies[body];
        const kb_transform pose = {mesh->position, kb_quat_axes(mesh->rotation)};
        for (uint32_t number = 0; number < mesh->mesh.triangle_count; number++) {
            const kb_triangle face =
                kb_make_triangle(&mesh->mesh, &pose, number, body, mesh->layer);
            for (uint32_t i = 0; i < RAYS; i++)
                kb_test_primitive(&(kb_single_tests){KB_ISA_SCALAR, &rays[i], &unused},
                                  &(kb_primitive_records){NULL, &face, first_id, NULL}, 0);
        }
    }
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_hit *hit = &rays[i].closest;
        f->hits[i] = (kb_ray_hit){f->rays[i].range, {0, 0, 0}, KB_NO_BODY, KB_NO_TRIANGLE};
        if (kb_has_hit(&rays[i]))
            f->hits[i] = (kb_ray_hit){hit->t + 0, kb_add(hit->normal, kb_v3(0, 0, 0)), hit->body,
                                      hit->primitive - first_id};
    }
}

// The hit lies on the triangle that it names, and the ray crosses none before it. A triangle that
// the ray grazes, or a sliver, may be hit anywhere in its plane within its AABB.
static void check_with_oracle(const fixture *f, const kb_ray_def *ray, const kb_ray_hit *hit) {
    const vec origin = widen(ray->origin), direction = unit(widen(ray->direction));
    const double length = fmin(hit->distance, 4000.0 * f->unit);
    const double tolerance = 2 * rounding_at(norm(origin) + length + 100.0 * f->unit);
    const vec end = along(origin, direction, length);
    for (uint32_t body = 0; body < f->scene.count; body++) {
        const test_body *mesh = &f->scene.bodies[body];
        const bool seen = is_seen(mesh, ray->layers) && body != ray->skip;
        assert_true(seen || hit->body != body);
        for (uint32_t number = 0; seen && number < mesh->mesh.triangle_count; number++) {
            const triangle face = mesh_triangle(mesh, number);
            assert_false(crossing_depth(&face, origin, end) > tolerance);
        }
    }
    if (hit->body == KB_NO_BODY)
        return;
    const triangle face = mesh_triangle(&f->scene.bodies[hit->body], hit->triangle);
    const double slope = dot(widen(hit->normal), direction);
    assert_true(slope < 0 && fabs(norm(widen(hit->normal)) - 1) < 1e-6);
    assert_false(triangle_distance(&face, end) * -slope > tolerance);
    for (int i = 0; i < 3; i++)
        assert_true(fabs(dot(widen(hit->normal), minus(face.corners[i], end))) <= tolerance);
}

// One thick beam in each batch sends all its beams through the other BVH and the other traversal.
static void compare_reflections(const fixture *f, kb_index *index) {
    uint64_t checksums[2] = {0};
    for (uint32_t with_thick = 0; with_thick < 2; with_thick++) {
        kb_beam beams[RAYS];
        for (uint32_t i = 0; i < RAYS; i++) {
            beams[i] = kb_default_beam();
            beams[i].origin = f->rays[i].origin;
            beams[i].direction = f->rays[i].direction;
            beams[i].range = 1000 * f->unit;
            beams[i].reflections = 5;
            beams[i].rays = i % 64 == 0 ? 1 + with_thick : 1;
        }
        kb_paths paths;
        assert_ok(kb_index_cast(index, beams, RAYS, &paths));
        for (uint32_t i = 0; i < RAYS; i++) {
            const size_t first = paths.paths[i].first,
                         count = i % 64 ? paths.paths[i].point_count : 0;
            uint64_t sum =
                kb_checksum(checksums[with_thick], paths.points + first, count * sizeof(kb_vec3));
            sum = kb_checksum(sum, paths.normals + first, count * sizeof(kb_vec3));
            checksums[with_thick] =
                kb_checksum(sum, paths.triangles + first, count * sizeof(uint32_t));
        }
    }
    assert_int_equal(checksums[0], checksums[1]);
}

static void check_fixture(fixture *f) {
    test_every_triangle(f);
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < RAYS; i++) {
        check_with_oracle(f, &f->rays[i], &f->hits[i]);
        hit_count += f->hits[i].body != KB_NO_BODY;
    }
    assert_true(hit_count > RAYS / 8);
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_index *index = make_index(runtime_at(r), &f->scene);
        expect_hits((ray_target){.index = index}, f->rays, f->hits, RAYS);
        if (runtime_at(r)->scheduler.workers <= 1)
            compare_reflections(f, index);
        kb_index_destroy(index);
        kb_world *world = make_world(runtime_at(r), &f->scene, r % 2 == f->square);
        expect_hits((ray_target){.world = world}, f->rays, f->hits, RAYS);
        kb_world_destroy(world);
    }
    free_scene(&f->scene);
}

static void check_soups(float distance, float size) {
    static const uint32_t mesh_counts[] = {1, 1, 3, 30};
    for (uint32_t seed = 0; seed < COUNT_OF(mesh_counts); seed++) {
        fixture f = {.random = {seed},
                     .centre = {distance, -distance / 2, distance},
                     .unit = size,
                     .square = seed % 2};
        for (uint32_t i = 0; i < mesh_counts[seed]; i++)
            add_triangle_soup(&f, 1 + (TRIANGLES - 1) / mesh_counts[seed] - i % 10);
        make_rays_of(&f);
        check_fixture(&f);
    }
}

static void near_and_far_from_the_origin(void **state) {
    (void)state;
    check_soups(0, 1);
    check_soups(10000, 1);
    check_soups(900000, 4);
}

static void tiny_and_vast_triangles(void **state) {
    (void)state;
    check_soups(0, 1e-6F);
    check_soups(0, 900);
}

// Each triangle is a little larger and farther than the last, so the BVH is deep on its near side.
// A ray from there pushes the far children of every level, more than a short stack holds.
static void a_deep_bvh(void **state) {
    (void)state;
    enum {
        COUNT = 1500
    };
    static kb_vec3 corners[3 * COUNT];
    static uint32_t indices[3 * COUNT];
    fixture f = {.unit = 100};
    float x = 1e-9F;
    for (uint32_t i = 0; i < 3 * COUNT; i++) {
        x *= i % 3 == 0 ? 1.02F : 1;
        corners[i] = kb_v3(x, i % 3 == 1 ? 2 * x : -x, i % 3 == 2 ? 2 * x : -x);
        indices[i] = i;
    }
    add_mesh(&f.scene, f.centre, (kb_mesh){corners, 3 * COUNT, indices, COUNT});
    for (uint32_t i = 0; i < RAYS; i++)
        f.rays[i] =
            ray_of(f.centre, kb_random_point(&f.random, kb_v3(1, -1, -1), kb_v3(1, 1, 1)), 1e5F);
    check_fixture(&f);
}

// Large enough for the build to use several threads. Every ray is aimed at a corner or an edge.
static void no_ray_passes_through_a_terrain(void **state) {
    (void)state;
    fixture f = {.random = {1}, .unit = 1};
    const test_body *terrain = add_terrain(&f.scene, f.centre, 66, 1, 0.1F);
    for (uint32_t i = 0; i < RAYS;) {
        const triangle face =
            mesh_triangle(terrain, kb_random_below(&f.random, terrain->mesh.triangle_count));
        const kb_vec3 aim = point_on(&f, &face),
                      origin = kb_add(any_offset(&f, 9), kb_v3(0, 60, 0));
        if (kb_magnitude(aim) < 30)
            f.rays[i++] = ray_of(origin, kb_sub(aim, origin), 100);
    }
    test_every_triangle(&f);
    for (uint32_t i = 0; i < RAYS; i++)
        assert_int_equal(f.hits[i].body, 0);
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_index *index = make_index(runtime_at(r), &f.scene);
        expect_hits((ray_target){.index = index}, f.rays, f.hits, RAYS);
        kb_index_destroy(index);
    }
    free_scene(&f.scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(near_and_far_from_the_origin),
        cmocka_unit_test(tiny_and_vast_triangles),
        cmocka_unit_test(a_deep_bvh),
        cmocka_unit_test(no_ray_passes_through_a_terrain),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
