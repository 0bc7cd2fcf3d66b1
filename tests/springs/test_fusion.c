// Each loop of the tether kernel against the general stages. A torque sends a body through the
// stages and does not change how its centre moves, so the two must give the same bits.
#include "base/base.h"
#include "world/worlds.h"

#include <kinebench/contacts.h>

enum {
    BODIES = 700,
    STEPS = 25
};

// One body in `rarity` gets each unusual feature.
typedef struct scene {
    uint32_t rarity, substeps;
    float max_speed, sideways_gravity;
    float distance; // of the anchors from the origin
    bool tethers;
} scene;

static bool is_unusual(kb_random *random, const scene *s) {
    return kb_random_below(random, s->rarity) == 0;
}

static kb_body_id add_random_body(kb_world *world, kb_random *random, const scene *s) {
    kb_vec3 anchor = kb_scale(kb_random_direction(random), s->distance);
    kb_body_def def = kb_default_body_def();
    def.position =
        kb_add_scaled(anchor, kb_random_direction(random), is_unusual(random, s) ? 0 : 3);
    def.velocity = kb_random_direction(random);
    def.velocity = kb_scale(def.velocity, is_unusual(random, s) ? 350 : 6);
    def.gravity_scale = is_unusual(random, s) ? -900 : 1;
    def.planar = is_unusual(random, s);
    if (is_unusual(random, s))
        def.type = (kb_body_type)kb_random_below(random, 3);
    kb_body_id body = add_body(world, def);
    if (!s->tethers || is_unusual(random, s))
        return body;
    kb_rope_def rope = rope_on(body, kb_random_between(random, 1, 4), 200);
    rope.anchor = anchor;
    rope.damping = 2;
    rope.tangential_damping = 0.3F;
    rope.max_length = is_unusual(random, s) ? 3.5F : INFINITY;
    rope.at_max = kb_random_below(random, 2) ? KB_AT_MAX_BREAK : KB_AT_MAX_CLAMP;
    add_rope(world, rope);
    return body;
}

static void play(const scene *s, kb_isa isa, bool in_stages, kb_vec3 results[BODIES][2]) {
    kb_world_def def = kb_default_world_def();
    def.runtime.isa = isa;
    def.substeps = s->substeps;
    def.max_speed = s->max_speed;
    def.gravity.x = s->sideways_gravity;
    kb_world *world = world_of(def);
    kb_random random = {s->rarity};
    kb_body_id ids[BODIES];
    for (int i = 0; i < BODIES; i++)
        ids[i] = add_random_body(world, &random, s);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < BODIES; i++) {
            assert_ok(kb_world_apply_forces(world, &ids[i], is_unusual(&random, s),
                                            &(kb_vec3){30, -7, 11}));
            assert_ok(kb_world_apply_torques(world, &ids[i], in_stages, &(kb_vec3){0, 0, 1}));
        }
        take_steps(world, 1);
    }
    for (int i = 0; i < BODIES; i++) {
        results[i][0] = body_state(world, ids[i]).pose.position;
        results[i][1] = body_state(world, ids[i]).motion.velocity;
    }
    kb_world_destroy(world);
}

static void every_loop_gives_the_bits_of_the_stages(void **state) {
    (void)state;
    static const scene scenes[] = {{100000, 4, 400, 0, 50, true}, {100, 4, 400, 0, 50, true},
                                   {6, 3, 400, 0, 50, true},      {300, 2, 9, 0, 50, true},
                                   {100, 9, 400, 2, 50, true},    {40, 4, 400, 0, 255, true},
                                   {40, 2, 400, 0, 5000, true},   {40, 4, 400, 0, 50, false},
                                   {40, 4, 400, 1, 257, false},   {300, 4, 0.5F, 0, 50, true}};
    static kb_vec3 expected[BODIES][2], got[BODIES][2];
    for (const scene *s = scenes; s < scenes + sizeof scenes / sizeof *scenes; s++) {
        play(s, KB_ISA_SCALAR, true, expected);
        for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT; isa++) {
            for (int in_stages = 0; in_stages < 2 && kb_isa_usable(isa); in_stages++) {
                play(s, isa, in_stages, got);
                assert_memory_equal(got, expected, sizeof got);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_loop_gives_the_bits_of_the_stages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
