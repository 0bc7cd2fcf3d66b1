#include "narrowphase/cull.h"

#include "narrowphase/pair_table.h"

#include <string.h>

#define PREFETCH_PAIRS 24

typedef struct cull_queue {
    kb_cull_kernel *kernel;
    kb_cull_block block;
    kb_contact_pair *pairs[KB_BLOCK];
} cull_queue;

// Appends the pairs that are not culled to the list, and returns its new end.
static kb_contact_pair **run_queue(const kb_narrowphase *n, cull_queue *queue,
                                   kb_contact_pair **end) {
    uint32_t far = queue->kernel(n->colliders, &queue->block);
    for (uint32_t lane = 0; lane < queue->block.count; lane++, far >>= 1) {
        kb_contact_pair *pair = *end = queue->pairs[lane];
        pair->flags &= (uint8_t) ~(far & 1 ? KB_PAIR_NEAR : 0);
        end += ~far & 1;
    }
    queue->block.count = 0;
    return end;
}

// What the cull needs of the body a that the loop is at.
typedef struct bound {
    uint32_t body;
    float rounding, radius;
} bound;

static bound bound_of(const kb_narrowphase *n, uint32_t body) {
    kb_form form = kb_collider_form(n, body);
    return (bound){body, kb_shape_table[form.shape].rounded ? form.size.x : 0,
                   kb_shape_table[form.shape].radius(&form)};
}

static inline void put_triangle(const kb_narrowphase *n, const kb_contact_pair *pair,
                                const kb_contact_pair *ahead, bound a, kb_cull_block *block) {
    const kb_mesh_instance *instance = kb_mesh_of(&n->meshes->meshes, pair->b);
    block->rounding[block->count] = a.rounding;
    block->radius[block->count] = a.radius;
    if (!instance->moved) {
        memcpy(block->corners[block->count], &instance->mesh->triangles[pair->triangle],
               sizeof *block->corners);
        if (ahead->b == pair->b)
            __builtin_prefetch(&instance->mesh->triangles[ahead->triangle]);
        return;
    }
    kb_vec3 corners[3];
    kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
    for (int i = 0; i < 3; i++)
        memcpy(block->corners[block->count][i], &corners[i], sizeof *corners);
}

static bool is_at_rest(const kb_collider *collider) {
    return kb_is_zero(collider->displacement) && collider->rotation_sweep == 0;
}

uint32_t kb_list_outdated_pairs(const kb_narrowphase *narrowphase, kb_pair_range pairs,
                                kb_contact_pair **list) {
    const kb_narrowphase n = *narrowphase;
    const kb_cull_kernels *kernels = kb_cull_kernels_for(n.isa);
    cull_queue triangles = {.kernel = kernels->triangles}, capsules = {.kernel = kernels->capsules};
    kb_contact_pair **end = list;
    bound a = {KB_NO_INDEX, 0, 0};
    uint32_t resting_mesh = KB_NO_INDEX; // the last that was found to be one
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!kb_is_outdated(n.tags, pair))
            continue;
        uint32_t shape_a = n.tags[pair->a].shape, shape_b = n.tags[pair->b].shape;
        if (pair->b != resting_mesh && shape_b == KB_SHAPE_MESH &&
            is_at_rest(&n.colliders[pair->b]))
            resting_mesh = pair->b;
        // The parts of compounds have tight bounds already.
        bool convex = shape_a != KB_SHAPE_COMPOUND && shape_b != KB_SHAPE_COMPOUND;
        cull_queue *queue = &capsules;
        if (convex && pair->b == resting_mesh) {
            if (a.body != pair->a)
                a = bound_of(&n, pair->a);
            queue = &triangles;
            put_triangle(&n, pair, pairs.end - pair > PREFETCH_PAIRS ? pair + PREFETCH_PAIRS : pair,
                         a, &queue->block);
        } else if (!convex || kb_pair_table[shape_a][shape_b].kind != KB_CAPSULE_CAPSULE) {
            *end++ = pair;
            continue;
        }
        uint32_t lane = queue->block.count++;
        queue->block.a[lane] = pair->a * KB_FLOATS_IN(kb_collider);
        queue->block.b[lane] = pair->b * KB_FLOATS_IN(kb_collider);
        queue->pairs[lane] = pair;
        if (lane == KB_BLOCK - 1)
            end = run_queue(&n, queue, end);
    }
    end = run_queue(&n, &triangles, end);
    return (uint32_t)(run_queue(&n, &capsules, end) - list);
}
