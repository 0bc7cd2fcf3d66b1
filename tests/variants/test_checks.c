// The checks by meaning, on geometry whose right answers are known.
#include "testing.h"

#include "variants/beams/host.h"

#include <string.h>

static kb_error mismatch;

static const char *verdict(const kb_check *check, const kb_task *ours, const kb_task *theirs,
                           const kb_kernel_bodies *bodies, bool is_exact) {
    kb_runtime runtime;
    assert_ok(kb_resolve_runtime(NULL, &runtime));
    mismatch.text[0] = '\0';
    assert_ok(check->compare(&(kb_trial){&runtime, ours, theirs, bodies, is_exact, &mismatch}));
    if (mismatch.text[0])
        assert_true(check->fingerprint(ours, ours) != check->fingerprint(ours, theirs));
    return mismatch.text;
}

// An empty `part` means that the answer must pass.
static void expect(const char *found, const char *part) {
    if (*part ? !strstr(found, part) : *found)
        fail_msg("the mismatch is \"%s\", and \"%s\" was expected", found, part);
}

// Cubes of side 1 in a row: 0 overlaps 1, 1 touches 2, and 3 is 0.1 mm beyond 2.
static const float low_x[] = {0, 0.5F, 1.5F, 2.5001F}, high_x[] = {1, 1.5F, 2.5F, 3.5001F};
static const float centre_x[] = {0.5F, 1, 2, 3.0001F};
static const float zeros[4], halves[] = {0.5F, 0.5F, 0.5F, 0.5F}, ones[] = {1, 1, 1, 1};
static const uint8_t kinds[] = {KB_SHAPE_BOX, KB_SHAPE_BOX, KB_SHAPE_BOX, KB_SHAPE_BOX};
static const kb_kernel_bodies cubes = {
    .boxes = {4, {low_x, zeros, zeros}, {high_x, ones, ones}},
    .shapes = {4,
               kinds,
               NULL,
               {centre_x, halves, halves},
               {zeros, zeros, zeros, ones},
               {halves, halves, halves}},
};

static const char *judge_pairs(const kb_pair *pairs, size_t count, bool is_exact) {
    kb_task ours = {.pairs = {(const kb_pair[]){{0, 1}, {1, 2}}, 2}};
    return verdict(&kb_pair_check, &ours, &(kb_task){.pairs = {pairs, count}}, &cubes, is_exact);
}

static void pairs_are_a_set_and_touching_may_go_either_way(void **unused) {
    (void)unused;
    expect(judge_pairs((kb_pair[]){{2, 1}, {1, 0}, {0, 1}}, 3, true), "");
    expect(judge_pairs((kb_pair[]){{0, 1}}, 1, false), "");
    expect(judge_pairs((kb_pair[]){{0, 1}}, 1, true), "1, 2 is missing");
    expect(judge_pairs((kb_pair[]){{1, 2}, {1, 2}}, 2, false),
           "0, 1 is missing, but the AABBs overlap by 0.5 m: (0, 0, 0) to (1, 1, 1)");
    expect(judge_pairs((kb_pair[]){{0, 1}, {3, 2}}, 2, false), "2, 3 is listed");
    expect(judge_pairs((kb_pair[]){{0, 1}, {3, 3}}, 2, false), "not two of the 4 bodies");
    expect(judge_pairs((kb_pair[]){{0, 1}, {4, 3}}, 2, false), "not two of the 4 bodies");
    expect(judge_pairs(NULL, 0, false), "0, 1 is missing");
    expect(judge_pairs(NULL, 2, false), "points at none");
}

// Either query overlaps cubes 0 and 1, and ends 0.5 mm short of cube 2.
static const char *judge_query(kb_shape shape, const uint32_t *bodies, uint32_t count) {
    kb_query query = kb_box_query(kb_v3(1, 0.5F, 0.5F), kb_v3(0.4995F, 1, 1), kb_no_rotation());
    if (shape == KB_SHAPE_SPHERE)
        query = kb_sphere_query(query.position, query.half_extents.x);
    kb_task ours = {.queries = &query,
                    .query_count = 1,
                    .overlaps = {1, (uint32_t[]){0, 2}, (uint32_t[]){0, 1}}};
    kb_task theirs = {.overlaps = {1, (uint32_t[]){0, count}, bodies}};
    return verdict(&kb_query_check, &ours, &theirs, &cubes, false);
}

static void a_query_finds_a_set(void **unused) {
    (void)unused;
    for (kb_shape shape = KB_SHAPE_SPHERE; shape <= KB_SHAPE_BOX; shape++) {
        expect(judge_query(shape, (uint32_t[]){2, 1, 0, 1}, 4), "");
        expect(judge_query(shape, (uint32_t[]){0, 2}, 2), "misses body 1");
        expect(judge_query(shape, (uint32_t[]){0, 1, 3}, 3), "lists body 3");
        expect(judge_query(shape, (uint32_t[]){0, 1, 4}, 3), "there are only 4");
        expect(judge_query(shape, NULL, 2), "kb_overlaps needs");
    }
}

// A ray along z, at a small triangle 2 m away whose edge is x = 0, and a large one at 5 m.
static const char *judge_ray(const kb_check *check, float x, float range, float distance) {
    static const kb_vec3 vertices[] = {{0, -1, 2},  {0, 1, 2},  {1, 0, 2},
                                       {-9, -9, 5}, {9, -9, 5}, {0, 9, 5}};
    float nearest = kb_min(x >= 0 ? 2 : 5, range);
    kb_task ours = {.mesh = {vertices, 6, (uint32_t[]){0, 1, 2, 3, 4, 5}, 2},
                    .rays = {1, {&x, zeros, zeros}, {zeros, zeros, ones}, .range = &range},
                    .distance = &nearest,
                    .blocked = &(bool){nearest < range}};
    kb_task theirs = {.distance = &distance, .blocked = &(bool){distance < range}};
    return verdict(check, &ours, &theirs, NULL, false);
}

static void a_hit_is_within_the_tolerance_or_grazes(void **unused) {
    (void)unused;
    const kb_check *closest = &kb_closest_hit_check, *any = &kb_any_hit_check;
    expect(judge_ray(closest, 0.5F, 9, 2.001F), "");
    expect(judge_ray(closest, 0.5F, 9, 1.999F), "");
    expect(judge_ray(closest, 0.5F, 9, 2.002F), "ray 0 hits at 2.002");
    expect(judge_ray(closest, 0.5F, 9, 1.998F), "and ours hits at 2 m: from (0.5, 0, 0)");
    expect(judge_ray(closest, 0.5F, 9, 5), "hits at 5 m");
    expect(judge_ray(closest, 0.5F, 9, INFINITY), "ray 0 misses");
    expect(judge_ray(closest, 0.5F, 9, NAN), "NaN");
    expect(judge_ray(closest, 0.5F, 9, -1), "hits at -1 m");
    expect(judge_ray(closest, 0.5F, 1, INFINITY), "");
    expect(judge_ray(closest, 0.5F, 1, 0.5F), "and ours misses");
    // On the edge, either triangle may be hit, but not the air between them, and not neither.
    expect(judge_ray(closest, 1e-6F, 9, 5), "");
    expect(judge_ray(closest, -1e-6F, 9, 2), "");
    expect(judge_ray(closest, 1e-6F, 9, 3), "hits at 3 m");
    expect(judge_ray(closest, 1e-6F, 9, 9), "misses");
    expect(judge_ray(closest, 5e-4F, 9, 5), "hits at 5 m");
    expect(judge_ray(closest, -5e-4F, 9, 2), "hits at 2 m");

    expect(judge_ray(any, 1e-6F, 4, 4), "");
    expect(judge_ray(any, -1e-6F, 4, 2), "");
    expect(judge_ray(any, 0.5F, 2.0005F, 4), "");
    expect(judge_ray(any, 0.5F, 4, 4), "is clear, and ours is blocked");
    expect(judge_ray(any, -0.5F, 4, 2), "is blocked, and ours is clear");
}

// How the variant below goes wrong.
typedef struct beam_flaw {
    float turn, stretch; // of each beam's direction, and of its first segment
    uint32_t fewer_reflections;
    const char *fault;
} beam_flaw;

static beam_flaw flaw;

static kb_status cast_with_flaw(void *state, uint32_t part) {
    (void)part;
    kb_beam_host *host = state;
    for (uint32_t i = 0; i < KB_WORKLOAD_BEAMS; i++) {
        kb_beam beam = host->beams[i];
        beam.direction.x += flaw.turn;
        beam.reflections -= flaw.fewer_reflections;
        kb_paths one;
        KB_TRY(kb_index_cast(host->index, &beam, 1, &one));
        kb_path path = one.paths[0];
        kb_vec3 points[8];
        memcpy(points, one.points + path.first, sizeof *points * path.point_count);
        points[1] = kb_add_scaled(points[1], beam.direction, flaw.stretch);
        KB_TRY(kb_set_path(host, i, (kb_path){0, path.point_count, path.hit_count}, points,
                           one.bodies + path.first));
    }
    return KB_OK;
}

static void a_path_is_checked_segment_by_segment(void **unused) {
    (void)unused;
    const kb_workload variant = {KB_BEAM_HOST, .create = kb_host_beams, .run = cast_with_flaw};
    void *state = NULL;
    assert_ok(variant.create(&(kb_workload_setup){.size = 200, .seed = 3}, &state));
    assert_ok(kb_index_hosted_field(state));
    const beam_flaw cases[] = {
        {2e-5F, 0, 0, ""}, // the last points of many paths move far more than 1 mm
        {0, 9e-4F, 0, ""},
        {0, -5e-3F, 0, "is not on the body that it names"},
        {5e-3F, 0, 0, "is not on the beam's line"},
        {0, 0, 1, "ends the path too soon"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        flaw = cases[i];
        kb_workload_result result;
        assert_ok(kb_workload_iterate(&variant, state, &result));
        expect(result.fault ? result.fault : "", cases[i].fault);
        assert_int_equal(result.checksum == 0, result.fault != NULL);
    }
    variant.destroy(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_are_a_set_and_touching_may_go_either_way),
        cmocka_unit_test(a_query_finds_a_set),
        cmocka_unit_test(a_hit_is_within_the_tolerance_or_grazes),
        cmocka_unit_test(a_path_is_checked_segment_by_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
