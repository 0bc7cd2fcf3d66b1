// The input of world.frame: a floor of square tiles, each with 100 bodies. A larger size has more
// tiles, so the density never changes.
//
//   1 wrecking ball on a rope, swinging at   20 boxes in a wall
//   9 lanterns on chains of 8 segments       20 boxes in five towers
//  50 spheres and boxes, falling from up to 30 m
//   5 beams: 3 carried by lanterns, and a thick one and a fan that stand still
#pragma once

#include <kinebench/frame.h>

#define KB_BODIES_PER_QUERY 10U

// Adds `count` dynamic bodies to an empty world, with their ropes and beams, and then the floor.
KB_API kb_status kb_add_tiles(kb_world *world, uint32_t count, uint64_t seed);

// One query for every KB_BODIES_PER_QUERY bodies or part of that, near the ground of their tile.
// Three in four are spheres, and the rest turned boxes. Each frame has its own.
KB_API uint32_t kb_tile_query_count(uint32_t bodies);
KB_API void kb_generate_tile_queries(kb_query *queries, uint32_t bodies, uint64_t seed,
                                     uint32_t frame);
