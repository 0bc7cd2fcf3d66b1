// The interface of a kernel library: your own code, in C or C++, which `--kernel LIBRARY` times
// and checks beside ours. docs/your-kernel.md shows how to use it. There is nothing to link.
//
//     KB_DEFINE_KERNEL(kernel) {
//         kernel->name = "grid";
//         kernel->find_pairs = find_pairs;
//     }
//
// One thread at a time calls an instance, but several instances may exist at once. An input stays
// valid, and unchanged, until the next call of the function that got it. Any status but KB_OK ends
// the run, and no C++ exception may leave a function.
#pragma once

#include <kinebench/broadphase.h>
#include <kinebench/rays.h>

// Rises whenever a library must be compiled again, because a struct that it sees has changed.
#define KB_KERNEL_VERSION 1

#define KB_MAX_KERNEL_NAME 15 // characters

// A body is named by its index in these columns.
typedef struct kb_kernel_bodies {
    kb_boxes boxes;      // the tight AABBs; low <= high
    const uint32_t *ids; // follow a body from frame to frame, when its index changes; may repeat
    // The spheres and rotated boxes themselves. The pairs of a capture have only AABBs, and then
    // the count of these is 0.
    kb_shapes shapes;
} kb_kernel_bodies;

// A point mass on a rope from a fixed anchor. docs/mechanics.md has the forces.
typedef struct kb_kernel_tether {
    kb_vec3 position, velocity, anchor;
    float mass, length, stiffness, damping, tangential_damping;
} kb_kernel_tether;

typedef struct kb_kernel_tethers {
    const kb_kernel_tether *tethers;
    uint32_t count;
    kb_vec3 gravity;
    float dt;          // seconds of a step
    uint32_t substeps; // of a step
} kb_kernel_tethers;

// It starts as all zeros. Set the name, and the functions of at least one of the four groups.
typedef struct kb_kernel {
    const char *name;  // letters, digits, '-', '_' and '.'
    const char *about; // one sentence for the tables; may be NULL

    // Optional, and not timed. `self` is passed to every other function. The runtime outlives it,
    // and has the ISA and the threads that the case is to use, and an allocator that is counted.
    kb_status (*create)(const kb_runtime *runtime, void **self);
    void (*destroy)(void *self);

    // Pairs: every two AABBs that overlap or touch, once a frame. Point `pairs` at memory of your
    // own. The pairs, and the two bodies of each, may be in any order.
    kb_status (*find_pairs)(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs);

    // Rays at two-sided triangles, with directions of length 1. `set_level` is timed as the build,
    // and is called many times. Offer either of the other two, or both.
    kb_status (*set_level)(void *self, const kb_mesh *level);
    // Only `distance` must be written, and is checked. A miss is the ray's range or more.
    kb_status (*closest_hits)(void *self, const kb_rays *rays, const kb_ray_hits *hits);
    kb_status (*any_hits)(void *self, const kb_rays *rays, bool *blocked);

    // Queries: the shapes that each sphere, or box with no rotation, touches. `set_bodies` is timed
    // as the build, or as part of each frame of a capture. Point `overlaps` at memory of your own.
    // The bodies of one query may be in any order.
    kb_status (*set_bodies)(void *self, const kb_kernel_bodies *bodies);
    kb_status (*query)(void *self, const kb_query *queries, uint32_t count, kb_overlaps *overlaps);

    // Tethers: take them into a layout of your own, step them, and write where each one is. Only
    // the steps are timed.
    kb_status (*set_tethers)(void *self, const kb_kernel_tethers *tethers);
    kb_status (*step_tethers)(void *self);
    kb_status (*get_tethers)(void *self, kb_vec3 *positions);
} kb_kernel;

#ifdef __cplusplus
#define KB_KERNEL_LINKAGE extern "C"
#else
#define KB_KERNEL_LINKAGE extern
#endif
#ifdef _WIN32
#define KB_KERNEL_EXPORT KB_KERNEL_LINKAGE __declspec(dllexport)
#else
#define KB_KERNEL_EXPORT KB_KERNEL_LINKAGE __attribute__((visibility("default")))
#endif

// Defines the library's two symbols. The body that follows fills in `*kernel`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KB_DEFINE_KERNEL(kernel)                                                                   \
    KB_KERNEL_EXPORT uint32_t kb_kernel_version(void);                                             \
    KB_KERNEL_EXPORT void kb_define_kernel(kb_kernel *kernel);                                     \
    uint32_t kb_kernel_version(void) {                                                             \
        return KB_KERNEL_VERSION;                                                                  \
    }                                                                                              \
    void kb_define_kernel(kb_kernel *kernel)
// NOLINTEND(bugprone-macro-parentheses)

// kb_parallel_for, for a library that does not link Kinebench.
static inline void kb_kernel_parallel_for(const kb_runtime *runtime, uint32_t count, uint32_t grain,
                                          kb_range_fn *fn, void *context) {
    const kb_scheduler *scheduler = &runtime->scheduler;
    if (count > 0 && scheduler->workers > 1)
        scheduler->parallel_for(scheduler->self, count, grain > 0 ? grain : 1, fn, context);
    else if (count > 0)
        fn(context, 0, count, 0);
}
