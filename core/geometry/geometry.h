// What a kb_geometry holds: a convex hull, or the parts of a compound.
//
// Everything here is in its principal frame, whose origin is the centre of mass and whose axes are
// the principal axes of inertia. The body store keeps the pose of that frame, so the integrator and
// the solver treat a hull as they do a box. Only the public calls convert to and from the frame of
// the user's points.
#pragma once

#include "base/base.h"
#include <kinebench/bodies.h>
#include <stdatomic.h>

// Any shape but a mesh, without its pose.
typedef struct kb_form {
    // Half extents of a box about the origin that holds the shape. A sphere has its radius three
    // times, and a capsule has (radius, half_height + radius, radius).
    kb_vec3 size;
    uint32_t shape;
    const kb_geometry *geometry; // of a hull or a compound, and otherwise NULL
} kb_form;

// A form at a pose. It stands for a compound's part, or for the shape of a query.
typedef struct kb_placed_form {
    kb_form form;
    kb_pose pose;
} kb_placed_form;

// Seen from outside, `left` is on the left of the way from `tail` to `head`.
typedef struct kb_hull_edge {
    uint16_t tail, head;  // vertices
    uint16_t left, right; // faces
} kb_hull_edge;

#define KB_HULL_PADDING 32U // a multiple of KB_MAX_LANES

// The columns are aligned to cache lines, and padded to a multiple of KB_HULL_PADDING entries by
// repeating the last. Coplanar triangles are merged, so a face is a convex polygon.
typedef struct kb_hull {
    uint32_t vertex_count, face_count, edge_count;
    const float *vertex[3];
    const float *normal[3], *offset; // of each face: inside, dot(normal, p) <= offset
    // The same in rows: a vertex and its index, and a normal and its offset.
    const float (*vertex_rows)[4], (*plane_rows)[4];
    // The vertices of face f, anticlockwise from outside, are corners[first_corner[f]] up to
    // corners[first_corner[f + 1]].
    const uint16_t *first_corner, *corners;
    const kb_hull_edge *edges; // each once
} kb_hull;

struct kb_geometry {
    kb_geometry_info info;
    kb_vec3 size;       // see kb_form
    float radius;       // of its bounding sphere about the origin
    float inner_radius; // a hull's least face offset; the least of a compound's parts' own
    kb_hull hull;
    const kb_placed_form *parts; // info.part_count of them, each at its own principal frame

    kb_allocator allocator;
    size_t bytes; // of its one allocation
    atomic_uint references;
};

static inline kb_quat kb_conjugate(kb_quat q) {
    return (kb_quat){-q.x, -q.y, -q.z, q.w};
}

// `local` is given in the frame `parent`.
static inline kb_pose kb_compose(kb_pose parent, kb_pose local) {
    return (kb_pose){kb_add(parent.position, kb_rotate(parent.rotation, local.position)),
                     kb_quat_multiply(parent.rotation, local.rotation)};
}

// From the pose of the user's frame to that of the principal frame, and back. Without a geometry
// the two are the same. The rotations have length 1.
static inline kb_pose kb_principal_pose(const kb_geometry *geometry, kb_pose pose) {
    if (!geometry)
        return pose;
    const kb_geometry_info *info = &geometry->info;
    return kb_compose(pose, (kb_pose){info->centre_of_mass, info->principal_rotation});
}

static inline kb_pose kb_user_pose(const kb_geometry *geometry, kb_pose pose) {
    if (!geometry)
        return pose;
    const kb_geometry_info *info = &geometry->info;
    kb_quat rotation = kb_quat_multiply(pose.rotation, kb_conjugate(info->principal_rotation));
    return (kb_pose){kb_sub(pose.position, kb_rotate(rotation, info->centre_of_mass)), rotation};
}

// A zeroed geometry with one reference, at the start of `bytes`; or NULL.
kb_geometry *kb_allocate_geometry(const kb_runtime *runtime, size_t bytes);

// Adds a reference, which kb_drop_geometry gives up. Both accept NULL.
void kb_retain_geometry(const kb_geometry *geometry);
void kb_drop_geometry(const kb_geometry *geometry);

// Checks a user's shape, without its pose. Sizes of 0 pass, and `hull` may be a compound.
kb_status kb_make_form(const kb_convex *convex, kb_form *form);
// The same for a convex shape and its pose, which it moves to the principal frame.
kb_status kb_place_convex(const kb_convex *convex, kb_placed_form *placed);
