#include "play/demolition/audience.h"

#include <string.h>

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
    int noise = (int)kb_random_below(&audience->random, 2 * rules->viewer_noise + 1) -
                (int)rules->viewer_noise;
    uint64_t drawn_in =
        rules->donations_per_viewer ? audience->total / rules->donations_per_viewer : 0;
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
    audience->total = amount < UINT64_MAX - audience->total ? audience->total + amount : UINT64_MAX;
    kb_publish(log, (kb_game_event){.kind = KB_GAME_DONATED, .donation = donation});

    uint32_t before = audience->hype;
    while (audience->hype < KB_MAX_HYPE && audience->total >= rules->hype_totals[audience->hype])
        audience->hype++;
    if (audience->hype > before)
        kb_publish(log, (kb_game_event){.kind = KB_GAME_HYPE_ROSE, .hype = audience->hype});
}

// The reward is scaled by two percentages: one of chance, and one of hype.
static uint64_t random_reward(kb_audience *audience, const kb_game_rules *rules, uint32_t count,
                              uint32_t reward) {
    uint64_t chance = 100 - rules->reward_spread +
                      kb_random_below(&audience->random, 2 * rules->reward_spread + 1);
    uint64_t hype = 100 + rules->reward_per_hype * audience->hype;
    return count * (reward * chance * hype / 10000);
}

void kb_audience_reward(kb_audience *audience, const kb_game_rules *rules, uint32_t blocks,
                        uint32_t cores, kb_game_log *log) {
    if (blocks > 0) {
        uint64_t amount = random_reward(audience, rules, blocks, rules->block_reward);
        kb_audience_donate(audience, rules, amount, KB_FOR_BLOCKS, log);
    }
    if (cores > 0) {
        uint64_t amount = random_reward(audience, rules, cores, rules->core_reward);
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
