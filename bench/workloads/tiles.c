#include "workloads/tiles.h"

#include "workloads/inputs.h"
#include "workloads/streams.h"

#define SIDE 20.0F // of a tile, in metres

// The indices of a tile's bodies. The last tile may be incomplete, and then has only the first of
// them.
enum {
    BALL = 0,
    LANTERNS = 1,
    WALL = 10,
    TOWERS = 30,
    FALLING = 50,
    BODIES = 100,
    CARRIERS = 3,
};

typedef struct tile {
    kb_body_def bodies[BODIES]; // these and the anchors are relative to the tile's corner
    kb_rope_def ropes[WALL];
    kb_emitter_def beams[CARRIERS + 2];
} tile;

static uint32_t tiles_across(uint32_t bodies) {
    uint32_t across = 1;
    while (across * across * BODIES < bodies)
        across++;
    return across;
}

static kb_vec3 corner_of(uint32_t number, uint32_t across) {
    uint32_t line = number / across;
    float half = (float)across / 2;
    return kb_scale(kb_v3((float)(number % across) - half, 0, (float)line - half), SIDE);
}

// Hangs the body at rest on a taut rope, drawn back toward -z by `degrees`.
static void hang(kb_body_def *body, kb_rope_def *rope, kb_vec3 lowest, float degrees) {
    rope->anchor = kb_add(lowest, kb_v3(0, rope->length, 0));
    kb_vec3 along = {0, -kb_cos_degrees(degrees), -kb_sin_degrees(degrees)};
    body->position = kb_add_scaled(rope->anchor, along, rope->length);
}

// Ropes differ in length, so the tiles' balls do not all strike in one frame.
static void lay_swinging(tile *t, kb_random *random) {
    kb_rope_def *rope = &t->ropes[BALL];
    t->bodies[BALL].radius = 0.7F;
    t->bodies[BALL].mass = 50;
    rope->length = kb_random_between(random, 3, 9);
    rope->stiffness = 40000;
    rope->damping = 400;
    hang(&t->bodies[BALL], rope, kb_v3(5, 2.5F, 7.5F), kb_random_between(random, 30, 50));
    for (uint32_t i = LANTERNS; i < WALL; i++) {
        rope = &t->ropes[i];
        t->bodies[i].radius = 0.25F;
        rope->length = kb_random_between(random, 1.5F, 3);
        rope->segments = 8;
        rope->mass = 3.5F;
        rope->stiffness = 140;
        rope->damping = 1;
        hang(&t->bodies[i], rope, kb_v3(2 * (float)i, 3, 17), kb_random_between(random, -50, 50));
    }
}

static void lay_stacked(tile *t) {
    for (uint32_t i = WALL; i < FALLING; i++) {
        uint32_t row = (i - WALL) / 5 % 4;
        float column = (float)((i - WALL) % 5), height = 0.5F + (float)row;
        t->bodies[i].shape = KB_SHAPE_BOX;
        t->bodies[i].mass = 10;
        t->bodies[i].position = i < TOWERS
                                    ? kb_v3(3 + 1.05F * column + (row % 2 ? 0.3F : 0), height, 8)
                                    : kb_v3(2 + 4 * column, height, 13);
    }
}

// Each starts at a different height, so that few start inside another.
static void lay_falling(tile *t, kb_random *random) {
    for (uint32_t i = FALLING; i < BODIES; i++) {
        kb_body_def *body = &t->bodies[i];
        float height = 5 + 0.5F * (float)(i - FALLING);
        body->shape = i % 2 ? KB_SHAPE_BOX : KB_SHAPE_SPHERE;
        body->position = kb_random_point(random, kb_v3(8, height, 1), kb_v3(19, height, 12));
        body->radius = kb_random_between(random, 0.25F, 0.5F);
        body->half_extents =
            kb_random_point(random, kb_v3(0.2F, 0.2F, 0.2F), kb_v3(0.5F, 0.5F, 0.5F));
        body->rotation = kb_random_rotation(random);
        body->velocity = kb_random_direction(random);
        body->angular_velocity = kb_random_direction(random);
        body->mass = kb_random_between(random, 2, 10);
        body->restitution = kb_random_between(random, 0, 0.3F);
    }
}

static void lay_beams(tile *t, kb_random *random) {
    for (uint32_t i = 0; i < CARRIERS + 2; i++) {
        kb_beam *beam = &t->beams[i].beam;
        t->beams[i] = kb_default_emitter_def();
        beam->direction = kb_random_point(random, kb_v3(-1, -0.3F, -1), kb_v3(1, 0, -0.5F));
        beam->reflections = 2;
        if (i >= CARRIERS)
            beam->origin = kb_random_point(random, kb_v3(1, 1, 19), kb_v3(19, 2, 19));
    }
    kb_beam *thick = &t->beams[CARRIERS].beam, *fan = &t->beams[CARRIERS + 1].beam;
    thick->radius = 0.2F;
    thick->rays = 5;
    fan->pattern = KB_PATTERN_FAN;
    fan->count = 5;
    fan->spread = 30;
}

static void lay_out(tile *t, kb_random *random) {
    for (uint32_t i = 0; i < BODIES; i++)
        t->bodies[i] = kb_default_body_def();
    for (uint32_t i = 0; i < WALL; i++)
        t->ropes[i] = kb_default_rope_def();
    lay_swinging(t, random);
    lay_stacked(t);
    lay_falling(t, random);
    lay_beams(t, random);
}

static kb_status add_tile(kb_world *world, tile *t, kb_vec3 corner, uint32_t count) {
    kb_body_id ids[BODIES] = {{0}};
    for (uint32_t i = 0; i < count; i++)
        t->bodies[i].position = kb_add(t->bodies[i].position, corner);
    kb_status status = kb_world_add_bodies(world, t->bodies, count, ids);
    for (uint32_t i = 0; i < WALL; i++) {
        t->ropes[i].body = ids[i];
        t->ropes[i].anchor = kb_add(t->ropes[i].anchor, corner);
    }
    for (uint32_t i = 0; i < CARRIERS + 2; i++) {
        if (i < CARRIERS && LANTERNS + 3 * i < count)
            t->beams[i].body = ids[LANTERNS + 3 * i];
        else
            t->beams[i].beam.origin = kb_add(t->beams[i].beam.origin, corner);
    }
    if (status == KB_OK)
        status = kb_world_add_ropes(world, t->ropes, count < WALL ? count : WALL, NULL);
    return status == KB_OK ? kb_world_add_beams(world, t->beams, CARRIERS + 2, NULL) : status;
}

kb_status kb_add_tiles(kb_world *world, uint32_t count, uint64_t seed) {
    kb_random random = kb_open_stream(seed, KB_STREAM_TILES);
    uint32_t across = tiles_across(count);
    kb_status status = KB_OK;
    for (uint32_t done = 0; done < count && status == KB_OK; done += BODIES) {
        tile t;
        lay_out(&t, &random);
        status = add_tile(world, &t, corner_of(done / BODIES, across),
                          count - done < BODIES ? count - done : BODIES);
    }
    kb_body_def floor = kb_floor(SIDE * (float)across / 2 + 200);
    return status == KB_OK ? kb_world_add_bodies(world, &floor, 1, NULL) : status;
}

uint32_t kb_tile_query_count(uint32_t bodies) {
    return (bodies + KB_BODIES_PER_QUERY - 1) / KB_BODIES_PER_QUERY;
}

void kb_generate_tile_queries(kb_query *queries, uint32_t bodies, uint64_t seed, uint32_t frame) {
    kb_random random = kb_open_stream(seed + ((uint64_t)frame << 32), KB_STREAM_QUERIES);
    uint32_t across = tiles_across(bodies);
    for (uint32_t i = 0; i < kb_tile_query_count(bodies); i++) {
        kb_vec3 corner = corner_of(i * KB_BODIES_PER_QUERY / BODIES, across);
        kb_vec3 at = kb_random_point(&random, corner, kb_add(corner, kb_v3(SIDE, 3, SIDE)));
        queries[i] = i % 4 < 3 ? kb_sphere_query(at, 1.8F)
                               : kb_box_query(at, kb_v3(2, 1, 1), kb_random_rotation(&random));
    }
}
