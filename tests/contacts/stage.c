#include "stage.h"

#define MAX_CELLS 40U

void check_between(double value, double low, double high, const char *text, const char *file,
                   int line) {
    if (value >= low && value <= high)
        return;
    print_error("%s is %.7g, outside [%.7g, %.7g]\n", text, value, low, high);
    _fail(file, line);
}

kb_world *world_from(kb_world_def def) {
    kb_world *world = NULL;
    assert_ok(kb_world_create(&def, &world));
    return world;
}

kb_world *world_with_gravity(float gravity) {
    kb_world_def def = kb_default_world_def();
    def.gravity.y = -gravity;
    return world_from(def);
}

kb_body_def ball(kb_vec3 position, float radius) {
    kb_body_def def = kb_default_body_def();
    def.position = position;
    def.radius = radius;
    return def;
}

kb_body_def box(kb_vec3 position, kb_vec3 half_extents) {
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.position = position;
    def.half_extents = half_extents;
    return def;
}

kb_body_def cube(float x, float y, float z) {
    return box(kb_v3(x, y, z), kb_v3(0.5F, 0.5F, 0.5F));
}

kb_body_def capsule(kb_vec3 position, float radius, float half_height) {
    kb_body_def def = ball(position, radius);
    def.shape = KB_SHAPE_CAPSULE;
    def.half_height = half_height;
    return def;
}

static kb_body_def body_of(kb_vec3 position, kb_shape shape, const kb_geometry *geometry) {
    kb_body_def def = kb_default_body_def();
    def.shape = shape;
    def.position = position;
    def.geometry = geometry;
    return def;
}

kb_body_def prism(kb_vec3 position, uint32_t sides, float radius, float half_height) {
    kb_vec3 points[64];
    assert_true(sides <= 32);
    for (uint32_t i = 0; i < 2 * sides; i++) {
        kb_quat turn = kb_quat_from_axis(kb_v3(0, 1, 0), 360 * (float)(i >> 1) / (float)sides);
        points[i] = kb_rotate(turn, kb_v3(radius, i & 1 ? half_height : -half_height, 0));
    }
    kb_geometry *hull = NULL;
    assert_ok(kb_hull_create(NULL, points, 2 * sides, &hull));
    return body_of(position, KB_SHAPE_HULL, hull);
}

kb_body_def compound(kb_vec3 position, const kb_convex *parts, uint32_t count) {
    kb_geometry *geometry = NULL;
    assert_ok(kb_compound_create(NULL, parts, count, &geometry));
    for (uint32_t i = 0; i < count; i++)
        kb_geometry_release((kb_geometry *)parts[i].hull);
    return body_of(position, KB_SHAPE_COMPOUND, geometry);
}

kb_convex part_of(kb_body_def def) {
    return (kb_convex){def.shape,    def.radius,   def.half_height, def.half_extents,
                       def.geometry, def.position, def.rotation};
}

kb_body_def fixed(kb_body_def def) {
    def.type = KB_BODY_STATIC;
    return def;
}

kb_body_def ground(void) {
    return fixed(box(kb_v3(0, -1, 0), kb_v3(400, 1, 400)));
}

kb_body_def sheet(uint32_t cells, float cell_size) {
    static kb_vec3 vertices[(MAX_CELLS + 1) * (MAX_CELLS + 1)];
    static uint32_t indices[6 * MAX_CELLS * MAX_CELLS];
    assert_true(cells <= MAX_CELLS);
    uint32_t row = cells + 1, count = 0;
    for (uint32_t z = 0; z < row; z++) {
        for (uint32_t x = 0; x < row; x++) {
            uint32_t at = z * row + x,
                     corners[] = {at, at + row, at + 1, at + 1, at + row, at + row + 1};
            vertices[at] = kb_scale(
                kb_v3((float)x - (float)cells / 2, 0, (float)z - (float)cells / 2), cell_size);
            for (int i = 0; i < 6 && x < cells && z < cells; i++)
                indices[count++] = corners[i];
        }
    }
    kb_body_def def = fixed(kb_default_body_def());
    def.shape = KB_SHAPE_MESH;
    def.mesh = (kb_mesh){vertices, row * row, indices, count / 3};
    return def;
}

kb_body_id add(kb_world *world, kb_body_def def) {
    kb_body_id id;
    assert_ok(kb_world_add_bodies(world, &def, 1, &id));
    return id;
}

kb_body_id add_and_release(kb_world *world, kb_body_def def) {
    kb_body_id id = add(world, def);
    kb_geometry_release((kb_geometry *)def.geometry);
    return id;
}

kb_body_state state_of(const kb_world *world, kb_body_id id) {
    kb_body_state state;
    assert_ok(kb_world_get_bodies(world, &id, 1, &state));
    return state;
}

kb_vec3 place_of(const kb_world *world, kb_body_id id) {
    return state_of(world, id).pose.position;
}

kb_vec3 velocity_of(const kb_world *world, kb_body_id id) {
    return state_of(world, id).motion.velocity;
}

kb_contact_info info_of(const kb_world *world) {
    kb_contact_info info;
    assert_ok(kb_world_get_contact_info(world, &info));
    return info;
}

uint32_t run(kb_world *world, int steps) {
    uint32_t began = 0;
    for (int i = 0; i < steps; i++) {
        assert_ok(kb_world_step(world));
        began += kb_world_contact_events(world).count;
    }
    return began;
}

void add_floor(kb_world *world, int kind) {
    if (kind != FLOOR_OF_TILES)
        add(world, kind == FLOOR_OF_ONE_BOX ? ground() : sheet(12, 1));
    for (int x = -6; kind == FLOOR_OF_TILES && x < 6; x++)
        for (int z = -6; z < 6; z++)
            add(world, fixed(cube((float)x + 0.5F, -0.5F, (float)z + 0.5F)));
}

void add_track(kb_world *world, const kb_vec3 *points, uint32_t facets, bool of_boxes) {
    const float half_width = 4, half_depth = 0.1F;
    kb_vec3 vertices[2 * MAX_FACETS + 2];
    uint32_t indices[6 * MAX_FACETS];
    for (uint32_t i = 0; i < 2 * facets + 2; i++)
        vertices[i] = kb_v3(points[i / 2].x, points[i / 2].y, i % 2 ? half_width : -half_width);
    for (uint32_t i = 0; i < 6 * facets; i++)
        indices[i] = i / 6 * 2 + (const uint32_t[]){0, 1, 3, 0, 3, 2}[i % 6];
    kb_body_def def = fixed(kb_default_body_def());
    def.shape = KB_SHAPE_MESH;
    def.mesh = (kb_mesh){vertices, 2 * facets + 2, indices, 2 * facets};
    if (!of_boxes)
        add(world, def);
    for (uint32_t i = 0; of_boxes && i < facets; i++) {
        kb_vec3 half = kb_scale(kb_sub(points[i + 1], points[i]), 0.5F);
        kb_vec3 down = kb_normalize(kb_v3(half.y, -half.x, 0));
        def = fixed(box(kb_add_scaled(kb_add(points[i], half), down, half_depth),
                        kb_v3(kb_length(half), half_depth, half_width)));
        def.rotation =
            kb_quat_from_axis(kb_v3(0, 0, 1), atan2f(half.y, half.x) * 180 / 3.14159265F);
        add(world, def);
    }
}

void add_wall(kb_world *world, int width, int height, float z) {
    for (int row = 0; row < height; row++)
        for (int i = 0; i < width; i++)
            add(world, cube(1.05F * (float)i + (row % 2 ? 0.3F : 0), 0.5F + (float)row, z));
}
