// Short ways to set up and read a world, for the contact suites.
#pragma once

#include "testing.h"
#include <kinebench/kinebench.h>

#define GRAVITY 9.81
#define MAX_FACETS 256U

#define assert_between(value, low, high)                                                           \
    check_between((value), (low), (high), #value, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    assert_between(value, (expected) - (tolerance), (expected) + (tolerance))
void check_between(double value, double low, double high, const char *text, const char *file,
                   int line);

kb_world *world_from(kb_world_def def);
kb_world *world_with_gravity(float gravity);

kb_body_def ball(kb_vec3 position, float radius);
kb_body_def box(kb_vec3 position, kb_vec3 half_extents);
kb_body_def cube(float x, float y, float z); // of 1 m
kb_body_def capsule(kb_vec3 position, float radius, float half_height);
// These two make a geometry, so add them with add_and_release. The hull is a prism along y.
kb_body_def prism(kb_vec3 position, uint32_t sides, float radius, float half_height);
kb_body_def compound(kb_vec3 position, const kb_convex *parts, uint32_t count);
kb_convex part_of(kb_body_def def);
kb_body_def fixed(kb_body_def def);
kb_body_def ground(void); // its top is at y = 0
// A square of cells x cells in the plane y = 0, of two triangles each. The next call overwrites it.
kb_body_def sheet(uint32_t cells, float cell_size);

kb_body_id add(kb_world *world, kb_body_def def);
kb_body_id add_and_release(kb_world *world, kb_body_def def);
kb_body_state state_of(const kb_world *world, kb_body_id id);
kb_vec3 place_of(const kb_world *world, kb_body_id id);
kb_vec3 velocity_of(const kb_world *world, kb_body_id id);
kb_contact_info info_of(const kb_world *world);
// Returns how many contacts began.
uint32_t run(kb_world *world, int steps);

enum {
    FLOOR_OF_ONE_BOX,
    FLOOR_OF_TILES,
    FLOOR_OF_TRIANGLES,
    FLOOR_MAKES
};

// Its top is at y = 0, and it reaches 6 m or more from the origin. Seams are at whole metres.
void add_floor(kb_world *world, int kind);
// A track through points of the xy plane, as one mesh or as a box under each facet.
void add_track(kb_world *world, const kb_vec3 *points, uint32_t facets, bool of_boxes);

// 1 m boxes, 1.05 m apart along a row, with odd rows shifted 0.3 m.
void add_wall(kb_world *world, int width, int height, float z);
