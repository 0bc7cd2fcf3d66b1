// The kernels of chains.h, one point at a time.
#include "springs/chains.h"
#include "springs/spring_scalar.h"

// The next point's value minus this point's.
static inline kb_vec3 difference(float *const columns[3], uint32_t at) {
    return kb_sub(kb_get3(columns, at + 1), kb_get3(columns, at));
}

static void find_segment_forces(const kb_point_store *points, uint32_t begin, uint32_t end,
                                bool far) {
    for (uint32_t i = begin; i + 1 < end; i++) {
        kb_vec3 offset = difference(points->position, i);
        if (far)
            offset = kb_add(offset, difference(points->residual, i));
        kb_put3(points->pull, i + 1,
                kb_spring_pull(&points->segment, i, points->flags[i], offset,
                               difference(points->velocity, i), 1, 0));
    }
}

static void move_nodes(const kb_point_store *points, const kb_substep *substep, uint32_t begin,
                       uint32_t end, bool far) {
    for (uint32_t i = begin; i < end; i++) {
        if (!(points->flags[i] & KB_FLAG_NODE))
            continue;
        kb_vec3 velocity = kb_add(kb_get3(points->velocity, i), substep->fall);
        velocity = kb_add_scaled(velocity, difference(points->pull, i),
                                 points->inverse_mass[i] * substep->h);
        velocity = kb_cap_speed(velocity, substep->max_speed);
        kb_put3(points->velocity, i, velocity);
        kb_vec3 position = kb_get3(points->position, i),
                displacement = kb_scale(velocity, substep->h);
        if (!far) {
            kb_put3(points->position, i, kb_add(position, displacement));
            continue;
        }
        kb_vec3 residual = kb_get3(points->residual, i);
        kb_put3(points->position, i, kb_displace(position, displacement, &residual));
        kb_put3(points->residual, i, residual);
    }
}

const kb_chain_kernels KB_KERNELS(kb_chain_kernels) = {find_segment_forces, move_nodes};
