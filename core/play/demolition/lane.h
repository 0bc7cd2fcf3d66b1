// The rhythm lane: it composes notes, moves them to the mark, and judges presses. A plain value.
#pragma once

#include "play/demolition/audience.h"

#define KB_SLOTS_PER_BAR 8 // a note falls on a beat, or halfway between two
#define KB_BARS_PER_PHRASE 4

typedef struct kb_lane {
    kb_random random;
    kb_phrase phrase;
    uint32_t slot; // the next one, counted through the phrase
    uint32_t bar;  // a bit for each slot of this bar that has a note
    float until;   // slots until the next one
    uint32_t made; // notes so far
    uint32_t combo, best_combo;
    uint32_t judged[KB_MISS + 1];
    uint32_t note_count;
    kb_note notes[KB_MAX_NOTES];
} kb_lane;

static inline float kb_tempo(const kb_game_rules *rules, uint32_t hype) {
    return rules->tempo + rules->tempo_per_hype * (float)hype;
}

void kb_lane_advance(kb_lane *lane, const kb_game_rules *rules, uint32_t hype, float dt,
                     kb_game_log *log);

// Judges a press against the nearest note, and has the audience pay for it.
void kb_lane_press(kb_lane *lane, const kb_game_rules *rules, kb_audience *audience,
                   kb_game_log *log);
