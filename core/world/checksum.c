// Hashes values rather than stores, so that capacities, gaps and scratch leave no mark.
#include "world/state.h"

#include <string.h>

#define BATCH 512U

typedef struct hasher {
    uint64_t checksum;
    uint32_t count;
    uint32_t words[BATCH];
} hasher;

static void drain(hasher *h) {
    h->checksum = kb_checksum(h->checksum, h->words, h->count * sizeof *h->words);
    h->count = 0;
}

static void add_word(hasher *h, uint32_t word) {
    h->words[h->count++] = word;
    if (h->count == BATCH)
        drain(h);
}

static void add_floats(hasher *h, const float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        add_word(h, bits == 0x80000000U ? 0 : bits); // -0 is 0
    }
}

static void add_columns(hasher *h, float *const *columns, int repeat, uint32_t first,
                        uint32_t count) {
    for (int i = 0; count && i < repeat; i++)
        add_floats(h, columns[i] + first, count);
}

// Near the origin a residual is 0, and leaves no mark.
static void add_residual(hasher *h, float *const residual[3], uint32_t at) {
    if (!kb_is_zero(kb_get3(residual, at)))
        add_columns(h, residual, 3, at, 1);
}

static void add_rope(hasher *h, const kb_world *world, const kb_rope *rope) {
    add_word(h, rope->attached);
    add_floats(h, &rope->def.length, 1);
    if (!rope->attached || rope->chain == KB_NO_INDEX)
        return;
    const kb_chain *chain = &world->chains.list.at[rope->chain];
    add_columns(h, world->chains.points.position, 3, chain->first + 1, chain->segments - 1);
    add_columns(h, world->chains.points.velocity, 3, chain->first + 1, chain->segments - 1);
    for (uint32_t node = 1; node < chain->segments; node++)
        add_residual(h, world->chains.points.residual, chain->first + node);
}

uint64_t kb_world_checksum(const kb_world *world) {
    if (!world)
        return 0;
    hasher h = {0};
    const kb_body_store *bodies = &world->bodies;
    uint32_t count = world->body_slots.count;
    add_word(&h, count);
    for (uint32_t i = 0; i < count; i++)
        add_word(&h, bodies->shape[i] | (uint32_t)bodies->record[i].type << 8);
    add_columns(&h, bodies->position, 3, 0, count);
    add_columns(&h, bodies->rotation, 4, 0, count);
    add_columns(&h, bodies->velocity, 3, 0, count);
    add_columns(&h, bodies->angular_velocity, 3, 0, count);
    for (uint32_t i = 0; i < count; i++)
        add_residual(&h, bodies->residual, i);
    for (uint32_t i = 0; i < world->rope_slots.count; i++)
        if (world->rope_slots.generation[i] & 1)
            add_rope(&h, world, &world->ropes.at[i]);
    drain(&h);
    return kb_solver_checksum(&world->solver, kb_sensors_checksum(&world->sensors, h.checksum));
}
