// Every surface of the level is a grid of quads, two triangles each. The terrain takes 60% of the
// quads, the pillars 30%, and the walls the rest: free-standing panels, and the six faces of the
// room, which are one quad each and so very large.
#include "workloads/level.h"

#include "workloads/streams.h"

#include <stdlib.h>

enum {
    ROOM_QUADS = 6,
    PANELS = 12,
    FEWEST_PILLAR_SIDES = 3,
};

static const float half_width = KB_LEVEL_WIDTH / 2;

static uint32_t root_or_one(uint32_t value) {
    return value < 1 ? 1 : (uint32_t)sqrt(value);
}

static float fraction(uint32_t part, uint32_t whole) {
    return (float)part / (float)whole;
}

// Adds the triangles of a grid whose (columns + 1) × (rows + 1) vertices come next, row by row.
static void begin_grid(kb_level *level, uint32_t columns, uint32_t rows) {
    uint32_t *next = level->indices + (size_t)level->triangle_count * 3;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++) {
            uint32_t near = level->vertex_count + row * (columns + 1) + column;
            uint32_t far = near + columns + 1;
            const uint32_t corners[6] = {near, near + 1, far + 1, near, far + 1, far};
            for (int i = 0; i < 6; i++)
                *next++ = corners[i];
        }
    level->triangle_count += 2 * columns * rows;
}

static void add_vertex(kb_level *level, kb_vec3 vertex) {
    level->vertices[level->vertex_count++] = vertex;
}

static void add_flat_grid(kb_level *level, kb_vec3 corner, kb_vec3 along, kb_vec3 up,
                          uint32_t columns, uint32_t rows) {
    begin_grid(level, columns, rows);
    for (uint32_t row = 0; row <= rows; row++) {
        kb_vec3 first = kb_add_scaled(corner, up, fraction(row, rows));
        for (uint32_t column = 0; column <= columns; column++)
            add_vertex(level, kb_add_scaled(first, along, fraction(column, columns)));
    }
}

static void add_terrain(kb_level *level, kb_random *random, uint32_t quads) {
    if (quads == 0)
        return;
    uint32_t rows = level->terrain_rows = root_or_one(quads);
    uint32_t columns = level->terrain_columns = quads / rows;
    kb_vec3 phase = kb_random_point(random, kb_v3(0, 0, 0), kb_v3(360, 360, 360));
    begin_grid(level, columns, rows);
    for (uint32_t row = 0; row <= rows; row++)
        for (uint32_t column = 0; column <= columns; column++) {
            float x = KB_LEVEL_WIDTH * fraction(column, columns) - half_width;
            float z = KB_LEVEL_WIDTH * fraction(row, rows) - half_width;
            float hills = kb_sin_degrees(9 * x + phase.x) * kb_sin_degrees(7 * z + phase.z);
            float ripples = kb_sin_degrees(23 * x + 31 * z + phase.y);
            add_vertex(level, kb_v3(x, 3 + 2 * hills + 0.5F * ripples, z));
        }
}

static void add_pillar(kb_level *level, kb_random *random, uint32_t sides, uint32_t rings) {
    kb_pillar *pillar = &level->pillars[level->pillar_count++];
    pillar->x = kb_random_between(random, -45, 45);
    pillar->z = kb_random_between(random, -45, 45);
    pillar->radius = kb_random_between(random, 0.8F, 2);
    begin_grid(level, sides, rings);
    for (uint32_t ring = 0; ring <= rings; ring++)
        for (uint32_t side = 0; side <= sides; side++) {
            float angle = 360 * fraction(side % sides, sides);
            add_vertex(level, kb_v3(pillar->x + pillar->radius * kb_cos_degrees(angle),
                                    KB_LEVEL_HEIGHT * fraction(ring, rings),
                                    pillar->z + pillar->radius * kb_sin_degrees(angle)));
        }
}

// A larger budget buys more pillars, and then finer ones.
static void add_pillars(kb_level *level, kb_random *random, uint32_t quads) {
    uint32_t count = root_or_one(quads / 2);
    count = count < KB_MAX_PILLARS ? count : KB_MAX_PILLARS;
    for (; count > 0 && quads / count >= FEWEST_PILLAR_SIDES; count--) {
        uint32_t rings = root_or_one(quads / count / 4);
        uint32_t sides = quads / count / rings;
        add_pillar(level, random, sides, rings);
        quads -= sides * rings;
    }
}

static void add_panels(kb_level *level, kb_random *random, uint32_t quads) {
    uint32_t each = quads / PANELS + 1;
    while (quads > 0) {
        uint32_t budget = quads < each ? quads : each;
        uint32_t rows = root_or_one(budget / 2);
        uint32_t columns = budget / rows;
        kb_vec3 corner = kb_random_point(random, kb_v3(-30, 0, -30), kb_v3(30, 0, 30));
        float angle = kb_random_between(random, 0, 360);
        float length = kb_random_between(random, 8, 19);
        float height = kb_random_between(random, 8, 14);
        kb_vec3 along = kb_v3(length * kb_cos_degrees(angle), 0, length * kb_sin_degrees(angle));
        add_flat_grid(level, corner, along, kb_v3(0, height, 0), columns, rows);
        quads -= columns * rows;
    }
}

static void add_room(kb_level *level) {
    const kb_vec3 low = {-half_width, 0, -half_width};
    const kb_vec3 edges[3] = {
        {KB_LEVEL_WIDTH, 0, 0}, {0, KB_LEVEL_HEIGHT, 0}, {0, 0, KB_LEVEL_WIDTH}};
    for (int axis = 0; axis < 3; axis++) {
        kb_vec3 along = edges[(axis + 1) % 3], up = edges[(axis + 2) % 3];
        add_flat_grid(level, low, along, up, 1, 1);
        add_flat_grid(level, kb_add(low, edges[axis]), along, up, 1, 1);
    }
}

kb_status kb_generate_level(kb_level *level, uint32_t triangles, uint64_t seed) {
    *level = (kb_level){0};
    if (triangles == 0)
        return KB_INVALID_ARGUMENT;
    if (triangles > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    uint32_t quads = triangles / 2 > ROOM_QUADS ? triangles / 2 : ROOM_QUADS;
    level->vertices = malloc(sizeof(kb_vec3) * 4 * quads);
    level->indices = malloc(sizeof(uint32_t) * 6 * quads);
    if (!level->vertices || !level->indices) {
        kb_free_level(level);
        return KB_OUT_OF_MEMORY;
    }
    // In a tiny level the room alone is more than the walls' tenth.
    uint32_t wall_quads = quads / 10 > ROOM_QUADS ? quads / 10 : ROOM_QUADS;
    uint32_t other_quads = quads - wall_quads;
    kb_random random = kb_open_stream(seed, KB_STREAM_LEVEL);
    add_terrain(level, &random, other_quads * 2 / 3);
    level->terrain_triangles = level->triangle_count;
    add_pillars(level, &random, other_quads - level->triangle_count / 2);
    level->pillar_triangles = level->triangle_count - level->terrain_triangles;
    add_panels(level, &random, quads - ROOM_QUADS - level->triangle_count / 2);
    add_room(level);
    return KB_OK;
}

void kb_free_level(kb_level *level) {
    free(level->vertices);
    free(level->indices);
    *level = (kb_level){0};
}

kb_mesh kb_level_mesh(const kb_level *level) {
    return (kb_mesh){level->vertices, level->vertex_count, level->indices, level->triangle_count};
}

float kb_quad_height(const kb_vec3 *near, uint32_t columns, float u, float v) {
    const kb_vec3 *far = near + columns + 1;
    if (u >= v)
        return near[0].y + (near[1].y - near[0].y) * u + (far[1].y - near[1].y) * v;
    return near[0].y + (far[0].y - near[0].y) * v + (far[1].y - far[0].y) * u;
}

// The height of the terrain at a point that is strictly inside the room.
static float ground_height(const kb_level *level, kb_vec3 point) {
    if (level->terrain_triangles == 0)
        return 0;
    float across = (point.x + half_width) / KB_LEVEL_WIDTH * (float)level->terrain_columns;
    float along = (point.z + half_width) / KB_LEVEL_WIDTH * (float)level->terrain_rows;
    uint32_t column = (uint32_t)across, row = (uint32_t)along;
    const kb_vec3 *near = level->vertices + (size_t)row * (level->terrain_columns + 1) + column;
    return kb_quad_height(near, level->terrain_columns, across - (float)column, along - (float)row);
}

static bool in_pillar(const kb_level *level, kb_vec3 point) {
    for (uint32_t i = 0; i < level->pillar_count; i++) {
        kb_pillar pillar = level->pillars[i];
        kb_vec3 offset = {point.x - pillar.x, 0, point.z - pillar.z};
        if (kb_length(offset) < pillar.radius + KB_CLEARANCE)
            return true;
    }
    return false;
}

kb_vec3 kb_level_free_point(const kb_level *level, kb_random *random) {
    float reach = half_width - KB_CLEARANCE;
    for (;;) {
        kb_vec3 point = kb_random_point(random, kb_v3(-reach, 0, -reach),
                                        kb_v3(reach, KB_LEVEL_HEIGHT - KB_CLEARANCE, reach));
        if (point.y > ground_height(level, point) + KB_CLEARANCE && !in_pillar(level, point))
            return point;
    }
}
