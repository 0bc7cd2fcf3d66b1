// The interface of kernel libraries.
#include "promises/pins.h"

#include <kinebench/kernel.h>

// clang-format off
STRUCT(kb_kernel_bodies, (kb_boxes, boxes) (const uint32_t *, ids) (kb_shapes, shapes))
STRUCT(kb_kernel_tether, (kb_vec3, position) (kb_vec3, velocity) (kb_vec3, anchor) (float, mass)
       (float, length) (float, stiffness) (float, damping) (float, tangential_damping))
STRUCT(kb_kernel_tethers, (const kb_kernel_tether *, tethers) (uint32_t, count) (kb_vec3, gravity)
       (float, dt) (uint32_t, substeps))
STRUCT(kb_kernel, (const char *, name) (const char *, about)
       (kb_status (*)(const kb_runtime *, void **), create) (void (*)(void *), destroy)
       (kb_status (*)(void *, const kb_kernel_bodies *, kb_pairs *), find_pairs)
       (kb_status (*)(void *, const kb_mesh *), set_level)
       (kb_status (*)(void *, const kb_rays *, const kb_ray_hits *), closest_hits)
       (kb_status (*)(void *, const kb_rays *, bool *), any_hits)
       (kb_status (*)(void *, const kb_kernel_bodies *), set_bodies)
       (kb_status (*)(void *, const kb_query *, uint32_t, kb_overlaps *), query)
       (kb_status (*)(void *, const kb_kernel_tethers *), set_tethers)
       (kb_status (*)(void *), step_tethers) (kb_status (*)(void *, kb_vec3 *), get_tethers))
// clang-format on

KB_DEFINE_KERNEL(kernel) {
    kernel->name = "pinned";
}

FUNCTION(kb_kernel_version, uint32_t, void)
FUNCTION(kb_define_kernel, void, kb_kernel *)
FUNCTION(kb_kernel_parallel_for, void, const kb_runtime *, uint32_t, uint32_t, kb_range_fn *,
         void *)
AT_LEAST(KB_MAX_KERNEL_NAME, 15)

// A library is loaded as it was compiled. So a struct that it sees in an array, or inside another,
// may grow only with KB_KERNEL_VERSION.
#if KB_KERNEL_VERSION == 1 && UINTPTR_MAX == UINT64_MAX
VALUE(sizeof(kb_pair), 8)
VALUE(sizeof(kb_query), 64)
VALUE(sizeof(kb_boxes), 56)
VALUE(sizeof(kb_kernel_tether), 56)
VALUE(sizeof(kb_runtime), 56)
#endif
