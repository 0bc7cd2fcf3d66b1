// Where bodies can go on a user's mesh. Its floors are the triangles that face up, at a slope of
// under 45 degrees. A mesh with none is taken to be clockwise; if it still has none, all count.
#pragma once

#include <kinebench/index.h>

typedef struct kb_floors {
    const kb_mesh *mesh;
    double *area_up_to; // for each triangle, the area of the floors up to and including it
    double area;
    bool is_clockwise;
    float top; // of the mesh, and of the spaces found so far
} kb_floors;

// Closing is safe after a failure.
kb_status kb_open_floors(kb_floors *floors, const kb_mesh *mesh);
void kb_close_floors(kb_floors *floors);

kb_vec3 kb_random_floor_point(const kb_floors *floors, kb_random *random);

// The centres of AABBs that touch neither the mesh nor each other. They are just above the floors,
// and higher where those are full. The time is quadratic in `count`.
kb_status kb_find_spaces(kb_floors *floors, kb_vec3 half_extents, kb_random *random,
                         kb_vec3 *centres, uint32_t count);
