// What the audience says, and the handles that it says it under.
#include "play/demolition/audience.h"

#define LINES 8 // in each pool

static const char *const viewers[] = {
    "rubble_fan",   "mortar_board", "dustbunny",   "keystone99", "load_bearing", "night_shift",
    "tiny_hammer",  "plumb_line",   "gravel_road", "hard_hat",   "lintel_soup",  "wrecking_owl",
    "spirit_level", "brick_by",     "skip_hire",   "offcut",
};

static const char *const stage_lines[KB_STAGES_PER_RANK][LINES] = {
    {"new rank, same hammer", "just got here, what are we breaking?", "is there a permit for this",
     "it looks so peaceful. for now", "hit the bottom, always the bottom",
     "the glowing one looks important", "kettle is on, go ahead", "warm-up round, no pressure"},
    {"back for more rubble", "somebody spent all week stacking that", "left side looks wobbly",
     "I can hear the mortar sweating", "my lunch break is yours", "aim for the legs",
     "that thing has never met an inspector", "gravity is the real star here"},
    {"halfway through the rank already", "keep the beat and the money follows",
     "I studied architecture for this", "count your taps, please", "more dust! more!",
     "the neighbours have started filming", "one good swing would do it",
     "this is my kind of town planning"},
    {"now that is a proper building", "almost too pretty to flatten. almost",
     "the shield will not drop by itself", "I told my whole office to tune in",
     "do not waste a single swing", "the insurers have left the chat", "chain reaction, calling it",
     "my palms are sweating"},
    {"last stage of the rank!", "everything comes down tonight", "look at the size of it",
     "wallets out, everyone", "promotion is one collapse away", "I am not blinking until it falls",
     "leave nothing taller than a kerb", "been here since the first brick"},
};

static const char *const core_lines[LINES] = {
    "THERE goes the core", "I felt that through the screen", "play that again, slower",
    "bricks in low orbit", "my speakers just gave notice",   "clip it, clip it, clip it",
    "what a firework",     "that was the load-bearing glow"};

static const char *const dance_lines[LINES] = {
    "the dance! it is happening", "hard hat, soft shoes",       "ten more, not a beat dropped",
    "even the drone is swaying",  "dancing in my kitchen here", "a metronome with a hammer",
    "look at that footwork",      "do not stop that combo"};

static const char *const bad_press_lines[LINES] = {
    "local wall survives, more at ten", "was that a swing or a pat?",
    "the air has been demolished",      "not even a chip",
    "I want my donation back",          "the building would like to thank you",
    "try the heavy end of the hammer",  "critics call it a gentle breeze"};

const char *kb_draw_viewer(kb_random *random) {
    return viewers[kb_random_below(random, sizeof viewers / sizeof *viewers)];
}

// Looks back over fewer comments than a pool has lines, so that one line is always fresh.
static bool said_lately(const kb_audience *audience, const char *line) {
    for (uint32_t back = 1; back < LINES && back <= audience->comment_count; back++)
        if (audience->comments[audience->comment_count - back].text == line)
            return true;
    return false;
}

const char *kb_draw_line(kb_audience *audience, kb_comment_pool pool) {
    const char *const *pools[] = {[KB_COMMENTS_STAGE] = stage_lines[audience->index_in_rank],
                                  [KB_COMMENTS_CORE] = core_lines,
                                  [KB_COMMENTS_DANCE] = dance_lines,
                                  [KB_COMMENTS_BAD_PRESS] = bad_press_lines};
    uint32_t line = kb_random_below(&audience->random, LINES);
    while (said_lately(audience, pools[pool][line]))
        line = (line + 1) % LINES;
    return pools[pool][line];
}
