// Everything that contacts keep, and the calls that their files make on each other.
//
//   contacts.c  runs the files below in turn, and creates, copies and hashes the whole
//   bodies.c    notes each body's start, moves anchors and fat boxes, and times rest
//   links.c     keeps a link for every two fat boxes that overlap
//   meshes.c    finds the triangles near each body, which get links too
//   narrow.c    renews the manifolds of links whose anchors moved
//   plan.c      sorts links with points into islands, groups, colours and blocks
//   solve.c     runs the substeps
//   walls.c     stops any centre that went into a wall all the same
//   events.c    lists the contacts that began
#pragma once

#include "contacts/kernels.h"
#include "query/aabb_query.h"
#include "world/state.h"
#include <stdatomic.h>

#define KB_PLAIN_COLOURS 24U  // the rest are for squeezed bodies; see plan.c
#define KB_COLOURS 31U        // and one more, the overflow, whose manifolds may share bodies
#define KB_TIME_TO_SLEEP 0.5F // seconds
#define KB_BODIES_PER_JOB 256U

// The flags of a kb_body_tag.
enum {
    KB_MOVED = 1 << 0,    // its anchor or its travel is new, so its manifolds are out of date
    KB_FAST = 1 << 1,     // its manifolds were made with a travel that matters
    KB_REPLACED = 1 << 2, // another body, or none, had its place when links were last made
    KB_DISTURBS = 1 << 3, // it is not dynamic and it moves, which keeps awake what touches it
    KB_ROPED = 1 << 4,
    KB_RESTED = 1 << 5, // for KB_TIME_TO_SLEEP
    KB_ASLEEP = 1 << 6,
    KB_IN_CONTACT = 1 << 7,
};

// A body at the start of the step.
typedef struct kb_contact_body {
    kb_pose pose;
    kb_motion motion;
    kb_motion acceleration;
    float rest_time;
    uint32_t generation;
} kb_contact_body;

// The few bytes of a body that passes over links read.
typedef struct kb_body_tag {
    uint8_t flags;
    uint8_t shape; // KB_SHAPE_NONE for a dead body or a free place
    bool dynamic, planar;
} kb_body_tag;

enum {
    KB_LINK_NEW = 1 << 0,
    KB_LINK_NEAR = 1 << 1,   // its manifold has points
    KB_LINK_BURIED = 1 << 2, // behind a surface that another link of the body guards
    KB_LINK_SOLVED = 1 << 3, // near and not buried
    KB_LINK_LOST = 1 << 4,   // solved until this step
    KB_LINK_TOUCHING = 1 << 5,
    KB_LINK_TOUCHED = 1 << 6, // in the step before
};

// Body a is dynamic; if both are, it is the lower. Links are sorted by a, then by `other`.
typedef struct kb_link {
    uint32_t a, b;
    uint32_t other; // b, or KB_MAX_ITEMS plus the number of a triangle of b
    uint32_t manifold;
    uint8_t flags;
    uint8_t colour;
} kb_link;

// Islands that are solved together. Group 0 is spread over all workers, a colour at a time; each
// of the others fits a cache, and is one job.
typedef struct kb_group {
    uint32_t first_slot, slots; // its solver bodies: one for idle lanes, the bodies, the walls
    uint32_t bodies;
    uint32_t first_block;
    uint32_t links;
    uint32_t starts[KB_COLOURS + 2]; // of each colour's blocks, from first_block
    bool springy;                    // some manifold has restitution
} kb_group;

typedef struct kb_block_plan {
    uint32_t a[KB_BLOCK], b[KB_BLOCK]; // offsets of solver bodies
    uint32_t link[KB_BLOCK];
    uint32_t count;
} kb_block_plan;

// It follows from the links' and bodies' flags alone, and is kept until those change.
typedef struct kb_plan {
    kb_buffer nodes;  // scratch, for each body
    kb_buffer groups; // kb_group
    kb_buffer slots;  // the body in each, or KB_NO_BODY
    kb_buffer blocks; // kb_block_plan
    uint32_t group_count;
    bool roped;
    kb_buffer shared;  // solver bodies and blocks of group 0
    kb_buffer batches; // the same for each worker
    size_t batch_size;
} kb_plan;

// Work that is due, in kb_contacts.pending. Any job may raise these.
enum {
    KB_LINKS_STALE = 1 << 0,
    KB_PLAN_STALE = 1 << 1,
    KB_CONTACTS_BEGAN = 1 << 2,
    KB_BODY_ESCAPED = 1 << 3,
};

typedef struct kb_contact_columns {
    kb_table table;
    kb_collider *collider;
    kb_contact_body *start;
    kb_body_tag *tag;
    float *low[3], *high[3]; // the fat box
    uint32_t *links_end;     // of the links that have it as body a
} kb_contact_columns;

struct kb_contacts {
    kb_contact_columns bodies;
    uint32_t body_count;
    kb_buffer links, manifolds, free_manifolds, events;
    uint32_t link_count, manifold_count; // the manifolds that no link has are free
    uint32_t event_count;
    uint64_t mesh_stamp; // of the meshes that links' triangle numbers refer to
    kb_contact_info info;
    atomic_uint pending;

    // A copy of the world makes the rest again.
    kb_broadphase *broadphase;
    const kb_idle_index *index; // the world's
    kb_aabb_query query;
    kb_u32_array near_bodies, near_meshes; // each dynamic body and mesh whose boxes touch
    kb_buffer near_boxes;
    kb_buffer next_links, next_ends;
    kb_plan plan;
    uint32_t substeps;
    float speed_cap;
};

extern const kb_column kb_contact_layout[];

static inline void kb_raise(kb_contacts *contacts, unsigned bits) {
    if (bits)
        atomic_fetch_or_explicit(&contacts->pending, bits, memory_order_relaxed);
}

static inline void kb_lower(kb_contacts *contacts, unsigned bits) {
    atomic_fetch_and_explicit(&contacts->pending, ~bits, memory_order_relaxed);
}

static inline bool kb_is_pending(const kb_contacts *contacts, unsigned bits) {
    return (atomic_load_explicit(&contacts->pending, memory_order_relaxed) & bits) != 0;
}

typedef struct kb_link_range {
    kb_link *begin, *end;
} kb_link_range;

// Of the bodies from `begin` up to `end`, which is greater.
static inline kb_link_range kb_links_of(const kb_contacts *contacts, uint32_t begin, uint32_t end) {
    kb_link *links = contacts->links.data;
    const uint32_t *ends = contacts->bodies.links_end;
    return (kb_link_range){links + (begin ? ends[begin - 1] : 0), links + ends[end - 1]};
}

static inline bool kb_is_triangle(const kb_link *link) {
    return link->other >= KB_MAX_ITEMS;
}

// Of a solved link.
static inline bool kb_is_landing(const kb_contacts *contacts, const kb_link *link) {
    return kb_is_triangle(link) && !(link->flags & KB_LINK_TOUCHED) &&
           contacts->bodies.tag[link->a].shape == KB_SHAPE_BOX;
}

static inline kb_manifold *kb_manifold_of(const kb_contacts *contacts, const kb_link *link) {
    return (kb_manifold *)contacts->manifolds.data + link->manifold;
}

// The rotation vector that takes `from` to `to`, if they are close.
static inline kb_vec3 kb_turn_between(kb_quat from, kb_quat to) {
    kb_vec3 f = {from.x, from.y, from.z}, t = {to.x, to.y, to.z};
    kb_vec3 half = kb_add(kb_sub(kb_scale(t, from.w), kb_scale(f, to.w)), kb_cross(f, t));
    return kb_scale(half, kb_dot(f, t) + from.w * to.w < 0 ? -2.0F : 2.0F);
}

// bodies.c
kb_status kb_note_bodies(kb_world *world);
bool kb_has_changed(const kb_world *world, uint32_t body);
void kb_wake_body(kb_contacts *contacts, uint32_t body);
// Puts sleepers back, and stretches the fat box of any body that has left it.
void kb_settle_bodies(kb_world *world);

// The one call each of links.c, narrow.c, plan.c, walls.c and events.c.
kb_status kb_update_links(kb_world *world);
void kb_update_manifolds(kb_world *world);
kb_status kb_update_plan(kb_world *world);
void kb_stop_at_walls(kb_world *world);
void kb_collect_events(kb_world *world);

// solve.c
size_t kb_group_memory(const kb_group *group);

// meshes.c
typedef struct kb_contact_triangle {
    kb_vec3 corners[3];
    uint32_t body;
} kb_contact_triangle;

kb_status kb_index_meshes(kb_world *world);
// The sorted pairs (index in `near_bodies`, triangle) whose boxes touch.
kb_status kb_find_near_triangles(kb_world *world, kb_boxes boxes, kb_pairs *near);
kb_contact_triangle kb_triangle_of(const kb_contacts *contacts, const kb_link *link);
