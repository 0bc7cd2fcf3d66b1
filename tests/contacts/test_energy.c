// No passive scene gains energy, and an elastic one keeps it.
#include "stage.h"

#include <math.h>

static const uint32_t substep_counts[] = {0, 1, 2, 4, 8, 16, 64};

static kb_world *world_with_substeps(uint32_t substeps) {
    kb_world_def def = kb_default_world_def();
    def.substeps = substeps;
    def.sleeping = false;
    return world_from(def);
}

// From the textbook moments of a box. The velocity that goes with a position in semi-implicit Euler
// is that of half a substep later.
static double energy_of(const kb_world *world, kb_body_id id, const kb_body_def *def) {
    kb_world_info info;
    assert_ok(kb_world_get_info(world, &info));
    kb_body_state state = state_of(world, id);
    kb_vec3 v = state.motion.velocity, h = def->half_extents;
    v.y -= (float)(GRAVITY * 0.02 / info.substeps / 2);
    kb_vec3 w = kb_to_local(kb_quat_axes(state.pose.rotation), state.motion.angular_velocity);
    double turning = w.x * w.x * (h.y * h.y + h.z * h.z) + w.y * w.y * (h.x * h.x + h.z * h.z) +
                     w.z * w.z * (h.x * h.x + h.y * h.y);
    return def->mass * (GRAVITY * state.pose.position.y + kb_dot(v, v) / 2 + turning / 6);
}

// A cube, a rod, a plate or something between, up to 100 times as long as it is thick.
static kb_body_def tumbling_box(kb_random *random, float length, float height) {
    float half = length / 2, thin = half / powf(100, kb_random_between(random, 0, 1));
    float widths[] = {thin, half, sqrtf(half * thin)};
    kb_body_def def = box(kb_v3(kb_random_between(random, -0.2F, 0.2F) * length, height, 0),
                          kb_v3(half, thin, widths[kb_random_below(random, 3)]));
    def.rotation = kb_random_rotation(random);
    def.angular_velocity =
        kb_scale(kb_random_direction(random), kb_random_between(random, 0, 25) / fmaxf(1, half));
    return def;
}

// Returns the most energy that the scene ever has, over that at its start.
static double peak_energy(kb_random *random, uint32_t substeps, int count, float restitution) {
    kb_world *world = world_with_substeps(substeps);
    float length = powf(10, kb_random_between(random, -2, 2)), unit = fmaxf(1, length);
    add(world, fixed(box(kb_v3(0, -unit, 0), kb_v3(100 * unit, unit, 100 * unit))));
    kb_body_def defs[4];
    kb_body_id ids[4];
    float height = length + kb_random_between(random, 0.5F, 3);
    for (int i = 0; i < count; i++) {
        defs[i] = tumbling_box(random, length, height + 1.8F * length * (float)i);
        defs[i].restitution = restitution;
        ids[i] = add(world, defs[i]);
    }
    double first = 0, peak = 0;
    for (int step = 0; step < 250; step++) {
        double energy = 0;
        for (int i = 0; i < count; i++)
            energy += energy_of(world, ids[i], &defs[i]);
        first = step == 0 ? energy : first;
        peak = fmax(peak, energy);
        run(world, 1);
    }
    kb_world_destroy(world);
    return peak / first;
}

static void tumbling_bodies_gain_no_energy(void **unused) {
    (void)unused;
    kb_random random = {41};
    for (int i = 0; i < 840; i++)
        assert_between(peak_energy(&random, substep_counts[i % 7], i % 3 ? 1 : 4, i & 1 ? 0.6F : 0),
                       1, 1.002);
}

// Nothing is lost that would hide what each push out of the floor adds.
static void fully_elastic_boxes_gain_little(void **unused) {
    (void)unused;
    kb_random random = {42};
    for (int i = 0; i < 70; i++)
        assert_between(peak_energy(&random, substep_counts[i % 7], 1, 1), 1, 1.06);
}

static void an_elastic_ball_keeps_its_height(void **unused) {
    (void)unused;
    kb_random random = {43};
    for (int i = 0; i < 21; i++) {
        kb_world *world = world_with_substeps(substep_counts[i % 7]);
        add(world, i % 3 ? ground() : sheet(4, 1));
        float radius = powf(10, kb_random_between(&random, -2, 0));
        float drop = kb_random_between(&random, 0.2F, 8), top = 0;
        kb_body_def def = ball(kb_v3(0.3F, radius + drop, 0.1F), radius);
        def.restitution = 1;
        kb_body_id id = add(world, def);
        run(world, 850);
        for (int step = 0; step < 150; step++) {
            run(world, 1);
            top = fmaxf(top, place_of(world, id).y - radius);
        }
        assert_near(top / drop, 1, 0.02);
        kb_world_destroy(world);
    }
}

// Friction acts on the whole normal impulse, (1 + e) · m · v, until the ball rolls at 5/7 of its
// speed.
static void a_bounce_has_coulomb_friction(void **unused) {
    (void)unused;
    kb_random random = {44};
    for (int i = 0; i < 40; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def floor = ground(), def = ball(kb_v3(0, 0.35F, 0), 0.1F);
        def.velocity = kb_v3(10, i ? -kb_random_between(&random, 2, 8) : -5, 0);
        def.restitution = i ? kb_random_between(&random, 0.2F, 1) : 0.9F;
        def.friction = floor.friction = i ? kb_random_between(&random, 0.05F, 0.6F) : 0.2F;
        add(world, floor);
        kb_body_id id = add(world, def);
        run(world, 15);
        double lost = fmin(def.friction * (1 + def.restitution) * -def.velocity.y, 10 * 2.0 / 7);
        assert_near(velocity_of(world, id).x, 10 - lost, 0.05);
        assert_near(velocity_of(world, id).y, -def.velocity.y * def.restitution, 0.02);
        assert_near(state_of(world, id).motion.angular_velocity.z, -25 * lost, 1.5);
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tumbling_bodies_gain_no_energy),
        cmocka_unit_test(fully_elastic_boxes_gain_little),
        cmocka_unit_test(an_elastic_ball_keeps_its_height),
        cmocka_unit_test(a_bounce_has_coulomb_friction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
