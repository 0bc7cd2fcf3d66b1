#include "workloads/floors.h"

#include "workloads/mesh_rays.h"

#include <stdlib.h>

static kb_vec3 corner_of(const kb_mesh *mesh, uint32_t triangle, uint32_t corner) {
    return mesh->vertices[mesh->indices[(size_t)triangle * 3 + corner]];
}

// `up` is 1 or -1 for the two windings, and 0 to take every triangle.
static void sum_areas(kb_floors *floors, float up) {
    const kb_mesh *mesh = floors->mesh;
    floors->area = 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        kb_vec3 a = corner_of(mesh, i, 0), b = corner_of(mesh, i, 1), c = corner_of(mesh, i, 2);
        kb_vec3 normal = kb_cross(kb_sub(b, a), kb_sub(c, a));
        if (up == 0 || up * normal.y > 0.7071F * kb_length(normal))
            floors->area += kb_length(normal) / 2;
        floors->area_up_to[i] = floors->area;
        floors->top = kb_max(kb_max(floors->top, a.y), kb_max(b.y, c.y));
    }
}

kb_status kb_open_floors(kb_floors *floors, const kb_mesh *mesh) {
    *floors = (kb_floors){.mesh = mesh, .top = -INFINITY};
    if (mesh->triangle_count == 0)
        return KB_INVALID_ARGUMENT;
    floors->area_up_to = malloc(sizeof *floors->area_up_to * mesh->triangle_count);
    if (!floors->area_up_to)
        return KB_OUT_OF_MEMORY;
    sum_areas(floors, 1);
    floors->is_clockwise = floors->area == 0;
    if (floors->area == 0)
        sum_areas(floors, -1);
    if (floors->area == 0)
        sum_areas(floors, 0);
    return KB_OK;
}

void kb_close_floors(kb_floors *floors) {
    free(floors->area_up_to);
    *floors = (kb_floors){0};
}

kb_vec3 kb_random_floor_point(const kb_floors *floors, kb_random *random) {
    const kb_mesh *mesh = floors->mesh;
    uint32_t triangle = kb_triangle_by_area(floors->area_up_to, mesh->triangle_count, random);
    return kb_random_triangle_point(corner_of(mesh, triangle, 0), corner_of(mesh, triangle, 1),
                                    corner_of(mesh, triangle, 2), random);
}

static bool is_taken(kb_vec3 centre, kb_vec3 half, const kb_vec3 *others, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 apart = kb_abs(kb_sub(centre, others[i]));
        if (apart.x <= 2 * half.x && apart.y <= 2 * half.y && apart.z <= 2 * half.z)
            return true;
    }
    return false;
}

// Each attempt is at another point, and higher than the last, so one of them succeeds.
static kb_status find_space(const kb_floors *floors, kb_index *index, kb_vec3 half,
                            kb_random *random, kb_vec3 *centres, uint32_t found) {
    float lift = 0.1F;
    for (;;) {
        kb_vec3 centre = kb_add(kb_random_floor_point(floors, random), kb_v3(0, half.y + lift, 0));
        lift *= 1.1F;
        if (is_taken(centre, half, centres, found))
            continue;
        kb_query space = kb_box_query(centre, half, kb_no_rotation());
        kb_overlaps overlaps;
        kb_status status = kb_index_query(index, &space, 1, &overlaps);
        centres[found] = centre;
        if (status != KB_OK || overlaps.first[1] == 0)
            return status;
    }
}

kb_status kb_find_spaces(kb_floors *floors, kb_vec3 half_extents, kb_random *random,
                         kb_vec3 *centres, uint32_t count) {
    kb_index *index = NULL;
    kb_placed_mesh level = {.mesh = *floors->mesh, .rotation = kb_no_rotation()};
    kb_status status = kb_index_create(NULL, &index);
    if (status == KB_OK)
        status = kb_index_set_meshes(index, &level, 1);
    for (uint32_t i = 0; i < count && status == KB_OK; i++) {
        status = find_space(floors, index, half_extents, random, centres, i);
        floors->top = kb_max(floors->top, centres[i].y + half_extents.y);
    }
    kb_index_destroy(index);
    return status;
}
