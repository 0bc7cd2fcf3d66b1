#include "bvh/moved_bvh.h"

#include <string.h>

void kb_move_node(const kb_bvh *bvh, uint32_t node, const kb_bvh_motion *motion,
                  float *restrict moved) {
    const size_t width = bvh->width;
    const kb_bvh_motion m = *motion;
    const kb_axes absolute = {kb_abs(m.to.axes.x), kb_abs(m.to.axes.y), kb_abs(m.to.axes.z)};
    const float *restrict lanes = kb_bvh_node(bvh, node);
    for (size_t i = 0; i < width; i++) {
        kb_vec3 low = {lanes[i], lanes[width + i], lanes[2 * width + i]};
        kb_vec3 high = {lanes[3 * width + i], lanes[4 * width + i], lanes[5 * width + i]};
        kb_vec3 centre =
            kb_transform_point(&m.to, kb_sub(kb_scale(kb_add(low, high), 0.5F), m.from));
        kb_vec3 half = kb_add(kb_to_world(absolute, kb_scale(kb_sub(high, low), 0.5F)),
                              kb_v3(m.epsilon, m.epsilon, m.epsilon));
        low = kb_sub(centre, half);
        high = kb_add(centre, half);
        const float values[6] = {low.x, low.y, low.z, high.x, high.y, high.z};
        for (size_t c = 0; c < 6; c++)
            moved[c * width + i] = lanes[i] < INFINITY ? values[c] : INFINITY;
    }
    memcpy(moved + KB_CHILD * width, lanes + KB_CHILD * width, width * sizeof(float));
}
