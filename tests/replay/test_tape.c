// The tape's bytes, against ones worked out by hand, and thinning against recording less.
#include "output/replay/tape.h"
#include "testing.h"

#include <math.h>

typedef struct row {
    double whole, quarters;
} row;

static const kb_column columns[] = {{"whole", offsetof(row, whole), 1},
                                    {"quarters", offsetof(row, quarters), 4}};
static const kb_table tables[] = {{"first", columns, 2}, {"second", columns, 2}};

static void a_frame_holds_only_what_changed(void **state) {
    (void)state;
    kb_tape tape = kb_make_tape(tables, 1);
    kb_tape_add(&tape, 0, &(row){3, -0.26});
    kb_tape_add(&tape, 0, &(row){100, NAN});
    kb_tape_end_frame(&tape);
    kb_tape_add(&tape, 0, &(row){3, -0.24});
    kb_tape_add(&tape, 0, &(row){100, 1});
    kb_tape_end_frame(&tape);
    const uint8_t expected[] = {2, 6, 200, 1, 1, 0, 1, 2, 0, 3, 8};
    assert_int_equal(tape.bytes.count, sizeof expected);
    assert_memory_equal(tape.bytes.at, expected, sizeof expected);

    json_t *json = kb_tape_json(&tape);
    assert_string_equal(json_string_value(json_object_get(json, "bytes")), "AgbIAQEAAQIAAwg=");
    json_decref(json);
    kb_tape_free(&tape);
}

// Rows come and go, a third of the values stay still, and some are past the largest.
static void add_frame(kb_tape *tape, uint32_t frame) {
    for (uint32_t table = 0; table < 2; table++)
        for (uint32_t i = 0; i < (frame * 7 + table) % 11; i++)
            kb_tape_add(tape, table,
                        &(row){i % 3 ? sin(frame + i) * pow(100, i) : i, cos(frame * i) * 50});
    kb_tape_end_frame(tape);
}

static void halving_equals_recording_every_second_frame(void **state) {
    (void)state;
    for (uint32_t trial = 0; trial < 40; trial++) {
        uint32_t frames = 1 + trial / 2;
        bool keep_last = trial % 2;
        kb_tape halved = kb_make_tape(tables, 2), sparse = kb_make_tape(tables, 2);
        for (uint32_t frame = 0; frame < frames; frame++) {
            add_frame(&halved, frame);
            if (frame % 2 == 0 || (keep_last && frame == frames - 1))
                add_frame(&sparse, frame);
        }
        kb_tape_halve(&halved, keep_last);
        add_frame(&halved, 100);
        add_frame(&sparse, 100);
        assert_int_equal(halved.frames, sparse.frames);
        assert_int_equal(halved.bytes.count, sparse.bytes.count);
        assert_memory_equal(halved.bytes.at, sparse.bytes.at, sparse.bytes.count);
        kb_tape_free(&halved);
        kb_tape_free(&sparse);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_holds_only_what_changed),
        cmocka_unit_test(halving_equals_recording_every_second_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
