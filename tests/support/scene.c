#include "scene.h"

#include <stdlib.h>
#include <string.h>

static void *copy_array(const void *from, size_t count, size_t room, size_t size) {
    void *copy = allocate_array(room, size);
    return count ? memcpy(copy, from, count * size) : copy;
}

static test_body *add_body(test_scene *scene, kb_shape shape, kb_vec3 position, kb_vec3 size) {
    if (scene->count == scene->capacity) {
        test_body *old = scene->bodies;
        scene->capacity = 2 * scene->capacity + 8;
        scene->bodies = copy_array(old, scene->count, scene->capacity, sizeof *old);
        free(old);
    }
    test_body *body = &scene->bodies[scene->count++];
    *body = (test_body){
        .shape = shape, .position = position, .rotation = kb_no_rotation(), .size = size};
    return body;
}

test_body *add_sphere(test_scene *scene, kb_vec3 position, float radius) {
    return add_body(scene, KB_SHAPE_SPHERE, position, kb_v3(radius, 0, 0));
}

test_body *add_box(test_scene *scene, kb_vec3 position, kb_vec3 half_extents) {
    return add_body(scene, KB_SHAPE_BOX, position, half_extents);
}

test_body *add_mesh(test_scene *scene, kb_vec3 position, kb_mesh mesh) {
    test_body *body = add_body(scene, KB_SHAPE_MESH, position, kb_v3(0, 0, 0));
    body->mesh = mesh;
    body->mesh.vertices =
        copy_array(mesh.vertices, mesh.vertex_count, mesh.vertex_count, sizeof(kb_vec3));
    body->mesh.indices =
        copy_array(mesh.indices, mesh.triangle_count, mesh.triangle_count, sizeof(uint32_t[3]));
    return body;
}

test_body *add_terrain(test_scene *scene, kb_vec3 position, uint32_t cells, float cell_size,
                       float roughness) {
    uint32_t side = cells + 1, triangles = 0;
    kb_vec3 *vertices = allocate_array((size_t)side * side, sizeof *vertices);
    uint32_t *indices = allocate_array((size_t)cells * cells, sizeof(uint32_t[6]));
    kb_random random = {cells};
    kb_vec3 most = kb_v3(roughness, roughness, roughness);
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t column = i % side, row = i / side;
        kb_vec3 flat = kb_v3((float)column - (float)cells / 2, 0, (float)row - (float)cells / 2);
        kb_vec3 shift = kb_random_point(&random, kb_scale(most, -1), most);
        vertices[i] = kb_add_scaled(shift, flat, cell_size);
        if (column == cells || row == cells)
            continue;
        const uint32_t quad[6] = {i, i + side, i + 1, i + 1, i + side, i + side + 1};
        memcpy(indices + (size_t)3 * triangles, quad, sizeof quad);
        triangles += 2;
    }
    test_body *body =
        add_mesh(scene, position, (kb_mesh){vertices, side * side, indices, triangles});
    free(vertices);
    free(indices);
    return body;
}

void free_scene(test_scene *scene) {
    for (uint32_t i = 0; i < scene->count; i++) {
        free((void *)scene->bodies[i].mesh.vertices);
        free((void *)scene->bodies[i].mesh.indices);
    }
    free(scene->bodies);
    *scene = (test_scene){0};
}

static kb_vec3 field_extents(field_layout layout, float count) {
    float half = cbrtf(count);
    switch (layout) {
    case FIELD_SPARSE:
        return kb_v3(2 * half, 2 * half, 2 * half);
    case FIELD_SHEET:
        return kb_v3(sqrtf(count), 0, sqrtf(count));
    case FIELD_LINE:
        return kb_v3(0, 0, count / 2);
    case FIELD_COINCIDENT:
    case FIELD_CONCENTRIC:
        return kb_v3(0, 0, 0);
    default:
        return kb_v3(half, half, half);
    }
}

test_scene make_field(field_layout layout, uint32_t count, uint64_t seed) {
    static const uint8_t layers[] = {0, 1, 17, 31};
    test_scene scene = {0};
    kb_random random = {seed};
    kb_vec3 extents = field_extents(layout, (float)count);
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 position = kb_random_point(&random, kb_scale(extents, -1), extents);
        kb_vec3 size = kb_random_point(&random, kb_v3(0.3F, 0.3F, 0.3F), kb_v3(0.8F, 0.8F, 0.8F));
        bool sphere = kb_random_below(&random, 2) || layout == FIELD_CONCENTRIC;
        if (layout == FIELD_FAR_CLUSTERS && i % 2)
            position = kb_add(position, kb_v3(7000, -2000, 7000));
        if (layout == FIELD_MIXED_SIZES)
            size = kb_scale(size, 8 * powf(2000, -kb_random_between(&random, 0, 1)));
        if (layout == FIELD_CONCENTRIC)
            size.x = 0.5F + (float)i / 8;
        test_body *body =
            sphere ? add_sphere(&scene, position, size.x) : add_box(&scene, position, size);
        body->rotation = kb_random_rotation(&random);
        body->layer = layers[kb_random_below(&random, COUNT_OF(layers))];
    }
    if (layout == FIELD_ONE_HUGE_BODY && count > 0)
        scene.bodies[count / 2] = (test_body){.shape = KB_SHAPE_BOX,
                                              .position = {0, -3, 0},
                                              .rotation = kb_no_rotation(),
                                              .size = {300000, 2, 300000}};
    return scene;
}

void empty_some_places(test_scene *scene, uint32_t stride) {
    for (uint32_t i = 0; i < scene->count; i += stride)
        scene->bodies[i] = (test_body){.shape = KB_SHAPE_NONE,
                                       .position = {NAN, NAN, NAN},
                                       .rotation = {NAN, NAN, NAN, NAN},
                                       .size = {NAN, NAN, NAN}};
}

kb_vec3 point_near_a_body(const test_scene *scene, kb_random *random, float reach) {
    kb_vec3 offset =
        kb_random_point(random, kb_v3(-reach, -reach, -reach), kb_v3(reach, reach, reach));
    if (scene->count == 0)
        return offset;
    const test_body *body = &scene->bodies[kb_random_below(random, scene->count)];
    return body->shape == KB_SHAPE_NONE ? offset : kb_add(body->position, offset);
}

float *make_column(uint32_t count) {
    return (float *)allocate_array((size_t)count + 1, sizeof(float)) + 1;
}

void free_column(const float *column) {
    free((void *)(column - 1));
}

static const float *column_of(const test_scene *scene, size_t member, size_t axis) {
    float *column = make_column(scene->count);
    for (uint32_t i = 0; i < scene->count; i++)
        memcpy(&column[i], (const char *)&scene->bodies[i] + member + axis * sizeof(float),
               sizeof(float));
    return column;
}

kb_shapes make_shapes(const test_scene *scene) {
    uint8_t *shape = (uint8_t *)allocate_array((size_t)scene->count + 1, 1) + 1;
    uint8_t *layer = (uint8_t *)allocate_array((size_t)scene->count + 1, 1) + 1;
    for (uint32_t i = 0; i < scene->count; i++) {
        shape[i] = (uint8_t)scene->bodies[i].shape;
        layer[i] = scene->bodies[i].layer;
    }
    kb_shapes shapes = {.count = scene->count, .shape = shape, .layer = layer};
    for (size_t axis = 0; axis < 3; axis++) {
        shapes.position[axis] = column_of(scene, offsetof(test_body, position), axis);
        shapes.size[axis] = column_of(scene, offsetof(test_body, size), axis);
    }
    for (size_t axis = 0; axis < 4; axis++)
        shapes.rotation[axis] = column_of(scene, offsetof(test_body, rotation), axis);
    return shapes;
}

void free_shapes(kb_shapes *shapes) {
    free((void *)(shapes->shape - 1));
    free((void *)(shapes->layer - 1));
    for (int axis = 0; axis < 3; axis++) {
        free_column(shapes->position[axis]);
        free_column(shapes->size[axis]);
    }
    for (int axis = 0; axis < 4; axis++)
        free_column(shapes->rotation[axis]);
}

void fill_index(kb_index *index, const test_scene *scene) {
    kb_shapes shapes = make_shapes(scene);
    assert_ok_on_retry(kb_index_set_shapes(index, &shapes));
    free_shapes(&shapes);

    kb_placed_mesh *meshes = allocate_array(scene->count, sizeof *meshes);
    uint32_t count = 0;
    for (uint32_t i = 0; i < scene->count; i++) {
        const test_body *body = &scene->bodies[i];
        if (body->shape == KB_SHAPE_MESH)
            meshes[count++] =
                (kb_placed_mesh){body->mesh, body->position, body->rotation, i, body->layer};
    }
    assert_ok_on_retry(kb_index_set_meshes(index, meshes, count));
    free(meshes);
}

kb_index *make_index(const kb_runtime *runtime, const test_scene *scene) {
    kb_index *index = NULL;
    assert_ok_on_retry(kb_index_create(runtime, &index));
    fill_index(index, scene);
    return index;
}
