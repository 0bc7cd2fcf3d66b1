// Shape sweeps, also called shape casts: how far can a convex shape move in a straight line before
// it touches a body? docs/mechanics.md has the exact rules.
#pragma once

#include <kinebench/index.h>
#include <kinebench/world.h>

typedef struct kb_sweep {
    kb_convex convex;  // where it starts
    kb_vec3 direction; // any length but 0
    float range;       // in metres; finite, and not negative
    uint32_t layers;   // a bit for each layer that the sweep sees
    uint32_t skip;     // a body that it passes through, or KB_NO_BODY
    // In metres. A body counts only if the shape would go deeper into it than this, so a shape that
    // rests on a floor can be swept along it. The distance is still that of the first touch.
    float slop;
} kb_sweep;

// The default convex along +z: range 50, all layers, no body skipped, and a slop of 1 mm.
KB_API kb_sweep kb_default_sweep(void);

// A miss has the range as its distance, a zero point and normal, KB_NO_BODY and KB_NO_TRIANGLE.
typedef struct kb_sweep_hit {
    float distance; // in metres; 0 if the shape starts in or against the body
    kb_vec3 point;  // on the body
    kb_vec3 normal; // of length 1; it faces the swept shape
    uint32_t body;
    uint32_t triangle; // its index in its mesh, or KB_NO_TRIANGLE
} kb_sweep_hit;

// `hits` has room for `count`. A batch is much faster than as many single calls, and each thread
// that works on it needs up to 160 KB of stack. The status is that of the first bad sweep, and the
// hits are then unspecified. The results of other searches stay valid.
KB_API kb_status kb_index_sweep(kb_index *index, const kb_sweep *sweeps, uint32_t count,
                                kb_sweep_hit *hits);
KB_API kb_status kb_world_sweep(kb_world *world, const kb_sweep *sweeps, uint32_t count,
                                kb_sweep_hit *hits);
