// Each kind of input draws from a stream of its own, so that none repeats another's numbers.
#pragma once

#include <kinebench/math.h>

typedef enum kb_stream {
    KB_STREAM_FIELD = 1,
    KB_STREAM_LEVEL,
    KB_STREAM_BEAMS,
    KB_STREAM_QUERIES,
    KB_STREAM_TETHERS,
    KB_STREAM_JOBS,
    KB_STREAM_PILE,
    KB_STREAM_TILES,
    KB_STREAM_LANDSCAPE,
    KB_STREAM_BUILDING,
    KB_STREAM_MESH_RAYS,
    KB_STREAM_SWEEPS,
    KB_STREAM_DEBRIS = 20,
    KB_STREAM_RAGDOLLS,
} kb_stream;

// The distance that a free point keeps from every surface, in metres.
#define KB_CLEARANCE 0.01F

static inline kb_random kb_open_stream(uint64_t seed, kb_stream stream) {
    kb_random random = {seed};
    random.state = kb_random_bits(&random) + stream;
    random.state = kb_random_bits(&random);
    return random;
}

// libm's cube root differs between systems. Newton's method falls to the root from above.
static inline float kb_cube_root(uint32_t value) {
    double root = 2048;
    for (int i = 0; i < 40; i++)
        root = (2 * root + value / (root * root)) / 3;
    return (float)root;
}
