// The building and its rays are what their descriptions say, and so is the brute-force check.
#include "testing.h"

#include "workloads/building.h"
#include "workloads/mesh_rays.h"
#include "workloads/workload.h"

static kb_vec3 corner_of(const kb_mesh *mesh, uint32_t triangle, uint32_t corner) {
    uint32_t vertex = mesh->indices[3 * triangle + corner];
    assert_true(vertex < mesh->vertex_count);
    return mesh->vertices[vertex];
}

static kb_vec3 edge_of(const kb_mesh *mesh, uint32_t triangle, uint32_t corner) {
    return kb_sub(corner_of(mesh, triangle, corner), corner_of(mesh, triangle, 0));
}

static kb_vec3 area_normal(const kb_mesh *mesh, uint32_t triangle) {
    return kb_cross(edge_of(mesh, triangle, 1), edge_of(mesh, triangle, 2));
}

static void any_size_gives_that_many_triangles_with_area(void **state) {
    (void)state;
    for (uint32_t size = 1; size < 100000; size += 1 + size / 2) {
        kb_building building;
        assert_ok(kb_generate_building(&building, size, size));
        kb_mesh mesh = kb_building_mesh(&building);
        assert_int_equal(mesh.triangle_count, size);
        for (uint32_t i = 0; i < size; i++)
            assert_true(kb_length(area_normal(&mesh, i)) > 0);
        kb_free_building(&building);
    }
}

static void the_triangles_are_uneven_thin_and_off_the_axes(void **state) {
    (void)state;
    const uint32_t size = 10000;
    kb_building building;
    assert_ok(kb_generate_building(&building, size, KB_DEFAULT_SEED));
    kb_mesh mesh = kb_building_mesh(&building);
    float least = INFINITY, most = 0;
    uint32_t long_and_thin = 0, large_and_turned = 0;
    for (uint32_t i = 0; i < size; i++) {
        kb_vec3 normal = area_normal(&mesh, i);
        float area = kb_length(normal) / 2;
        float length = kb_max(kb_length(edge_of(&mesh, i, 1)), kb_length(edge_of(&mesh, i, 2)));
        least = kb_min(least, area);
        most = kb_max(most, area);
        long_and_thin += length > 4 && area < length * length / 40;
        large_and_turned += area > 2 && kb_magnitude(kb_normalize(normal)) < 0.999F;
    }
    assert_true(most > 1e6F * least);
    assert_true(long_and_thin > size / 20);
    assert_true(large_and_turned > 50);
    kb_free_building(&building);
}

static const kb_vec3 square_corners[4] = {{0, 0, 0}, {0, 0, 4}, {4, 0, 4}, {4, 0, 0}};
static const uint32_t square_indices[6] = {0, 1, 2, 0, 2, 3};
static const kb_mesh square = {square_corners, 4, square_indices, 2};

static void brute_force_separates_certain_hits_from_possible_ones(void **state) {
    (void)state;
    const kb_vec3 down = {0, -1, 0};
    const float epsilon = 1e-4F;
    kb_hit_interval inside = kb_brute_force_hit(&square, kb_v3(1, 2, 3), down, 9, epsilon);
    assert_true(inside.least > 1.999F && inside.least < 2);
    assert_true(inside.most > 2 && inside.most < 2.001F);
    kb_hit_interval edge = kb_brute_force_hit(&square, kb_v3(4.00005F, 2, 1), down, 9, epsilon);
    assert_true(edge.least < 2 && isinf(edge.most));
    assert_true(isinf(kb_brute_force_hit(&square, kb_v3(4.01F, 2, 1), down, 9, epsilon).least));
    assert_true(isinf(kb_brute_force_hit(&square, kb_v3(1, 2, 3), down, 1.9F, epsilon).least));
    assert_true(isinf(kb_brute_force_hit(&square, kb_v3(1, -2, 3), down, 9, epsilon).least));
}

static void rays_start_where_their_kind_says(void **state) {
    (void)state;
    for (kb_ray_kind kind = 0; kind <= KB_RAYS_FROM_CAMERAS; kind++) {
        kb_mesh_rays rays;
        assert_ok(kb_generate_mesh_rays(&rays, kind, &square, 1));
        assert_int_equal(rays.count % 16, 0);
        uint32_t upward = 0;
        for (uint32_t i = 0; i < rays.count; i++) {
            kb_vec3 origin = kb_mesh_ray_origin(&rays, i);
            kb_vec3 direction = kb_mesh_ray_direction(&rays, i);
            kb_vec3 end = kb_add_scaled(origin, direction, rays.range[i]);
            assert_true(fabsf(kb_length(direction) - 1) < 1e-5F);
            assert_true(origin.x >= 0 && origin.x <= 4 && origin.z >= 0 && origin.z <= 4);
            upward += direction.y > 0;
            if (kind == KB_RAYS_FROM_SURFACES)
                assert_true(fabsf(origin.y) < 1e-3F && origin.y * direction.y >= 0);
            else if (kind == KB_RAYS_BETWEEN_POINTS)
                assert_true(origin.y > 0.05F && end.y == origin.y && end.x > -1e-3F &&
                            end.x < 4.001F);
            else
                assert_true(kb_dot(direction, kb_mesh_ray_direction(&rays, i & ~15U)) > 0.998F);
        }
        if (kind == KB_RAYS_FROM_SURFACES)
            assert_in_range(upward, rays.count * 48 / 100, rays.count * 52 / 100);
        kb_free_mesh_rays(&rays);
    }
}

static kb_workload_result result_on(const char *name, const kb_mesh *mesh) {
    const kb_workload *workload = kb_find_workload(name);
    kb_workload_setup setup = {.size = mesh->triangle_count, .seed = 1, .mesh = mesh};
    void *state = NULL;
    kb_workload_result result;
    assert_ok(workload->create(&setup, &state));
    assert_ok(workload->build(state));
    assert_ok(kb_workload_iterate(workload, state, &result));
    workload->destroy(state);
    return result;
}

static void tiny_huge_and_distant_meshes_pass_the_checks(void **state) {
    (void)state;
    const struct {
        float scale, offset;
    } placings[] = {{1e-4F, 0}, {1, 0}, {1, 900000}, {499999, -1000000}};
    const uint32_t indices[12] = {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2};
    for (size_t i = 0; i < sizeof placings / sizeof *placings; i++) {
        kb_vec3 corners[4] = {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}, {0, 0, 4}};
        for (int j = 0; j < 4; j++)
            corners[j] = kb_add_scaled(kb_scale(kb_v3(1, 1, 1), placings[i].offset), corners[j],
                                       placings[i].scale);
        for (uint32_t j = 0; j < kb_workload_count; j++)
            if (kb_workloads[j]->takes_mesh && kb_workloads[j]->build)
                assert_null(
                    result_on(kb_workloads[j]->name, &(kb_mesh){corners, 4, indices, 4}).fault);
    }
}

// The mesh is changed after the workload has proven its rays, and before it builds its index.
static void the_own_checks_notice_wrong_hits(void **state) {
    (void)state;
    const char *const names[] = {"beams.level", "beams.sight", "beams.camera", "beams.single"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        kb_building building;
        assert_ok(kb_generate_building(&building, 4000, 1));
        kb_mesh mesh = kb_building_mesh(&building);
        const kb_workload *workload = kb_find_workload(names[i]);
        void *made = NULL;
        assert_ok(workload->create(&(kb_workload_setup){.size = 4000, .mesh = &mesh}, &made));
        for (uint32_t j = 0; j < building.vertex_count; j++)
            building.vertices[j].y += 1000;
        kb_workload_result result;
        assert_ok(workload->build(made));
        assert_ok(kb_workload_iterate(workload, made, &result));
        assert_non_null(result.fault);
        workload->destroy(made);
        kb_free_building(&building);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_size_gives_that_many_triangles_with_area),
        cmocka_unit_test(the_triangles_are_uneven_thin_and_off_the_axes),
        cmocka_unit_test(brute_force_separates_certain_hits_from_possible_ones),
        cmocka_unit_test(rays_start_where_their_kind_says),
        cmocka_unit_test(tiny_huge_and_distant_meshes_pass_the_checks),
        cmocka_unit_test(the_own_checks_notice_wrong_hits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
