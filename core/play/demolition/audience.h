// The simulated live audience: its donations, hype, viewer count and comments. A plain value.
#pragma once

#include <kinebench/demolition.h>

// An input gives rise to 4 events at most, a missed note to 1, and the rest of a step to
// a few.
#define KB_MAX_GAME_EVENTS (4 * KB_MAX_GAME_INPUTS + KB_MAX_NOTES + 16)

typedef struct kb_game_log {
    uint32_t count;
    kb_game_event events[KB_MAX_GAME_EVENTS];
} kb_game_log;

static inline void kb_publish(kb_game_log *log, kb_game_event event) {
    log->events[log->count++] = event;
}

typedef struct kb_audience {
    kb_random random;
    uint32_t index_in_rank; // of the stage in its rank, from 0
    uint64_t total;
    uint32_t hype;
    float viewers; // a whole number would stall: one step's easing is often under a half
    float quiet;   // seconds until the next idle comment
    uint32_t comment_count, donation_count;
    kb_comment comments[KB_FEED_LENGTH];
    kb_donation donations[KB_FEED_LENGTH];
} kb_audience;

kb_audience kb_make_audience(const kb_game_rules *rules, uint32_t index_in_rank, uint64_t seed);

// Moves the number of viewers toward its target, and adds an idle comment when one is due.
void kb_audience_advance(kb_audience *audience, const kb_game_rules *rules, float dt,
                         kb_game_log *log);

void kb_audience_donate(kb_audience *audience, const kb_game_rules *rules, uint64_t amount,
                        kb_donation_cause cause, kb_game_log *log);

// Pays for what broke in one step.
void kb_audience_reward(kb_audience *audience, const kb_game_rules *rules, uint32_t blocks,
                        uint32_t cores, kb_game_log *log);

void kb_audience_comment(kb_audience *audience, kb_comment_pool pool, kb_game_log *log);

float kb_hype_progress(const kb_audience *audience, const kb_game_rules *rules);

// From comments.c.
const char *kb_draw_viewer(kb_random *random);
// Never a line among the latest comments, so that the feed shows no repeats.
const char *kb_draw_line(kb_audience *audience, kb_comment_pool pool);
