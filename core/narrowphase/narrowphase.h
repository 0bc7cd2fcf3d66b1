// The narrow phase: it gives each contact pair a manifold, which is a normal and up to four points.
//
// Pairs of one kind are gathered into blocks, and a kernel takes one pair in each lane:
//
//     cull_lanes.h         the tests that spare most pairs that are far apart a kernel
//     pair_table.h         the kind of each pair of shapes, and the blocks
//     pair_lanes.h         the pair, loaded into the frame of its first box
//     separation_lanes.h   closest points, and the separating-axis test
//     segment_lanes.h      the same for a capsule
//     impact_lanes.h       the time of impact, and the choice of the normal
//     clipping_lanes.h     the contact points of a box, and their reduction to four
//     capsule_lanes.h      the contact points of a capsule
//     store_lanes.h        a manifold's way to memory, with its old impulses
//     manifold_lanes.h     the kernel of each kind of pair, from those
//     rotation_lanes.h     the test that drops the contact of a turning body that will miss
//
// Contacts are speculative (Catto, "Continuous Collision", GDC 2013): a manifold is made before the
// shapes touch, and the solver lets them close its separation and no more. The separating-axis test
// for boxes is that of Gottschalk, Lin and Manocha, "OBBTree", 1996.
//
// In these files, "ground" is any body that is not dynamic, whichever way it faces.
//
// Records are made of rows of four floats, which a kernel turns into vectors with kb_load_rows.
#pragma once

#include "bvh/idle_index.h"
#include "geometry/shapes.h"
#include "simd/dispatch.h"

#define KB_MANIFOLD_POINTS 4U
#define KB_CONTACT_MARGIN 0.02F  // metres: surfaces this close get a speculative contact
#define KB_TOUCH_DISTANCE 0.002F // surfaces this close have met
#define KB_SHALLOW_OVERLAP 0.005F
#define KB_NO_POINT 1e9F // the separation of a point that does not exist

#define KB_FLOATS_IN(type) ((uint32_t)(sizeof(type) / sizeof(float)))

typedef float kb_block_floats[KB_BLOCK]; // one for each lane

// A body as the narrow phase sees it. Its pose is a cached one, which is set to the body's only
// when the two have drifted apart. Manifolds are made from cached poses, so they hold until one
// changes.
typedef struct kb_collider {
    kb_vec3 position;
    float rotation_sweep; // how far its angular velocity can move its surface in this step
    kb_quat rotation;
    kb_vec3 size; // see kb_form
    float friction;
    kb_vec3 displacement; // velocity times the step
    float restitution;
} kb_collider;

enum {
    KB_COLLIDER_MOVED = 1 << 0,           // its cached pose or displacement changed in this step
    KB_COLLIDER_FIRST_FREE_FLAG = 1 << 1, // this bit and those above it are the caller's
};

// The few bytes of a body that loops over pairs read.
typedef struct kb_collider_tag {
    uint8_t flags;
    uint8_t shape; // KB_SHAPE_NONE for a dead body or a free index
    bool dynamic, planar;
} kb_collider_tag;

// Vectors are in world axes, and points are relative to the centre of body a.
typedef struct kb_manifold {
    kb_vec3 normal; // from a to b
    float friction;
    kb_vec3 offset; // of b's centre, at the moment of the step for which the points were found
    float restitution;
    struct kb_manifold_point {
        kb_vec3 at;
        float separation;         // along the normal, between the cached poses; or KB_NO_POINT
    } points[KB_MANIFOLD_POINTS]; // the deepest is first
    // The impulses of the last substep, which warm start the next step.
    float impulses[KB_MANIFOLD_POINTS];
    kb_vec3 friction_impulse;
    float twist_impulse;
} kb_manifold;

enum {
    KB_PAIR_NEW = 1 << 0,           // its manifold has not been made yet
    KB_PAIR_NEAR = 1 << 1,          // its manifold has points
    KB_PAIR_INTERNAL_EDGE = 1 << 2, // see internal_edges.c and level_contacts.c
    KB_PAIR_SOLVED = 1 << 3,        // near, and not an internal edge
    KB_PAIR_TOUCHING = 1 << 4,      // set by the solver
    KB_PAIR_TOUCHED = 1 << 5,       // in the step before
    // These two mark a new manifold for a second look, and never leave the narrow phase.
    KB_PAIR_EXTENDED = 1 << 6, // its normal is that of a face whose plane was extended
    KB_PAIR_MAY_MISS = 1 << 7, // it would stop a turning body that it does not touch yet
};

// Two convex shapes whose fat AABBs overlap. Each is a body or a part of a compound, and b may be a
// triangle of a mesh. Body a is dynamic; if both are, it has the lower index. Lists of pairs are
// sorted by a, then b, then part_a, then triangle or part_b.
typedef struct kb_contact_pair {
    uint32_t a, b;
    union {                // KB_NO_INDEX if b is convex
        uint32_t triangle; // if it is a mesh
        uint32_t part_b;   // if it is a compound
    };
    uint32_t manifold;
    uint32_t feature; // that last separated a hull from the other shape; 0 in a new pair
    uint8_t part_a;   // 0 unless a is a compound
    uint8_t flags;
    uint8_t colour;    // the solver's
    bool embedded : 1; // its bodies were put deep inside each other, and have not come out yet
    bool overlaps : 1; // by over KB_SHALLOW_OVERLAP, if it is near
    bool flat : 1;     // the solver's; see join_by_pairs
    bool coloured : 1; // the solver's: no other pair of its dynamic bodies has taken `colour`
} kb_contact_pair;

// Whether it is one of several that its two bodies may have.
static inline bool kb_is_child_pair(const kb_collider_tag *tags, const kb_contact_pair *pair) {
    return pair->triangle != KB_NO_INDEX || tags[pair->a].shape == KB_SHAPE_COMPOUND;
}

typedef struct kb_pair_range {
    kb_contact_pair *begin, *end;
} kb_pair_range;

// The pairs at the start of a range, which is not empty, that have the same body a.
static inline kb_pair_range kb_first_body_pairs(kb_pair_range pairs) {
    kb_contact_pair *end = pairs.begin + 1;
    while (end < pairs.end && end->a == pairs.begin->a)
        end++;
    return (kb_pair_range){pairs.begin, end};
}

// What the narrow phase works on. Colliders and tags go by body.
typedef struct kb_narrowphase {
    kb_isa isa;
    const kb_collider *colliders;
    const kb_collider_tag *tags;
    const kb_geometry *const *geometry;
    // Angular velocity times the step. It is valid where rotation_sweep is not 0.
    const kb_vec3 *rotation_vectors;
    const kb_idle_index *meshes;
    kb_manifold *manifolds;
} kb_narrowphase;

static inline kb_form kb_collider_form(const kb_narrowphase *n, uint32_t body) {
    return (kb_form){n->colliders[body].size, n->tags[body].shape, n->geometry[body]};
}

// As in kb_shape_table, without a call, for loops over pairs.
static inline float kb_inner_radius(const kb_form *form) {
    return form->geometry ? form->geometry->inner_radius : kb_least_of(form->size);
}

// The shape of a body, or of that part if it is a compound.
static inline kb_form kb_part_form(const kb_narrowphase *n, uint32_t body, uint32_t part) {
    return n->tags[body].shape == KB_SHAPE_COMPOUND ? n->geometry[body]->parts[part].form
                                                    : kb_collider_form(n, body);
}

// Likewise. A part has the displacement and the rotation sweep of its whole body.
static inline kb_collider kb_part_collider(const kb_narrowphase *n, uint32_t body, uint32_t part) {
    kb_collider collider = n->colliders[body];
    if (n->tags[body].shape != KB_SHAPE_COMPOUND)
        return collider;
    const kb_placed_form *placed = &n->geometry[body]->parts[part];
    kb_pose pose = kb_compose((kb_pose){collider.position, collider.rotation}, placed->pose);
    collider.position = pose.position;
    collider.rotation = pose.rotation;
    collider.size = placed->form.size;
    return collider;
}

// Brings the manifolds and flags of some pairs up to date. The range must hold all the pairs of
// each body a in it. Returns whether the solver's plan is out of date: a pair has begun or ceased
// to be solved or embedded, or a triangle or part to be touched.
bool kb_update_manifolds(const kb_narrowphase *narrowphase, kb_pair_range pairs);

// Sets KB_PAIR_INTERNAL_EDGE, or clears it, on each pair of one body.
void kb_mark_internal_edges(const kb_narrowphase *narrowphase, kb_pair_range pairs);

// Sets it too on the pairs of one body that lie flat between others, which hold it without them.
#define KB_MOST_LEVEL_CONTACTS 7
void kb_reduce_level_contacts(const kb_narrowphase *narrowphase, kb_pair_range pairs);

// Clears KB_PAIR_EXTENDED on each pair of one body whose extended plane can stay.
void kb_confirm_extensions(const kb_narrowphase *narrowphase, kb_pair_range pairs);
