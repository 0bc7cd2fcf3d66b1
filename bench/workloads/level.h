// A closed level of triangles: x and z run from -50 to 50 m, and y from 0 to 20 m.
#pragma once

#include <kinebench/shapes.h>

#define KB_LEVEL_WIDTH 100.0F
#define KB_LEVEL_HEIGHT 20.0F
#define KB_MAX_PILLARS 64

typedef struct kb_pillar {
    float x, z, radius;
} kb_pillar;

typedef struct kb_level {
    kb_vec3 *vertices;
    uint32_t *indices;
    uint32_t vertex_count, triangle_count;
    // The triangles come in this order: terrain, pillars, walls.
    uint32_t terrain_triangles, pillar_triangles;
    uint32_t terrain_columns, terrain_rows;
    uint32_t pillar_count;
    kb_pillar pillars[KB_MAX_PILLARS];
} kb_level;

// The level has `triangles` rounded down to an even number, and at least the 12 that close it.
// Freeing is safe after a failure, and on a level of all zeros.
KB_API kb_status kb_generate_level(kb_level *level, uint32_t triangles, uint64_t seed);
KB_API void kb_free_level(kb_level *level);

KB_API kb_mesh kb_level_mesh(const kb_level *level);

// The height of one quad of a grid that is `columns` quads wide, at the fractions `u` along x and
// `v` along z. `near` is the quad's first vertex, where the diagonal between its triangles starts.
float kb_quad_height(const kb_vec3 *near, uint32_t columns, float u, float v);

// A uniform point above the terrain and outside the pillars.
KB_API kb_vec3 kb_level_free_point(const kb_level *level, kb_random *random);
