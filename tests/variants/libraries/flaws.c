// Offers our own kernels, with the flaw that the environment variable FLAW names, or with none.
#include "own.h"

#include <stdlib.h>
#include <string.h>

static kb_status lose_a_pair(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    kb_status status = own_kernel.find_pairs(self, bodies, pairs);
    pairs->count -= pairs->count > 0;
    return status;
}

// Right in the first two iterations, so that a check of only those would pass it.
static kb_status tire(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    static int calls;
    return (calls++ < 70 ? own_kernel.find_pairs : lose_a_pair)(self, bodies, pairs);
}

static kb_status give_up(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    (void)self;
    (void)bodies;
    (void)pairs;
    return KB_OVER_LIMIT;
}

static kb_status skip_a_ray(void *self, const kb_rays *rays, const kb_ray_hits *hits) {
    kb_rays fewer = *rays;
    fewer.count--;
    return own_kernel.closest_hits(self, &fewer, hits);
}

static kb_status skip_a_sight_ray(void *self, const kb_rays *rays, bool *blocked) {
    kb_rays fewer = *rays;
    fewer.count--;
    return own_kernel.any_hits(self, &fewer, blocked);
}

static kb_status skip_a_query(void *self, const kb_query *queries, uint32_t count,
                              kb_overlaps *overlaps) {
    return own_kernel.query(self, queries, count - 1, overlaps);
}

static kb_status step_twice(void *self) {
    kb_status status = own_kernel.step_tethers(self);
    return status == KB_OK ? own_kernel.step_tethers(self) : status;
}

static bool has_flaw(const char *name) {
    const char *flaw = getenv("FLAW");
    return flaw && !strcmp(flaw, name);
}

KB_DEFINE_KERNEL(kernel) {
    *kernel = own_kernel;
    if (getenv("KERNEL_NAME"))
        kernel->name = getenv("KERNEL_NAME");
    if (has_flaw("answers")) {
        kernel->find_pairs = lose_a_pair;
        kernel->closest_hits = skip_a_ray;
        kernel->any_hits = skip_a_sight_ray;
        kernel->query = skip_a_query;
        kernel->step_tethers = step_twice;
    }
    if (has_flaw("late"))
        kernel->find_pairs = tire;
    if (has_flaw("status"))
        kernel->find_pairs = give_up;
    if (has_flaw("half"))
        kernel->set_level = NULL;
    if (has_flaw("empty"))
        *kernel = (kb_kernel){.name = "empty"};
}
