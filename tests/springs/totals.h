// A world of boxes and ropes, and its energy and momentum worked out in double.
#pragma once

#include "world/worlds.h"

enum {
    MOST_ITEMS = 24
};

typedef struct fixture {
    kb_world *world;
    uint32_t body_count, rope_count;
    kb_body_def bodies[MOST_ITEMS];
    kb_body_id body_ids[MOST_ITEMS];
    kb_rope_def ropes[MOST_ITEMS];
    kb_rope_id rope_ids[MOST_ITEMS];
} fixture;

static inline fixture fixture_of(kb_world_def def) {
    fixture made = {0};
    assert_ok(kb_world_create(&def, &made.world));
    return made;
}

static inline kb_body_def box_at(kb_vec3 position, kb_vec3 half_extents, float mass) {
    kb_body_def def = kb_default_body_def();
    def.shape = KB_SHAPE_BOX;
    def.position = position;
    def.half_extents = half_extents;
    def.mass = mass;
    return def;
}

static inline kb_body_id put_box(fixture *f, kb_body_def def) {
    f->bodies[f->body_count] = def;
    return f->body_ids[f->body_count++] = add_body(f->world, def);
}

static inline kb_rope_id put_rope(fixture *f, kb_rope_def def) {
    f->ropes[f->rope_count] = def;
    return f->rope_ids[f->rope_count++] = add_rope(f->world, def);
}

// Its top is at y = 0.
static inline kb_body_id put_floor(fixture *f) {
    kb_body_def def = box_at(kb_v3(0, -1, 0), kb_v3(50, 1, 50), 1);
    def.type = KB_BODY_STATIC;
    return put_box(f, def);
}

typedef struct totals {
    double energy; // kinetic, gravitational and elastic
    kb_vec3 momentum, angular_momentum;
} totals;

// The ropes must have one segment each.
static inline totals totals_of(const fixture *f) {
    totals sum = {0};
    kb_vec3 gravity = world_info(f->world).def.gravity;
    for (uint32_t i = 0; i < f->body_count; i++) {
        kb_body_state now = body_state(f->world, f->body_ids[i]);
        if (now.type != KB_BODY_DYNAMIC)
            continue;
        kb_vec3 e = f->bodies[i].half_extents, v = now.motion.velocity;
        kb_axes axes = kb_quat_axes(now.pose.rotation);
        kb_vec3 w = kb_to_local(axes, now.motion.angular_velocity);
        kb_vec3 own = kb_scale(kb_v3((e.y * e.y + e.z * e.z) * w.x, (e.x * e.x + e.z * e.z) * w.y,
                                     (e.x * e.x + e.y * e.y) * w.z),
                               now.mass / 3);
        sum.energy += 0.5 * kb_dot(own, w) +
                      now.mass * (0.5 * kb_dot(v, v) - kb_dot(gravity, now.pose.position));
        sum.momentum = kb_add_scaled(sum.momentum, v, now.mass);
        sum.angular_momentum = kb_add(kb_add(sum.angular_momentum, kb_to_world(axes, own)),
                                      kb_scale(kb_cross(now.pose.position, v), now.mass));
    }
    for (uint32_t i = 0; i < f->rope_count; i++) {
        double stretch = rope_state(f->world, f->rope_ids[i]).distance - f->ropes[i].length;
        if (stretch > 0 || f->ropes[i].pushes)
            sum.energy += 0.5 * f->ropes[i].stiffness * stretch * stretch;
    }
    return sum;
}

// The highest energy of any step.
static inline double peak_energy(const fixture *f, int steps) {
    double peak = -INFINITY;
    for (int i = 0; i < steps; i++) {
        take_steps(f->world, 1);
        double energy = totals_of(f).energy;
        assert_true(isfinite(energy));
        peak = fmax(peak, energy);
    }
    return peak;
}
