// The writer, the reader, and the workloads on what was read.
#include "capture/file.h"
#include "common/input.h"
#include "promises/frozen/recorder.h"
#include "workloads/mesh_rays.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

// It needs those above.
#include <cmocka.h>

bool record_game_in_cpp(FILE *stream);

typedef struct recording {
    char *bytes;
    size_t size;
    FILE *stream;
    kb_capture_writer writer;
} recording;

static void start(recording *r) {
    r->stream = open_memstream(&r->bytes, &r->size);
    assert_true(kb_capture_open_stream(&r->writer, r->stream));
}

static bool finish(recording *r, kb_capture_file *file, kb_error *error) {
    assert_true(kb_capture_close(&r->writer));
    fclose(r->stream);
    bool read = kb_parse_capture("a/my game.kbcap", r->bytes, r->size, &kb_heap, file, error);
    free(r->bytes);
    return read;
}

static kb_file_text read_file(const char *path) {
    kb_file_text text;
    kb_error error;
    assert_true(kb_read_input(path, &text, &error));
    return text;
}

static void assert_says(const kb_error *error, const char *words) {
    if (!strstr(error->text, words))
        fail_msg("\"%s\" lacks \"%s\"", error->text, words);
}

static void both_languages_write_the_frozen_file(void **state) {
    (void)state;
    kb_file_text frozen = read_file(KB_FROZEN "game.kbcap");
    char path[] = "capture-XXXXXX";
    FILE *stream = fdopen(mkstemp(path), "wb");
    for (int language = 0; language < 2; language++) {
        assert_true(language ? record_game_at(path)
                             : record_game_in_cpp(stream) && !fclose(stream));
        kb_file_text written = read_file(path);
        assert_int_equal(written.size, frozen.size);
        assert_memory_equal(written.bytes, frozen.bytes, frozen.size);
        free(written.bytes);
    }
    unlink(path);
    free(frozen.bytes);
}

static void a_failed_writer_does_nothing(void **state) {
    (void)state;
    kb_capture_writer writer;
    assert_false(kb_capture_open(&writer, KB_FROZEN "no such folder/game.kbcap"));
    assert_false(record_game(&writer));

    // At the limit it stops, and what it has written can still be read.
    recording r;
    start(&r);
    const float point[3] = {0};
    kb_capture_box(&r.writer, 0, point, point);
    assert_true(kb_capture_end_frame(&r.writer));
    r.writer.bytes = KB_CAPTURE_MAX_BYTES - 20;
    assert_false(record_game(&r.writer));
    fclose(r.stream);
    kb_capture_file file;
    kb_error error;
    assert_true(kb_parse_capture("full", r.bytes, r.size, &kb_heap, &file, &error));
    assert_int_equal(file.capture.frame_count, 1);
    assert_says(&file.warnings.lines[0], "never closed");
    kb_free_capture(&kb_heap, &file);
    free(r.bytes);
}

// A copy of exactly that size, so that a sanitizer sees any read past it.
static bool parse_start(const kb_file_text *text, size_t size, size_t zeros, kb_capture_file *file,
                        kb_error *error) {
    char *bytes = calloc(size + zeros ? size + zeros : 1, 1);
    assert_non_null(bytes);
    memcpy(bytes, text->bytes, size);
    bool read = kb_parse_capture("cut", bytes, size + zeros, &kb_heap, file, error);
    free(bytes);
    return read;
}

static void a_closed_file_must_be_whole_and_an_open_one_need_not(void **state) {
    (void)state;
    kb_file_text game = read_file(KB_FROZEN "game.kbcap");
    kb_capture_file file;
    kb_error error;
    for (size_t size = 1; size < game.size; size++) {
        assert_false(parse_start(&game, size, 0, &file, &error));
        assert_says(&error, "cut: truncated");
    }
    assert_false(parse_start(&game, game.size, 4, &file, &error));
    assert_says(&error, "damaged");

    memset(game.bytes + 12, 0, 4);
    const size_t ends[2] = {game.size - 68, game.size - 4}; // of the frames
    for (size_t size = 16; size <= game.size; size++) {
        uint32_t whole = (size >= ends[0]) + (size >= ends[1]);
        assert_int_equal(parse_start(&game, size, 0, &file, &error), whole > 0);
        assert_int_equal(file.capture.frame_count, whole);
        assert_int_equal(file.warnings.count, whole > 0 && size < game.size);
        kb_free_capture(&kb_heap, &file);
    }
    assert_true(parse_start(&game, ends[0] + 10, 4096, &file, &error)); // as after a power cut
    assert_int_equal(file.capture.frame_count, 1);
    assert_int_equal(file.capture.most_boxes, 2);
    kb_free_capture(&kb_heap, &file);
    free(game.bytes);
}

static void damage_is_named(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint32_t word;
        const char *message;
    } cases[] = {
        {0, 0x474E5089, "not a capture"},
        {8, 2, "has version 2"},
        {12, KB_CAPTURE_MAX_BYTES + 1, "past the limit of 1 GiB"},
        {16, 99, "damaged at byte 16: no record has the tag 99"},
        {20, UINT32_MAX, "damaged at byte 16"},
        {40, 0x7FC00000, "mesh 0: vertex 1: a number is NaN"},
        {88, 4, "mesh 0: triangle 1: there is no vertex 4"},
        {308, KB_CAPTURE_END_OF_FILE, "ends inside a frame"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kb_file_text game = read_file(KB_FROZEN "game.kbcap");
        for (size_t byte = 0; byte < 4; byte++)
            game.bytes[cases[i].offset + byte] = (char)(cases[i].word >> 8 * byte);
        kb_capture_file file;
        kb_error error;
        assert_false(parse_start(&game, game.size, 0, &file, &error));
        assert_says(&error, cases[i].message);
        free(game.bytes);
    }
}

static void unusable_items_are_left_out_with_a_warning(void **state) {
    (void)state;
    const float zero[3] = {0}, one[3] = {1, 1, 1}, vast[3] = {0, 1e18F, 0}, nan[3] = {0, 0, NAN};
    recording r;
    start(&r);
    kb_capture_end_frame(&r.writer);
    kb_capture_box(&r.writer, 5, one, zero);
    kb_capture_box(&r.writer, 6, zero, vast);
    kb_capture_box(&r.writer, 7, zero, one);
    kb_capture_ray(&r.writer, one, zero, 1);
    kb_capture_ray(&r.writer, nan, one, 1);
    kb_capture_sight_ray(&r.writer, one, one, -1);
    kb_capture_ray(&r.writer, one, vast, INFINITY);
    kb_capture_sphere_query(&r.writer, one, -1);
    kb_capture_box_query(&r.writer, one, nan);
    kb_capture_file file;
    kb_error error;
    assert_true(finish(&r, &file, &error));
    assert_string_equal(file.capture.name, "my_game");
    assert_says(&file.warnings.lines[0],
                "left out 7 unusable items; the first is the box with the id 5 in frame 1");
    assert_says(&file.warnings.lines[1], "the rays are not timed");
    const kb_capture_frame *frame = &file.capture.frames[1];
    assert_true(frame->boxes.count == 1 && frame->ids[0] == 7 && frame->rays.count == 1);
    assert_true(frame->rays.direction[1][0] == 1 && frame->rays.range[0] == 4e6F);
    assert_int_equal(kb_capture_size(&file.capture, "beams.level"), 0);
    kb_free_capture(&kb_heap, &file);
}

enum {
    FRAMES = 6,
    ITEMS = 150, // of each kind, at most, in a frame
};

// Coordinates are whole numbers, so boxes often just touch, and the oracles are exact.
typedef struct game {
    kb_vec3 vertices[3 * ITEMS];
    uint32_t indices[3 * ITEMS];
    float low[FRAMES][ITEMS][3], high[FRAMES][ITEMS][3];
    float point[FRAMES][ITEMS][3]; // where the queries are and the rays start
    kb_vec3 direction[FRAMES][ITEMS];
} game;

static uint32_t items_in(uint32_t frame) {
    return frame * 97 % ITEMS;
}

// Even queries are spheres of radius 2, and odd ones are cubes around those.
static void record_random_game(game *g, kb_capture_writer *writer) {
    kb_random random = {16};
    for (uint32_t i = 0; i < 3 * ITEMS; i++) {
        g->vertices[i] = kb_scale(kb_random_direction(&random), 25);
        g->indices[i] = i;
    }
    kb_capture_mesh(writer, &g->vertices[0].x, 3 * ITEMS, g->indices, ITEMS);
    for (uint32_t f = 0; f < FRAMES; f++) {
        for (uint32_t i = 0; i < items_in(f); i++) {
            for (int axis = 0; axis < 3; axis++) {
                g->low[f][i][axis] = (float)kb_random_below(&random, 16);
                g->high[f][i][axis] = g->low[f][i][axis] + (float)kb_random_below(&random, 4);
                g->point[f][i][axis] = (float)kb_random_below(&random, 16);
            }
            kb_vec3 d = g->direction[f][i] = kb_random_direction(&random);
            const float direction[3] = {4 * d.x, 4 * d.y, 4 * d.z};
            kb_capture_box(writer, i, g->low[f][i], g->high[f][i]);
            kb_capture_ray(writer, g->point[f][i], direction, 3);
            kb_capture_sight_ray(writer, g->point[f][i], direction, 3);
            if (i % 2)
                kb_capture_box_query(writer, g->point[f][i], (float[]){2, 2, 2});
            else
                kb_capture_sphere_query(writer, g->point[f][i], 2);
        }
        kb_capture_end_frame(writer);
    }
}

static void check_pairs(const game *g, uint32_t f, const kb_task *task) {
    size_t found = 0;
    for (uint32_t a = 0; a < items_in(f); a++)
        for (uint32_t b = a + 1; b < items_in(f); b++) {
            bool touch = true;
            for (int axis = 0; axis < 3; axis++)
                touch &= g->low[f][a][axis] <= g->high[f][b][axis] &&
                         g->low[f][b][axis] <= g->high[f][a][axis];
            assert_true(!touch || (found < task->pairs.count && task->pairs.pairs[found].a == a &&
                                   task->pairs.pairs[found].b == b));
            found += touch;
        }
    assert_int_equal(found, task->pairs.count);
}

static void check_query(const game *g, uint32_t f, uint32_t query, const kb_overlaps *overlaps) {
    uint32_t found = overlaps->first[query];
    for (uint32_t box = 0; box < items_in(f); box++) {
        float squared = 0, most = 0;
        for (int axis = 0; axis < 3; axis++) {
            float at = g->point[f][query][axis];
            float gap = at - kb_clamp(at, g->low[f][box][axis], g->high[f][box][axis]);
            squared += gap * gap;
            most = kb_max(most, gap * gap);
        }
        if ((query % 2 ? most : squared) <= 4)
            assert_int_equal(overlaps->bodies[found++], box);
    }
    assert_int_equal(found, overlaps->first[query + 1]);
}

static void check_ray(const game *g, uint32_t f, uint32_t ray, const kb_task *task) {
    const float *from = g->point[f][ray];
    kb_mesh level = {g->vertices, 3 * ITEMS, g->indices, ITEMS};
    kb_hit_interval hit = kb_brute_force_hit(&level, kb_v3(from[0], from[1], from[2]),
                                             g->direction[f][ray], 3, 1e-4F);
    if (task->blocked) {
        assert_true(task->blocked[ray] ? !isinf(hit.least) : isinf(hit.most));
        return;
    }
    float distance = task->distance[ray] < 3 ? task->distance[ray] : INFINITY;
    assert_true(distance >= hit.least && distance <= hit.most);
}

static void check_workload(const game *g, const kb_capture *capture, const char *name) {
    kb_workload workload = kb_fit_to_capture(kb_captured_workload(name), capture);
    kb_workload_setup setup = {.size = kb_capture_size(capture, name), .capture = capture};
    void *state = NULL;
    assert_int_equal(workload.create(&setup, &state), KB_OK);
    assert_true(!workload.build || workload.build(state) == KB_OK);
    assert_int_equal(workload.parts, FRAMES);
    for (uint32_t f = 0; f < FRAMES; f++) {
        kb_workload_result result = {0};
        assert_true(!workload.prepare || workload.prepare(state, f) == KB_OK);
        assert_int_equal(workload.run(state, f), KB_OK);
        assert_int_equal(workload.digest(state, f, &result), KB_OK);
        assert_int_equal(result.items, items_in(f));
        kb_task task = workload.get_task(state, f);
        if (workload.task_kind == KB_TASK_PAIRS)
            check_pairs(g, f, &task);
        for (uint32_t i = 0; i < task.query_count; i++)
            check_query(g, f, i, &task.overlaps);
        for (uint32_t i = 0; i < task.rays.count; i++)
            check_ray(g, f, i, &task);
    }
    workload.destroy(state);
}

static void the_workloads_agree_with_brute_force(void **state) {
    (void)state;
    static game g;
    recording r;
    start(&r);
    record_random_game(&g, &r.writer);
    kb_capture_file file;
    kb_error error;
    assert_true(finish(&r, &file, &error));
    assert_int_equal(file.warnings.count, 0);
    const char *const names[] = {"overlap.pairs", "overlap.query", "beams.level", "beams.sight"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        check_workload(&g, &file.capture, names[i]);
    kb_free_capture(&kb_heap, &file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_languages_write_the_frozen_file),
        cmocka_unit_test(a_failed_writer_does_nothing),
        cmocka_unit_test(a_closed_file_must_be_whole_and_an_open_one_need_not),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(unusable_items_are_left_out_with_a_warning),
        cmocka_unit_test(the_workloads_agree_with_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
