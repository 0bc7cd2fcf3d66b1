// Coherent rays, such as those of a camera. Sixteen adjacent rays that have one origin and nearly
// one direction go down the BVH together, as a frustum. It is tested against all the children of a
// node by interval arithmetic: Wald, Boulos and Shirley, "Ray Tracing Deformable Scenes Using
// Dynamic Bounding Volume Hierarchies", 2007.
//
// On each axis the rays' inverse directions have one sign, and lie in an interval. With the least
// of them for the low plane and the greatest for the high plane, the slab test finds a t interval
// that contains that of every ray. A child that passes is then tested against the rays themselves,
// one in each lane. Only the rays that touch a leaf visit it, with the kernels of trace.h.
#pragma once

#include "raycast/trace.h"

#define KB_FRUSTUM_RAYS KB_MAX_LANES
#define KB_WIDEST_FRUSTUM 0.1F // the most by which the unit directions differ on an axis

// The slab test's inverse direction and biases, by axis, for the low planes and the high planes.
typedef struct kb_frustum {
    float low_inverse[3], high_inverse[3], low_bias[3], high_bias[3];
    struct {
        float inverse[KB_FRUSTUM_RAYS], low_bias[KB_FRUSTUM_RAYS], high_bias[KB_FRUSTUM_RAYS];
    } rays[3];
    uint32_t first_ray, depth;
    // An entry is a child: where its lane starts, in floats from the start of the nodes.
    uint32_t stack[KB_MOST_LEVELS * KB_MAX_LANES];
} kb_frustum;

// They take a BVH of triangles whose root is a node, and slots that have been started.
typedef struct kb_frustum_kernels {
    // Starts a traversal for the rays from `first_ray` on. Returns false if they are not coherent.
    bool (*start)(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                  uint32_t first_ray);
    // Goes on to the next leaf that some ray touches, and lists a work item for each such ray.
    // Returns how many: 0 at the end. The list needs a vector of slack.
    uint32_t (*next_leaf)(kb_frustum *frustum, const kb_trace *trace, const kb_ray *rays,
                          uint32_t *work);
} kb_frustum_kernels;

KB_DECLARE_KERNELS(kb_frustum_kernels)

// Sets one axis from the interval of the inverse directions, unless they differ too much.
static inline bool kb_set_frustum_axis(kb_frustum *frustum, const kb_ray *ray, int axis,
                                       float least, float greatest) {
    const float origin[3] = {ray->origin.x, ray->origin.y, ray->origin.z};
    const float margin = ray->origin_error * KB_TRACE_ORIGIN_ERRORS;
    frustum->low_inverse[axis] = least;
    frustum->high_inverse[axis] = greatest;
    frustum->low_bias[axis] = (origin[axis] + margin) * least;
    frustum->high_bias[axis] = (origin[axis] - margin) * greatest;
    // The directions differ by 1 / least − 1 / greatest. With two signs the product is negative.
    return greatest - least <= KB_WIDEST_FRUSTUM * least * greatest;
}

// Pushes the children in the lanes of `touched`, farthest first, by an insertion sort.
static inline void kb_push_by_entry(kb_frustum *frustum, uint32_t node_offset, uint32_t touched,
                                    const float *entries) {
    uint32_t *pushed = frustum->stack + frustum->depth, count = 0;
    for (; touched; touched &= touched - 1, count++) {
        uint32_t lane = (uint32_t)__builtin_ctz(touched), at = count;
        for (; at > 0 && entries[pushed[at - 1] - node_offset] < entries[lane]; at--)
            pushed[at] = pushed[at - 1];
        pushed[at] = node_offset + lane;
    }
    frustum->depth += count;
}
