// The records and kernels of a cast. The wide kernels reach a record by rows of four floats, so
// fields are grouped in fours.
//
// Rounding is met by one idea: a hit has a `pad`, the most that rounding can have moved it, made
// from the sizes of the numbers in hand. Faces reach a pad past their edges, which closes cracks,
// and the next segment starts a pad in front of the face, which keeps it out of the wall.
#pragma once

#include "bvh/scenery.h"
#include "bvh/traversal.h"

#define KB_POSITION_SLOP 0x1p-23F // of a world coordinate: one or two float steps
#define KB_TRAVEL_SLOP 0x1p-22F   // of the distance that a ray has gone
#define KB_LOCAL_SLOP 0x1p-21F    // of a length that has been through a few operations
#define KB_LEAST_SLOP 0x1p-60F    // covers lengths whose squares underflow in the exact tests
#define KB_PARALLEL 0x1p-20F      // a slope under this may be nothing but rounding
#define KB_LEAST_SLOPE 0x1p-60F   // stands in for 0, so that no product is 0 times infinity

// A kernel gives this key to a ray that starts in or on what it met. hits.c decides those.
#define KB_DELICATE (-1.0F)

typedef struct kb_hit {
    kb_vec3 normal; // faces the ray
    uint32_t body;
    float t; // infinite for no hit
    // When the ray is a pad clear of the face's edges: t itself, but for a hit right at an edge.
    float key;
    float pad;
    uint32_t item; // a body, or a triangle plus KB_TRIANGLE_MARK
} kb_hit;

typedef struct kb_ray {
    _Alignas(KB_CACHE_LINE) kb_vec3 origin;
    float slop; // how far rounding may have moved the origin
    kb_vec3 direction;
    float cutoff;  // no hit beyond this can matter
    uint32_t skip; // an item, or a mesh's body
    uint32_t layers;
    uint32_t flight;
    bool has_witness; // it did not start where the user put it, so it may be a hair inside a wall
    bool in_ring;
    bool lost;    // left out: its start is unseen, or is on a triangle and perhaps on its far side
    bool looking; // a visibility ray, which keeps no hits
    // It is height + t · rise over the face that its beam just left. The height is infinite if
    // there is no such face, or if the ray dips under it.
    float height, rise, unused[2];
    _Alignas(KB_CACHE_LINE) kb_hit nearest; // by t
    kb_hit cleanest;                        // by key
} kb_ray;

// A beam on its way. It searches its segment in stretches, near to far, since a breadth-first walk
// cannot stop at the first hit: each stretch is a window long, and the window doubles on a miss.
typedef struct kb_flight {
    _Alignas(KB_CACHE_LINE) float horizon; // searched so far; infinite once nothing is left beyond
    float window;
    float limit; // the search is over when the horizon gets here
    float radius;
    kb_vec3 witness; // a point of the path well clear of the last hit, so known to be in the open
    float range;     // left
    kb_vec3 point;   // the last hit
    float pad;
    kb_vec3 mirror; // its normal
    float unused;
    uint32_t centre_at; // in floats: its first ray, which its ring and their visibility rays follow
    uint32_t ring;      // rays beside the centre, if none is left out
    uint64_t unseen;    // a bit for each of its rays whose start cannot be seen
    kb_path *path;
    uint32_t next_point;
    uint16_t reflections; // left
    uint16_t cast_count;  // the rays whose start can be seen
} kb_flight;

enum {
    KB_RAY_FLOATS = sizeof(kb_ray) / sizeof(float),
    KB_FLIGHT_FLOATS = sizeof(kb_flight) / sizeof(float),
    KB_HIT_FLOATS = sizeof(kb_hit) / sizeof(float),
    KB_PROBE_FLOATS = sizeof(kb_traversal_ray) / sizeof(float),
    KB_TRIAL_STRIDE = 128,
    KB_TRIAL_ROOM = KB_TRIAL_STRIDE + 2 * KB_MAX_RAYS * KB_MAX_LANES,
};

_Static_assert((int)KB_SOLID_FLOATS == (int)KB_TRIANGLE_FLOATS, "trials use one stride for both");

static inline kb_ray *kb_ray_at(kb_ray *rays, uint32_t floats) {
    return (kb_ray *)((float *)rays + floats);
}

// In floats.
static inline uint32_t kb_first_look_at(const kb_flight *flight) {
    return flight->centre_at + (1 + flight->ring) * KB_RAY_FLOATS;
}

// Rays to test against solids or triangles, and what came of it. Lists are padded as by
// kb_pad_list.
typedef struct kb_trials {
    _Alignas(KB_CACHE_LINE) uint32_t ray_at[KB_TRIAL_ROOM]; // in floats
    uint32_t item_at[KB_TRIAL_ROOM];                        // in floats
    _Alignas(KB_CACHE_LINE) kb_hit hits[KB_TRIAL_ROOM];
    uint32_t met[KB_TRIAL_ROOM]; // the trials that hit, or are delicate; only they have results
    uint32_t count;
} kb_trials;

typedef struct kb_trial_setting {
    const kb_flight *flights;
    const kb_ray *rays;
    const void *items;
} kb_trial_setting;

// Some flights of a batch, with their centre rays. Both lists are padded.
typedef struct kb_squad {
    kb_flight *flights;
    kb_ray *rays;
    const uint32_t *numbers;
    const uint32_t *ray_at; // in floats
    uint32_t count;
} kb_squad;

// A ball round all the scenery. A ray has nothing left to meet once it is past it.
typedef struct kb_ball {
    kb_vec3 centre;
    float radius;
} kb_ball;

// Makes trials of the first of the visits, and returns how many of those it took. It may leave out
// any trial that must miss.
typedef uint32_t kb_list_trials_fn(const kb_trial_setting *setting, const uint32_t *visits,
                                   uint32_t count, kb_trials *trials);

// Returns how many trials it listed in `met`.
typedef uint32_t kb_trial_fn(const kb_ray *rays, const void *items, kb_trials *trials);

typedef struct kb_beam_kernels {
    // Moves each flight's horizon on by a stretch, and makes its probe for that stretch.
    void (*aim)(kb_squad squad, kb_ball scenery, kb_traversal_ray *probes);
    // When each flight has one ray, with the flight's number.
    kb_list_trials_fn *list_thin_trials;
    kb_list_trials_fn *list_trials_of_solids;
    kb_trial_fn *try_solids, *try_triangles;
    // Takes each flight to its centre ray's nearest hit, and turns it there.
    void (*reflect)(kb_squad squad);
} kb_beam_kernels;

KB_DECLARE_KERNELS(kb_beam_kernels)

// The constants of `aim`. Its margin is more than any exact test adds to a ray, with its own
// rounding.
#define KB_WINDOW_GROWTH 2.0F
#define KB_LEAST_WINDOW_SHARE 0x1p-6F // of the way past the scenery, which bounds the stretches
#define KB_PROBE_SLOPS 8.0F
#define KB_PROBE_MARGIN 0x1p-18F

// The constants of `reflect`, in pads.
#define KB_LONG_SEGMENT 32.0F
#define KB_LONGEST_SIDESTEP 2.0F
#define KB_LIFT 0.75F

// How far a box's faces reach past their edges, along each of its axes. A turned box mixes the
// errors of all three; a box square to the world keeps them apart, so that a vast floor stays thin.
static inline kb_vec3 kb_box_pads(const kb_ray *ray, const kb_solid *box, kb_vec3 offset,
                                  kb_vec3 local) {
    kb_vec3 half = kb_solid_half(box);
    float slop = ray->slop + kb_magnitude(box->centre) * KB_POSITION_SLOP;
    if (box->tag & KB_SOLID_TURNED)
        slop += (kb_magnitude(offset) + kb_magnitude(half)) * KB_LOCAL_SLOP;
    return kb_add_scaled(kb_v3(slop, slop, slop), kb_add(kb_abs(local), half), KB_LOCAL_SLOP);
}

// A triangle's bounds as seen from a ray's origin, and the pad that goes with them.
typedef struct kb_triangle_view {
    kb_vec3 low, high;
    float pad;
} kb_triangle_view;

static inline kb_triangle_view kb_view_triangle(const kb_ray *ray, kb_vec3 a, kb_vec3 b,
                                                kb_vec3 c) {
    kb_vec3 low = kb_lowest(kb_lowest(a, b), c), high = kb_highest(kb_highest(a, b), c);
    float pad = 2 * ray->slop + kb_max(kb_magnitude(low), kb_magnitude(high)) * KB_LOCAL_SLOP;
    kb_vec3 pads = {pad, pad, pad};
    return (kb_triangle_view){kb_sub(low, pads), kb_add(high, pads), pad};
}
