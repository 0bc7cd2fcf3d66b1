#include "yard.h"

#include <stdlib.h>

static kb_vec3 point_within(kb_random *random, float reach) {
    return kb_random_point(random, kb_v3(-reach, -reach, -reach), kb_v3(reach, reach, reach));
}

kb_convex random_convex(const yard *in, uint32_t number, kb_random *random) {
    static const kb_shape shapes[] = {KB_SHAPE_SPHERE, KB_SHAPE_BOX, KB_SHAPE_CAPSULE,
                                      KB_SHAPE_HULL};
    kb_convex convex = {.shape = shapes[number % 4], .hull = in->hulls[number / 4 % YARD_HULLS]};
    convex.radius = kb_random_between(random, 0.02F, 0.6F);
    convex.half_height = kb_random_between(random, 0, 0.9F);
    convex.half_extents =
        kb_random_point(random, kb_v3(0.01F, 0.1F, 0.1F), kb_v3(0.5F, 0.5F, 0.9F));
    convex.position = kb_add(in->centre, point_within(random, 6));
    convex.rotation = number % 7 ? kb_random_rotation(random) : kb_no_rotation();
    return convex;
}

static void add_piece(yard *to, exact_shape shape, uint32_t triangle) {
    const kb_body_def *body = &to->bodies[to->body_count];
    to->pieces[to->piece_count++] =
        (yard_piece){exact_placed(shape, widen(body->position), body->rotation), to->body_count,
                     triangle, body->layer};
}

static kb_body_def *start_body(yard *in, const kb_convex *like) {
    kb_body_def *body = &in->bodies[in->body_count];
    *body = kb_default_body_def();
    body->type = KB_BODY_STATIC;
    body->position = like->position;
    body->rotation = like->rotation;
    body->layer = in->body_count % 3 ? 0 : 31;
    return body;
}

static void add_solid(yard *to, const kb_convex parts[3], kb_random *random) {
    kb_convex convex = random_convex(to, to->body_count, random);
    kb_body_def *body = start_body(to, &convex);
    const bool compound = to->body_count % 5 == 4;
    body->shape = compound ? KB_SHAPE_COMPOUND : convex.shape;
    body->geometry = compound ? to->compound : convex.shape == KB_SHAPE_HULL ? convex.hull : NULL;
    body->radius = convex.radius;
    body->half_height = convex.half_height;
    body->half_extents = convex.half_extents;
    body->type = to->body_count < YARD_SOLIDS / 2 ? KB_BODY_DYNAMIC : KB_BODY_STATIC;
    convex.position = kb_v3(0, 0, 0);
    convex.rotation = kb_no_rotation();
    for (uint32_t i = 0; i < (compound ? 3 : 1); i++)
        add_piece(to, exact_convex(compound ? &parts[i] : &convex, 0), KB_NO_TRIANGLE);
    to->body_count++;
}

static void add_triangles(yard *to, kb_vec3 *corners, kb_random *random) {
    kb_convex pose = random_convex(to, 1, random);
    pose.position = to->centre;
    kb_body_def *body = start_body(to, &pose);
    body->shape = KB_SHAPE_MESH;
    body->mesh = (kb_mesh){corners, 3 * YARD_TRIANGLES, to->indices, YARD_TRIANGLES};
    for (uint32_t i = 0; i < YARD_TRIANGLES; i++, corners += 3) {
        corners[0] = point_within(random, 6);
        corners[1] = kb_add(corners[0], point_within(random, i % 3 ? 2 : 20));
        corners[2] = kb_add(corners[0], point_within(random, i % 3 ? 2 : 0.01F));
        add_piece(to, exact_triangle(widen(corners[0]), widen(corners[1]), widen(corners[2])), i);
    }
    to->body_count++;
}

yard *make_yard(kb_vec3 centre, uint32_t meshes, uint64_t seed) {
    yard *made = allocate_array(1, sizeof *made);
    kb_random random = {seed};
    for (uint32_t i = 0; i < YARD_HULLS; i++) {
        kb_vec3 points[18];
        const uint32_t count = i == 2 ? 18 : 4 + 3 * i; // the last fills more than one vector
        for (uint32_t n = 0; n < count; n++)
            points[n] = kb_add_scaled(kb_v3(0.3F, 0, -0.2F), kb_random_direction(&random), 0.6F);
        assert_ok(kb_hull_create(NULL, points, count, &made->hulls[i]));
    }
    kb_convex parts[3];
    for (uint32_t i = 0; i < 3; i++) {
        parts[i] = random_convex(made, i + 1, &random);
        parts[i].position = point_within(&random, 1);
    }
    assert_ok(kb_compound_create(NULL, parts, 3, &made->compound));
    made->centre = centre;
    for (uint32_t i = 0; i < 3 * YARD_TRIANGLES; i++)
        made->indices[i] = i;
    for (uint32_t i = 0; i < YARD_SOLIDS; i++)
        add_solid(made, parts, &random);
    for (uint32_t i = 0; i < meshes; i++)
        add_triangles(made, made->corners[i], &random);
    return made;
}

void free_yard(yard *made) {
    for (uint32_t i = 0; i < YARD_HULLS; i++)
        kb_geometry_release(made->hulls[i]);
    kb_geometry_release(made->compound);
    free(made);
}

kb_world *yard_world(const yard *from, const kb_runtime *runtime) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    kb_world *world = NULL;
    assert_ok_on_retry(kb_world_create(&def, &world));
    for (uint32_t i = 0; i < from->body_count; i++) {
        kb_body_def body = from->bodies[i];
        const kb_pose pose = {body.position, body.rotation};
        const bool moved = body.shape == KB_SHAPE_MESH && i % 2;
        if (moved)
            body.rotation = kb_no_rotation();
        kb_body_id id;
        assert_ok_on_retry(kb_world_add_bodies(world, &body, 1, &id));
        if (moved)
            assert_ok_on_retry(kb_world_set_poses(world, &id, 1, &pose));
    }
    return world;
}

kb_index *yard_index(const yard *from, const kb_runtime *runtime) {
    kb_index *index = NULL;
    assert_ok(kb_index_create(runtime, &index));
    kb_world *world = yard_world(from, runtime);
    const kb_body_columns columns = kb_world_body_columns(world);
    assert_ok(kb_index_set_view(index, &(kb_shape_view){columns.shapes, columns.geometry, true}));
    kb_world_destroy(world);
    kb_placed_mesh meshes[MOST_YARD_MESHES];
    for (uint32_t i = YARD_SOLIDS; i < from->body_count; i++) {
        const kb_body_def *body = &from->bodies[i];
        meshes[i - YARD_SOLIDS] = (kb_placed_mesh){
            body->mesh, body->position, kb_quat_normalize(body->rotation), i, body->layer};
    }
    assert_ok(kb_index_set_meshes(index, meshes, from->body_count - YARD_SOLIDS));
    return index;
}
