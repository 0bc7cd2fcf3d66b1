// Beams: rays that may be thick, come in patterns and reflect. Cast them with kb_index_cast or
// kb_world_cast. docs/mechanics.md has the exact rules.
#pragma once

#include <kinebench/shapes.h>

#define KB_MAX_REFLECTIONS 64
#define KB_MAX_RAYS 64 // of a thick beam, and the members of a pattern
#define KB_MAX_REWIND 256

typedef enum kb_pattern {
    KB_PATTERN_SINGLE = 0,
    KB_PATTERN_FAN,      // `count` beams turned about +y, over `spread`
    KB_PATTERN_PARALLEL, // `count` beams side by side, over `width`
} kb_pattern;

typedef struct kb_beam {
    kb_vec3 origin;
    kb_vec3 direction; // any length but 0
    float range;       // of the whole path; finite, and not negative
    uint32_t reflections;
    float radius;  // a thick beam has one ray in the centre and the rest this far from it
    uint32_t rays; // 1 for a thin beam
    kb_pattern pattern;
    uint32_t count; // at least 1; not used by a single beam
    float spread;   // degrees
    float width;
    uint32_t layers; // a bit for each layer that the beam sees
    uint32_t skip;   // a body that the first segment passes through, or KB_NO_BODY
    uint32_t rewind; // steps ago, or the oldest poses that a world keeps; an index ignores it
} kb_beam;

// A thin beam from the origin along +z: range 50, no reflections, all layers.
KB_API kb_beam kb_default_beam(void);

// The points of one path are the origin, each hit and, if the range ran out first, the end.
typedef struct kb_path {
    uint32_t first; // into kb_paths' points, bodies, normals and triangles
    uint16_t point_count;
    uint16_t hit_count; // the hits are points 1 to hit_count
} kb_path;

// Valid until the next cast on the object that gave it. Points that belong to no path, and
// their bodies, normals and triangles, are unspecified.
typedef struct kb_paths {
    uint32_t count;             // of paths: one for each member of each beam's pattern, in order
    const uint32_t *first_path; // beam i has the paths from first_path[i] up to first_path[i + 1]
    const kb_path *paths;
    const kb_vec3 *points;
    const uint32_t *bodies; // what was hit at each point; KB_NO_BODY at an origin or an end
    uint64_t segments;      // in all paths
    uint64_t rays;          // cast for those segments, not counting visibility rays
    // At each hit: the unit normal, which faces the beam, and the triangle's index in its mesh.
    // Other points have a zero normal. They, and hits on anything but a mesh, have KB_NO_TRIANGLE.
    const kb_vec3 *normals;
    const uint32_t *triangles;
} kb_paths;

KB_API float kb_path_length(const kb_vec3 *points, uint32_t count);

// The path as it is drawn: from `muzzle` instead of the eye, stopping `offset` short of its end.
// Writes at most `count` points to `drawn` and returns how many.
KB_API uint32_t kb_path_for_drawing(const kb_vec3 *points, uint32_t count, kb_vec3 muzzle,
                                    float offset, kb_vec3 *drawn);
