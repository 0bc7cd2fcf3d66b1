// kb_world_run_frame and its observer, on the tiles of world.frame.
#include "testing.h"

#include "workloads/families.h"
#include "workloads/tiles.h"

#include <kinebench/kinebench.h>
#include <stdatomic.h>

enum {
    BODIES = 300,
    FRAMES = 40,
};

// When each phase last began and ended, on a clock that every call advances.
typedef struct diary {
    atomic_uint clock;
    uint32_t began[KB_PHASE_COUNT], ended[KB_PHASE_COUNT], runs[KB_PHASE_COUNT];
    uint32_t worker[KB_PHASE_COUNT];
} diary;

static void note_begin(void *self, kb_phase phase, uint32_t worker) {
    diary *d = self;
    d->began[phase] = ++d->clock;
    d->worker[phase] = worker;
}

static void note_end(void *self, kb_phase phase, uint32_t worker) {
    diary *d = self;
    d->ended[phase] = ++d->clock;
    d->runs[phase] += d->worker[phase] == worker;
}

// Its beams look further back than the world keeps BVHs for, so each cast must replace some.
static kb_world *tiles_on(kb_runtime runtime) {
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime;
    def.history = 14;
    kb_world *world = NULL;
    assert_ok(kb_world_create(&def, &world));
    assert_ok(kb_add_tiles(world, BODIES, 3));
    kb_emitter_def emitter = kb_default_emitter_def(), stored;
    emitter.beam.origin = kb_v3(-8, 9, -20);
    for (kb_beam_id id; emitter.beam.rewind < def.history; emitter.beam.rewind++) {
        assert_ok(kb_world_add_beams(world, &emitter, 1, &id));
        assert_ok(kb_world_get_beams(world, &id, 1, &stored));
        assert_memory_equal(&stored, &emitter, sizeof stored);
    }
    return world;
}

static uint64_t checksum_of(const kb_world *world, const kb_frame_result *found) {
    uint64_t sum = kb_checksum_overlaps(kb_world_checksum(world), &found->overlaps);
    sum = kb_checksum_paths(sum, &found->paths);
    return kb_checksum(sum, found->pairs.pairs, found->pairs.count * sizeof(kb_pair));
}

static void a_frame_gives_the_bits_of_the_separate_calls(void **unused) {
    (void)unused;
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 3}, &pool));
    kb_world *whole = tiles_on((kb_runtime){.scheduler = kb_pool_scheduler(pool)});
    kb_world *apart = tiles_on((kb_runtime){0});
    diary d = {0};
    assert_ok(kb_world_set_observer(whole, &(kb_observer){note_begin, note_end, &d}));
    kb_query queries[BODIES / KB_BODIES_PER_QUERY];
    kb_frame_def def = {true, queries, kb_tile_query_count(BODIES), true, KB_ALL_LAYERS};
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        kb_generate_tile_queries(queries, BODIES, 3, frame);
        kb_frame_result got, expected;
        assert_ok(kb_world_run_frame(whole, &def, &got));
        assert_ok(kb_world_step(apart));
        assert_ok(kb_world_query(apart, queries, def.query_count, &expected.overlaps));
        assert_ok(kb_world_cast_stored(apart, &expected.paths));
        assert_ok(kb_world_find_pairs(apart, KB_ALL_LAYERS, &expected.pairs));
        assert_int_equal(checksum_of(whole, &got), checksum_of(apart, &expected));

        for (int phase = 0; phase < KB_PHASE_COUNT; phase++)
            assert_int_equal(d.runs[phase], frame + 1);
        for (int phase = 1; phase <= KB_PHASE_QUERIES; phase++)
            assert_true(d.ended[phase - 1] < d.began[phase]);
        assert_true(d.ended[KB_PHASE_INDEX] < d.began[KB_PHASE_BEAMS]);
        assert_true(d.ended[KB_PHASE_WALLS] < d.began[KB_PHASE_PAIRS]);
    }
    kb_world_destroy(whole);
    kb_world_destroy(apart);
    kb_pool_destroy(pool);
}

static void only_what_is_asked_for_runs(void **unused) {
    (void)unused;
    kb_world *world = tiles_on((kb_runtime){0});
    diary d = {0};
    assert_ok(kb_world_set_observer(world, &(kb_observer){note_begin, note_end, &d}));
    kb_frame_result found;
    assert_ok(kb_world_run_frame(world, &(kb_frame_def){0}, &found));
    assert_int_equal(d.clock, 0);
    assert_ok(kb_world_step(world));
    assert_ok(kb_world_run_frame(world, &(kb_frame_def){.step = true}, &found));
    for (int phase = 0; phase < KB_PHASE_COUNT; phase++) {
        assert_int_equal(d.runs[phase], phase < KB_PHASE_INDEX ? 2 : 0);
        assert_non_null(kb_phase_name((kb_phase)phase));
    }
    assert_int_equal(found.paths.count + found.overlaps.count + found.pairs.count, 0);

    kb_query bad = kb_sphere_query(kb_v3(NAN, 0, 0), 1);
    kb_frame_def def = {.queries = &bad, .query_count = 1, .beams = true};
    assert_int_equal(kb_world_run_frame(world, &def, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(found.paths.count, 0);
    def.queries = NULL;
    assert_int_equal(kb_world_run_frame(world, &def, &found), KB_INVALID_ARGUMENT);
    assert_int_equal(kb_world_run_frame(NULL, &def, &found), KB_INVALID_ARGUMENT);
    assert_null(kb_phase_name(KB_PHASE_COUNT));
    kb_world_destroy(world);
}

static void the_workload_shows_its_frames_and_nothing_else(void **unused) {
    (void)unused;
    const kb_workload *workload = kb_find_workload("world.frame");
    diary d = {0};
    kb_workload_setup setup = {.size = 20, .observer = {note_begin, note_end, &d}};
    kb_workload_result result;
    void *state = NULL;
    assert_true(workload->frames);
    assert_ok(workload->create(&setup, &state));
    for (int i = 0; i < 2; i++)
        assert_ok(kb_workload_iterate(workload, state, &result));
    for (int phase = 0; phase < KB_PHASE_PAIRS; phase++)
        assert_int_equal(d.runs[phase], 2 * workload->parts);
    workload->destroy(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_gives_the_bits_of_the_separate_calls),
        cmocka_unit_test(only_what_is_asked_for_runs),
        cmocka_unit_test(the_workload_shows_its_frames_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
