// Rays and beams against capsules, hulls and compounds.
#include "convex_oracle.h"
#include "ray_batch.h"
#include "shape_field.h"

enum {
    RAYS = 300
};

static kb_shape_view view_of(const kb_world *world) {
    const kb_body_columns columns = kb_world_body_columns(world);
    return (kb_shape_view){columns.shapes, columns.geometry, true};
}

// A third are aimed at a hull's vertex, or along a body's y axis.
static void make_field_rays(const kb_body_def *defs, kb_ray_def *rays) {
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_body_def *body = &defs[i % BODIES];
        kb_vec3 target = within(1), from = within(i % 4 ? 12 : 2);
        kb_geometry_info info;
        if (i % 3 == 0 && body->shape == KB_SHAPE_HULL) {
            assert_ok(kb_geometry_get_info(body->geometry, &info));
            target = info.surface.vertices[i % info.surface.vertex_count];
        } else if (i % 3 == 0) {
            target = within(body->radius);
            from = kb_add(target, kb_v3(i % 2 ? 0 : 1e-3F, 9, 0));
        }
        rays[i] = ray_of(kb_add(body->position, kb_rotate(body->rotation, from)),
                         kb_rotate(body->rotation, kb_sub(target, from)), between(5, 40));
        rays[i].layers = i % 11 ? KB_ALL_LAYERS : 1;
        rays[i].skip = i % 13 ? KB_NO_BODY : i % BODIES;
    }
}

static void check_hit(const kb_body_def *defs, const kb_ray_def *ray, const kb_ray_hit *hit) {
    const vec origin = widen(ray->origin), direction = unit(widen(ray->direction));
    const double margin = 4e-4 + rounding_at(norm(origin));
    for (uint32_t i = 0; i < BODIES; i++)
        if (ray->layers >> defs[i].layer & 1 && ray->skip != i)
            assert_true(body_touch(&defs[i], origin, direction, hit->distance, -margin) ==
                        INFINITY);
    if (hit->body == KB_NO_BODY)
        return;
    const kb_body_def *body = &defs[hit->body];
    assert_true(ray->layers >> body->layer & 1 && ray->skip != hit->body);
    assert_true(fabs(norm(widen(hit->normal)) - 1) < 1e-5);
    assert_true(dot(widen(hit->normal), direction) < 1e-5);
    assert_true(hit->distance == 0 || body_touch(body, origin, direction, ray->range + 1, margin) <=
                                          hit->distance + margin);
    assert_true(is_normal_of_body(body, along(origin, direction, hit->distance), widen(hit->normal),
                                  2 * margin));
    assert_int_equal(hit->triangle, KB_NO_TRIANGLE);
}

static void cast_all(ray_target target, const kb_ray_def *defs, kb_ray_hit *hits) {
    const kb_rays rays = make_rays(defs, RAYS);
    cast_batch(target, &rays, hits);
    free_rays(&rays);
}

static void check_field(kb_vec3 centre) {
    kb_body_def defs[BODIES];
    kb_ray_def rays[RAYS] = {0};
    kb_ray_hit hits[RAYS] = {0};
    make_bodies(defs, centre);
    make_field_rays(defs, rays);
    for (uint32_t r = 0; r < runtime_count(); r++) {
        kb_world *world = world_of(runtime_at(r), defs, BODIES);
        if (r == 0)
            cast_all((ray_target){.world = world}, rays, hits);
        expect_hits((ray_target){.world = world}, rays, hits, RAYS);
        kb_index *index;
        const kb_shape_view view = view_of(world);
        assert_ok(kb_index_create(runtime_at(r), &index));
        assert_ok(kb_index_set_view(index, &view));
        kb_world_destroy(world);
        expect_hits((ray_target){.index = index}, rays, hits, RAYS);
        kb_index_destroy(index);
    }
    uint32_t by_kind[KINDS] = {0};
    for (uint32_t i = 0; i < RAYS; i++) {
        check_hit(defs, &rays[i], &hits[i]);
        by_kind[hits[i].body % KINDS] += hits[i].body != KB_NO_BODY;
    }
    for (uint32_t kind = 0; kind < KINDS; kind++)
        assert_true(by_kind[kind] >= 10);
    release_bodies(defs, BODIES);
}

static void fields_agree_with_the_oracle(void **state) {
    (void)state;
    check_field(kb_v3(0, 0, 0));
    check_field(kb_v3(3000, -500, 1000));
}

static kb_ray_hit cast_one(kb_world *world, kb_vec3 origin, kb_vec3 direction) {
    const kb_ray_def ray = ray_of(origin, direction, 50);
    kb_ray_hit hit;
    assert_ok(kb_world_closest_hit(world, &ray, &hit));
    expect_hits((ray_target){.world = world}, &ray, &hit, 1);
    return hit;
}

static void expect_hit(kb_ray_hit hit, double distance_along, kb_vec3 normal) {
    assert_int_not_equal(hit.body, KB_NO_BODY);
    assert_true(fabs(hit.distance - distance_along) < 1e-4);
    assert_true(distance(widen(hit.normal), widen(normal)) < 1e-4);
}

// Each of these solids spans x from -0.5 to 0.5 and y from -1 to 1.
static void starts_in_and_on_a_solid(void **state) {
    (void)state;
    const kb_vec3 zero = {0, 0, 0}, x = {1, 0, 0}, y = {0, 1, 0}, back = {-1, 0, 0};
    kb_convex parts[2] = {kb_default_convex(), kb_default_convex()};
    parts[0].shape = KB_SHAPE_CAPSULE;
    parts[1].position = kb_v3(0, 0, 4);
    const kb_body_def defs[] = {
        body_of(KB_SHAPE_CAPSULE, NULL, zero),
        body_of(KB_SHAPE_HULL, box_hull(kb_v3(2, 0, 0), kb_v3(0.5F, 1, 0.7F)), kb_v3(-2, 0, 0)),
        body_of(KB_SHAPE_COMPOUND, compound_of(parts, 2), zero)};
    for (uint32_t i = 0; i < COUNT_OF(defs) * runtime_count(); i++) {
        const kb_body_def *def = &defs[i % COUNT_OF(defs)];
        kb_world *world = world_of(runtime_at(i / COUNT_OF(defs)), def, 1);
        expect_hit(cast_one(world, kb_v3(3, 0.2F, 0), back), 2.5, x);
        expect_hit(cast_one(world, kb_v3(0, 3, 0), kb_v3(0, -1, 0)), 2, y);
        expect_hit(cast_one(world, kb_v3(0.5F, 0.2F, 0), kb_v3(-1, 3, 0)), 0, x);
        expect_hit(cast_one(world, y, kb_v3(1, -1, 0)), 0, y);
        assert_int_equal(cast_one(world, kb_v3(0.5F, 0.2F, 0), kb_v3(1, 3, 0)).body, KB_NO_BODY);
        assert_int_equal(cast_one(world, kb_v3(0.4F, 0.2F, 0), back).body, KB_NO_BODY);
        assert_int_equal(cast_one(world, kb_v3(0, 1.5F, 0), y).body, KB_NO_BODY);
        if (def->shape == KB_SHAPE_HULL) // in the plane of a face
            expect_hit(cast_one(world, kb_v3(3, 1, 0), back), 2.5, x);
        if (def->shape == KB_SHAPE_COMPOUND) // from inside one part to another
            expect_hit(cast_one(world, zero, kb_v3(0, 0, 1)), 3.5, kb_v3(0, 0, -1));
        kb_world_destroy(world);
    }
    release_bodies(defs, COUNT_OF(defs));
}

// ---- Rooms: a cube of 6 m inside, whose 24 tiles only touch ----

enum {
    TILES = 24,
    BEAMS = 96
};

typedef enum room_kind {
    ROOM_OF_HULLS,
    COMPOUND_OF_HULLS,
    COMPOUND_OF_BOXES,
    ROOM_KINDS
} room_kind;

typedef struct room {
    kb_body_def defs[TILES];
    uint32_t count;
    kb_pose pose;
    kb_beam beams[BEAMS];
} room;

static kb_vec3 turn_axes(kb_vec3 v, uint32_t turns) {
    for (; turns > 0; turns--)
        v = kb_v3(v.z, v.x, v.y);
    return v;
}

static void make_room(room *r, room_kind kind, kb_pose pose) {
    kb_convex parts[TILES];
    for (uint32_t i = 0; i < TILES; i++) {
        const kb_vec3 centre = turn_axes(
            kb_v3(i & 1 ? 3.25F : -3.25F, i & 2 ? 1.5F : -1.5F, i & 4 ? 1.5F : -1.5F), i / 8);
        const kb_vec3 half = turn_axes(kb_v3(0.25F, 1.5F, 1.5F), i / 8);
        parts[i] =
            (kb_convex){KB_SHAPE_BOX, .half_extents = half, .position = centre, kb_no_rotation()};
        if (kind != COMPOUND_OF_BOXES)
            parts[i] = (kb_convex){KB_SHAPE_HULL, .hull = box_hull(centre, half),
                                   .rotation = kb_no_rotation()};
        r->defs[i] = body_of(KB_SHAPE_HULL, parts[i].hull, pose.position);
    }
    r->count = kind == ROOM_OF_HULLS ? TILES : 1;
    if (kind != ROOM_OF_HULLS)
        r->defs[0] = body_of(KB_SHAPE_COMPOUND, compound_of(parts, TILES), pose.position);
    for (uint32_t i = 0; i < r->count; i++)
        r->defs[i].rotation = pose.rotation;
    r->pose = pose;
    for (uint32_t i = 0; i < BEAMS; i++) { // at seams, edges and corners
        const kb_vec3 from = within(2.5F);
        const kb_vec3 to = turn_axes(kb_v3(i & 1 ? 3 : -3, i & 2 ? 3 : 0,
                                           i & 4   ? between(-3, 3)
                                           : i & 8 ? -3
                                                   : 0),
                                     i % 3);
        r->beams[i] = kb_default_beam();
        r->beams[i].origin = kb_add(pose.position, kb_rotate(pose.rotation, from));
        r->beams[i].direction = kb_rotate(pose.rotation, kb_sub(to, from));
        r->beams[i].range = 1000;
        r->beams[i].reflections = 24;
        r->beams[i].radius = 0.3F;
        r->beams[i].rays = i % 5 ? 1 : 5;
    }
}

static uint64_t bounce_in_room(const kb_runtime *runtime, const void *input) {
    const room *r = input;
    kb_world *world = world_of(runtime, r->defs, r->count);
    kb_paths paths;
    assert_ok(kb_world_cast(world, r->beams, BEAMS, &paths));
    const double margin = 1e-4 + 4 * rounding_at(norm(widen(r->pose.position)));
    uint64_t sum = 0;
    for (uint32_t i = 0; i < BEAMS; i++) {
        const kb_path path = paths.paths[i];
        assert_int_equal(path.hit_count, r->beams[i].reflections + 1);
        for (uint32_t at = path.first + 1; at <= path.first + path.hit_count; at++) {
            const vec point =
                unturned(r->pose.rotation, minus(widen(paths.points[at]), widen(r->pose.position)));
            assert_true(kb_magnitude(narrow(point)) < 3 + margin);
            // The normal is that of a wall at the point, and never that of a seam.
            assert_true(dot(point, unturned(r->pose.rotation, widen(paths.normals[at]))) <
                        -3 + 30 * margin);
        }
        sum = kb_checksum(sum, paths.points + path.first, path.point_count * sizeof(kb_vec3));
    }
    kb_world_destroy(world);
    return sum;
}

static void no_beam_leaves_a_room(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 3 * ROOM_KINDS; i++) {
        room r;
        const kb_quat rotation = i % 3 ? kb_random_rotation(&dice) : kb_no_rotation();
        make_room(&r, (room_kind)(i / 3), (kb_pose){within(i % 3 == 2 ? 1000 : 2), rotation});
        expect_same_bits_everywhere(bounce_in_room, &r);
        release_bodies(r.defs, r.count);
    }
}

// ---- Thick and reflecting beams in a field ----

typedef struct field {
    kb_body_def defs[BODIES];
    kb_beam beams[RAYS];
} field;

// Every hit is on its body, and a thin beam passes through nothing between its hits.
static void check_path(const field *f, const kb_paths *paths, uint32_t beam) {
    const kb_path path = paths->paths[beam];
    for (uint32_t at = path.first + 1; at < path.first + path.point_count; at++) {
        const vec from = widen(paths->points[at - 1]), to = widen(paths->points[at]);
        if (paths->bodies[at] != KB_NO_BODY)
            assert_true(is_normal_of_body(&f->defs[paths->bodies[at]], to,
                                          widen(paths->normals[at]), 1e-3));
        const vec way = unit(minus(to, from));
        for (uint32_t i = 0; f->beams[beam].rays == 1 && distance(from, to) > 0.01 && i < BODIES;
             i++)
            assert_true(body_touch(&f->defs[i], along(from, way, 1e-3), way,
                                   distance(from, to) - 1e-3, -1e-3) == INFINITY);
    }
}

// The beams start outside the field, so all their rays are cast.
static void check_thick_beam(kb_world *world, const kb_beam *beam, const kb_paths *paths,
                             kb_path path) {
    const vec way = unit(widen(beam->direction)), right = unit(cross(unit_axis(1), way));
    const vec up = cross(way, right), origin = widen(beam->origin);
    const vec offsets[5] = {{0, 0, 0}, right, up, times(right, -1), times(up, -1)};
    double nearest = INFINITY;
    for (int i = 0; i < 5; i++) {
        const kb_ray_def ray =
            ray_of(narrow(along(origin, offsets[i], beam->radius)), beam->direction, beam->range);
        kb_ray_hit hit;
        assert_ok(kb_world_closest_hit(world, &ray, &hit));
        nearest = fmin(nearest, hit.distance);
    }
    assert_true(fabs(dot(minus(widen(paths->points[path.first + 1]), origin), way) - nearest) <
                2e-3);
}

static uint64_t bounce_in_field(const kb_runtime *runtime, const void *input) {
    const field *f = input;
    kb_world *world = world_of(runtime, f->defs, BODIES);
    kb_paths paths;
    assert_ok(kb_world_cast(world, f->beams, RAYS, &paths));
    assert_true(paths.segments > 2 * RAYS);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_path path = paths.paths[i];
        sum = kb_checksum(sum, paths.points + path.first, path.point_count * sizeof(kb_vec3));
        if (runtime == runtime_at(0))
            check_path(f, &paths, i);
        if (f->beams[i].rays > 1)
            check_thick_beam(world, &f->beams[i], &paths, path);
    }
    kb_world_destroy(world);
    return sum;
}

static void beams_reflect_in_a_field(void **state) {
    (void)state;
    static field f;
    make_bodies(f.defs, kb_v3(0, 0, 0));
    for (uint32_t i = 0; i < RAYS; i++) {
        kb_beam *beam = &f.beams[i];
        *beam = kb_default_beam();
        beam->origin = kb_scale(kb_random_direction(&dice), 24);
        beam->direction = kb_sub(f.defs[i % BODIES].position, beam->origin);
        beam->reflections = 6;
        beam->radius = 0.4F;
        beam->rays = i % 3 ? 5 : 1;
    }
    expect_same_bits_everywhere(bounce_in_field, &f);
    release_bodies(f.defs, BODIES);
}

// ---- The past, and the lives of geometries ----

static void expect_past(kb_world *world, const kb_ray_def *rays, const kb_ray_hit *hits,
                        uint32_t rewind) {
    for (uint32_t i = 0; i < RAYS; i++) {
        const kb_beam beam = {rays[i].origin, rays[i].direction,        rays[i].range, .rays = 1,
                              .count = 1,     .layers = rays[i].layers, rays[i].skip,  rewind};
        kb_paths paths;
        assert_ok(kb_world_cast(world, &beam, 1, &paths));
        assert_int_equal(paths.bodies[paths.paths->first + 1], hits[i].body);
        assert_memory_equal(&paths.normals[paths.paths->first + 1], &hits[i].normal,
                            sizeof(kb_vec3));
    }
}

// Kills some bodies and removes others, whose indices then go to capsules far away.
static void change_bodies(kb_world *world) {
    const kb_body_def capsule = body_of(KB_SHAPE_CAPSULE, NULL, kb_v3(500, 0, 0));
    for (uint32_t i = 0; i < BODIES; i += 3) {
        const kb_body_id id = kb_world_body_at(world, i);
        assert_ok(i % 4 ? kb_world_remove_bodies(world, &id, 1)
                        : kb_world_kill_bodies(world, &id, 1));
        assert_ok(kb_world_add_bodies(world, &capsule, 1, NULL));
    }
}

static void rewind_meets_the_living_where_they_were(void **state) {
    (void)state;
    kb_body_def defs[BODIES];
    kb_ray_def rays[RAYS] = {0};
    kb_ray_hit hits[RAYS] = {0};
    make_bodies(defs, kb_v3(0, 0, 0));
    make_field_rays(defs, rays);
    const kb_runtime *runtime = runtime_at(runtime_count() - 1);
    kb_world *still = world_of(runtime, defs, BODIES), *world = world_of(runtime, defs, BODIES);
    kb_world *copy = world_of(runtime_at(0), defs, 0);
    release_bodies(defs, BODIES);
    for (int step = 0; step < 3; step++)
        assert_ok(kb_world_step(world));
    cast_all((ray_target){.world = still}, rays, hits);
    expect_past(world, rays, hits, 3);

    change_bodies(still);
    change_bodies(world);
    cast_all((ray_target){.world = still}, rays, hits);
    kb_world_destroy(still);
    expect_past(world, rays, hits, 3);
    assert_ok(kb_world_copy(copy, world));
    kb_world_destroy(world);
    expect_past(copy, rays, hits, 3);
    kb_world_destroy(copy);
}

// Two hulls, whose points are 1 m and 2 m above their origins, swap places in a user's view.
static uint64_t swap_in_view(const kb_runtime *runtime, const void *input) {
    (void)input;
    const kb_vec3 corners[2][4] = {{{-1, 1, -1}, {1, 1, -1}, {0, 1, 1}, {0, 0.5F, 0}},
                                   {{-1, 2, -1}, {1, 2, -1}, {0, 2, 1}, {0, 0.5F, 0}}};
    kb_geometry *hulls[2];
    for (int i = 0; i < 2; i++)
        assert_ok_on_retry(kb_hull_create(runtime, corners[i], 4, &hulls[i]));
    const float zeros[2] = {0, 0}, ones[2] = {1, 1}, x[2] = {0, 10};
    const uint8_t shapes[2] = {KB_SHAPE_HULL, KB_SHAPE_HULL};
    const kb_geometry *geometry[2] = {hulls[0], hulls[1]};
    kb_shape_view view = {
        {2, shapes, NULL, {x, zeros, zeros}, {zeros, zeros, zeros, ones}, {zeros, zeros, zeros}},
        geometry,
        false};
    const kb_ray_def ray = ray_of(kb_v3(0, 5, 0), kb_v3(0, -1, 0), 9);
    kb_ray_hit hit;
    kb_index *index;
    assert_ok_on_retry(kb_index_create(runtime, &index));
    assert_ok_on_retry(kb_index_set_view(index, &view));
    for (int i = 0; i < 2; i++) {
        kb_geometry_release(hulls[i]);
        geometry[i] = hulls[1 - i];
    }
    assert_ok(kb_index_closest_hit(index, &ray, &hit));
    expect_hit(hit, 4, kb_v3(0, 1, 0));
    assert_ok(kb_index_set_view(index, &view));
    assert_ok(kb_index_closest_hit(index, &ray, &hit));
    expect_hit(hit, 3, kb_v3(0, 1, 0));

    view.geometry = NULL;
    assert_int_equal(kb_index_set_view(index, &view), KB_INVALID_ARGUMENT);
    assert_ok(kb_index_closest_hit(index, &ray, &hit));
    assert_int_equal(hit.body, KB_NO_BODY);
    assert_int_equal(kb_index_set_view(index, NULL), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_index_set_view(NULL, &view), KB_INVALID_ARGUMENT);
    assert_ok(kb_index_set_shapes(index, &view.shapes)); // which knows no hulls
    assert_ok(kb_index_closest_hit(index, &ray, &hit));
    assert_int_equal(hit.body, KB_NO_BODY);
    kb_index_destroy(index);
    return 0;
}

static void an_index_holds_its_geometries(void **state) {
    (void)state;
    refuse_each_allocation(swap_in_view, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_agree_with_the_oracle),
        cmocka_unit_test(starts_in_and_on_a_solid),
        cmocka_unit_test(no_beam_leaves_a_room),
        cmocka_unit_test(beams_reflect_in_a_field),
        cmocka_unit_test(rewind_meets_the_living_where_they_were),
        cmocka_unit_test(an_index_holds_its_geometries),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
