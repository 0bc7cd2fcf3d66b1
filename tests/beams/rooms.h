// Closed rooms, and a search for beams that get out of them or stick in them.
#pragma once

#include "casting.h"

enum {
    MAX_ROOM_PLANES = 6,
    MAX_ROOM_EDGES = 1024
};

// Everything but `scene` is in the room's own frame, whose origin lies in the open.
typedef struct test_room {
    test_scene scene;
    kb_vec3 position;
    kb_quat rotation;
    double clearance;  // beams start within this distance of the origin, on each axis
    double size;       // of the coordinates that describe it
    uint32_t patience; // the most hits that one corner may cost

    // Of a convex room: the inside is where dot(normal, point) <= offset.
    vec normals[MAX_ROOM_PLANES];
    double offsets[MAX_ROOM_PLANES];
    uint32_t plane_count;

    // Set for a true cuboid, in which a thin beam's whole path is known.
    vec half_extents;

    vec edges[MAX_ROOM_EDGES][2]; // to aim at, seams included
    uint32_t edge_count;
} test_room;

typedef void room_builder(test_room *room);

void add_room_plane(test_room *room, vec normal, double offset);
void add_room_edge(test_room *room, vec from, vec to);
void add_cuboid_planes(test_room *room, vec half_extents);
bool is_turned(const test_room *room);

// Builds the room straight and turned, at the origin and 10 km out, and searches each.
void hunt_for_leaks(room_builder *build);
