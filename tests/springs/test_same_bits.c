// Seeded worlds that are changed between steps, on every ISA and on several threads.
#include "world/state.h"
#include "world/worlds.h"

#include <float.h>

enum {
    BODIES = 1301,
    MOST_ROPES = BODIES + 400
};

typedef enum kind {
    TETHERS,
    CURTAIN,
    NET,
    MIXED,
    EXTREME
} kind;

typedef struct scene {
    kind kind;
    kb_world *world;
    kb_random random;
    kb_rope_id ropes[MOST_ROPES];
    uint32_t rope_count;
} scene;

static bool one_in(scene *s, uint32_t n) {
    return kb_random_below(&s->random, n) == 0;
}

// Usually `usual`; in an extreme scene, sometimes the largest or the smallest that a float holds.
static float amount(scene *s, float usual) {
    static const float extremes[] = {FLT_MAX, 1e30F, 1e19F, 1e-19F, 1e-30F, FLT_TRUE_MIN};
    return s->kind == EXTREME && one_in(s, 6) ? extremes[kb_random_below(&s->random, 6)] : usual;
}

static kb_vec3 vector(scene *s, float usual) {
    kb_vec3 direction = kb_random_direction(&s->random);
    return kb_scale(direction, amount(s, usual));
}

static void add_random_body(scene *s) {
    kb_body_def def = kb_default_body_def();
    def.radius = 0.001F;
    def.position = kb_random_point(&s->random, kb_v3(-5, -5, -5), kb_v3(5, 5, 5));
    def.velocity = vector(s, one_in(s, 300) ? 900 : 4);
    def.mass = amount(s, 2);
    def.gravity_scale = amount(s, 1);
    def.type = one_in(s, 8) ? (kb_body_type)kb_random_below(&s->random, 3) : KB_BODY_DYNAMIC;
    if (s->kind >= MIXED && one_in(s, 30))
        def.angular_velocity = vector(s, 5);
    if (one_in(s, 50))
        def.position.z = def.velocity.z = -0.0F;
    add_body(s->world, def);
}

static kb_body_id any_body(scene *s) {
    return kb_world_body_at(s->world, kb_random_below(&s->random, BODIES));
}

static void add_options(scene *s, kb_rope_def *def) {
    def->pushes = one_in(s, 3);
    def->tangential_damping = one_in(s, 3) ? amount(s, 0.3F) : 0;
    def->max_force = one_in(s, 3) ? amount(s, 20) : INFINITY;
    def->centrifugal_gain = one_in(s, 3) ? amount(s, 1) : 0;
    def->max_length = one_in(s, 2) ? amount(s, 6) : INFINITY;
    def->at_max = one_in(s, 2) ? KB_AT_MAX_BREAK : KB_AT_MAX_CLAMP;
    def->segments = one_in(s, 2) ? 1 : 1 + kb_random_below(&s->random, 6);
    def->mass = amount(s, 4);
}

static void add_random_rope(scene *s, kb_body_id body) {
    kb_rope_def def = rope_on(body, amount(s, 5), 0);
    def.stiffness = amount(s, 20);
    def.damping = amount(s, 0.2F);
    def.anchor = kb_random_direction(&s->random);
    def.mass = 12;
    if (s->kind == CURTAIN || s->kind == NET)
        def.segments = 13 + kb_random_below(&s->random, 9);
    if (s->kind != TETHERS && one_in(s, 12))
        add_options(s, &def);
    kb_body_id other = any_body(s);
    if (s->kind >= NET && one_in(s, 20) && other.index != body.index)
        def.anchor_body = other;
    kb_status status = kb_world_add_ropes(s->world, &def, 1, &s->ropes[s->rope_count]);
    assert_true(status == KB_OK || status == KB_UNSTABLE);
    s->rope_count += status == KB_OK;
}

static void meddle(scene *s) {
    kb_body_id body = any_body(s);
    kb_vec3 push = vector(s, 30);
    assert_ok(kb_world_apply_forces(s->world, &body, 1, &push));
    body = any_body(s);
    assert_ok(kb_world_apply_impulses(s->world, &body, 1, &push));
    body = any_body(s);
    kb_status status =
        kb_world_set_types(s->world, &body, 1, (kb_body_type)kb_random_below(&s->random, 3));
    assert_true(status == KB_OK || status == KB_UNSTABLE);
    body = any_body(s);
    assert_ok(kb_world_kill_bodies(s->world, &body, one_in(s, 4)));
    uint32_t rope = kb_random_below(&s->random, s->rope_count);
    assert_ok(kb_world_remove_ropes(s->world, &s->ropes[rope], 1));
    s->ropes[rope] = s->ropes[--s->rope_count];
    if (s->kind >= NET)
        add_random_rope(s, any_body(s));
}

static void assert_sane(const scene *s) {
    for (uint32_t i = 0; i < BODIES; i++) {
        kb_body_state body = body_state(s->world, kb_world_body_at(s->world, i));
        assert_true(kb_is_finite(body.pose.position) && kb_is_finite(body.motion.velocity));
        assert_true(kb_magnitude(body.pose.position) <= KB_MAX_COORDINATE);
        kb_quat q = body.pose.rotation;
        assert_close(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w, 1, 1e-5);
    }
    for (uint32_t i = 0; i < s->rope_count; i++) {
        kb_rope_state rope = rope_state(s->world, s->ropes[i]);
        assert_true(kb_is_finite(kb_v3(rope.distance, rope.tension, rope.centrifugal)));
        kb_vec3 points[22];
        assert_ok(kb_world_get_rope_points(s->world, s->ropes[i], points, 22));
        for (uint32_t k = 0; k <= rope.segments; k++)
            assert_true(kb_is_finite(points[k]));
    }
}

static uint64_t play(kb_world_def def, kind of) {
    static scene s;
    s = (scene){.kind = of, .world = world_of(def), .random = {of}};
    for (uint32_t i = 0; i < BODIES; i++)
        add_random_body(&s);
    for (uint32_t i = 0; i < BODIES - 150; i++)
        add_random_rope(&s, kb_world_body_at(s.world, i));
    for (int step = 0; step < 34; step++) {
        take_steps(s.world, 1);
        meddle(&s);
        meddle(&s);
    }
    assert_sane(&s);
    if (of == CURTAIN || of == NET) // between them, they take both schedules
        assert_true(of == CURTAIN ? s.world->solver.free.bundles.count > 8
                                  : s.world->solver.free.bundles.count == 0 &&
                                        s.world->solver.free.chains.count > 0);
    uint64_t checksum = kb_world_checksum(s.world);
    kb_world_destroy(s.world);
    return checksum;
}

static void assert_same_everywhere(kb_world_def def, kind of) {
    def.substeps = 4;
    def.runtime.isa = KB_ISA_SCALAR;
    uint64_t expected = play(def, of);
    kb_pool *pool;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    for (kb_isa isa = KB_ISA_BEST; isa < KB_ISA_COUNT; isa++) {
        def.runtime = (kb_runtime){.isa = isa};
        if (isa <= KB_ISA_SCALAR)
            def.runtime.scheduler = kb_pool_scheduler(pool);
        if (kb_isa_usable(isa))
            assert_int_equal(play(def, of), expected);
    }
    kb_pool_destroy(pool);
}

static void every_kind_of_scene_has_one_checksum(void **state) {
    (void)state;
    for (kind of = TETHERS; of <= EXTREME; of++)
        assert_same_everywhere(kb_default_world_def(), of);
}

static void extreme_settings_leave_the_state_finite(void **state) {
    (void)state;
    kb_world_def def = kb_default_world_def();
    def.max_speed = FLT_MAX;
    assert_same_everywhere(def, EXTREME);
    def.gravity = kb_v3(FLT_MAX, -FLT_MAX, 0);
    def.dt = 1e-12F;
    assert_same_everywhere(def, EXTREME);
}

static void an_enormous_step_leaves_the_state_finite(void **state) {
    (void)state;
    kb_world_def def = kb_default_world_def();
    def.dt = def.max_speed = FLT_MAX;
    kb_world *world = world_of(def);
    kb_body_id body = add_ball(world, KB_BODY_DYNAMIC, 1, zero, kb_v3(FLT_MAX, 0, 0));
    take_steps(world, 2);
    assert_true(kb_is_finite(body_state(world, body).pose.position));
    assert_int_equal(world_info(world).escaped, 1);
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_scene_has_one_checksum),
        cmocka_unit_test(extreme_settings_leave_the_state_finite),
        cmocka_unit_test(an_enormous_step_leaves_the_state_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
