#include "play/demolition/lane.h"

#include <string.h>

#define PHRASES 4
#define DANCE_STEP 10

// By hype and phrase, in tenths.
static const uint8_t phrase_odds[KB_MAX_HYPE + 1][PHRASES] = {
    {5, 3, 2, 0}, {4, 3, 2, 1}, {2, 4, 2, 2}, {1, 3, 3, 3}, {1, 2, 2, 5}, {0, 1, 2, 7}};

static kb_phrase draw_phrase(kb_random *random, uint32_t hype) {
    uint32_t draw = kb_random_below(random, 10), phrase = 0;
    for (; draw >= phrase_odds[hype][phrase]; phrase++)
        draw -= phrase_odds[hype][phrase];
    return (kb_phrase)phrase;
}

// Returns a bit for each slot that has a note. The even bits are the beats: 0x55 is all four beats,
// and 0xAA the four slots between them.
static uint32_t draw_bar(kb_random *random, kb_phrase phrase, uint32_t bar) {
    static const uint8_t build_up[KB_BARS_PER_PHRASE] = {0x01, 0x11, 0x51, 0x55};
    uint32_t bits = kb_random_below(random, 1U << KB_SLOTS_PER_BAR);
    switch (phrase) {
    case KB_PHRASE_REST:
        return 0x01U | (bar % 2 ? bits & 0x10U : 0);
    case KB_PHRASE_ACTIVE:
        return 0x11U | (bits & 0x46U);
    case KB_PHRASE_BUILD_UP:
        return build_up[bar];
    default:
        return 0x55U | (bits & 0xAAU);
    }
}

static uint32_t draw_multiplier(kb_random *random, kb_phrase phrase) {
    uint32_t percent = kb_random_below(random, 100);
    bool climax = phrase == KB_PHRASE_CLIMAX;
    if (percent < (climax ? 20 : 5))
        return 5;
    return percent < (climax ? 55 : 25) ? 2 : 1;
}

// `late` is how far a note on this slot has moved already.
static void play_slot(kb_lane *lane, uint32_t hype, float late) {
    if (lane->slot == 0)
        lane->phrase = draw_phrase(&lane->random, hype);
    uint32_t slot = lane->slot % KB_SLOTS_PER_BAR;
    if (slot == 0)
        lane->bar = draw_bar(&lane->random, lane->phrase, lane->slot / KB_SLOTS_PER_BAR);
    lane->slot = (lane->slot + 1) % (KB_SLOTS_PER_BAR * KB_BARS_PER_PHRASE);
    if (!(lane->bar >> slot & 1U) || lane->note_count == KB_MAX_NOTES)
        return;
    uint32_t multiplier = draw_multiplier(&lane->random, lane->phrase);
    lane->notes[lane->note_count++] = (kb_note){++lane->made, KB_LANE_LENGTH - late, multiplier};
}

static void remove_note(kb_lane *lane, uint32_t index) {
    lane->note_count--;
    memmove(&lane->notes[index], &lane->notes[index + 1],
            (lane->note_count - index) * sizeof(kb_note));
}

static void record(kb_lane *lane, kb_judgement judgement, kb_game_log *log) {
    lane->judged[judgement]++;
    lane->combo = judgement == KB_MISS ? 0 : lane->combo + 1;
    if (lane->combo > lane->best_combo)
        lane->best_combo = lane->combo;
    kb_publish(log, (kb_game_event){.kind = KB_GAME_JUDGED, .judged = {judgement, lane->combo}});
}

void kb_lane_advance(kb_lane *lane, const kb_game_rules *rules, uint32_t hype, float dt,
                     kb_game_log *log) {
    for (uint32_t i = 0; i < lane->note_count; i++)
        lane->notes[i].position -= rules->note_speed * dt;
    while (lane->note_count > 0 && lane->notes[0].position < -rules->windows[KB_NICE]) {
        remove_note(lane, 0);
        record(lane, KB_MISS, log);
    }
    float slots_a_second = kb_tempo(rules, hype) / 30;
    lane->until -= kb_min(slots_a_second * dt, KB_MAX_NOTES);
    while (lane->until <= 0) {
        play_slot(lane, hype, -lane->until / slots_a_second * rules->note_speed);
        lane->until += 1;
    }
}

static kb_judgement judge(const kb_game_rules *rules, float distance) {
    uint32_t judgement = KB_BUZZ;
    while (judgement < KB_MISS && distance > rules->windows[judgement])
        judgement++;
    return (kb_judgement)judgement;
}

void kb_lane_press(kb_lane *lane, const kb_game_rules *rules, kb_audience *audience,
                   kb_game_log *log) {
    uint32_t nearest = 0;
    float distance = INFINITY;
    for (uint32_t i = 0; i < lane->note_count; i++) {
        if (fabsf(lane->notes[i].position) < distance) {
            distance = fabsf(lane->notes[i].position);
            nearest = i;
        }
    }
    kb_judgement judgement = judge(rules, distance);
    record(lane, judgement, log);
    if (judgement == KB_MISS)
        return;
    uint32_t streak = 1 + (rules->combo_step ? lane->combo / rules->combo_step : 0);
    double reward = (double)rules->note_reward * lane->notes[nearest].multiplier * streak *
                    rules->bonuses[judgement];
    remove_note(lane, nearest);
    kb_audience_donate(audience, rules, (uint64_t)fmin(reward, 0x1p63), KB_FOR_NOTE, log);
    if (lane->combo % DANCE_STEP == 0)
        kb_audience_comment(audience, KB_COMMENTS_DANCE, log);
}
