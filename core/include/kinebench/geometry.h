// Capsules, convex hulls and compounds. A hull or a compound is a kb_geometry: it never changes,
// and any number of bodies, worlds, indexes and threads may share it.
#pragma once

#include <kinebench/shapes.h>

#define KB_MAX_HULL_VERTICES 256U // of the hull itself; the points inside it do not count
#define KB_MAX_PARTS 256U

typedef struct kb_geometry kb_geometry;

// A convex shape at a pose: a part of a compound, or the shape of a sweep. Only the size of the
// chosen shape is read.
typedef struct kb_convex {
    kb_shape shape;          // [sphere], box, capsule or hull
    float radius;            // [0.5] of a sphere or a capsule
    float half_height;       // [0.5] of a capsule's straight part, along its y axis; may be 0
    kb_vec3 half_extents;    // [0.5 each] of a box
    const kb_geometry *hull; // from kb_hull_create
    kb_vec3 position;        // of its centre; for a hull, of the origin of its points
    kb_quat rotation;        // [none] need not be normalised
} kb_convex;

KB_API kb_convex kb_default_convex(void);

// The convex hull of the points, which may be repeated, coplanar or inside it. Points that enclose
// no volume give KB_INVALID_ARGUMENT, and a hull of over KB_MAX_HULL_VERTICES gives KB_OVER_LIMIT.
//
// `runtime` may be NULL. Only its allocator is used, and that must outlive the geometry.
KB_API kb_status kb_hull_create(const kb_runtime *runtime, const kb_vec3 *points, uint32_t count,
                                kb_geometry **hull);

// One rigid body of 1 to KB_MAX_PARTS parts, all of the same density. Where parts overlap, each
// counts toward the centre of mass and the inertia.
KB_API kb_status kb_compound_create(const kb_runtime *runtime, const kb_convex *parts,
                                    uint32_t count, kb_geometry **compound);

// Gives up the creator's reference. Bodies, compounds and indexes hold their own, so this may be
// called as soon as they have been made. NULL is accepted.
KB_API void kb_geometry_release(kb_geometry *geometry);

// All in the frame of the points or parts that it was made from. The arrays live as long as it.
typedef struct kb_geometry_info {
    kb_shape shape; // KB_SHAPE_HULL or KB_SHAPE_COMPOUND
    float volume;
    kb_vec3 centre_of_mass;
    kb_quat principal_rotation; // turns x, y and z to the principal axes of inertia
    kb_vec3 unit_inertia;       // the principal moments, for a mass of 1
    kb_mesh surface;            // of a hull: its vertices, and triangles that face outward
    const kb_convex *parts;     // of a compound
    uint32_t part_count;
} kb_geometry_info;

KB_API kb_status kb_geometry_get_info(const kb_geometry *geometry, kb_geometry_info *info);

// A view of an engine's arrays that may hold every shape but meshes. A capsule's radius is size[0],
// and size[1] is half its whole height: its half_height plus its radius. The size of a hull or a
// compound is not read.
typedef struct kb_shape_view {
    kb_shapes shapes;
    const kb_geometry *const *geometry; // read only for hulls and compounds; NULL if there are none
    // False: their poses are those of the origins of their points or parts. True: a position is
    // the centre of mass, and a rotation includes the principal rotation.
    bool principal_frames;
} kb_shape_view;
