// The scenes of the family `contacts` do the work that they are said to, and the measures of
// quality are right.
#include "support/exact.h"
#include "testing.h"

#include "workloads/contacts.h"
#include "workloads/debris.h"
#include "workloads/quality.h"

#include <kinebench/contacts.h>
#include <stdlib.h>

typedef struct fixture {
    kb_blueprint blueprint;
    kb_world *world;
    kb_pose *poses;
} fixture;

static void take_steps(fixture *f, uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++)
        assert_ok(kb_world_step(f->world));
    assert_ok(kb_read_poses(f->world, &f->blueprint, f->poses));
}

static fixture open_fixture(kb_blueprint_fn *generate, kb_workload_setup setup) {
    fixture f;
    assert_ok(generate(&f.blueprint, &setup));
    kb_world_def def = kb_default_world_def();
    def.substeps = 4;
    def.sleeping = !f.blueprint.stands;
    assert_ok(kb_world_create(&def, &f.world));
    assert_ok(kb_add_blueprint(f.world, &f.blueprint));
    f.poses = malloc(sizeof *f.poses * f.blueprint.body_count);
    take_steps(&f, 0);
    return f;
}

static fixture open_sized(kb_blueprint_fn *generate, uint32_t size) {
    return open_fixture(generate, (kb_workload_setup){.size = size, .seed = 3});
}

static void close_fixture(fixture *f) {
    kb_world_destroy(f->world);
    kb_free_blueprint(&f->blueprint);
    free(f->poses);
}

static kb_penetration penetration_of(const fixture *f) {
    kb_penetration penetration;
    assert_ok(kb_measure_penetration(&f->blueprint, f->poses, &penetration));
    return penetration;
}

static kb_contact_info info_of(const fixture *f) {
    kb_contact_info info;
    assert_ok(kb_world_get_contact_info(f->world, &info));
    return info;
}

static const char *fault_of(const fixture *f) {
    return kb_quality_fault(kb_measure_quality(&f->blueprint, f->poses),
                            kb_quality_limits(&f->blueprint));
}

static void scenes_have_their_size_and_start_without_overlaps(void **state) {
    (void)state;
    kb_blueprint_fn *const scenes[] = {kb_generate_pile, kb_generate_pyramid, kb_generate_tumble,
                                       kb_generate_terrain, kb_generate_ragdolls};
    const uint32_t sizes[] = {1, 2, 15, 129, 801};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        for (size_t j = 0; j < sizeof sizes / sizeof *sizes; j++) {
            fixture f = open_sized(scenes[i], sizes[j]);
            assert_int_equal(f.blueprint.dynamic_count, sizes[j]);
            assert_true(penetration_of(&f).deepest < 1e-4F);
            assert_null(fault_of(&f));
            close_fixture(&f);
        }
}

static void hulls_have_8_to_32_vertices(void **state) {
    (void)state;
    fixture f = open_sized(kb_generate_tumble, 1);
    uint32_t least = UINT32_MAX, most = 0;
    for (int i = 0; i < KB_HULL_KINDS; i++) {
        kb_geometry_info info;
        assert_ok(kb_geometry_get_info(f.blueprint.hulls[i], &info));
        least = info.surface.vertex_count < least ? info.surface.vertex_count : least;
        most = info.surface.vertex_count > most ? info.surface.vertex_count : most;
        for (uint32_t j = 0; j < info.surface.vertex_count; j++)
            assert_true(kb_length(info.surface.vertices[j]) <= KB_DEBRIS_REACH + 1e-6F);
    }
    assert_int_equal(least, 8);
    assert_int_equal(most, 32);
    close_fixture(&f);
}

// Of the timed steps of a workload.
typedef struct activity {
    uint32_t contacts_begun, most_islands, least_manifolds, most_sleeping;
    float mean_shift;
} activity;

static activity watch(const char *name, kb_blueprint_fn *generate, uint32_t size) {
    fixture f = open_sized(generate, size);
    take_steps(&f, f.blueprint.lead_in);
    for (uint32_t i = 0; i < size; i++)
        f.blueprint.bodies[i].position = f.poses[i].position;
    activity seen = {.least_manifolds = UINT32_MAX};
    for (uint32_t step = 0; step < kb_find_workload(name)->parts; step++) {
        take_steps(&f, 1);
        kb_contact_info info = info_of(&f);
        seen.contacts_begun += kb_world_contact_events(f.world).count;
        seen.most_islands = info.islands > seen.most_islands ? info.islands : seen.most_islands;
        seen.most_sleeping =
            info.sleeping > seen.most_sleeping ? info.sleeping : seen.most_sleeping;
        if (info.manifolds < seen.least_manifolds)
            seen.least_manifolds = info.manifolds;
    }
    for (uint32_t i = 0; i < size; i++)
        seen.mean_shift +=
            kb_length(kb_sub(f.poses[i].position, f.blueprint.bodies[i].position)) / (float)size;
    assert_true(seen.most_sleeping <= size / 50);
    assert_true(penetration_of(&f).mean < 0.015F);
    close_fixture(&f);
    return seen;
}

static void the_pyramid_is_one_island_at_rest(void **state) {
    (void)state;
    activity seen = watch("contacts.pyramid", kb_generate_pyramid, 385);
    assert_int_equal(seen.most_islands, 1);
    assert_true(seen.least_manifolds >= 100 + 4 * 285);
    assert_int_equal(seen.contacts_begun, 0);
    assert_true(seen.mean_shift < 1e-3F);
}

static void the_bin_holds_one_heap_whose_contacts_change(void **state) {
    (void)state;
    activity seen = watch("contacts.tumble", kb_generate_tumble, 640);
    assert_true(seen.most_islands <= 8); // a body may be in the air
    assert_true(seen.least_manifolds > 2 * 640);
    assert_true(seen.contacts_begun > 640 && seen.mean_shift > 0.1F);
}

static void bodies_land_and_roll_on_the_terrain(void **state) {
    (void)state;
    activity seen = watch("contacts.terrain", kb_generate_terrain, 200);
    assert_true(seen.least_manifolds > 50);
    assert_true(seen.contacts_begun > 200 && seen.mean_shift > 0.5F);
}

static void ragdolls_fall_in_heaps(void **state) {
    (void)state;
    activity seen = watch("contacts.ragdolls", kb_generate_ragdolls, 20 * KB_RAGDOLL_BODIES);
    assert_true(seen.most_islands <= 12);
    assert_true(seen.contacts_begun > 280 && seen.mean_shift > 0.2F);
}

// A closed room, 20 m square and 6 m high. Its triangles face inward.
static const kb_vec3 room_corners[8] = {{0, 0, 0},  {20, 0, 0},  {0, 6, 0},  {20, 6, 0},
                                        {0, 0, 20}, {20, 0, 20}, {0, 6, 20}, {20, 6, 20}};
static const uint32_t room_indices[36] = {0, 3, 2, 0, 1, 3, 4, 7, 5, 4, 6, 7, 0, 5, 1, 0, 4, 5,
                                          2, 7, 6, 2, 3, 7, 0, 6, 4, 0, 2, 6, 1, 7, 3, 1, 5, 7};
static const kb_mesh room = {room_corners, 8, room_indices, 12};

static void a_mesh_of_the_users_replaces_the_level(void **state) {
    (void)state;
    kb_blueprint_fn *const scenes[] = {kb_generate_terrain, kb_generate_ragdolls};
    kb_workload_setup setup = {.size = 12, .seed = 1, .mesh = &room};
    for (int i = 0; i < 2; i++) {
        fixture f = open_fixture(scenes[i], setup);
        uint32_t count = i == 0 ? 178 : KB_BODIES_ON_A_MESH; // a body to 2.25 m², or 70 to 9 m²
        assert_int_equal(f.blueprint.dynamic_count, count);
        assert_ptr_equal(f.blueprint.bodies[count].mesh.indices, room_indices);
        assert_true(penetration_of(&f).deepest < 1e-4F);
        uint32_t inside = 0;
        for (uint32_t j = 0; j < count; j++)
            inside += f.poses[j].position.y > 0 && f.poses[j].position.y < 6;
        assert_true(inside > count * 9 / 10);
        close_fixture(&f);
    }
    const kb_workload *open = kb_find_workload("world.open");
    void *made = NULL;
    kb_workload_result result;
    assert_ok(open->create(&setup, &made));
    assert_ok(kb_workload_iterate(open, made, &result));
    assert_null(result.fault);
    uint32_t landed = 0;
    for (uint32_t i = 0; i < 200; i++)
        landed += result.poses[i].position.y > 0.2F && result.poses[i].position.y < 2;
    assert_true(landed > 180);
    open->destroy(made);
}

static void wrong_poses_are_faults(void **state) {
    (void)state;
    const struct {
        kb_blueprint_fn *generate;
        kb_vec3 shift;
        const char *fault;
    } cases[] = {
        {kb_generate_pyramid, {0, -0.11F, 0}, "a stack of boxes did not stand"},
        {kb_generate_pile, {0.02F, 0, 0.02F}, "a stack of boxes did not stand"},
        {kb_generate_tumble, {6, 0, 0}, "a body went through the ground or a wall, or flew away"},
        {kb_generate_terrain, {0, -3, 0}, "a body went through the ground or a wall, or flew away"},
        {kb_generate_terrain,
         {NAN, 0, 0},
         "a body went through the ground or a wall, or flew away"},
        {kb_generate_ragdolls, {0.06F, 0, 0}, "a joint came apart"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fixture f = open_sized(cases[i].generate, 20);
        f.poses[3].position = kb_add(f.poses[3].position, cases[i].shift);
        assert_string_equal(fault_of(&f), cases[i].fault);
        close_fixture(&f);
    }
}

// Turns the body of a joint about its anchor, from the starting poses, and returns the overshoot.
static float overshoot_after(fixture *f, uint32_t index, bool swings, float degrees) {
    const kb_joint_def *joint = &f->blueprint.joints[index];
    kb_vec3 axis = swings ? kb_cross(joint->axis, kb_v3(1, 2, 3)) : joint->axis;
    kb_quat turn = kb_quat_from_axis(axis, degrees);
    take_steps(f, 0);
    kb_pose *pose = &f->poses[joint->body.index];
    pose->position = kb_add(joint->anchor, kb_rotate(turn, kb_sub(pose->position, joint->anchor)));
    pose->rotation = kb_quat_multiply(turn, pose->rotation);
    kb_quality quality = kb_measure_quality(&f->blueprint, f->poses);
    assert_true(quality.joint_gap < 1e-5F);
    return quality.overshoot;
}

static void overshoot_is_the_angle_past_a_limit(void **state) {
    (void)state;
    const uint32_t neck = 2, elbow = 4; // a cone of 35, twisting by 50; and from -5 to 135
    fixture f = open_sized(kb_generate_ragdolls, KB_RAGDOLL_BODIES);
    assert_float_equal(overshoot_after(&f, elbow, false, 130), 0, 0.01);
    assert_float_equal(overshoot_after(&f, elbow, false, 145), 10, 0.01);
    assert_float_equal(overshoot_after(&f, elbow, false, -25), 20, 0.01);
    assert_float_equal(overshoot_after(&f, elbow, true, 7), 7, 0.01);
    assert_float_equal(overshoot_after(&f, neck, true, 30), 0, 0.01);
    assert_float_equal(overshoot_after(&f, neck, true, 47), 12, 0.01);
    assert_float_equal(overshoot_after(&f, neck, false, -100), 50, 0.01);
    assert_string_equal(fault_of(&f), "a joint turned far past its limit");
    close_fixture(&f);
}

// How far a body, or a mesh of one triangle, reaches along a unit direction.
static double support(const kb_body_def *body, vec direction) {
    vec local = unturned(body->rotation, direction);
    double centre = dot(widen(body->position), direction), most = -INFINITY;
    if (body->shape == KB_SHAPE_BOX)
        return centre +
               dot(widen(body->half_extents), (vec){fabs(local.x), fabs(local.y), fabs(local.z)});
    if (body->shape == KB_SHAPE_SPHERE)
        return centre + body->radius;
    if (body->shape == KB_SHAPE_CAPSULE)
        return centre + body->radius + body->half_height * fabs(local.y);
    kb_geometry_info info = {.surface = body->mesh};
    if (body->shape == KB_SHAPE_HULL)
        kb_geometry_get_info(body->geometry, &info);
    for (uint32_t i = 0; i < info.surface.vertex_count; i++) {
        double reach = dot(widen(info.surface.vertices[i]), local);
        most = reach > most ? reach : most;
    }
    return centre + most;
}

// The depth is the least overlap along any direction. This searches for it at random, ever closer
// to the best so far, and so can only be too large.
static double search_for_depth(const kb_body_def pair[2], kb_random *random) {
    double least = INFINITY, radius = 10;
    vec best = {0, 1, 0};
    for (int i = 0; i < 4000; i++) {
        radius = i < 2000 ? radius : 0.2 * (4000 - i) * (4000 - i) / 4e6;
        vec direction = unit(along(best, widen(kb_random_direction(random)), radius));
        double overlap = support(&pair[0], direction) + support(&pair[1], times(direction, -1));
        best = overlap < least ? direction : best;
        least = overlap < least ? overlap : least;
    }
    return least > 0 ? least : 0;
}

static void penetration_is_the_least_overlap_along_any_direction(void **state) {
    (void)state;
    static const kb_shape shapes[5] = {KB_SHAPE_SPHERE, KB_SHAPE_BOX, KB_SHAPE_CAPSULE,
                                       KB_SHAPE_HULL, KB_SHAPE_MESH};
    static const kb_vec3 corners[3] = {{-0.5F, 0, -0.3F}, {0.6F, 0, -0.2F}, {0, 0.1F, 0.7F}};
    static const uint32_t indices[3] = {0, 1, 2};
    fixture f = open_sized(kb_generate_tumble, 1);
    kb_random random = {5};
    uint32_t overlapping = 0;
    double excess = 0;
    for (uint32_t trial = 0; trial < 200; trial++) {
        kb_body_def pair[2];
        pair[0] = kb_random_debris(&f.blueprint, shapes[trial % 4], &random);
        pair[1] = kb_random_debris(&f.blueprint, shapes[trial / 4 % 5], &random);
        pair[1].mesh = (kb_mesh){corners, 3, indices, 1};
        pair[1].position =
            kb_random_point(&random, kb_v3(-0.5F, -0.5F, -0.5F), kb_v3(0.5F, 0.5F, 0.5F));
        const kb_pose poses[2] = {{pair[0].position, pair[0].rotation},
                                  {pair[1].position, pair[1].rotation}};
        kb_penetration found;
        assert_ok(kb_measure_penetration(
            &(kb_blueprint){.bodies = pair, .body_count = 2, .dynamic_count = 1}, poses, &found));
        double searched = search_for_depth(pair, &random);
        assert_true(found.deepest <= searched + 1e-5 && found.deepest >= searched - 0.015);
        assert_true(found.mean == found.deepest);
        excess += searched - found.deepest;
        overlapping += found.deepest > 0;
    }
    assert_in_range(overlapping, 100, 190);
    assert_true(excess / overlapping < 5e-4);
    close_fixture(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scenes_have_their_size_and_start_without_overlaps),
        cmocka_unit_test(hulls_have_8_to_32_vertices),
        cmocka_unit_test(the_pyramid_is_one_island_at_rest),
        cmocka_unit_test(the_bin_holds_one_heap_whose_contacts_change),
        cmocka_unit_test(bodies_land_and_roll_on_the_terrain),
        cmocka_unit_test(ragdolls_fall_in_heaps),
        cmocka_unit_test(a_mesh_of_the_users_replaces_the_level),
        cmocka_unit_test(wrong_poses_are_faults),
        cmocka_unit_test(overshoot_is_the_angle_past_a_limit),
        cmocka_unit_test(penetration_is_the_least_overlap_along_any_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
