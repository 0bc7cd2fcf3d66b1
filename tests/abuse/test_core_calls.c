// Bad arguments to each public call of the job system and the core.
#include "refusals.h"

#define TOO_MANY (KB_MAX_ITEMS + 1)
#define W live.world

static void count_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    *(uint32_t *)context += end - begin;
}

static void count_job(void *context, uint32_t worker) {
    count_range(context, 0, 1, worker);
}

static void jobs(void **state) {
    (void)state;
    uint32_t done = 0;
    kb_scheduler none = kb_pool_scheduler(NULL);
    kb_job graph[] = {{count_job, &done, 0}, {count_job, &done, 1}};
    kb_parallel_for(&none, 5, 1, NULL, NULL);
    INVALID(kb_run_graph(&none, NULL, 1));
    OVER(kb_run_graph(&none, graph, KB_MAX_GRAPH_JOBS + 1));
    WITH(graph[1].fn, NULL, INVALID(kb_run_graph(&none, graph, 2)));
    WITH(graph[1].after, 2, INVALID(kb_run_graph(&none, graph, 2)));
    assert_int_equal(done, 0);
    kb_parallel_for(NULL, 5, 0, count_range, &done);
    assert_ok(kb_run_graph(NULL, graph, 2));
    assert_int_equal(done, 7);

    kb_pool *pool;
    kb_pool_def def = kb_default_pool_def();
    INVALID(kb_pool_create(NULL, &pool));
    INVALID(kb_pool_create(&def, NULL));
    WITH(def.threads, KB_MAX_THREADS + 1, OVER(kb_pool_create(&def, &pool)));
    WITH(def.cpu_count, 1, INVALID(kb_pool_create(&def, &pool)));
    kb_pool_destroy(NULL);
    assert_true(kb_allowed_cpus(NULL, 8) >= kb_usable_cpu_count());
}

static void calls_without_a_status(void **state) {
    (void)state;
    assert_non_null(kb_status_text((kb_status)99));
    assert_null(kb_isa_name((kb_isa)-1));
    assert_null(kb_phase_name((kb_phase)-1));
    assert_false(kb_isa_usable(KB_ISA_COUNT));
    assert_int_equal(kb_checksum(7, NULL, 4), 7);
    assert_int_equal(kb_world_checksum(NULL), 0);
    assert_int_equal(kb_world_body_at(NULL, 0).generation, 0);
    assert_int_equal(kb_world_body_at(W, UINT32_MAX).generation, 0);
    assert_int_equal(kb_world_body_columns(NULL).shapes.count, 0);
    assert_int_equal(kb_world_contact_events(NULL).count, 0);
    assert_int_equal(kb_world_ended_contacts(NULL).count, 0);
    assert_int_equal(kb_world_sensor_events(NULL).touching.count, 0);
    assert_int_equal(kb_accumulate(NULL, 1), 0);
    assert_true(kb_accumulator_blend(NULL) == 0 && kb_path_length(NULL, 2) == 0);
    kb_vec3 path[2] = {{0, 0, 0}, {1, 0, 0}}, drawn[2];
    assert_int_equal(kb_path_for_drawing(NULL, 2, path[0], 0, drawn), 0);
    assert_int_equal(kb_path_for_drawing(path, 2, path[0], 0, NULL), 0);
    const float values[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 3; i++) {
        float bad = values[i];
        kb_accumulator clock = kb_make_accumulator(0.02F), broken = kb_make_accumulator(bad);
        assert_int_equal(kb_accumulate(&clock, bad) + kb_accumulate(&broken, 1), 0);
        assert_true(kb_accumulator_blend(&clock) == 0 && kb_accumulator_blend(&broken) == 0);
        assert_in_range(kb_path_for_drawing(path, 2, path[0], bad, drawn), 1, 2);
        assert_false(fabsf(kb_sin_degrees(bad)) > 1 || fabsf(kb_cos_degrees(bad)) > 1);
        kb_quat turn = kb_quat_multiply(kb_quat_from_axis(kb_v3(bad, 0, 0), bad), kb_no_rotation());
        assert_false(fabsf(kb_quat_normalize(turn).w) > 1);
    }
}

static void random_numbers_without_a_stream(void **state) {
    (void)state;
    assert_int_equal(kb_random_below(&(kb_random){1}, 0), 0);
    assert_true(isnan(kb_random_between(&(kb_random){1}, NAN, INFINITY)));
    assert_int_equal(kb_random_bits(NULL), 0);
    assert_int_equal(kb_random_below(NULL, 5), 0);
    assert_true(isfinite(kb_random_between(NULL, 0, 1) + kb_random_bell(NULL)));
    assert_true(isfinite(kb_random_point(NULL, kb_v3(0, 0, 0), kb_v3(1, 1, 1)).x));
    assert_true(isfinite(kb_random_direction(NULL).x + kb_random_rotation(NULL).w));
}

static void worlds(void **state) {
    (void)state;
    kb_world *made;
    kb_world_def def = kb_default_world_def();
    INVALID(kb_world_create(NULL, &made));
    INVALID(kb_world_create(&def, NULL));
    EACH_BAD_FLOAT(kb_world_create(&def, &made), F(def.gravity), F(def.dt),
                   UNLIMITED(def.max_speed), UNLIMITED(def.max_angular_speed),
                   UNLIMITED(def.bounce_threshold));
    WITH(def.bounce_threshold, -1, INVALID(kb_world_create(&def, &made)));
    WITH(def.runtime.isa, (kb_isa)99, INVALID(kb_world_create(&def, &made)));
    WITH(def.substeps, KB_MAX_SUBSTEPS + 1, OVER(kb_world_create(&def, &made)));
    WITH(def.history, KB_MAX_REWIND + 1, OVER(kb_world_create(&def, &made)));
    kb_world_destroy(NULL);
    INVALID(kb_world_copy(NULL, W));
    INVALID(kb_world_copy(W, NULL));
    INVALID(kb_world_step(NULL));
    INVALID(kb_world_get_info(NULL, &(kb_world_info){0}));
    INVALID(kb_world_get_info(W, NULL));
    INVALID(kb_world_get_contact_info(NULL, &(kb_contact_info){0}));
    INVALID(kb_world_get_contact_info(W, NULL));
    INVALID(kb_world_set_observer(NULL, &(kb_observer){0}));
    kb_frame_def frame = kb_default_frame_def();
    kb_frame_result result;
    INVALID(kb_world_run_frame(NULL, &frame, &result));
    INVALID(kb_world_run_frame(W, NULL, &result));
    INVALID(kb_world_run_frame(W, &frame, NULL));
    frame.step = false;
    WITH(frame.query_count, 1, INVALID(kb_world_run_frame(W, &frame, &result)));
    frame.queries = &(kb_query){0};
    WITH(frame.query_count, 1, INVALID(kb_world_run_frame(W, &frame, &result)));
    WITH(frame.query_count, TOO_MANY, OVER(kb_world_run_frame(W, &frame, &result)));
}

#define BAD_MESHES(mesh, call)                                                                     \
    kb_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};                                         \
    (mesh) = rig_mesh;                                                                             \
    (mesh).vertices = corners;                                                                     \
    EACH_BAD_FLOAT(call, F(corners));                                                              \
    WITH((mesh).vertices, NULL, INVALID(call));                                                    \
    WITH((mesh).indices, NULL, INVALID(call));                                                     \
    WITH((mesh).vertex_count, 2, INVALID(call));                                                   \
    WITH((mesh).triangle_count, TOO_MANY, OVER(call))

#define BAD_REMOVALS(call, bad)                                                                    \
    INVALID(call(NULL, (bad)[0], 1));                                                              \
    INVALID(call(W, NULL, 1));                                                                     \
    for (int kind = 0; kind < BAD_IDS; kind++)                                                     \
    STALE(call(W, (bad)[kind], 2))

#define BAD_ADDITIONS(call, defs)                                                                  \
    INVALID(call(NULL, defs, 1, NULL));                                                            \
    INVALID(call(W, NULL, 1, NULL));                                                               \
    OVER(call(W, defs, TOO_MANY, NULL));                                                           \
    OVER(call(W, defs, UINT32_MAX, NULL))

static void new_bodies(void **state) {
    (void)state;
    kb_body_def defs[] = {kb_default_body_def(), kb_default_body_def()}, *def = &defs[1];
    BAD_ADDITIONS(kb_world_add_bodies, defs);
    EACH_BAD_FLOAT(kb_world_add_bodies(W, defs, 2, NULL), F(def->radius), F(def->position),
                   F(def->rotation), F(def->velocity), F(def->angular_velocity),
                   F(def->linear_damping), F(def->angular_damping), F(def->rolling_resistance));
    WITH(def->linear_damping, -1, INVALID(kb_world_add_bodies(W, defs, 2, NULL)));
    WITH(def->angular_damping, -1, INVALID(kb_world_add_bodies(W, defs, 2, NULL)));
    WITH(def->rolling_resistance, -1, INVALID(kb_world_add_bodies(W, defs, 2, NULL)));
    WITH(def->position.x, 2 * KB_MAX_COORDINATE, OVER(kb_world_add_bodies(W, defs, 2, NULL)));
    def->shape = KB_SHAPE_BOX;
    BAD_BODIES(*def, kb_world_add_bodies(W, defs, 2, NULL));
    def->shape = KB_SHAPE_MESH;
    def->type = KB_BODY_STATIC;
    BAD_MESHES(def->mesh, kb_world_add_bodies(W, defs, 2, NULL));
    WITH(def->type, KB_BODY_DYNAMIC, INVALID(kb_world_add_bodies(W, defs, 2, NULL)));
}

static void bodies(void **state) {
    (void)state;
    const kb_body_id *ids = live.bodies;
    kb_body_state states[2];
    kb_pose poses[2] = {{.rotation.w = 1}, {.rotation.w = 1}};
    kb_motion motions[2] = {{.velocity.x = 1}};
    float blend = 0.5F;
    BAD_REMOVALS(kb_world_kill_bodies, bad_bodies);
    BAD_REMOVALS(kb_world_remove_bodies, bad_bodies);
    BAD_ARRAYS(kb_world_get_bodies, W, bad_bodies, states);
    BAD_ARRAYS(kb_world_set_poses, W, bad_bodies, poses);
    BAD_ARRAYS(kb_world_set_motions, W, bad_bodies, motions);
    BAD_ARRAYS(kb_world_set_ignored_layers, W, bad_bodies, ((const uint32_t[]){1, 1}));
    BAD_BATCHES(kb_world_set_types, W, bad_bodies, KB_BODY_STATIC);
    BAD_BATCHES(kb_world_interpolate, W, bad_bodies, blend, poses);
    INVALID(kb_world_set_types(W, ids, 2, (kb_body_type)99));
    INVALID(kb_world_interpolate(W, ids, 2, blend, NULL));
    EACH_BAD_FLOAT(kb_world_set_poses(W, ids, 2, poses), F(poses));
    EACH_BAD_FLOAT(kb_world_set_motions(W, ids, 2, motions), F(motions));
    EACH_BAD_FLOAT(kb_world_interpolate(W, ids, 2, blend, poses), F(blend));
}

static void pushes(void **state) {
    (void)state;
    kb_vec3 amounts[2] = {{9, 9, 9}, {9, 9, 9}}, points[2] = {{1, 2, 3}, {1, 2, 3}};
    __typeof__(kb_world_apply_forces) *central[] = {kb_world_apply_impulses, kb_world_apply_forces,
                                                    kb_world_apply_torques};
    __typeof__(kb_world_apply_forces_at) *off_centre[] = {kb_world_apply_impulses_at,
                                                          kb_world_apply_forces_at};
    for (int i = 0; i < 3; i++) {
        BAD_ARRAYS(central[i], W, bad_bodies, amounts);
        EACH_BAD_FLOAT(central[i](W, live.bodies, 2, amounts), F(amounts));
    }
    for (int i = 0; i < 2; i++) {
        BAD_BATCHES(off_centre[i], W, bad_bodies, amounts, points);
        INVALID(off_centre[i](W, live.bodies, 2, NULL, points));
        INVALID(off_centre[i](W, live.bodies, 2, amounts, NULL));
        EACH_BAD_FLOAT(off_centre[i](W, live.bodies, 2, amounts, points), F(amounts), F(points));
    }
}

#define BAD_ROPES(def, call)                                                                       \
    EACH_BAD_FLOAT(call, F((def).anchor), F((def).length), F((def).stiffness), F((def).damping),   \
                   F((def).tangential_damping), UNLIMITED((def).max_force),                        \
                   UNLIMITED((def).max_length), F((def).centrifugal_gain), F((def).mass));         \
    BAD_BODY_IN((def).body, call);                                                                 \
    BAD_BODY_IN((def).anchor_body, call);                                                          \
    WITH((def).at_max, (kb_at_max)99, INVALID(call));                                              \
    WITH((def).segments, 0, INVALID(call));                                                        \
    WITH((def).segments, UINT32_MAX, OVER(call))

static void new_ropes(void **state) {
    (void)state;
    kb_rope_def defs[] = {rig_rope_def(&live), rig_rope_def(&live)};
    uint32_t substeps;
    BAD_ADDITIONS(kb_world_add_ropes, defs);
    BAD_ROPES(defs[1], kb_world_add_ropes(W, defs, 2, NULL));
    BAD_ROPES(defs[1], kb_world_substeps_for_ropes(W, defs, 2, &substeps, NULL));
    INVALID(kb_world_substeps_for_ropes(NULL, defs, 2, &substeps, NULL));
    INVALID(kb_world_substeps_for_ropes(W, NULL, 2, &substeps, NULL));
    INVALID(kb_world_substeps_for_ropes(W, defs, 2, NULL, NULL));
    OVER(kb_world_substeps_for_ropes(W, defs, TOO_MANY, &substeps, NULL));
}

static void new_joints(void **state) {
    (void)state;
    kb_joint_def defs[] = {rig_joint_def(&live), rig_joint_def(&live)}, *def = &defs[1];
    BAD_ADDITIONS(kb_world_add_joints, defs);
#define ADD kb_world_add_joints(W, defs, 2, NULL)
    EACH_BAD_FLOAT(ADD, F(def->anchor), F(def->axis), UNLIMITED(def->high), F(def->cone),
                   F(def->motor_speed), UNLIMITED(def->motor_force));
    BAD_BODY_IN(def->body, ADD);
    BAD_BODY_IN(def->other, ADD);
    WITH(def->kind, (kb_joint_kind)99, INVALID(ADD));
    WITH(def->other, def->body, INVALID(ADD));
    WITH(def->body, live.bodies[CRATE], INVALID(ADD)); // neither is dynamic
    WITH(def->axis, kb_v3(0, 0, 0), INVALID(ADD));
    WITH(def->anchor.x, 2 * KB_MAX_COORDINATE, OVER(ADD));
    WITH(def->cone, 181, INVALID(ADD));
    WITH(def->low, 180, INVALID(ADD));
    def->kind = KB_JOINT_DISTANCE;
    EACH_BAD_FLOAT(ADD, F(def->other_anchor));
    WITH(def->high, -100, INVALID(ADD));
    WITH(def->low, NAN, INVALID(ADD));
    WITH(def->low, INFINITY, INVALID(ADD));
    def->high = 1;
    WITH(def->low, 2, INVALID(ADD));
#undef ADD
}

static void joints(void **state) {
    (void)state;
    const kb_joint_id twice[] = {live.joint, live.joint};
    kb_joint_motor motors[] = {{1, 1}, {1, 1}};
    kb_joint_state states[2];
    BAD_REMOVALS(kb_world_remove_joints, bad_joints);
    BAD_ARRAYS(kb_world_get_joints, W, bad_joints, states);
    BAD_ARRAYS(kb_world_set_joint_motors, W, bad_joints, motors);
    EACH_BAD_FLOAT(kb_world_set_joint_motors(W, twice, 2, motors), F(motors[1].speed),
                   UNLIMITED(motors[1].force));
}

static void ropes(void **state) {
    (void)state;
    const kb_rope_id twice[] = {live.rope, live.rope};
    float lengths[] = {1, 1};
    kb_rope_state states[2];
    kb_vec3 points[5];
    bool attached[2];
    BAD_REMOVALS(kb_world_remove_ropes, bad_ropes);
    BAD_ARRAYS(kb_world_get_ropes, W, bad_ropes, states);
    BAD_ARRAYS(kb_world_set_rope_lengths, W, bad_ropes, lengths);
    EACH_BAD_FLOAT(kb_world_set_rope_lengths(W, twice, 2, lengths), F(lengths));
    INVALID(kb_world_get_ropes_attached(NULL, twice, 2, attached));
    INVALID(kb_world_get_ropes_attached(W, NULL, 2, attached));
    INVALID(kb_world_get_ropes_attached(W, twice, 2, NULL));
    INVALID(kb_world_get_rope_points(NULL, live.rope, points, 5));
    INVALID(kb_world_get_rope_points(W, live.rope, NULL, 5));
    INVALID(kb_world_get_rope_points(W, live.rope, points, 4));
    for (int kind = 0; kind < BAD_IDS; kind++) {
        STALE(kb_world_get_rope_points(W, bad_ropes[kind][1], points, 5));
        assert_ok(kb_world_get_ropes_attached(W, bad_ropes[kind], 2, attached));
        assert_true(attached[0] && !attached[1]);
    }
}

static void stored_beams(void **state) {
    (void)state;
    const kb_beam_id twice[] = {live.beam, live.beam};
    kb_emitter_def defs[] = {{.beam = full_beam()}, {.beam = full_beam()}}, read[2];
    BAD_ADDITIONS(kb_world_add_beams, defs);
    BAD_BEAMS(defs[1].beam, kb_world_add_beams(W, defs, 2, NULL));
    BAD_BEAMS(defs[1].beam, kb_world_set_beams(W, twice, 2, defs));
    BAD_BODY_IN(defs[1].body, kb_world_add_beams(W, defs, 2, NULL));
    BAD_BODY_IN(defs[1].body, kb_world_set_beams(W, twice, 2, defs));
    BAD_REMOVALS(kb_world_remove_beams, bad_beams);
    BAD_ARRAYS(kb_world_set_beams, W, bad_beams, defs);
    BAD_ARRAYS(kb_world_get_beams, W, bad_beams, read);
    INVALID(kb_world_cast_stored(NULL, &(kb_paths){0}));
    INVALID(kb_world_cast_stored(W, NULL));
}

#define BAD_SEARCHES(call, owner, items, found)                                                    \
    INVALID(call(NULL, items, 1, found));                                                          \
    INVALID(call(owner, NULL, 1, found));                                                          \
    INVALID(call(owner, items, 1, NULL));                                                          \
    OVER(call(owner, items, TOO_MANY, found))

#define BAD_QUERIES(call, owner)                                                                   \
    kb_query asked[] = {kb_sphere_query(kb_v3(0, 0, 0), 1),                                        \
                        kb_box_query(kb_v3(0, 0, 0), kb_v3(1, 1, 1), kb_no_rotation())};           \
    kb_overlaps found;                                                                             \
    BAD_SEARCHES(call, owner, asked, &found);                                                      \
    EACH_BAD_FLOAT(call(owner, asked, 2, &found), F(asked[0].position), F(asked[0].radius),        \
                   F(asked[1].position), F(asked[1].half_extents), F(asked[1].rotation));          \
    WITH(asked[1].shape, (kb_shape)99, INVALID(call(owner, asked, 2, &found)))

static void world_searches(void **state) {
    (void)state;
    kb_beam beam = full_beam();
    kb_paths paths;
    BAD_QUERIES(kb_world_query, W);
    BAD_SEARCHES(kb_world_cast, W, &beam, &paths);
    BAD_BEAMS(beam, kb_world_cast(W, &beam, 1, &paths));
    INVALID(kb_world_find_pairs(NULL, 1, &(kb_pairs){0}));
    INVALID(kb_world_find_pairs(W, 1, NULL));
}

#define BAD_SHAPES(call)                                                                           \
    float place = 0, turn = 0, size = 1, one = 1;                                                  \
    uint8_t shape = KB_SHAPE_BOX, layer = 0;                                                       \
    kb_shapes shapes = {1,                                                                         \
                        &shape,                                                                    \
                        &layer,                                                                    \
                        {&one, &one, &place},                                                      \
                        {&turn, &turn, &turn, &one},                                               \
                        {&one, &one, &size}};                                                      \
    EACH_BAD_FLOAT(call, F(place), F(turn), F(size));                                              \
    WITH(layer, 32, BAD(call));                                                                    \
    WITH(shapes.shape, NULL, INVALID(call));                                                       \
    WITH(shapes.position[2], NULL, INVALID(call));                                                 \
    WITH(shapes.rotation[3], NULL, INVALID(call));                                                 \
    WITH(shapes.size[2], NULL, INVALID(call));                                                     \
    WITH(shapes.count, TOO_MANY, OVER(call))

static void index_geometry(void **state) {
    (void)state;
    kb_index *index;
    INVALID(kb_index_create(NULL, NULL));
    INVALID(kb_index_create(&(kb_runtime){.isa = (kb_isa)99}, &index));
    kb_index_destroy(NULL);
    assert_ok(kb_index_create(NULL, &index));
    BAD_SHAPES(kb_index_set_shapes(index, &shapes));
    INVALID(kb_index_set_shapes(NULL, &shapes));
    INVALID(kb_index_set_shapes(index, NULL));
    kb_placed_mesh placed = {.rotation.w = 1};
    BAD_MESHES(placed.mesh, kb_index_set_meshes(index, &placed, 1));
    EACH_BAD_FLOAT(kb_index_set_meshes(index, &placed, 1), F(placed.position), F(placed.rotation));
    WITH(placed.body, KB_MAX_ITEMS, BAD(kb_index_set_meshes(index, &placed, 1)));
    WITH(placed.layer, 32, BAD(kb_index_set_meshes(index, &placed, 1)));
    INVALID(kb_index_set_meshes(NULL, &placed, 1));
    INVALID(kb_index_set_meshes(index, NULL, 1));
    kb_index_destroy(index);
}

static void an_unknown_shape_in_a_view_is_an_empty_place(void **state) {
    (void)state;
    const float zero[] = {0, 0}, one[] = {1, 1};
    const uint8_t kinds[] = {99, KB_SHAPE_BOX};
    const kb_shapes shapes = {
        2, kinds, NULL, {zero, zero, zero}, {zero, zero, zero, one}, {one, one, one}};
    const kb_query query = kb_sphere_query(kb_v3(0, 0, 0), 1);
    kb_index *index;
    kb_overlaps found;
    assert_ok(kb_index_create(NULL, &index));
    assert_ok(kb_index_set_shapes(index, &shapes));
    assert_ok(kb_index_query(index, &query, 1, &found));
    assert_true(found.first[1] == 1 && found.bodies[0] == 1);
    kb_index_destroy(index);
    kb_broadphase *finder;
    kb_pairs pairs;
    assert_ok(kb_broadphase_create(NULL, &finder));
    assert_ok(kb_broadphase_find_pairs(finder, &shapes, KB_ALL_LAYERS, &pairs));
    assert_int_equal(pairs.count, 0);
    kb_broadphase_destroy(finder);
}

static void index_searches(void **state) {
    (void)state;
    kb_index *index;
    kb_beam beam = full_beam();
    kb_paths paths;
    assert_ok(kb_index_create(NULL, &index));
    BAD_QUERIES(kb_index_query, index);
    BAD_SEARCHES(kb_index_cast, index, &beam, &paths);
    BAD_BEAMS(beam, kb_index_cast(index, &beam, 1, &paths));
    kb_index_destroy(index);
}

static void broadphases(void **state) {
    (void)state;
    kb_broadphase *finder;
    kb_pairs pairs;
    INVALID(kb_broadphase_create(NULL, NULL));
    INVALID(kb_broadphase_create(&(kb_runtime){.isa = (kb_isa)99}, &finder));
    kb_broadphase_destroy(NULL);
    assert_ok(kb_broadphase_create(NULL, &finder));
    BAD_SHAPES(kb_broadphase_find_pairs(finder, &shapes, KB_ALL_LAYERS, &pairs));
    INVALID(kb_broadphase_find_pairs(NULL, &shapes, 1, &pairs));
    INVALID(kb_broadphase_find_pairs(finder, NULL, 1, &pairs));
    INVALID(kb_broadphase_find_pairs(finder, &shapes, 1, NULL));
    const float low[] = {0, NAN}, high[] = {1, 1};
    kb_boxes boxes = {2, {low, low, low}, {high, high, high}};
    INVALID(kb_broadphase_find_box_pairs(NULL, &boxes, &pairs));
    INVALID(kb_broadphase_find_box_pairs(finder, NULL, &pairs));
    INVALID(kb_broadphase_find_box_pairs(finder, &boxes, NULL));
    WITH(boxes.low[2], NULL, INVALID(kb_broadphase_find_box_pairs(finder, &boxes, &pairs)));
    WITH(boxes.high[2], NULL, INVALID(kb_broadphase_find_box_pairs(finder, &boxes, &pairs)));
    WITH(boxes.count, TOO_MANY, OVER(kb_broadphase_find_box_pairs(finder, &boxes, &pairs)));
    assert_ok(kb_broadphase_find_box_pairs(finder, &boxes, &pairs));
    assert_int_equal(pairs.count, 0);
    kb_broadphase_destroy(finder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REFUSAL_TEST(jobs),
        REFUSAL_TEST(calls_without_a_status),
        REFUSAL_TEST(worlds),
        REFUSAL_TEST(new_bodies),
        REFUSAL_TEST(bodies),
        REFUSAL_TEST(pushes),
        REFUSAL_TEST(new_ropes),
        REFUSAL_TEST(ropes),
        REFUSAL_TEST(new_joints),
        REFUSAL_TEST(joints),
        REFUSAL_TEST(stored_beams),
        REFUSAL_TEST(world_searches),
        REFUSAL_TEST(index_geometry),
        REFUSAL_TEST(index_searches),
        REFUSAL_TEST(broadphases),
        cmocka_unit_test(an_unknown_shape_in_a_view_is_an_empty_place),
        cmocka_unit_test(random_numbers_without_a_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
