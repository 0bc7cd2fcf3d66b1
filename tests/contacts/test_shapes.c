// Capsules, hulls and compounds do all that boxes do, and a compound acts as its parts.
#include "stage.h"
#include "support/runtimes.h"

enum {
    CAPSULE,
    HULL,
    DUMBBELL,
    TRIPOD,
    SHAPES
};

// It lies within `size` of its position.
static kb_body_def shape_at(int shape, kb_vec3 position, float size) {
    if (shape == CAPSULE)
        return capsule(position, 0.3F * size, 0.7F * size);
    if (shape == HULL)
        return prism(position, 5, 0.6F * size, 0.7F * size);
    kb_convex parts[] = {
        part_of(ball(kb_v3(0.7F * size, 0, 0), 0.3F * size)),
        part_of(box(kb_v3(-0.6F * size, 0, 0), kb_scale(kb_v3(0.2F, 0.25F, 0.3F), size))),
        part_of(capsule(kb_v3(0, 0, 0.3F * size), 0.2F * size, 0.5F * size)),
    };
    if (shape == TRIPOD)
        parts[0] = part_of(prism(parts[0].position, 6, 0.2F * size, 0.2F * size));
    return compound(position, parts, shape == TRIPOD ? 3 : 2);
}

static kb_body_def table(kb_vec3 position) {
    kb_convex parts[] = {part_of(box(kb_v3(0, 0, 0), kb_v3(1, 0.05F, 0.5F))),
                         part_of(box(kb_v3(-0.9F, -0.525F, 0), kb_v3(0.05F, 0.475F, 0.5F))),
                         part_of(box(kb_v3(0.9F, -0.525F, 0), kb_v3(0.05F, 0.475F, 0.5F)))};
    kb_body_def def = compound(position, parts, 3);
    def.mass = 20;
    return def;
}

static void a_table_stands_and_a_ball_rolls_under_it(void **unused) {
    (void)unused;
    for (int floor = 0; floor < FLOOR_MAKES; floor++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = ball(kb_v3(0, 0.2F, -3), 0.2F);
        def.velocity.z = 2;
        def.friction = 0;
        kb_body_id ids[] = {add_and_release(world, table(kb_v3(0, 1, 0))), add(world, def)};
        add_floor(world, floor);
        uint32_t began = run(world, 150);
        assert_near(kb_length(kb_sub(place_of(world, ids[0]), kb_v3(0, 1, 0))), 0, 0.002);
        assert_near(kb_length(kb_sub(place_of(world, ids[1]), kb_v3(0, 0.2F, 3))), 0, 0.01);
        assert_true(state_of(world, ids[0]).sleeping);
        if (floor != FLOOR_OF_TILES) // one event for each pair of bodies
            assert_int_equal(began, 2);
        kb_world_destroy(world);
    }
}

static void tables_stack_and_carry_every_shape(void **unused) {
    (void)unused;
    for (int i = 0; i < 2 * SHAPES; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def load = shape_at(i / 2, kb_v3(0, 2.45F, 0), 0.25F), base = table(kb_v3(0, 1, 0));
        load.rolling_resistance = 0.1F;
        add(world, ground());
        kb_body_id top = add_and_release(world, table(kb_v3(0.02F, 2.06F, 0)));
        kb_body_id id = add_and_release(world, load);
        add_and_release(world, i & 1 ? fixed(base) : base);
        run(world, 200);
        assert_near(kb_length(kb_sub(place_of(world, top), kb_v3(0.02F, 2.05F, 0))), 0, 0.005);
        assert_near(state_of(world, id).low.y, 2.1, 0.005);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

// The side of the tile lies behind the plane of its top, and must still stop the hanging part.
static void a_hook_catches_on_the_edge_of_a_floor(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    kb_convex parts[] = {part_of(box(kb_v3(0, 0.1F, 0), kb_v3(2, 0.1F, 0.4F))),
                         part_of(ball(kb_v3(1.9F, -0.3F, 0), 0.1F))};
    kb_body_def def = compound(kb_v3(5, 0, 0.5F), parts, 2);
    def.friction = 0;
    def.velocity.x = -1;
    add_floor(world, FLOOR_OF_TILES);
    kb_body_id id = add_and_release(world, def);
    run(world, 100);
    assert_between(place_of(world, id).x, 4.19, 4.3);
    kb_world_destroy(world);
}

// The ring's centre is empty, so the pole may pass through it.
static void a_ring_falls_down_a_pole(void **unused) {
    (void)unused;
    for (int i = 0; i < 2; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_convex parts[12];
        for (int j = 0; j < 12; j++) {
            kb_quat turn = kb_quat_from_axis(kb_v3(0, 1, 0), 30 * (float)j);
            parts[j] = part_of(ball(kb_rotate(turn, kb_v3(0.5F, 0, 0)), 0.12F));
        }
        kb_body_def ring = compound(kb_v3(0, 6, 0), parts, 12);
        kb_body_def pole = box(kb_v3(0, 2, 0), kb_v3(0.2F, 2, 0.2F));
        ring.velocity.y = -2;
        add(world, ground());
        add(world, i ? fixed(pole) : pole);
        kb_body_id id = add_and_release(world, ring);
        run(world, 150);
        assert_near(place_of(world, id).y, 0.12, 0.002);
        assert_near(hypotf(place_of(world, id).x, place_of(world, id).z), 0, 0.2);
        kb_world_destroy(world);
    }
}

// Its AABB stays the same as it turns, and its parts must still find what they come to.
static void a_slow_wheel_finds_a_ball_between_its_spokes(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_convex parts[] = {part_of(ball(kb_v3(0, -3.5F, 0), 3)),
                         part_of(box(kb_v3(1, 0, 0), kb_v3(0.5F, 0.3F, 0.05F))),
                         part_of(box(kb_v3(-1, 0, 0), kb_v3(0.5F, 0.3F, 0.05F)))};
    kb_body_def wheel = compound(kb_v3(0, 0, 0), parts, 3);
    wheel.type = KB_BODY_KINEMATIC;
    wheel.angular_velocity.y = 0.5F;
    add_and_release(world, wheel);
    kb_body_id id = add(world, ball(kb_v3(0, 0, -1), 0.1F));
    assert_int_equal(run(world, 138), 0);
    assert_int_equal(run(world, 7), 1);
    assert_near(kb_length(velocity_of(world, id)), 0.5, 0.05);
    kb_world_destroy(world);
}

// A weighted ball rights itself, and a little damping must be enough to stop it.
static void a_roly_poly_stops_rocking(void **unused) {
    (void)unused;
    for (int i = 0; i < 6; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        float radius = 0.05F * (float)(1 << i / 2);
        kb_convex parts[] = {part_of(ball(kb_v3(0, 0, 0), radius)),
                             part_of(ball(kb_v3(0, -0.3F * radius, 0), 0.65F * radius))};
        kb_body_def def = i & 1 ? compound(kb_v3(0, radius, 0), parts, 2)
                                : capsule(kb_v3(0, radius, 0), radius, 0.009F * radius);
        def.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), i & 1 ? 20 : 70);
        def.angular_damping = 2;
        add(world, ground());
        kb_body_id id = add_and_release(world, def);
        run(world, 800);
        assert_true(state_of(world, id).sleeping);
        kb_world_destroy(world);
    }
}

static kb_body_def thin_floor(int kind) {
    kb_body_def slab = box(kb_v3(0, -0.05F, 0), kb_v3(300, 0.05F, 300));
    if (kind == 2)
        return fixed(prism(slab.position, 6, 400, 0.05F));
    if (kind == 3)
        return fixed(compound(
            kb_v3(0, 0, 0), (kb_convex[]){part_of(ball(kb_v3(0, -500, 0), 50)), part_of(slab)}, 2));
    return kind ? sheet(4, 150) : fixed(slab);
}

static kb_body_def small_shape(kb_random *random, int shape, float height) {
    kb_body_def def = shape_at(shape, kb_v3(0, height, 0), kb_random_between(random, 0.1F, 0.7F));
    def.rotation = kb_random_rotation(random);
    return def;
}

static void nothing_passes_a_thin_wall(void **unused) {
    (void)unused;
    kb_random random = {61};
    for (int i = 0; i < 384; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = small_shape(&random, i % SHAPES, kb_random_between(&random, 1, 9));
        kb_vec3 heading = kb_random_point(&random, kb_v3(-1, -1, -1), kb_v3(1, -0.5F, 1));
        def.velocity = kb_scale(kb_normalize(heading), i & 16 ? 400 : 120);
        def.angular_velocity = kb_scale(kb_random_direction(&random), i & 32 ? 150 : 0);
        def.restitution = i & 64 ? 0.5F : 0;
        add_and_release(world, thin_floor(i / 4 % 4));
        kb_body_id id = add_and_release(world, def);
        for (int step = 0; step < 15; step++) {
            run(world, 1);
            assert_between(state_of(world, id).centre_of_mass.y, 0, 1000);
        }
        kb_world_destroy(world);
    }
}

static void nothing_is_knocked_through_a_wall(void **unused) {
    (void)unused;
    kb_random random = {62};
    for (int i = 0; i < 128; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def hammer = cube(0, 6, 0);
        hammer.velocity.y = -400;
        hammer.mass = 100;
        add_and_release(world, thin_floor(i / 4 % 4));
        kb_body_id id = add_and_release(world, small_shape(&random, i % SHAPES, 1.5F));
        add(world, hammer);
        run(world, 12);
        assert_between(state_of(world, id).centre_of_mass.y, 0, 1000);
        kb_world_destroy(world);
    }
}

// A capsule's moments are those of a cylinder and two half balls.
static kb_vec3 moments_of(const kb_body_def *def, kb_quat *axes) {
    kb_geometry_info info;
    *axes = kb_no_rotation();
    if (def->geometry) {
        assert_ok(kb_geometry_get_info(def->geometry, &info));
        *axes = info.principal_rotation;
        return info.unit_inertia;
    }
    float r = def->radius, h = def->half_height, ends = 2 * r / (3 * h + 2 * r);
    float across =
        (1 - ends) * (r * r / 4 + h * h / 3) + ends * (0.4F * r * r + h * h + 0.75F * h * r);
    return kb_v3(across, (0.5F - 0.1F * ends) * r * r, across);
}

// The velocity that goes with a position in semi-implicit Euler is that of half a substep later.
static double energy_of(const kb_world *world, kb_body_id id, kb_vec3 moments, kb_quat axes) {
    kb_body_state state = state_of(world, id);
    kb_vec3 v = kb_add(state.motion.velocity, kb_v3(0, (float)(-GRAVITY * 0.02 / 4 / 2), 0));
    kb_vec3 w = kb_to_local(kb_quat_axes(kb_quat_multiply(state.pose.rotation, axes)),
                            state.motion.angular_velocity);
    return GRAVITY * state.centre_of_mass.y +
           (kb_dot(v, v) + kb_dot(moments, kb_v3(w.x * w.x, w.y * w.y, w.z * w.z))) / 2;
}

static void tumbling_shapes_gain_no_energy_and_end_on_the_floor(void **unused) {
    (void)unused;
    kb_random random = {63};
    for (int i = 0; i < 96; i++) {
        kb_world_def world_def = kb_default_world_def();
        world_def.substeps = 4;
        kb_world *world = world_from(world_def);
        add(world, i & 4 ? ground() : sheet(40, 1));
        kb_body_def def = small_shape(&random, i % SHAPES, kb_random_between(&random, 1, 3));
        def.angular_velocity =
            kb_scale(kb_random_direction(&random), kb_random_between(&random, 0, 20));
        def.restitution = i & 8 ? 0.5F : 0;
        kb_quat axes;
        kb_vec3 moments = moments_of(&def, &axes);
        kb_body_id id = add_and_release(world, def);
        double first = energy_of(world, id, moments, axes);
        for (int step = 0; step < 200; step++) {
            run(world, 1);
            assert_between(energy_of(world, id, moments, axes), 0, 1.002 * first);
        }
        assert_between(state_of(world, id).low.y, -0.003, 0.05);
        kb_world_destroy(world);
    }
}

static void sleepers_wake_when_hit_or_let_fall(void **unused) {
    (void)unused;
    for (int i = 0; i < 2 * SHAPES; i++) {
        kb_world *world = world_with_gravity(GRAVITY);
        kb_body_def def = shape_at(i / 2, kb_v3(0, 1.6F, 0), 0.4F);
        def.rolling_resistance = 0.1F;
        kb_body_id support = add_and_release(world, fixed(table(kb_v3(0, 1, 0))));
        kb_body_id id = add_and_release(world, def);
        run(world, 200);
        kb_body_state state = state_of(world, id);
        assert_true(state.sleeping);
        kb_body_def shot = ball(kb_add(state.centre_of_mass, kb_v3(-3, 0.05F, 0)), 0.1F);
        shot.velocity.x = 40;
        if (i & 1)
            add(world, shot);
        else
            assert_ok(kb_world_remove_bodies(world, &support, 1));
        run(world, 20);
        assert_between(kb_length(kb_sub(place_of(world, id), state.pose.position)), 0.3, 100);
        kb_world_destroy(world);
    }
}

// A heap of every shape, which is copied half way.
static uint64_t drop_heap(const kb_runtime *runtime, const void *input) {
    kb_world_def world_def = kb_default_world_def();
    world_def.runtime = *runtime;
    kb_world *world = NULL, *copy = NULL;
    assert_ok_on_retry(kb_world_create(&world_def, &world));
    assert_ok_on_retry(kb_world_create(&world_def, &copy));
    kb_random random = {64};
    int count = *(const int *)input;
    for (int i = -1; i < count; i++) {
        kb_vec3 at = {(float)(i % 3), 0.6F + 1.1F * (float)(i / 9 % 99), (float)(i / 3 % 3)};
        kb_body_def def = i < 0             ? sheet(12, 1)
                          : i % 7 < SHAPES  ? shape_at(i % 7, at, 0.5F)
                          : i % 7 == SHAPES ? ball(at, 0.3F)
                                            : box(at, kb_v3(0.2F, 0.3F, 0.3F));
        def.rotation = i < 0 ? def.rotation : kb_random_rotation(&random);
        assert_ok_on_retry(kb_world_add_bodies(world, &def, 1, NULL));
        kb_geometry_release((kb_geometry *)def.geometry);
    }
    for (int step = 0; step < count; step++) {
        assert_ok_on_retry(kb_world_step(world));
        if (step == count / 2)
            assert_ok_on_retry(kb_world_copy(copy, world));
        else if (step > count / 2)
            assert_ok_on_retry(kb_world_step(copy));
    }
    uint64_t checksum = kb_world_checksum(world);
    assert_int_equal(kb_world_checksum(copy), checksum);
    kb_world_destroy(copy);
    kb_world_destroy(world);
    return checksum;
}

static void a_heap_has_the_same_bits_everywhere(void **unused) {
    (void)unused;
    expect_same_bits_everywhere(drop_heap, &(int){63});
}

static void a_heap_survives_any_failed_allocation(void **unused) {
    (void)unused;
    refuse_each_allocation(drop_heap, &(int){6});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_stands_and_a_ball_rolls_under_it),
        cmocka_unit_test(tables_stack_and_carry_every_shape),
        cmocka_unit_test(a_hook_catches_on_the_edge_of_a_floor),
        cmocka_unit_test(a_ring_falls_down_a_pole),
        cmocka_unit_test(a_slow_wheel_finds_a_ball_between_its_spokes),
        cmocka_unit_test(a_roly_poly_stops_rocking),
        cmocka_unit_test(nothing_passes_a_thin_wall),
        cmocka_unit_test(nothing_is_knocked_through_a_wall),
        cmocka_unit_test(tumbling_shapes_gain_no_energy_and_end_on_the_floor),
        cmocka_unit_test(sleepers_wake_when_hit_or_let_fall),
        cmocka_unit_test(a_heap_has_the_same_bits_everywhere),
        cmocka_unit_test(a_heap_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
