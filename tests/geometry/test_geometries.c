// Making hulls and compounds, their mass, their AABBs, and who keeps them alive.
#include "geometry/geometry.h"
#include "support/exact.h"
#include "support/runtimes.h"
#include "world/worlds.h"
#include <kinebench/broadphase.h>
#include <stdlib.h>

#define MOST_POINTS 3000U

static kb_vec3 points[MOST_POINTS];

static kb_vec3 random_point(kb_random *random) {
    return kb_random_point(random, kb_v3(-1, -1, -1), kb_v3(1, 1, 1));
}

static kb_geometry *hull_of(uint32_t count) {
    kb_geometry *hull;
    assert_ok(kb_hull_create(NULL, points, count, &hull));
    return hull;
}

static kb_status refusal_of(uint32_t count) {
    kb_geometry *hull = (kb_geometry *)points;
    kb_status status = kb_hull_create(NULL, points, count, &hull);
    assert_null(hull);
    return status;
}

static void put_box_corners(kb_vec3 *corners, vec half, vec centre, kb_quat rotation) {
    for (int i = 0; i < 8; i++) {
        vec corner = {i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z};
        corners[i] = narrow(plus(centre, turned(rotation, corner)));
    }
}

static vec vertex_at(const kb_hull *hull, uint32_t i) {
    return (vec){hull->vertex[0][i], hull->vertex[1][i], hull->vertex[2][i]};
}

static vec normal_at(const kb_hull *hull, uint32_t i) {
    return (vec){hull->normal[0][i], hull->normal[1][i], hull->normal[2][i]};
}

static bool face_has_edge(const kb_hull *hull, uint32_t face, uint32_t from, uint32_t to) {
    uint32_t first = hull->first_corner[face], count = hull->first_corner[face + 1] - first;
    for (uint32_t i = 0; i < count; i++)
        if (hull->corners[first + i] == from && hull->corners[first + (i + 1) % count] == to)
            return true;
    return false;
}

// It is a closed surface of flat, convex faces on some of the points, and holds all the others.
static void expect_hull_of_points(const kb_geometry *geometry, uint32_t count) {
    const kb_hull *hull = &geometry->hull;
    const kb_geometry_info *info = &geometry->info;
    double tolerance = 1e-3 * geometry->radius;
    assert_int_equal(hull->vertex_count + hull->face_count, hull->edge_count + 2);
    for (const kb_hull_edge *e = hull->edges; e < hull->edges + hull->edge_count; e++)
        assert_true(face_has_edge(hull, e->left, e->tail, e->head) &&
                    face_has_edge(hull, e->right, e->head, e->tail));
    for (uint32_t f = 0; f < hull->face_count; f++) {
        const uint16_t *corners = hull->corners + hull->first_corner[f];
        uint32_t sides = hull->first_corner[f + 1] - hull->first_corner[f];
        for (uint32_t i = 0; i < sides; i++) {
            vec a = vertex_at(hull, corners[i]), b = vertex_at(hull, corners[(i + 1) % sides]);
            vec c = vertex_at(hull, corners[(i + 2) % sides]);
            assert_close(dot(normal_at(hull, f), a), hull->offset[f], tolerance);
            assert_true(dot(cross(minus(b, a), minus(c, b)), normal_at(hull, f)) > 0);
        }
    }
    uint32_t vertices_found = 0;
    for (uint32_t i = 0; i < count; i++) {
        vec p = unturned(info->principal_rotation,
                         minus(widen(points[i]), widen(info->centre_of_mass)));
        for (uint32_t f = 0; f < hull->face_count; f++)
            assert_true(dot(normal_at(hull, f), p) <= hull->offset[f] + tolerance);
        vertices_found += vertices_found < hull->vertex_count &&
                          distance(p, vertex_at(hull, vertices_found)) < 1e-5 * geometry->radius;
    }
    assert_int_equal(vertices_found, hull->vertex_count);
}

static void random_clouds_give_their_hulls(void **state) {
    (void)state;
    kb_random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        uint32_t count = 8 + kb_random_below(&random, 120);
        float scale = trial % 3 ? kb_random_between(&random, 1, 100) : 1e-3F;
        kb_quat rotation = kb_random_rotation(&random);
        for (uint32_t i = 0; i < count; i++) {
            kb_vec3 p = random_point(&random);
            if (trial % 4 == 1)
                p = kb_scale(p, 1 / kb_length(p));
            if (trial % 4 == 2) // a lattice, which is full of ties
                p = kb_v3(roundf(2 * p.x), roundf(2 * p.y), roundf(2 * p.z));
            if (trial % 5 == 0)
                p.y /= 100;
            points[i] = kb_scale(kb_rotate(rotation, kb_add(p, kb_v3(3, 0, 0))), scale);
        }
        kb_geometry *hull = hull_of(count);
        expect_hull_of_points(hull, count);
        kb_geometry_release(hull);
    }
}

static void a_messy_box_is_a_box(void **state) {
    (void)state;
    kb_random random = {2};
    for (int trial = 0; trial < 40; trial++) {
        const vec half = {1, 0.5, trial % 2 ? 2 : 0.05}, centre = {5, -3, 1};
        kb_quat rotation = trial < 2 ? kb_no_rotation() : kb_random_rotation(&random);
        const uint32_t count = 600; // inside, on faces, on edges, and on corners again
        for (uint32_t i = 0; i < count; i++) {
            vec p = times(widen(random_point(&random)), 1.6);
            p = (vec){fmax(-1, fmin(p.x, 1)) * half.x, fmax(-1, fmin(p.y, 1)) * half.y,
                      fmax(-1, fmin(p.z, 1)) * half.z};
            points[i] = narrow(plus(centre, turned(rotation, p)));
        }
        put_box_corners(points + count - 8, half, centre, rotation);
        kb_geometry *box = hull_of(count);
        assert_int_equal(box->hull.vertex_count, 8);
        assert_int_equal(box->hull.face_count, 6);
        assert_close(box->info.volume, 8 * half.x * half.y * half.z, 2e-3);
        assert_close(distance(widen(box->info.centre_of_mass), centre), 0, 3e-4);
        assert_close(kb_least_of(box->size), fmin(half.y, half.z), 3e-4);
        assert_close(kb_magnitude(box->info.unit_inertia),
                     (dot(half, half) - pow(fmin(half.y, half.z), 2)) / 3, 1e-3);
        kb_geometry_release(box);
    }
}

static void put_prism(uint32_t sides) {
    for (uint32_t i = 0; i < 2 * sides; i++) {
        double angle = (i % sides) * 360.0 / sides * RADIANS_PER_DEGREE;
        points[i] = narrow((vec){cos(angle), i < sides ? -1 : 1, sin(angle)});
    }
}

static void flat_and_oversized_clouds_are_refused(void **state) {
    (void)state;
    put_prism(KB_MAX_HULL_VERTICES / 2);
    kb_geometry *largest = hull_of(KB_MAX_HULL_VERTICES);
    expect_hull_of_points(largest, KB_MAX_HULL_VERTICES);
    assert_int_equal(largest->hull.face_count, KB_MAX_HULL_VERTICES / 2 + 2);
    kb_geometry_release(largest);
    assert_int_equal(refusal_of(KB_MAX_HULL_VERTICES / 2), KB_INVALID_ARGUMENT); // one cap
    assert_int_equal(refusal_of(0), KB_INVALID_ARGUMENT);
    put_prism(KB_MAX_HULL_VERTICES / 2 + 1);
    assert_int_equal(refusal_of(KB_MAX_HULL_VERTICES + 2), KB_OVER_LIMIT);

    kb_random random = {3};
    for (uint32_t i = 0; i < MOST_POINTS; i++)
        points[i] = narrow(unit(widen(random_point(&random))));
    assert_int_equal(refusal_of(MOST_POINTS), KB_OVER_LIMIT);
    points[7].y = NAN;
    assert_int_equal(refusal_of(20), KB_INVALID_ARGUMENT);
    for (int dimensions = 0; dimensions < 3; dimensions++) {
        kb_quat rotation = kb_random_rotation(&random);
        for (uint32_t i = 0; i < 50; i++) {
            kb_vec3 p = random_point(&random);
            points[i] =
                kb_rotate(rotation, kb_v3(dimensions ? p.x : 0, dimensions > 1 ? p.y : 0, 9));
        }
        assert_int_equal(refusal_of(50), KB_INVALID_ARGUMENT);
    }
}

static bool is_inside(const kb_convex *part, vec point) {
    vec p = unturned(part->rotation, minus(point, widen(part->position)));
    if (part->shape == KB_SHAPE_HULL) // of the corner of a cube
        return p.x > 0 && p.y > 0 && p.z > 0 && p.x + p.y + p.z < 1.5;
    if (part->shape == KB_SHAPE_BOX)
        return fabs(p.x) < part->half_extents.x && fabs(p.y) < part->half_extents.y &&
               fabs(p.z) < part->half_extents.z;
    if (part->shape == KB_SHAPE_CAPSULE)
        p.y = fmax(fabs(p.y) - part->half_height, 0);
    return norm(p) < part->radius;
}

static kb_geometry *corner_hull(const kb_runtime *runtime) {
    const kb_vec3 corners[] = {{0, 0, 0}, {1.5F, 0, 0}, {0, 1.5F, 0}, {0, 0, 1.5F}};
    kb_geometry *hull;
    assert_ok_on_retry(kb_hull_create(runtime, corners, 4, &hull));
    return hull;
}

static kb_geometry *mixed_compound(const kb_runtime *runtime, const kb_geometry *hull) {
    const kb_shape shapes[] = {KB_SHAPE_SPHERE, KB_SHAPE_BOX, KB_SHAPE_CAPSULE, KB_SHAPE_HULL};
    kb_random random = {4};
    kb_convex parts[4];
    for (int i = 0; i < 4; i++) {
        kb_vec3 position = random_point(&random);
        parts[i] = (kb_convex){
            shapes[i], 0.4F, 0.6F, {0.3F, 0.8F, 0.5F}, hull, position, kb_random_rotation(&random)};
    }
    kb_geometry *compound;
    assert_ok_on_retry(kb_compound_create(runtime, parts, 4, &compound));
    return compound;
}

static void a_compound_has_the_mass_of_its_voxels(void **state) {
    (void)state;
    kb_geometry *hull = corner_hull(NULL), *compound = mixed_compound(NULL, hull);
    kb_geometry_info info;
    assert_ok(kb_geometry_get_info(compound, &info));
    const int side = 90;
    const double cell = 5.0 / side;
    double count = 0;
    vec sum = {0}, moments = {0}, products = {0};
    for (int i = 0; i < side * side * side; i++) {
        const int x = i % side, y = i / side % side, z = i / side / side;
        vec point = along((vec){-2.5, -2.5, -2.5}, (vec){x, y, z}, cell);
        for (uint32_t part = 0; part < info.part_count; part++) {
            if (!is_inside(&info.parts[part], point))
                continue;
            vec p = unturned(info.principal_rotation, minus(point, widen(info.centre_of_mass)));
            count++;
            sum = plus(sum, p);
            moments = plus(moments, (vec){dot(p, p) - p.x * p.x, dot(p, p) - p.y * p.y,
                                          dot(p, p) - p.z * p.z});
            products = plus(products, (vec){p.x * p.y, p.y * p.z, p.z * p.x});
        }
    }
    assert_close(count * cell * cell * cell / info.volume, 1, 0.005);
    assert_close(norm(sum) / count, 0, 0.005);
    assert_close(distance(times(moments, 1 / count), widen(info.unit_inertia)), 0, 0.005);
    assert_close(norm(products) / count, 0, 0.005);
    kb_geometry_release(compound);
    kb_geometry_release(hull);
}

// How far a convex shape reaches along a direction of its parent's frame.
static double reach_of(const kb_convex *part, vec direction) {
    vec d = unturned(part->rotation, direction);
    double own = part->radius + (part->shape == KB_SHAPE_CAPSULE) * fabs(d.y) * part->half_height;
    if (part->shape == KB_SHAPE_BOX)
        own = dot((vec){fabs(d.x), fabs(d.y), fabs(d.z)}, widen(part->half_extents));
    if (part->shape == KB_SHAPE_HULL)
        own = 1.5 * fmax(fmax(d.x, d.y), fmax(d.z, 0));
    return dot(widen(part->position), direction) + own;
}

static double body_reach(const kb_body_def *def, vec direction) {
    kb_convex whole = {def->shape,    def->radius,   def->half_height, def->half_extents,
                       def->geometry, def->position, def->rotation};
    if (def->shape != KB_SHAPE_COMPOUND)
        return reach_of(&whole, direction);
    double most = -INFINITY;
    for (uint32_t i = 0; i < def->geometry->info.part_count; i++)
        most =
            fmax(most, reach_of(&def->geometry->info.parts[i], unturned(def->rotation, direction)));
    return most + dot(widen(def->position), direction);
}

static bool aabbs_touch(const kb_body_def *a, const kb_body_def *b) {
    for (int i = 0; i < 6; i++) {
        vec direction = times(unit_axis(i % 3), i < 3 ? 1 : -1);
        if (body_reach(a, direction) + body_reach(b, times(direction, -1)) < 0)
            return false;
    }
    return true;
}

enum {
    BODIES = 70
};

static void expect_pairs_of(const kb_body_def *defs, kb_pairs found) {
    uint32_t at = 0;
    for (uint32_t a = 0; a < BODIES; a++) {
        for (uint32_t b = a + 1; b < BODIES; b++) {
            if (!aabbs_touch(&defs[a], &defs[b]))
                continue;
            assert_true(at < found.count && found.pairs[at].a == a && found.pairs[at].b == b);
            at++;
        }
    }
    assert_int_equal(found.count, at);
    assert_true(at > BODIES);
}

static void expect_pairs_of_view(const kb_runtime *runtime, const kb_body_def *defs) {
    static float columns[9][BODIES];
    uint8_t shapes[BODIES];
    const kb_geometry *geometry[BODIES];
    for (int i = 0; i < BODIES; i++) {
        const kb_body_def *d = &defs[i];
        const float values[9] = {d->position.x, d->position.y, d->position.z,
                                 d->rotation.x, d->rotation.y, d->rotation.z,
                                 d->rotation.w, d->radius,     d->radius + d->half_height};
        for (int c = 0; c < 9; c++)
            columns[c][i] = values[c];
        shapes[i] = (uint8_t)d->shape;
        geometry[i] = d->geometry;
    }
    kb_shape_view view = {{BODIES,
                           shapes,
                           NULL,
                           {columns[0], columns[1], columns[2]},
                           {columns[3], columns[4], columns[5], columns[6]},
                           {columns[7], columns[8], columns[7]}},
                          .geometry = geometry};
    kb_broadphase *broadphase;
    kb_pairs pairs;
    assert_ok_on_retry(kb_broadphase_create(runtime, &broadphase));
    assert_ok_on_retry(kb_broadphase_find_view_pairs(broadphase, &view, KB_ALL_LAYERS, &pairs));
    expect_pairs_of(defs, pairs);
    assert_ok_on_retry(kb_broadphase_find_pairs(broadphase, &view.shapes, KB_ALL_LAYERS, &pairs));
    for (uint32_t i = 0; i < pairs.count; i++)
        assert_true(shapes[pairs.pairs[i].a] == KB_SHAPE_SPHERE &&
                    shapes[pairs.pairs[i].b] == KB_SHAPE_SPHERE);
    geometry[2] = geometry[3]; // a hull with a compound's geometry
    assert_int_equal(kb_broadphase_find_view_pairs(broadphase, &view, KB_ALL_LAYERS, &pairs),
                     KB_INVALID_ARGUMENT);
    kb_broadphase_destroy(broadphase);
}

// The geometries are released early, so only the references of a world and its copy keep them.
static uint64_t pair_every_shape(const kb_runtime *runtime, const void *input) {
    (void)input;
    kb_geometry *hull = corner_hull(runtime), *compound = mixed_compound(runtime, hull);
    kb_random random = {5};
    kb_body_def defs[BODIES];
    for (int i = 0; i < BODIES; i++) {
        defs[i] = kb_default_body_def();
        defs[i].shape = i % 4 ? (kb_shape)(KB_SHAPE_MESH + i % 4) : KB_SHAPE_SPHERE;
        defs[i].geometry = i % 4 == 2 ? hull : compound;
        defs[i].position = kb_scale(random_point(&random), 4);
        defs[i].rotation = kb_random_rotation(&random);
    }
    expect_pairs_of_view(runtime, defs);

    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    kb_world *world, *copy;
    kb_body_id ids[BODIES];
    assert_ok_on_retry(kb_world_create(&def, &world));
    assert_ok_on_retry(kb_world_create(&def, &copy));
    assert_ok_on_retry(kb_world_add_bodies(world, defs, BODIES, ids));
    kb_geometry_release(hull);
    kb_geometry_release(compound);
    assert_ok_on_retry(kb_world_copy(copy, world));
    assert_ok(kb_world_remove_bodies(world, ids, BODIES));
    assert_ok_on_retry(kb_world_copy(world, copy));
    kb_world_destroy(copy);

    uint64_t checksum = kb_world_checksum(world);
    for (int i = 0; i < BODIES; i++) {
        kb_body_state body = body_state(world, ids[i]);
        assert_close(kb_length(kb_sub(body.pose.position, defs[i].position)), 0, 1e-5);
        assert_close(body.high.y, body_reach(&defs[i], unit_axis(1)), 1e-5);
        assert_ok(kb_world_set_poses(world, &ids[i], 1, &body.pose));
    }
    assert_int_equal(kb_world_checksum(world), checksum);
    defs[3].position = kb_v3(1, 2, 3);
    assert_ok(
        kb_world_set_poses(world, &ids[3], 1, &(kb_pose){defs[3].position, defs[3].rotation}));
    kb_pairs pairs;
    assert_ok_on_retry(kb_world_find_pairs(world, KB_ALL_LAYERS, &pairs));
    expect_pairs_of(defs, pairs);
    kb_world_destroy(world);
    return checksum;
}

static void every_shape_has_its_tight_aabb(void **state) {
    (void)state;
    expect_same_bits_everywhere(pair_every_shape, NULL);
}

static void geometries_live_as_long_as_their_bodies(void **state) {
    (void)state;
    refuse_each_allocation(pair_every_shape, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_clouds_give_their_hulls),
        cmocka_unit_test(a_messy_box_is_a_box),
        cmocka_unit_test(flat_and_oversized_clouds_are_refused),
        cmocka_unit_test(a_compound_has_the_mass_of_its_voxels),
        cmocka_unit_test(every_shape_has_its_tight_aabb),
        cmocka_unit_test(geometries_live_as_long_as_their_bodies),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
