// The input of world.open: rolling ground with static props on it. A larger size is a larger
// landscape of the same density. What is not static is the same at every size: 25 sites, spread
// over the whole landscape, each with 8 bodies that move and 40 crates that sleep.
#pragma once

#include <kinebench/emitters.h>

#define KB_SITES 25
#define KB_MOVERS 200
#define KB_CRATES 1000
#define KB_MOVER_QUERIES 50

// The bodies of a landscape, by index.
enum {
    KB_FIRST_MOVER = 0,
    KB_FIRST_CRATE = KB_FIRST_MOVER + KB_MOVERS,
    KB_GROUND = KB_FIRST_CRATE + KB_CRATES,
    KB_FIRST_PROP,
};

typedef struct kb_landscape {
    uint32_t size;
    uint64_t seed;
    float side;             // of the square that the sites and the props are in, about the origin
    uint32_t columns, rows; // of the ground's quads in that square
    kb_vec3 *vertices;
    kb_vec3 sites[KB_SITES]; // their centres, at y = 0
} kb_landscape;

// What a game would ask of the world in one frame.
typedef struct kb_landscape_input {
    kb_vec3 forces[KB_MOVERS];          // that steer each mover around its site
    kb_emitter_def rays[KB_MOVERS];     // one from above each mover
    kb_query queries[KB_MOVER_QUERIES]; // query i is centred on mover kb_queried_mover(i)
} kb_landscape_input;

// Freeing is safe after a failure, and on a landscape of all zeros.
KB_API kb_status kb_generate_landscape(kb_landscape *land, uint32_t size, uint64_t seed);
KB_API void kb_free_landscape(kb_landscape *land);

// Fills an empty world: the movers, the crates, the ground and `size` props. The ground is a mesh
// of `size` triangles, and at least 2. The first 25 props are the platforms that the crates stand
// on, so there are never fewer.
KB_API kb_status kb_add_landscape(kb_world *world, const kb_landscape *land);

// The height of the ground at the x and z of `point`, which is clamped to the square.
KB_API float kb_ground_height(const kb_landscape *land, kb_vec3 point);

// The input of the world's next step. It reads only the movers.
KB_API void kb_generate_landscape_input(kb_landscape_input *input, const kb_landscape *land,
                                        const kb_world *world);

static inline uint32_t kb_queried_mover(uint32_t query) {
    return KB_FIRST_MOVER + query * (KB_MOVERS / KB_MOVER_QUERIES);
}
