// The loop of a pass over constraint blocks, and its prefetching.
//
// The blocks of a large island fit no core's cache, and a pass reads a block's columns in an order
// that the hardware cannot foresee. So each vector asks for its share of the next block's columns.
// It asks in several places, since a CPU drops the requests that it has no room for. It asks
// only for the second-level cache, which has room for more of them than the first.
#pragma once

#include "narrowphase/lane_math.h"
#include "solver/contact_solver.h"

#define KB_CACHED_BLOCKS 128U // about a megabyte

KB_INLINE bool exceeds_cache(const kb_contact_solver *solver) {
    return solver->colour_starts[KB_COLOURS + 1] > KB_CACHED_BLOCKS;
}

// From one byte of the next block up to another.
KB_INLINE void prefetch_columns(const kb_constraint_block *block, size_t begin, size_t end,
                                uint32_t lane) {
    const size_t lines = ((end - begin) / KB_CACHE_LINE * KB_LANES + KB_BLOCK - 1) / KB_BLOCK;
    const char *at = (const char *)(block + 1) + begin + lane / KB_LANES * lines * KB_CACHE_LINE;
    KB_UNROLL
    for (size_t i = 0; i < lines; i++)
        __builtin_prefetch(at + i * KB_CACHE_LINE, 0, 1);
}

#define KB_PREFETCH(block, from, to, lane)                                                         \
    prefetch_columns(block, offsetof(kb_constraint_block, from),                                   \
                     offsetof(kb_constraint_block, to), lane)

#define KB_PREFETCH_POINT(block, point, from, to, lane)                                            \
    prefetch_columns(                                                                              \
        block,                                                                                     \
        offsetof(kb_constraint_block, points[0].from) + (point) * sizeof(kb_point_constraint),     \
        offsetof(kb_constraint_block, points[0].to) + (point) * sizeof(kb_point_constraint), lane)

// The cache line at `table` + at[i], in floats, for each lane.
KB_INLINE void prefetch_rows(const float *table, const uint32_t *at) {
    KB_UNROLL
    for (uint32_t i = 0; i < KB_LANES; i++)
        __builtin_prefetch(table + at[i], 0, 1);
}

// The next block's bodies, at this row of their records, and the offsets in the block after that.
KB_INLINE void prefetch_bodies(const float *row, const kb_constraint_block *block, uint32_t lane) {
    prefetch_rows(row, block[1].a + lane);
    prefetch_rows(row, block[1].b + lane);
    KB_PREFETCH(block + 1, a, embedded, lane);
    __builtin_prefetch(&block[1].count);
}

KB_INLINE void prefetch_nothing(const kb_contact_solver *solver, const kb_constraint_block *block,
                                uint32_t lane) {
    (void)solver, (void)block, (void)lane;
}

// Defines a pass from two functions of (solver, block, first lane). `prefetch` is called only where
// the job has a next block.
#define KB_DEFINE_PREFETCHING_PASS(name, lanes, prefetch)                                          \
    static void name(const kb_contact_solver *solver, uint32_t begin, uint32_t end) {              \
        kb_constraint_block *const last = solver->blocks + end;                                    \
        for (kb_constraint_block *block = solver->blocks + begin; block < last; block++) {         \
            for (uint32_t lane = 0; lane < block->count; lane += KB_LANES) {                       \
                if (exceeds_cache(solver) && block + 1 < last)                                     \
                    prefetch(solver, block, lane);                                                 \
                lanes(solver, block, lane);                                                        \
            }                                                                                      \
        }                                                                                          \
    }

#define KB_DEFINE_PASS(name, lanes) KB_DEFINE_PREFETCHING_PASS(name, lanes, prefetch_nothing)
