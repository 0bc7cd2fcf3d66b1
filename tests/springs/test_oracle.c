// Random ropes on every ISA, against the formulas of docs/mechanics.md written out in double.
#include "world/worlds.h"

#include <string.h>

enum {
    MOST = 131,
    MOST_SEGMENTS = 5,
    STEPS = 5
};

typedef struct particle {
    double p[3], v[3], force[3], mass;
} particle;

typedef struct oracle {
    uint32_t count;
    particle bodies[MOST], nodes[MOST][MOST_SEGMENTS];
    kb_rope_def ropes[MOST];
} oracle;

static particle particle_at(kb_vec3 p, kb_vec3 v, double mass) {
    return (particle){{p.x, p.y, p.z}, {v.x, v.y, v.z}, {0}, mass};
}

// A rope to another body has no offset here, so that the anchor is that body itself.
static particle *point_of(oracle *o, uint32_t rope, uint32_t i) {
    const kb_rope_def *def = &o->ropes[rope];
    if (i == def->segments)
        return &o->bodies[def->body.index];
    return i == 0 && def->anchor_body.generation ? &o->bodies[def->anchor_body.index]
                                                 : &o->nodes[rope][i];
}

// Fills in u and vt, and returns L.
static double resolve(const particle *a, const particle *b, double u[3], double vt[3], double *vr) {
    double distance = hypot(hypot(b->p[0] - a->p[0], b->p[1] - a->p[1]), b->p[2] - a->p[2]);
    *vr = 0;
    for (int k = 0; k < 3; k++) {
        u[k] = (b->p[k] - a->p[k]) / distance;
        *vr += (b->v[k] - a->v[k]) * u[k];
    }
    for (int k = 0; k < 3; k++)
        vt[k] = b->v[k] - a->v[k] - *vr * u[k];
    return distance;
}

static void pull(oracle *o, uint32_t rope) {
    const kb_rope_def *def = &o->ropes[rope];
    double n = def->segments, u[3], vt[3], vr;
    for (uint32_t i = 0; i < def->segments; i++) {
        particle *a = point_of(o, rope, i), *b = point_of(o, rope, i + 1);
        double stretch = resolve(a, b, u, vt, &vr) - def->length / n;
        double tension = n * def->stiffness * stretch + n * def->damping * vr;
        if (!def->pushes && (stretch <= 0 || tension < 0))
            tension = 0;
        tension = fmax(fmin(tension, def->max_force), -def->max_force);
        for (int k = 0; k < 3; k++) {
            double force = tension * u[k] + n * def->tangential_damping * vt[k];
            a->force[k] += force;
            b->force[k] -= force;
        }
    }
    particle *body = point_of(o, rope, def->segments);
    double distance = resolve(point_of(o, rope, 0), body, u, vt, &vr);
    double load = body->mass * (vt[0] * vt[0] + vt[1] * vt[1] + vt[2] * vt[2]) / distance;
    for (int k = 0; k < 3; k++)
        body->force[k] += def->centrifugal_gain * load * u[k];
}

static void integrate(particle *m, double h) {
    for (int k = 0; k < 3; k++) {
        m->v[k] += (m->force[k] / m->mass + (k == 1 ? -9.81 : 0)) * h;
        m->p[k] += m->v[k] * h;
        m->force[k] = 0;
    }
}

static void take_substep(oracle *o, double h) {
    for (uint32_t i = 0; i < o->count; i++)
        pull(o, i);
    for (uint32_t i = 0; i < o->count; i++) {
        integrate(&o->bodies[i], h);
        for (uint32_t node = 1; node < o->ropes[i].segments; node++)
            integrate(&o->nodes[i][node], h);
    }
}

static void lay_out(oracle *o, uint32_t rope) {
    const kb_rope_def *def = &o->ropes[rope];
    o->nodes[rope][0] = particle_at(def->anchor, zero, 1);
    const particle *a = point_of(o, rope, 0), *b = point_of(o, rope, def->segments);
    for (uint32_t i = 1; i < def->segments; i++) {
        particle *node = &o->nodes[rope][i];
        node->mass = def->mass / (def->segments - 1.0);
        for (int k = 0; k < 3; k++) {
            node->p[k] = a->p[k] + (b->p[k] - a->p[k]) * i / def->segments;
            node->v[k] = a->v[k] + (b->v[k] - a->v[k]) * i / def->segments;
        }
    }
}

static void add_options(kb_rope_def *def, const kb_world *world, kb_random *random) {
    def->pushes = kb_random_below(random, 3) == 0;
    def->tangential_damping = kb_random_below(random, 3) ? 0 : 0.7F;
    def->max_force = kb_random_below(random, 3) ? INFINITY : 9;
    def->centrifugal_gain = kb_random_below(random, 3) ? 0 : 0.5F;
    def->segments = kb_random_below(random, 2) ? 1 : 1 + kb_random_below(random, MOST_SEGMENTS);
    if (def->body.index > 0 && kb_random_below(random, 4) == 0) {
        def->anchor_body = kb_world_body_at(world, kb_random_below(random, def->body.index));
        def->anchor = zero;
    }
}

static void compare(kb_isa isa, uint32_t count, bool options) {
    static oracle o;
    memset(&o, 0, sizeof o);
    o.count = count;
    kb_random random = {count};
    kb_world_def settings = kb_default_world_def();
    settings.runtime.isa = isa;
    kb_world *world = world_of(settings);
    for (uint32_t i = 0; i < count; i++) {
        kb_vec3 position = kb_random_point(&random, kb_v3(-4, -4, -4), kb_v3(4, 4, 4));
        kb_vec3 velocity = kb_scale(kb_random_direction(&random), 3);
        float mass = kb_random_between(&random, 0.5F, 3);
        o.bodies[i] = particle_at(position, velocity, mass);
        kb_rope_def *def = &o.ropes[i];
        *def = rope_on(add_ball(world, KB_BODY_DYNAMIC, mass, position, velocity), 4, 60);
        def->anchor = kb_random_direction(&random);
        def->damping = kb_random_between(&random, 0, 1);
        if (options)
            add_options(def, world, &random);
        lay_out(&o, i);
    }
    assert_ok(kb_world_add_ropes(world, o.ropes, count, NULL));
    uint32_t substeps = world_info(world).substeps;
    take_steps(world, STEPS);
    for (uint32_t i = 0; i < STEPS * substeps; i++)
        take_substep(&o, 0.02 / substeps);
    assert_int_equal(world_info(world).ropes, count);
    for (uint32_t i = 0; i < count; i++) {
        kb_body_state state = body_state(world, o.ropes[i].body);
        const particle *m = &o.bodies[i];
        assert_at(state.pose.position, m->p[0], m->p[1], m->p[2], 1e-4);
        assert_at(state.motion.velocity, m->v[0], m->v[1], m->v[2], 1e-3);
    }
    kb_world_destroy(world);
}

static void compare_everywhere(bool options) {
    static const uint32_t counts[] = {0, 1, 3, 15, 17, 64, 65, MOST};
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++)
        for (size_t i = 0; kb_isa_usable(isa) && i < sizeof counts / sizeof *counts; i++)
            compare(isa, counts[i], options);
}

static void plain_tethers_follow_the_formulas(void **state) {
    (void)state;
    compare_everywhere(false);
}

static void options_chains_and_moving_anchors_follow_the_formulas(void **state) {
    (void)state;
    compare_everywhere(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_tethers_follow_the_formulas),
        cmocka_unit_test(options_chains_and_moving_anchors_follow_the_formulas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
