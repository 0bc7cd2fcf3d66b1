// A building of triangles, with what makes real game levels hard for a BVH: rooms that hide each
// other, long thin trim and pipes, walls off the axes, and triangles of very uneven sizes.
#pragma once

#include <kinebench/shapes.h>

// Every face is a quad with four vertices of its own, cut into two triangles.
typedef struct kb_building {
    kb_vec3 *vertices;
    uint32_t *indices;
    uint32_t vertex_count, triangle_count;
} kb_building;

// The building has exactly `triangles`, and about one room for each 1,000 of them. A very small
// one is unfinished. Freeing is safe after a failure, and on a building of all zeros.
KB_API kb_status kb_generate_building(kb_building *building, uint32_t triangles, uint64_t seed);
KB_API void kb_free_building(kb_building *building);

KB_API kb_mesh kb_building_mesh(const kb_building *building);
