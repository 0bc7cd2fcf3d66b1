// What the core and the game rules all need: checks of numbers, memory, and running jobs. It holds
// no state.
#pragma once

#include "base/assert.h"
#include <float.h>
#include <kinebench/math.h>
#include <kinebench/runtime.h>

// Returns from the calling function if `call` fails.
#define KB_TRY(call)                                                                               \
    do {                                                                                           \
        kb_status kb_tried = (call);                                                               \
        if (kb_tried != KB_OK)                                                                     \
            return kb_tried;                                                                       \
    } while (0)

#define KB_CACHE_LINE 64U
#define KB_NO_INDEX 0xFFFFFFFFU // ends a linked list, or says that there is no such item

static inline uint32_t kb_min_u32(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t kb_max_u32(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline size_t kb_round_up(size_t value, size_t step) {
    return (value + step - 1) / step * step;
}

// True if it is finite and not negative.
static inline bool kb_is_amount(float value) {
    return value >= 0 && value <= FLT_MAX;
}

// True if it is finite and above 0.
static inline bool kb_is_size(float value) {
    return value > 0 && value <= FLT_MAX;
}

static inline bool kb_is_zero(kb_vec3 v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}

// The smallest component.
static inline float kb_least_of(kb_vec3 size) {
    return kb_min(kb_min(size.x, size.y), size.z);
}

static inline bool kb_is_finite(kb_vec3 v) {
    return v.x * 0 + v.y * 0 + v.z * 0 == 0; // x * 0 is NaN unless x is finite; one branch
}

// KB_INVALID_ARGUMENT for a NaN or an infinity, KB_OVER_LIMIT past KB_MAX_COORDINATE.
static inline kb_status kb_check_point(kb_vec3 point) {
    if (!kb_is_finite(point))
        return KB_INVALID_ARGUMENT;
    return kb_magnitude(point) <= KB_MAX_COORDINATE ? KB_OK : KB_OVER_LIMIT;
}

// True if it is finite and not all zeros, so that it can be normalised.
static inline bool kb_is_rotation(kb_quat q) {
    kb_vec3 axis = {q.x, q.y, q.z};
    return kb_is_finite(axis) && isfinite(q.w) && (q.w != 0 || kb_magnitude(axis) > 0);
}

// Checks a user's runtime, which may be NULL, and fills in the defaults: the result has a real ISA,
// an allocator and at least one worker. Everything below takes such a resolved runtime.
kb_status kb_resolve_runtime(const kb_runtime *given, kb_runtime *resolved);

// Zeroed and aligned to a cache line; NULL when memory runs out.
void *kb_allocate(const kb_runtime *runtime, size_t size);
void kb_release(const kb_runtime *runtime, void *memory, size_t size);

// A block that only grows, so that a steady workload stops allocating. All zeros is empty.
typedef struct kb_buffer {
    void *data;
    size_t size;
} kb_buffer;

// Both make the buffer at least `size` bytes, and leave it as it was on failure. After kb_reserve
// the contents are unspecified; kb_grow keeps them, and zeroes what it adds.
kb_status kb_reserve(const kb_runtime *runtime, kb_buffer *buffer, size_t size);
kb_status kb_grow(const kb_runtime *runtime, kb_buffer *buffer, size_t size);
void kb_free_buffer(const kb_runtime *runtime, kb_buffer *buffer);

// Engines often flush denormals or change the rounding mode, which would change the results. Some
// also trap on overflows and NaNs, which unused lanes can produce. So all jobs, and all public
// calls that compute, run between these two calls. They cost little if the mode is already the IEEE
// default.
uint64_t kb_enter_ieee_mode(void);
void kb_leave_ieee_mode(uint64_t saved);

// Returns what `call` gives, evaluated in IEEE mode.
#define KB_RETURN_IN_IEEE_MODE(call)                                                               \
    do {                                                                                           \
        uint64_t kb_mode = kb_enter_ieee_mode();                                                   \
        kb_status kb_result = (call);                                                              \
        kb_leave_ieee_mode(kb_mode);                                                               \
        return kb_result;                                                                          \
    } while (0)

// kb_parallel_for on the runtime's scheduler, in IEEE mode.
void kb_run(const kb_runtime *runtime, uint32_t count, uint32_t grain, kb_range_fn *fn,
            void *context);
