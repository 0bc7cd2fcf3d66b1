// Bodies follow curves, creases and seams, and are still stopped by real steps and corners.
#include "stage.h"

#define HALF_TURN 3.14159265F

static kb_quat tilted_by(float radians) {
    return kb_quat_from_axis(kb_v3(0, 0, 1), radians * 180 / HALF_TURN);
}

static kb_body_def slider(bool is_box, kb_vec3 position, float radius) {
    kb_body_def def =
        is_box ? box(position, kb_v3(radius, radius, radius)) : ball(position, radius);
    def.friction = 0;
    return def;
}

// The fraction of its energy that a body keeps over one swing in a half-pipe.
static float energy_kept(uint32_t facets, float pipe, float radius, int variant) {
    kb_world *world = world_with_gravity(GRAVITY);
    kb_vec3 points[MAX_FACETS + 1];
    for (uint32_t i = 0; i <= facets; i++) {
        float angle = HALF_TURN * (float)i / (float)facets;
        points[i] = kb_v3(-pipe * cosf(angle), pipe - pipe * sinf(angle), 0);
    }
    add_track(world, points, facets, variant & 2);
    float inner = pipe * cosf(HALF_TURN / 2 / (float)facets), start = 0.35F;
    float arm = (variant & 1 ? sqrtf(inner * inner - radius * radius) : inner) - radius;
    kb_body_def def =
        slider(variant & 1, kb_v3(-arm * cosf(start), pipe - arm * sinf(start), 0.1F), radius);
    def.rotation = tilted_by(start);
    def.planar = variant & 4;
    kb_body_id id = add(world, def);
    run(world, (int)(119 * sqrtf(pipe / 5)));
    kb_vec3 velocity = velocity_of(world, id);
    float height = place_of(world, id).y + kb_dot(velocity, velocity) / (2 * (float)GRAVITY);
    kb_world_destroy(world);
    return (height - radius) / (def.position.y - radius);
}

static void a_half_pipe_takes_little_more_than_its_facets_must(void **unused) {
    (void)unused;
    for (int variant = 0; variant < 4; variant++)
        assert_between(energy_kept(128, 5, 0.25F, variant), 0.9, 1);
    kb_random random = {21};
    for (int i = 0; i < 48; i++) {
        uint32_t facets = 24 + kb_random_below(&random, 200);
        float pipe = powf(20, kb_random_between(&random, 0, 1));
        float radius = pipe * kb_random_between(&random, 0.02F, 0.08F);
        // Each crease takes the part of the velocity that points into the next facet.
        float ideal = expf(-4.8F / (float)facets);
        assert_between(energy_kept(facets, pipe, radius, i), ideal - 0.15, 1);
    }
}

// The velocity, along a ramp and away from it, of a ball that has come onto it from level ground.
static kb_vec3 velocity_on_ramp(float angle, float radius, float speed, float start,
                                bool of_boxes) {
    kb_world *world = world_with_gravity(0);
    kb_vec3 along = {cosf(angle), sinf(angle), 0}, away = {-along.y, along.x, 0};
    add_track(world, (kb_vec3[]){{-5, 0, 0}, {0, 0, 0}, kb_scale(along, 30)}, 2, of_boxes);
    kb_body_def def = slider(false, kb_v3(-start, radius, 0), radius);
    def.velocity.x = speed;
    kb_body_id id = add(world, def);
    run(world, (int)(150 / speed) + 3);
    kb_vec3 velocity = velocity_of(world, id);
    kb_world_destroy(world);
    return kb_v3(kb_dot(velocity, along), kb_dot(velocity, away), 0);
}

static void a_crease_does_not_throw_a_ball(void **unused) {
    (void)unused;
    assert_near(velocity_on_ramp(HALF_TURN / 60, 0.25F, 10, 1.13F, false).y, 0, 0.05);
    kb_random random = {22};
    for (int i = 0; i < 100; i++) {
        float angle = kb_random_between(&random, 0.02F, 0.3F);
        float radius = kb_random_between(&random, 0.05F, 0.6F);
        float speed = kb_random_between(&random, 1, 30), start = kb_random_between(&random, 1, 2);
        kb_vec3 velocity = velocity_on_ramp(angle, radius, speed, start, i & 1);
        assert_near(velocity.x, speed * cosf(angle), 0.005 * speed);
        assert_near(velocity.y, 0, 0.25 * speed * sinf(angle));
    }
}

// How much of its speed a body keeps along a row of loose blocks. The fifth stands `step` higher.
static float speed_kept(kb_body_def def, kb_vec3 block, float step, bool comes_first) {
    kb_world *world = world_with_gravity(GRAVITY);
    def.position.y += 2 * block.y;
    kb_body_id id = comes_first ? add(world, def) : add(world, ground());
    for (int i = -2; i < 14; i++) {
        float half_height = block.y + (i == 4 ? step / 2 : 0);
        kb_body_def loose = box(kb_v3(2 * block.x * (float)i, half_height, 0),
                                kb_v3(block.x, half_height, block.z));
        loose.planar = def.planar;
        add(world, loose);
    }
    if (comes_first)
        add(world, ground());
    else
        id = add(world, def);
    run(world, (int)(50 * 18 * block.x / def.velocity.x));
    float kept = velocity_of(world, id).x / def.velocity.x;
    kb_world_destroy(world);
    return kept;
}

static void seams_between_dynamic_blocks_catch_nothing(void **unused) {
    (void)unused;
    kb_random random = {23};
    for (int i = 0; i < 64; i++) {
        float radius = kb_random_between(&random, 0.1F, 0.6F);
        kb_vec3 block = kb_random_point(&random, kb_v3(0.3F, 0.1F, 1), kb_v3(1, 0.5F, 1.5F));
        kb_body_def def = slider(i & 1, kb_v3(0, radius, 0), radius);
        def.velocity.x = powf(20, kb_random_between(&random, 0, 1));
        def.mass = powf(4, kb_random_between(&random, -1, 1));
        def.planar = i % 16 < 4;
        if (!def.planar)
            def.rotation =
                kb_quat_from_axis(kb_v3(0, 1, 0), i & 4 ? kb_random_between(&random, 0, 90) : 0);
        assert_between(speed_kept(def, block, 0, i & 2), 0.97, 1.01);
    }
}

static void a_higher_dynamic_block_does_catch(void **unused) {
    (void)unused;
    for (int i = 0; i < 4; i++) {
        kb_body_def def = slider(true, kb_v3(0, 0.5F, 0), 0.5F);
        def.velocity.x = i & 1 ? 6 : 1;
        assert_between(speed_kept(def, kb_v3(0.5F, 0.5F, 1), 0.03F, i & 2), -1, 0.8);
    }
}

// It crosses the plane of the wall's side on its way, and must not glance off that plane.
static void a_bullet_hits_a_wall_near_its_corner(void **unused) {
    (void)unused;
    kb_random random = {24};
    for (int i = 0; i < 100; i++) {
        kb_world *world = world_with_gravity(0);
        kb_body_def def = slider(false, kb_v3(0, 0, 0), 0.02F);
        kb_vec3 target = {-0.02F, -kb_random_between(&random, 0.01F, 0.2F), 0};
        def.velocity = kb_v3(150, -kb_random_between(&random, 10, 40), 0);
        def.position =
            kb_add_scaled(target, def.velocity, -kb_random_between(&random, 0.01F, 0.04F));
        add(world, fixed(box(kb_v3(5, -50, 0), kb_v3(5, 50, 5))));
        kb_body_id id = add(world, def);
        run(world, 4);
        assert_near(velocity_of(world, id).x, 0, 0.1);
        kb_world_destroy(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_half_pipe_takes_little_more_than_its_facets_must),
        cmocka_unit_test(a_crease_does_not_throw_a_ball),
        cmocka_unit_test(seams_between_dynamic_blocks_catch_nothing),
        cmocka_unit_test(a_higher_dynamic_block_does_catch),
        cmocka_unit_test(a_bullet_hits_a_wall_near_its_corner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
