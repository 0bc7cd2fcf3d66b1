#include "scene/polygon.h"
#include "testing.h"

typedef struct flat {
    float x, y;
} flat;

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

// Triangles that all wind as the outline does, and add up to its area, cover it exactly.
static size_t check_cover(const flat *outline, uint32_t count, uint32_t start) {
    double area = 0;
    for (uint32_t i = 2; i < count; i++)
        area += signed_area(outline[0], outline[i - 1], outline[i]);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covers_concave_faces),
        cmocka_unit_test(covers_faces_that_touch_themselves),
        cmocka_unit_test(keeps_corners_along_a_straight_edge),
        cmocka_unit_test(fans_a_face_that_crosses_itself),
        cmocka_unit_test(covers_random_stars_and_skylines),
        cmocka_unit_test(covers_a_large_circle_and_spiral),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
