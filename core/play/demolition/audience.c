#include "play/demolition/audience.h"

#include <string.h>

#define DONATIONS_PER_VIEWER 50000U
#define VIEWER_NOISE 50

kb_audience kb_make_audience(const kb_game_rules *rules, uint32_t index_in_rank, uint64_t seed) {
    return (kb_audience){
        .random = {seed}, .index_in_rank = index_in_rank, .viewers = rules->base_viewers};
}

// Returns the index for a new entry at the end of a feed, which drops its oldest when full.
static uint32_t add_to_feed(void *feed, size_t entry_size, uint32_t *count) {
    if (*count < KB_FEED_LENGTH)
        return (*count)++;
    memmove(feed, (char *)feed + entry_size, (KB_FEED_LENGTH - 1) * entry_size);
    return KB_FEED_LENGTH - 1;
}

void kb_audience_comment(kb_audience *audience, kb_comment_pool pool, kb_game_log *log) {
    uint32_t *count = &audience->comment_count;
    kb_comment comment = {.pool = pool};
    comment.viewer = kb_draw_viewer(&audience->random);
    comment.text = kb_draw_line(audience, pool);
    audience->comments[add_to_feed(audience->comments, sizeof comment, count)] = comment;
    kb_publish(log, (kb_game_event){.kind = KB_GAME_COMMENTED, .comment = comment});
}

void kb_audience_advance(kb_audience *audience, const kb_game_rules *rules, float dt,
                         kb_game_log *log) {
    int noise = (int)kb_random_below(&audience->random, 2 * VIEWER_NOISE + 1) - VIEWER_NOISE;
    uint64_t drawn_in = audience->total / DONATIONS_PER_VIEWER;
    float target = rules->base_viewers + rules->viewers_per_hype * (float)audience->hype +
                   (float)drawn_in + (float)noise;
    audience->viewers +=
        (kb_max(target, 0) - audience->viewers) * kb_min(rules->viewer_easing * dt, 1);

    audience->quiet -= dt;
    if (audience->quiet > 0)
        return;
    kb_audience_comment(audience, KB_COMMENTS_STAGE, log);
    float seconds = kb_random_between(&audience->random, 0.8F, 2);
    audience->quiet = seconds / (1 + 0.25F * (float)audience->hype);
}

void kb_audience_donate(kb_audience *audience, const kb_game_rules *rules, uint64_t amount,
                        kb_donation_cause cause, kb_game_log *log) {
    if (amount == 0)
        return;
    kb_donation donation = {kb_draw_viewer(&audience->random), amount, cause};
    uint32_t index = add_to_feed(audience->donations, sizeof donation, &audience->donation_count);
    audience->donations[index] = donation;
    audience->total += amount;
    kb_publish(log, (kb_game_event){.kind = KB_GAME_DONATED, .donation = donation});

    uint32_t before = audience->hype;
    while (audience->hype < KB_MAX_HYPE && audience->total >= rules->hype_totals[audience->hype])
        audience->hype++;
    if (audience->hype > before)
        kb_publish(log, (kb_game_event){.kind = KB_GAME_HYPE_ROSE, .hype = audience->hype});
}

// The reward is scaled by a random 80% to 120%, and each level of hype adds a quarter.
static uint64_t random_reward(kb_audience *audience, uint32_t count, uint32_t reward) {
    uint64_t percent = 80 + kb_random_below(&audience->random, 41);
    return count * (reward * percent * (4 + audience->hype) / 400);
}

void kb_audience_reward(kb_audience *audience, const kb_game_rules *rules, uint32_t blocks,
                        uint32_t cores, kb_game_log *log) {
    if (blocks > 0) {
        uint64_t amount = random_reward(audience, blocks, rules->block_reward);
        kb_audience_donate(audience, rules, amount, KB_FOR_BLOCKS, log);
    }
    if (cores > 0) {
        uint64_t amount = random_reward(audience, cores, rules->core_reward);
        kb_audience_donate(audience, rules, amount, KB_FOR_CORES, log);
        kb_audience_comment(audience, KB_COMMENTS_CORE, log);
    }
}

float kb_hype_progress(const kb_audience *audience, const kb_game_rules *rules) {
    if (audience->hype == KB_MAX_HYPE)
        return 1;
    uint64_t from = audience->hype > 0 ? rules->hype_totals[audience->hype - 1] : 0;
    return (float)(audience->total - from) / (float)(rules->hype_totals[audience->hype] - from);
}
