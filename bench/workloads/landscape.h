// The input of world.open: rolling ground with static props on it. A larger size is a larger
// landscape of the same density. What is not static is the same at every size: 25 sites, spread
// over the whole landscape, each with 8 bodies that move and 40 crates that sleep.
#pragma once

#include "workloads/blueprint.h"

#include <kinebench/emitters.h>

#define KB_SITES 25
#define KB_MOVERS 200
#define KB_CRATES 1000
#define KB_MOVER_QUERIES 50

#define KB_MAX_SETTLING_STEPS 200 // the crates sleep after about 30
#define KB_WARM_UP_FRAMES 4 // untimed, after a restart has pushed everything out of the caches
#define KB_OPEN_FRAMES 100  // of an iteration

// The bodies of a landscape, by index.
enum {
    KB_FIRST_MOVER = 0,
    KB_FIRST_CRATE = KB_FIRST_MOVER + KB_MOVERS,
    KB_GROUND = KB_FIRST_CRATE + KB_CRATES,
    KB_FIRST_PROP,
};

typedef struct kb_landscape {
    uint64_t seed;
    kb_blueprint blueprint;
    kb_vec3 circles[KB_MOVERS];  // the centre that each mover goes round
    kb_vec3 platforms[KB_SITES]; // their centres
} kb_landscape;

// What a game would ask of the world in one frame.
typedef struct kb_landscape_input {
    kb_vec3 forces[KB_MOVERS];          // that steer each mover around its circle
    kb_emitter_def rays[KB_MOVERS];     // one from above each mover
    kb_query queries[KB_MOVER_QUERIES]; // query i is centred on mover kb_queried_mover(i)
} kb_landscape_input;

// The blueprint has the movers, the crates, the ground and `size` props. The ground is a mesh of
// `size` triangles, and at least 2. The first 25 props are the platforms that the crates stand on,
// so there are never fewer.
//
// A `mesh` that is not NULL replaces the ground. The movers and the props are then on its floors,
// with no more props than those have room for. The platforms are above it, where no mover comes.
//
// Freeing is safe after a failure, and on a landscape of all zeros.
KB_API kb_status kb_generate_landscape(kb_landscape *land, uint32_t size, uint64_t seed,
                                       const kb_mesh *mesh);
KB_API void kb_free_landscape(kb_landscape *land);

typedef struct kb_mover {
    kb_vec3 position, velocity;
} kb_mover;

// The input of the step that follows `steps` others.
KB_API void kb_steer_movers(kb_landscape_input *input, const kb_landscape *land, uint64_t steps,
                            const kb_mover *movers);
// The same, for the next step of our own world.
KB_API void kb_generate_landscape_input(kb_landscape_input *input, const kb_landscape *land,
                                        const kb_world *world);

// What is wrong with a frame of any engine, or NULL. `found` counts the queries that found their
// own mover.
KB_API const char *kb_fault_of_frame(const kb_landscape *land, uint32_t sleeping, uint32_t found,
                                     uint32_t ray_hits);

static inline uint32_t kb_queried_mover(uint32_t query) {
    return KB_FIRST_MOVER + query * (KB_MOVERS / KB_MOVER_QUERIES);
}
