// The fused kernel hands the rest of a group to the stages when it meets a body that it cannot
// step. Wherever that body is, no other may be stepped twice or missed.
#include "world/worlds.h"

enum {
    BODIES = 200 // three groups and a part of one
};

typedef enum oddity {
    OVER_THE_CAP,
    AT_ITS_ANCHOR,
    LEAVING_THE_WORLD,
    UNTETHERED,
    STATIC,
    KINEMATIC,
    SPINNING,
    CHAINED,
    ODDITIES
} oddity;

static void add_swinger(kb_world *world, kb_random *random, oddity odd, bool tether) {
    kb_body_def def = kb_default_body_def();
    def.position = kb_random_point(random, kb_v3(-5, -5, -5), kb_v3(5, 5, 5));
    def.velocity = kb_scale(kb_random_direction(random), 4);
    def.gravity_scale = odd == OVER_THE_CAP ? 1e5F : 1;
    def.type = odd == STATIC      ? KB_BODY_STATIC
               : odd == KINEMATIC ? KB_BODY_KINEMATIC
                                  : KB_BODY_DYNAMIC;
    def.angular_velocity.y = odd == SPINNING ? 3 : 0;
    if (odd == LEAVING_THE_WORLD) {
        def.position.x = KB_MAX_COORDINATE;
        def.velocity = kb_v3(80, 0, 0);
    }
    kb_rope_def rope = rope_on(add_body(world, def), 2, 20);
    rope.anchor = odd == AT_ITS_ANCHOR ? def.position : kb_sub(def.position, kb_v3(1, 2, 0));
    rope.damping = 0.2F;
    rope.tangential_damping = 0.1F;
    rope.segments = odd == CHAINED ? 3 : 1;
    rope.mass = 12;
    if (tether && odd != UNTETHERED)
        add_rope(world, rope);
}

static uint64_t play(kb_world_def def, oddity odd, uint32_t place, bool tether) {
    kb_world *world = world_of(def);
    kb_random random = {place};
    for (uint32_t i = 0; i < BODIES; i++)
        add_swinger(world, &random, i == place ? odd : ODDITIES, tether);
    take_steps(world, 3);
    uint64_t checksum = kb_world_checksum(world);
    kb_world_destroy(world);
    return checksum;
}

static void assert_same_everywhere(kb_world_def def, oddity odd, uint32_t place, bool tether) {
    def.runtime.isa = KB_ISA_SCALAR;
    uint64_t expected = play(def, odd, place, tether);
    while (++def.runtime.isa < KB_ISA_COUNT)
        if (kb_isa_usable(def.runtime.isa) && play(def, odd, place, tether) != expected)
            fail_msg("%s differs for oddity %d at %u, with %u substeps",
                     kb_isa_name(def.runtime.isa), odd, place, def.substeps);
}

static void one_odd_body_changes_no_other(void **state) {
    (void)state;
    const uint32_t places[] = {0, 7, 21, 63, 64, 76, 104, 127, 150, BODIES - 1};
    kb_world_def def = kb_default_world_def();
    for (def.substeps = 1; def.substeps <= 5; def.substeps += 4)
        for (oddity odd = 0; odd < ODDITIES; odd++)
            for (size_t i = 0; i < sizeof places / sizeof *places; i++)
                assert_same_everywhere(def, odd, places[i], i % 5 != 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_odd_body_changes_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
