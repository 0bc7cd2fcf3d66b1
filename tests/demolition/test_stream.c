// The audience and the rhythm lane, without a field.
#include "play/demolition/lane.h"
#include "table.h"

#define DT 0.02F

static kb_game_rules rules;
static kb_game_log published;
static kb_audience audience;

static int start(void **state) {
    (void)state;
    rules = kb_default_game_def().rules;
    published.count = 0;
    audience = kb_make_audience(&rules, 0, 7);
    return 0;
}

static void donate(uint64_t amount) {
    published.count = 0;
    kb_audience_donate(&audience, &rules, amount, KB_FOR_BLOCKS, &published);
}

static void wait_steps(int steps) {
    for (int i = 0; i < steps; i++) {
        published.count = 0;
        kb_audience_advance(&audience, &rules, DT, &published);
    }
}

static void hype_rises_exactly_at_its_totals(void **state) {
    (void)state;
    const uint64_t totals[] = {100000, 500000, 1000000, 2000000, 3000000};
    for (uint32_t i = 0; i < KB_MAX_HYPE; i++) {
        donate(totals[i] - 1 - audience.total);
        assert_int_equal(audience.hype, i);
        assert_int_equal(published.count, 1);
        assert_true(kb_hype_progress(&audience, &rules) > 0.999F);
        donate(1);
        assert_int_equal(audience.hype, i + 1);
        assert_int_equal(published.events[1].kind, KB_GAME_HYPE_ROSE);
        assert_float_equal(rules.multipliers[i + 1], 1.3F + 0.3F * (float)i, 1e-6);
    }
    donate(50000000);
    assert_int_equal(audience.hype, KB_MAX_HYPE);
    assert_int_equal(audience.donation_count, KB_FEED_LENGTH);
    assert_int_equal(audience.donations[KB_FEED_LENGTH - 1].amount, 50000000);
}

static void viewers_ease_all_the_way(void **state) {
    (void)state;
    donate(10000000); // the target is 1,200 + 5 × 800 + 200
    wait_steps(100);
    assert_float_equal(audience.viewers, 5400 - 4200 * pow(0.99, 100), 8);
    wait_steps(1500);
    // Whole numbers would have stalled up to 50 short.
    assert_float_equal(audience.viewers, 5400, 8);
}

static void each_pool_has_lines_of_its_own(void **state) {
    (void)state;
    const char *lines[8][40];
    for (uint32_t pool = 0; pool < 8; pool++) {
        kb_comment_pool kind = pool < 5 ? KB_COMMENTS_STAGE : (kb_comment_pool)(pool - 4);
        for (uint32_t i = 0; i < 40; i++) {
            audience.index_in_rank = pool % KB_STAGES_PER_RANK;
            published.count = 0;
            kb_audience_comment(&audience, kind, &published);
            lines[pool][i] = audience.comments[audience.comment_count - 1].text;
            for (uint32_t back = 1; back < KB_FEED_LENGTH && back <= i; back++)
                assert_ptr_not_equal(lines[pool][i], lines[pool][i - back]);
            for (uint32_t other = 0; other < 40 * pool; other++)
                assert_string_not_equal(lines[pool][i], lines[other / 40][other % 40]);
        }
    }
    audience.comment_count = 0;
    wait_steps(500);
    assert_in_range(audience.comment_count, 5, KB_FEED_LENGTH);
}

static void breaking_pays_more_at_high_hype(void **state) {
    (void)state;
    kb_audience_reward(&audience, &rules, 2, 0, &published);
    assert_in_range(audience.total, 24000, 36000);
    donate(2000000);
    kb_audience_reward(&audience, &rules, 0, 1, &published);
    assert_in_range(audience.donations[2].amount, 240000, 360000);
    assert_int_equal(audience.comments[0].pool, KB_COMMENTS_CORE);
}

// Returns the reward for a press with one note on the lane.
static uint64_t press(kb_lane *lane, float position, uint32_t multiplier) {
    uint64_t before = audience.total;
    lane->note_count = 1;
    lane->notes[0] = (kb_note){1, position, multiplier};
    published.count = 0;
    kb_lane_press(lane, &rules, &audience, &published);
    return audience.total - before;
}

static void presses_are_judged_by_distance(void **state) {
    (void)state;
    const struct {
        float distance;
        kb_judgement judgement;
        uint64_t reward;
    } rows[] = {{0, KB_BUZZ, 4000}, {15, KB_BUZZ, 4000},    {15.1F, KB_HOT, 3000},
                {30, KB_HOT, 3000}, {30.1F, KB_NICE, 2000}, {50, KB_NICE, 2000},
                {50.1F, KB_MISS, 0}};
    for (uint32_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        kb_lane lane = {.combo = 2};
        bool missed = rows[i / 2].judgement == KB_MISS;
        assert_int_equal(press(&lane, i % 2 ? rows[i / 2].distance : -rows[i / 2].distance, 1),
                         rows[i / 2].reward);
        assert_int_equal(published.events[0].judged.judgement, rows[i / 2].judgement);
        assert_int_equal(lane.combo, missed ? 0 : 3);
        assert_int_equal(lane.note_count, missed);
    }
}

static void combos_multiply_and_bring_a_dance(void **state) {
    (void)state;
    rules.note_reward = 333;
    kb_lane lane = {0};
    for (uint32_t combo = 1; combo <= 31; combo++) {
        assert_int_equal(press(&lane, 20, 5), 333 * 5 * (1 + combo / 5) * 3 / 2);
        assert_int_equal(audience.comment_count, combo / 10);
    }
    assert_int_equal(audience.comments[2].pool, KB_COMMENTS_DANCE);
}

static void advance(kb_lane *lane, uint32_t hype) {
    published.count = 0;
    kb_lane_advance(lane, &rules, hype, DT, &published);
}

static void a_note_that_slips_past_ends_the_combo(void **state) {
    (void)state;
    kb_lane lane = {.combo = 9, .until = 100, .note_count = 1, .notes = {{1, -40, 1}}};
    advance(&lane, 0);
    assert_float_equal(lane.notes[0].position, -46, 1e-4);
    assert_int_equal(lane.combo, 9);
    advance(&lane, 0);
    assert_int_equal(lane.combo, 0);
    assert_int_equal(lane.judged[KB_MISS], 1);
    assert_int_equal(lane.note_count, 0);
}

typedef struct census {
    uint32_t phrases[4], notes[4][KB_BARS_PER_PHRASE], precious[4], slots;
} census;

static census listen(uint32_t hype, uint32_t minutes) {
    census heard = {0};
    kb_lane lane = {.random = {hype}};
    for (uint32_t step = 0; step < 3000 * minutes; step++) {
        uint32_t slot = lane.slot, made = lane.made;
        advance(&lane, hype);
        heard.slots += lane.slot != slot;
        heard.phrases[lane.phrase] += slot == 0 && lane.slot == 1;
        if (lane.made > made) {
            heard.notes[lane.phrase][slot / KB_SLOTS_PER_BAR]++;
            heard.precious[lane.phrase] += lane.notes[lane.note_count - 1].multiplier > 1;
        }
    }
    return heard;
}

static double notes_in(const census *heard, kb_phrase phrase) {
    const uint32_t *bars = heard->notes[phrase];
    return bars[0] + bars[1] + bars[2] + bars[3];
}

static void tempo_and_phrases_follow_the_hype(void **state) {
    (void)state;
    for (uint32_t hype = 0; hype <= KB_MAX_HYPE; hype++)
        assert_float_equal(listen(hype, 1).slots / 2.0, 130 + 12 * hype, 1);
    census low = listen(0, 15), high = listen(KB_MAX_HYPE, 15);
    for (int phrase = KB_PHRASE_REST; phrase < KB_PHRASE_CLIMAX; phrase++) {
        assert_true(low.phrases[KB_PHRASE_REST] > low.phrases[phrase + 1]);
        assert_true(high.phrases[KB_PHRASE_CLIMAX] > high.phrases[phrase]);
    }
}

static void phrases_have_their_shapes(void **state) {
    (void)state;
    census heard = listen(2, 30);
    double density[4], precious[4];
    for (kb_phrase phrase = 0; phrase < 4; phrase++) {
        density[phrase] = notes_in(&heard, phrase) / heard.phrases[phrase] / KB_BARS_PER_PHRASE;
        precious[phrase] = heard.precious[phrase] / notes_in(&heard, phrase);
    }
    assert_float_equal(density[KB_PHRASE_REST], 1.25, 0.2);
    assert_float_equal(density[KB_PHRASE_ACTIVE], 3.5, 0.3);
    assert_float_equal(density[KB_PHRASE_CLIMAX], 6, 0.3);
    assert_true(precious[KB_PHRASE_CLIMAX] > 1.5 * precious[KB_PHRASE_ACTIVE]);
    // The last phrase may be cut short.
    for (uint32_t bar = 0; bar < KB_BARS_PER_PHRASE; bar++)
        assert_in_range(heard.notes[KB_PHRASE_BUILD_UP][bar],
                        (bar + 1) * (heard.phrases[KB_PHRASE_BUILD_UP] - 1),
                        (bar + 1) * heard.phrases[KB_PHRASE_BUILD_UP]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(hype_rises_exactly_at_its_totals, start),
        cmocka_unit_test_setup(viewers_ease_all_the_way, start),
        cmocka_unit_test_setup(each_pool_has_lines_of_its_own, start),
        cmocka_unit_test_setup(breaking_pays_more_at_high_hype, start),
        cmocka_unit_test_setup(presses_are_judged_by_distance, start),
        cmocka_unit_test_setup(combos_multiply_and_bring_a_dance, start),
        cmocka_unit_test_setup(a_note_that_slips_past_ends_the_combo, start),
        cmocka_unit_test_setup(tempo_and_phrases_follow_the_hype, start),
        cmocka_unit_test_setup(phrases_have_their_shapes, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
