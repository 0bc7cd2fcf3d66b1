#include "scene/polygon.h"
#include "scene/polygon_sweep.h"
#include "testing.h"

#include <string.h>

typedef kb_flat_point flat;

static double signed_area(flat a, flat b, flat c) {
    return (((double)b.x - a.x) * ((double)c.y - a.y) - ((double)b.y - a.y) * ((double)c.x - a.x)) /
           2;
}

// Stands the outline in one of the three planes, and starts the face at corner `start`.
static kb_u32_array split(const flat *outline, uint32_t count, uint32_t plane, uint32_t start) {
    kb_vec3 *vertices = test_calloc(count, sizeof *vertices);
    uint32_t *face = test_calloc(count, sizeof *face);
    for (uint32_t i = 0; i < count; i++) {
        flat p = outline[i];
        kb_vec3 placed[3] = {{p.x, p.y, 2}, {p.x, -1, p.y}, {7, p.x, p.y}};
        vertices[i] = placed[plane];
        face[i] = (start + i) % count;
    }
    kb_u32_array indices = {0};
    assert_true(kb_triangulate(&kb_heap, vertices, face, count, &indices));
    test_free(vertices);
    test_free(face);
    return indices;
}

static int winding_number(const flat *outline, uint32_t count, flat point) {
    int turns = 0;
    for (uint32_t i = 0; i < count; i++) {
        flat a = outline[i], b = outline[(i + 1) % count];
        if ((a.y <= point.y) != (b.y <= point.y) && (signed_area(a, b, point) > 0) == (b.y > a.y))
            turns += b.y > a.y ? 1 : -1;
    }
    return turns;
}

// Few outlines spend the ears' budget, so the sweep is called directly. False if it finds a
// crossing.
static bool check_sweep(const flat *outline, uint32_t count, flat probe) {
    kb_u32_array indices = {0};
    bool crosses = false;
    assert_ok(kb_sweep_polygon(&kb_heap, outline, count, &indices, &crosses));
    int covers = 0;
    for (size_t i = 0; !crosses && i < indices.count; i += 3) {
        flat corners[] = {outline[indices.at[i]], outline[indices.at[i + 1]],
                          outline[indices.at[i + 2]]};
        assert_true(signed_area(corners[0], corners[1], corners[2]) >= 0);
        covers += winding_number(corners, 3, probe);
    }
    assert_true(crosses || covers == (winding_number(outline, count, probe) & 1));
    KB_FREE_ARRAY(&kb_heap, indices);
    return !crosses;
}

// Triangles that all wind as the outline does, and add up to its area, cover it exactly.
static size_t check_cover(const flat *outline, uint32_t count, uint32_t start) {
    double area = 0;
    for (uint32_t i = 2; i < count; i++)
        area += signed_area(outline[0], outline[i - 1], outline[i]);
    assert_true(check_sweep(outline, count, (flat){1.2345F + 0.11F * (float)start, 0.7771F}));
    kb_u32_array indices = split(outline, count, start % 3, start);
    const uint32_t *corner = indices.at;
    double covered = 0;
    for (size_t i = 0; i < indices.count; i += 3) {
        double part =
            signed_area(outline[corner[i]], outline[corner[i + 1]], outline[corner[i + 2]]);
        assert_true(part * area > 0);
        covered += part;
    }
    assert_true(fabs(covered - area) <= 1e-9 * fabs(area));
    size_t triangles = indices.count / 3;
    KB_FREE_ARRAY(&kb_heap, indices);
    return triangles;
}

static void check_from_every_corner(const flat *outline, uint32_t count) {
    for (uint32_t start = 0; start < count; start++)
        check_cover(outline, count, start);
}

static void covers_concave_faces(void **state) {
    (void)state;
    const flat dart[] = {{0, 0}, {4, 2}, {0, 4}, {1, 2}};
    check_from_every_corner(dart, 4);
    const flat clockwise_u[] = {{0, 0}, {0, 3}, {1, 3}, {1, 1}, {2, 1}, {2, 3}, {3, 3}, {3, 0}};
    check_from_every_corner(clockwise_u, 8);
}

static void covers_faces_that_touch_themselves(void **state) {
    (void)state;
    const flat ring[] = {{0, 0}, {6, 0}, {6, 6}, {0, 6}, {0, 0},
                         {2, 2}, {2, 4}, {4, 4}, {4, 2}, {2, 2}};
    check_from_every_corner(ring, 10);
    const flat repeats[] = {{0, 0}, {0, 0}, {4, 0}, {4, 1}, {1, 1}, {1, 1}, {1, 4}, {0, 4}, {0, 0}};
    check_from_every_corner(repeats, 9);
    const flat spike[] = {{0, 0}, {4, 0}, {4, 2}, {9, 2}, {4, 2}, {4, 4}, {2, 1}, {0, 4}};
    check_from_every_corner(spike, 8);
}

static void keeps_corners_along_a_straight_edge(void **state) {
    (void)state;
    const flat square[] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 1}};
    for (uint32_t start = 0; start < 7; start++)
        assert_int_equal(check_cover(square, 7, start), 5);
}

static void fans_a_face_that_crosses_itself(void **state) {
    (void)state;
    const flat knot[] = {{0, 0}, {8, 0}, {8, 5}, {3, -2}, {1, 6}};
    kb_u32_array indices = split(knot, 5, 0, 0);
    const uint32_t fan[] = {0, 1, 2, 0, 2, 3, 0, 3, 4};
    assert_int_equal(indices.count, 9);
    assert_memory_equal(indices.at, fan, sizeof fan);
    KB_FREE_ARRAY(&kb_heap, indices);
}

static flat polar(double turns, double radius) {
    return (flat){(float)(radius * cos(2 * M_PI * turns)), (float)(radius * sin(2 * M_PI * turns))};
}

static void covers_random_stars_and_skylines(void **state) {
    (void)state;
    kb_random random = {5};
    flat outline[64];
    for (int round = 0; round < 2000; round++) {
        uint32_t count = 4 + kb_random_below(&random, 60);
        for (uint32_t i = 0; i < count; i++)
            outline[i] = polar((double)i / count, kb_random_between(&random, 0.1F, 9));
        assert_int_equal(check_cover(outline, count, kb_random_below(&random, count)), count - 2);

        // Whole numbers put many corners on one line, and some on one spot.
        count = 2;
        outline[0] = (flat){0, 0};
        outline[1] = (flat){20, 0};
        for (int x = 20; x > 0; x--) {
            float height = (float)(1 + kb_random_below(&random, 4));
            outline[count++] = (flat){(float)x, height};
            outline[count++] = (flat){(float)x - 1, height};
        }
        check_cover(outline, count, kb_random_below(&random, count));
    }
}

static void covers_a_large_circle_and_spiral(void **state) {
    (void)state;
    enum {
        COUNT = 16000
    };
    static flat outline[COUNT];
    for (int i = 0; i < COUNT; i++)
        outline[i] = polar((double)i / COUNT, 100);
    assert_int_equal(check_cover(outline, COUNT, 0), COUNT - 2);
    for (int i = 0; i < COUNT / 2; i++) {
        double turns = 20.0 * i / COUNT;
        outline[i] = polar(turns, 1.5 + turns);
        outline[COUNT - 1 - i] = polar(turns, 1 + turns);
    }
    assert_int_equal(check_cover(outline, COUNT, 1), COUNT - 2);
}

static bool has_crossing(const flat *outline, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            flat a = outline[i], b = outline[(i + 1) % count], c = outline[j], d = outline[j + 1];
            if (signed_area(a, b, c) * signed_area(a, b, d) < 0 &&
                signed_area(c, d, a) * signed_area(c, d, b) < 0)
                return true;
        }
    }
    return false;
}

// On a small grid, corners meet, lie on edges and line up in every way.
static void the_sweep_covers_any_outline_on_a_grid(void **state) {
    (void)state;
    kb_random random = {9};
    flat outline[24] = {{0, 0}, {1, 0}, {1, 1}};
    uint32_t count = 3;
    for (int round = 0; round < 100000; round++) {
        flat tried[24];
        uint32_t tried_count = count + (count < 24 && round % 2) - (count > 3 && round % 16 == 0);
        memcpy(tried, outline, sizeof tried);
        tried[count % 24] = tried[count - 1];
        tried[kb_random_below(&random, tried_count)] =
            (flat){(float)kb_random_below(&random, 6), (float)kb_random_below(&random, 6)};
        flat probe = {kb_random_between(&random, 0, 5), kb_random_between(&random, 0, 5)};
        bool is_covered = check_sweep(tried, tried_count, probe);
        if (has_crossing(tried, tried_count))
            continue;
        assert_true(is_covered);
        count = round % 500 ? tried_count : 3;
        memcpy(outline, tried, sizeof tried);
    }
}

static void covers_a_large_star_or_fans_it_if_it_crosses(void **state) {
    (void)state;
    enum {
        COUNT = 60000
    };
    static flat outline[COUNT];
    for (int i = 0; i < COUNT; i++)
        outline[i] = polar((double)i / COUNT, i % 2 ? 10 : 100);
    assert_int_equal(check_cover(outline, COUNT, 0), COUNT - 2);
    outline[COUNT - 100] = outline[COUNT - 200];
    kb_u32_array indices = split(outline, COUNT, 0, 0);
    assert_true(indices.count > COUNT);
    for (size_t i = 0; i < indices.count; i += 3)
        assert_int_equal(indices.at[i], 0);
    KB_FREE_ARRAY(&kb_heap, indices);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covers_concave_faces),
        cmocka_unit_test(covers_faces_that_touch_themselves),
        cmocka_unit_test(keeps_corners_along_a_straight_edge),
        cmocka_unit_test(fans_a_face_that_crosses_itself),
        cmocka_unit_test(covers_random_stars_and_skylines),
        cmocka_unit_test(covers_a_large_circle_and_spiral),
        cmocka_unit_test(the_sweep_covers_any_outline_on_a_grid),
        cmocka_unit_test(covers_a_large_star_or_fans_it_if_it_crosses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
