#include "ray_batch.h"

#include <kinebench/bodies.h>
#include <stdlib.h>

kb_ray_def ray_of(kb_vec3 origin, kb_vec3 direction, float range) {
    kb_ray_def ray = kb_default_ray_def();
    ray.origin = origin;
    ray.direction = direction;
    ray.range = range;
    return ray;
}

kb_rays make_rays(const kb_ray_def *defs, uint32_t count) {
    float *columns[7];
    for (int c = 0; c < 7; c++)
        columns[c] = make_column(count);
    uint32_t *layers = allocate_array(count, sizeof *layers);
    uint32_t *skip = allocate_array(count, sizeof *skip);
    for (uint32_t i = 0; i < count; i++) {
        const kb_vec3 o = defs[i].origin, d = defs[i].direction;
        const float values[7] = {o.x, o.y, o.z, d.x, d.y, d.z, defs[i].range};
        for (int c = 0; c < 7; c++)
            columns[c][i] = values[c];
        layers[i] = defs[i].layers;
        skip[i] = defs[i].skip;
    }
    return (kb_rays){.count = count,
                     .origin = {columns[0], columns[1], columns[2]},
                     .direction = {columns[3], columns[4], columns[5]},
                     .range = columns[6],
                     .layers = layers,
                     .skip = skip};
}

void free_rays(const kb_rays *rays) {
    for (int axis = 0; axis < 3; axis++) {
        free_column(rays->origin[axis]);
        free_column(rays->direction[axis]);
    }
    free_column(rays->range);
    free((void *)rays->layers);
    free((void *)rays->skip);
}

void cast_batch(ray_target target, const kb_rays *rays, kb_ray_hit *hits) {
    const uint32_t count = rays->count;
    const kb_ray_hits to = {make_column(count),
                            {make_column(count), make_column(count), make_column(count)},
                            allocate_array(count, sizeof(uint32_t)),
                            allocate_array(count, sizeof(uint32_t))};
    assert_ok_on_retry(target.index ? kb_index_closest_hits(target.index, rays, &to)
                                    : kb_world_closest_hits(target.world, rays, &to));
    for (uint32_t i = 0; i < count; i++)
        hits[i] = (kb_ray_hit){to.distance[i],
                               {to.normal[0][i], to.normal[1][i], to.normal[2][i]},
                               to.body[i],
                               to.triangle[i]};
    free_column(to.distance);
    for (int axis = 0; axis < 3; axis++)
        free_column(to.normal[axis]);
    free(to.body);
    free(to.triangle);
}

static void expect_batches(ray_target target, const kb_ray_def *defs, const kb_ray_hit *expected,
                           uint32_t count) {
    kb_rays rays = make_rays(defs, count);
    kb_ray_hit *hits = allocate_array(count, sizeof *hits);
    bool *blocked = allocate_array(count, sizeof *blocked);
    rays.parallel = true;
    cast_batch(target, &rays, hits);
    rays.parallel = false;
    assert_ok(target.index ? kb_index_any_hits(target.index, &rays, blocked)
                           : kb_world_any_hits(target.world, &rays, blocked));
    for (uint32_t i = 0; i < count; i++) {
        assert_memory_equal(&hits[i], &expected[i], sizeof *hits);
        assert_int_equal(blocked[i], expected[i].body != KB_NO_BODY);
    }
    free(blocked);
    free(hits);
    free_rays(&rays);
}

static void expect_single(ray_target target, const kb_ray_def *ray, const kb_ray_hit *expected) {
    kb_ray_hit hit;
    bool blocked = false;
    assert_ok(target.index ? kb_index_closest_hit(target.index, ray, &hit)
                           : kb_world_closest_hit(target.world, ray, &hit));
    assert_ok(target.index ? kb_index_any_hit(target.index, ray, &blocked)
                           : kb_world_any_hit(target.world, ray, &blocked));
    assert_memory_equal(&hit, expected, sizeof hit);
    assert_int_equal(blocked, expected->body != KB_NO_BODY);
}

static void expect_beams(ray_target target, const kb_ray_def *defs, const kb_ray_hit *expected,
                         uint32_t count) {
    kb_beam *beams = allocate_array(count, sizeof *beams);
    for (uint32_t i = 0; i < count; i++) {
        beams[i] = kb_default_beam();
        beams[i].origin = defs[i].origin;
        beams[i].direction = defs[i].direction;
        beams[i].range = defs[i].range;
        beams[i].layers = defs[i].layers;
        beams[i].skip = defs[i].skip;
    }
    kb_paths paths;
    assert_ok_on_retry(target.index ? kb_index_cast(target.index, beams, count, &paths)
                                    : kb_world_cast(target.world, beams, count, &paths));
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t start = paths.paths[i].first, end = start + 1;
        const kb_vec3 point =
            kb_add_scaled(defs[i].origin, kb_normalize(defs[i].direction), expected[i].distance);
        assert_int_equal(paths.paths[i].hit_count, expected[i].body != KB_NO_BODY);
        assert_int_equal(paths.triangles[start], KB_NO_TRIANGLE);
        assert_true(kb_magnitude(paths.normals[start]) == 0);
        assert_true(kb_magnitude(kb_sub(paths.points[end], point)) == 0);
        assert_int_equal(paths.bodies[end], expected[i].body);
        assert_int_equal(paths.triangles[end], expected[i].triangle);
        assert_memory_equal(&paths.normals[end], &expected[i].normal, sizeof(kb_vec3));
    }
    free(beams);
}

void expect_hits(ray_target target, const kb_ray_def *defs, const kb_ray_hit *expected,
                 uint32_t count) {
    expect_batches(target, defs, expected, count);
    for (uint32_t i = 0; i < count; i++)
        expect_single(target, &defs[i], &expected[i]);
    expect_beams(target, defs, expected, count);
}

kb_world *make_world(const kb_runtime *runtime, const test_scene *scene, bool moved) {
    kb_world_def world_def = kb_default_world_def();
    world_def.runtime = *runtime;
    kb_world *world = NULL;
    assert_ok_on_retry(kb_world_create(&world_def, &world));
    for (uint32_t i = 0; i < scene->count; i++) {
        const test_body *body = &scene->bodies[i];
        const bool is_mesh = body->shape == KB_SHAPE_MESH;
        kb_body_def def = kb_default_body_def();
        def.shape = body->shape;
        def.type = is_mesh || i % 2 ? KB_BODY_STATIC : KB_BODY_KINEMATIC;
        if (body->shape == KB_SHAPE_SPHERE)
            def.radius = body->size.x;
        if (body->shape == KB_SHAPE_BOX)
            def.half_extents = body->size;
        def.mesh = body->mesh;
        def.layer = body->layer;
        const bool moves = moved && is_mesh;
        def.position = moves ? kb_v3(3, -7, 1) : body->position;
        def.rotation = moves ? kb_quat_from_axis(kb_v3(1, 2, 3), 50) : body->rotation;
        kb_body_id id;
        assert_ok_on_retry(kb_world_add_bodies(world, &def, 1, &id));
        if (moves)
            assert_ok(
                kb_world_set_poses(world, &id, 1, &(kb_pose){body->position, body->rotation}));
    }
    return world;
}
