// Casts beams on every runtime, and hands back the one answer that they all must give.
#pragma once

#include "support/oracle.h"

typedef struct batch {
    const test_scene *scene;
    const kb_beam *beams;
    uint32_t count;
} batch;

typedef struct path_view {
    const kb_vec3 *points;
    const uint32_t *bodies;
    uint32_t point_count, hit_count;
} path_view;

// A thin beam of range 50.
kb_beam beam_of(kb_vec3 origin, kb_vec3 direction, uint32_t reflections);
kb_beam thickened(kb_beam beam, float radius, uint32_t rays);

// Where ray `ray` of a thick beam starts, relative to the centre's start.
vec rim_offset(const kb_beam *beam, vec direction, uint32_t ray);

path_view path_at(const kb_paths *paths, uint32_t index);
uint64_t paths_checksum(const kb_paths *paths);
uint64_t cast_afresh(const kb_runtime *runtime, const void *input);

// The results hold until the next of these calls.
kb_paths cast_all(const test_scene *scene, const kb_beam *beams, uint32_t count);
path_view cast_one(const test_scene *scene, kb_beam beam);

// A cmocka group's tear-down, in index of stop_runtimes.
int stop_casting(void **state);

// Prints the beam in exact digits, and the points of its path up to `last`.
void print_path(const kb_beam *beam, path_view path, uint32_t last);

bool is_near(kb_vec3 point, vec expected, double tolerance);

#define assert_point(point, x, y, z) assert_true(is_near((point), (vec){(x), (y), (z)}, 1e-4))

// The bodies that a path hits, in order.
#define assert_hits(path, ...)                                                                     \
    do {                                                                                           \
        const uint32_t wanted[] = {__VA_ARGS__};                                                   \
        path_view got = (path);                                                                    \
        assert_int_equal(got.hit_count, COUNT_OF(wanted));                                         \
        assert_memory_equal(got.bodies + 1, wanted, sizeof wanted);                                \
    } while (0)

#define assert_misses(path) assert_int_equal((path).hit_count, 0)
