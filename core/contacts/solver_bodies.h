// The passes over the solver's bodies, a body to a lane.
#pragma once

#include "contacts/solver_frame.h"

#define KB_BODY_AT(i) ((i)*KB_FLOATS_IN(kb_solver_body))
#define KB_FOUR_BODIES_AT(i)                                                                       \
    KB_BODY_AT(i), KB_BODY_AT((i) + 1), KB_BODY_AT((i) + 2), KB_BODY_AT((i) + 3)

static const uint32_t adjacent_bodies[KB_BLOCK] = {KB_FOUR_BODIES_AT(0), KB_FOUR_BODIES_AT(4),
                                                   KB_FOUR_BODIES_AT(8), KB_FOUR_BODIES_AT(12)};

KB_INLINE kb_wide3 capped(kb_wide3 v, kb_floats limit) {
    return kb_wide_scale(v, shortening(kb_wide_dot(v, v), limit));
}

// A warm start applies the last substep's impulses again. Their sum on a body is just the change
// that contacts made to its velocity then, so repeating that change saves a pass over the
// manifolds.
static void accelerate_bodies(const kb_solver *solver, uint32_t begin, uint32_t end) {
    kb_floats h = kb_splat(solver->substep);
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i += KB_LANES) {
        kb_solver_body *bodies = solver->bodies + i;
        motion now = load_motion(KB_FIELD(bodies, velocity), adjacent_bodies);
        motion before = load_motion(bodies->before_contacts[0], adjacent_bodies);
        motion rate = load_motion(bodies->acceleration[0], adjacent_bodies);
        kb_wide3 pushed = kb_wide_sub(now.linear, before.linear);
        kb_wide3 turned = kb_wide_sub(now.angular, before.angular);
        before.linear = capped(kb_wide_add_scaled(now.linear, rate.linear, h), now.fourth[0]);
        before.angular = capped(kb_wide_add_scaled(now.angular, rate.angular, h), now.fourth[1]);
        now.linear = kb_wide_add(before.linear, pushed);
        now.angular = kb_wide_add(before.angular, turned);
        store_motion(bodies->before_contacts[0], adjacent_bodies, &before);
        store_motion(KB_FIELD(bodies, velocity), adjacent_bodies, &now);
    }
}

static void advance_bodies(const kb_solver *solver, uint32_t begin, uint32_t end) {
    kb_floats h = kb_splat(solver->substep);
    for (uint32_t i = begin * KB_BLOCK; i < end * KB_BLOCK; i += KB_LANES) {
        kb_solver_body *bodies = solver->bodies + i;
        motion now = load_motion(KB_FIELD(bodies, velocity), adjacent_bodies);
        motion moved = load_motion(bodies->shift, adjacent_bodies);
        moved.linear = kb_wide_add_scaled(moved.linear, now.linear, h);
        moved.angular = kb_wide_add_scaled(moved.angular, now.angular, h);
        store_motion(bodies->shift, adjacent_bodies, &moved);

        kb_floats w;
        kb_wide3 q = kb_wide_load_rows(KB_FIELD(bodies, rotation), adjacent_bodies, &w);
        kb_wide3 half = kb_wide_scale(now.angular, h * 0.5F);
        kb_wide3 next = kb_wide_add(kb_wide_add_scaled(q, half, w), kb_wide_cross(half, q));
        w -= kb_wide_dot(half, q);
        kb_floats scale = 1.0F / kb_sqrt(kb_wide_dot(next, next) + w * w);
        kb_wide_store_rows(KB_FIELD(bodies, rotation), adjacent_bodies, kb_wide_scale(next, scale),
                           w * scale);
    }
}
