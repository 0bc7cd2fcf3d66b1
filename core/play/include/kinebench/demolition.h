// The demolition game: break blocks with a hammer before a simulated live audience, whose donations
// raise the hype that strengthens the hammer. docs/play.md has the rules.
//
// A game borrows a world and its kb_play. To play one level:
//
//     kb_game_def def = kb_default_game_def();   // then set world, play, levels and level_count
//     kb_game_create(&def, &game);
//     kb_game_start(game, 0);                    // skips the menus, and adds the level's bodies
//     each step: kb_bot_play(&bot, game), or kb_game_send(game, input); then kb_game_step(game)
#pragma once

#include <kinebench/bodies.h>

#define KB_MAX_HYPE 5
#define KB_STAGES_PER_RANK 5
#define KB_MAX_STAGES 30       // six ranks
#define KB_MAX_GAME_INPUTS 256 // waiting for one step
#define KB_MAX_NOTES 32        // on the lane
#define KB_FEED_LENGTH 8       // comments, and donations, that the stream shows
#define KB_MAX_GAME_NUMBER 1000000
#define KB_MAX_BOT_CANDIDATES 256
#define KB_LANE_LENGTH 600.0F // units from where a note appears to the mark

typedef struct kb_play kb_play;
typedef struct kb_game kb_game;
typedef struct kb_game_rules kb_game_rules;

// A kind of block, which is a planar box. A level may bring its own.
typedef struct kb_prefab {
    const char *name;
    kb_vec3 half_extents; // above 0
    uint32_t color;       // 0xRRGGBB
    bool core;
} kb_prefab;

// The catalogue, by index; NULL past its end.
KB_API const kb_prefab *kb_prefab_at(uint32_t index);
// NULL when there is none of that name.
KB_API const kb_prefab *kb_find_prefab(const char *name);

typedef struct kb_placement {
    const kb_prefab *prefab; // looked up once, when the level is made
    kb_vec3 position;        // of its centre; the top of the floor is y = 0
    float rotation;          // degrees about z
    float hp;                // 0 for 600
    float mass;              // 0 for 40 kg
} kb_placement;

// `id` and `name` may be NULL. An id that ends in "-1" to "-5" gives the stage's place in its rank,
// for the comments; otherwise the order of play does.
typedef struct kb_game_level {
    const char *id;     // "E-1"
    const char *name;   // "Garden wall"
    uint32_t taps;      // allowed; at least 1
    uint32_t cores;     // to destroy; no more than it has
    uint64_t donations; // required; 0 for none
    const kb_placement *blocks;
    uint32_t block_count; // at least 1
    uint32_t shield;      // of each core, to KB_MAX_HYPE

    const kb_game_rules *rules; // in place of the game's, while this level is played; may be NULL
} kb_game_level;

typedef enum kb_judgement {
    KB_BUZZ = 0,
    KB_HOT,
    KB_NICE,
    KB_MISS,
} kb_judgement;

// The hammer itself is in the play's rules. No number may be negative, or past KB_MAX_GAME_NUMBER
// except for the totals.
struct kb_game_rules {
    uint64_t hype_totals[KB_MAX_HYPE];  // [100,000 ... 3,000,000] above 0, and rising
    float multipliers[KB_MAX_HYPE + 1]; // [1.0 ... 2.5] of the hammer's impulse
    uint32_t block_reward, core_reward; // [15,000, 150,000] before chance and hype
    uint32_t note_reward;               // [2,000] the base of a note's reward
    float base_viewers;                 // [1200]
    float viewers_per_hype;             // [800]
    float viewer_easing;                // [0.5] a second
    float tempo, tempo_per_hype;        // [130, 12] beats a minute; the first is above 0
    float note_speed;                   // [300] units a second, above 0
    float windows[KB_MISS];             // [15, 30, 50] units from the mark, rising
    float bonuses[KB_MISS];             // [2, 1.5, 1]
    uint32_t donations_per_viewer; // [50,000] of the total, that draw one more viewer; 0 for none
    uint32_t viewer_noise;    // [50] the most that chance adds to the viewers' target, or takes
    uint32_t reward_spread;   // [20] the same for a block's or a core's reward, in percent, to 100
    uint32_t reward_per_hype; // [25] percent that each level of hype adds to those rewards
    uint32_t combo_step;      // [5] notes for each further multiple of a note's reward; 0 for none
};

typedef struct kb_game_def {
    kb_world *world;             // with contacts on
    kb_play *play;               // of that world; both must outlive the game
    const kb_game_level *levels; // in the order of play; borrowed, with all that they point to
    uint32_t level_count;        // 1 to KB_MAX_STAGES
    uint32_t cleared;            // [0] stages cleared before, to go on with a saved game
    uint64_t seed;               // [1] of the audience and the lane
    bool floor;                  // [true] a level brings a static floor
    kb_game_rules rules;
} kb_game_def;

KB_API kb_game_def kb_default_game_def(void);

// A new game is at the title, and has added nothing to the world. Destroying it leaves the world as
// it is.
KB_API kb_status kb_game_create(const kb_game_def *def, kb_game **game);
KB_API void kb_game_destroy(kb_game *game);

// Gives `to` the whole state of `from`, levels included, but keeps its world and play: copy those
// too.
KB_API kb_status kb_game_copy(kb_game *to, const kb_game *from);

// Plays `stage` at once, locked or not, and drops any queued input. The blocks are added in the
// level's order, and then the floor. If a level was built before, it is removed first, and the play
// takes one step so that no blast is left waiting. After a failure the game is at the stage select.
KB_API kb_status kb_game_start(kb_game *game, uint32_t stage);

typedef enum kb_game_state {
    KB_GAME_TITLE = 0,
    KB_GAME_STAGE_SELECT,
    KB_GAME_TUTORIAL,
    KB_GAME_PLAYING,
    KB_GAME_PAUSED,
    KB_GAME_STAGE_CLEAR,
    KB_GAME_OVER,
    KB_GAME_ENDING,
} kb_game_state;

typedef enum kb_game_button {
    KB_GAME_TAP = 0, // swings the hammer at `point`
    KB_GAME_BEAT,    // plays the note nearest to the mark
    KB_GAME_CONFIRM,
    KB_GAME_BACK,
    KB_GAME_PAUSE,
    KB_GAME_CHOOSE, // picks `stage` at the stage select
} kb_game_button;

typedef struct kb_game_input {
    kb_game_button button;
    kb_vec3 point;
    uint32_t stage;
} kb_game_input;

// Queues an input for the start of the next step. One that means nothing by then is ignored.
// KB_OVER_LIMIT if KB_MAX_GAME_INPUTS are waiting.
KB_API kb_status kb_game_send(kb_game *game, kb_game_input input);

// Takes the inputs, steps the play unless the game is paused or in a menu, and counts what broke.
// A block that the caller kills or removes counts too. As in kb_play_step, the step is complete
// after KB_UNSTABLE.
KB_API kb_status kb_game_step(kb_game *game);

// Its two halves, for a caller that steps the play itself in between: when the state is playing,
// stage clear or game over.
KB_API kb_status kb_game_begin_step(kb_game *game);
KB_API kb_status kb_game_end_step(kb_game *game);

typedef enum kb_comment_pool {
    KB_COMMENTS_STAGE = 0, // one of five, by the stage's place in its rank
    KB_COMMENTS_CORE,
    KB_COMMENTS_DANCE,
    KB_COMMENTS_BAD_PRESS,
} kb_comment_pool;

// Text is static.
typedef struct kb_comment {
    const char *viewer, *text;
    kb_comment_pool pool;
} kb_comment;

typedef enum kb_donation_cause {
    KB_FOR_BLOCKS = 0,
    KB_FOR_CORES,
    KB_FOR_NOTE,
} kb_donation_cause;

typedef struct kb_donation {
    const char *viewer;
    uint64_t amount;
    kb_donation_cause cause;
} kb_donation;

typedef enum kb_phrase {
    KB_PHRASE_REST = 0,
    KB_PHRASE_ACTIVE,
    KB_PHRASE_BUILD_UP,
    KB_PHRASE_CLIMAX,
} kb_phrase;

typedef struct kb_note {
    uint32_t number;     // counts up through a stage
    float position;      // units before the mark; negative once past it
    uint32_t multiplier; // 1, 2 or 5
} kb_note;

typedef enum kb_game_event_kind {
    KB_GAME_STATE_CHANGED = 0,
    KB_GAME_TAPPED,
    KB_GAME_DONATED,
    KB_GAME_HYPE_ROSE,
    KB_GAME_COMMENTED,
    KB_GAME_JUDGED,
} kb_game_event_kind;

typedef struct kb_game_event {
    kb_game_event_kind kind;
    union {
        struct {
            kb_game_state from, to;
        } state;
        kb_vec3 tap;
        kb_donation donation;
        uint32_t hype;
        kb_comment comment;
        struct {
            kb_judgement judgement;
            uint32_t combo; // after it
        } judged;
    };
} kb_game_event;

// What the last step, or a kb_game_start since, gave rise to, in order. Valid until the next.
typedef struct kb_game_events {
    const kb_game_event *events;
    uint32_t count;
} kb_game_events;

KB_API kb_game_events kb_game_last_events(const kb_game *game);

// All that a screen shows.
typedef struct kb_game_view {
    kb_game_state state;
    uint32_t stage; // being played, or last played
    uint32_t stage_count;
    uint32_t cleared;           // stages; the next one is open too
    const kb_game_level *level; // of `stage`
    uint32_t steps;             // played in this stage
    uint32_t taps_left, cores_destroyed, blocks_left;
    kb_vec3 low, high; // the AABB of the level as it was built

    uint64_t total; // of this stage's donations
    uint32_t hype;
    float hype_progress; // from this level to the next, 0 to 1
    float multiplier;    // of the hammer
    float viewers;
    uint32_t comment_count, donation_count;
    kb_comment comments[KB_FEED_LENGTH];   // oldest first
    kb_donation donations[KB_FEED_LENGTH]; // oldest first

    float tempo; // beats a minute
    kb_phrase phrase;
    uint32_t combo, best_combo;
    uint32_t judged[KB_MISS + 1]; // counts, by kb_judgement
    uint32_t note_count;
    kb_note notes[KB_MAX_NOTES]; // oldest first

    // By the index of the level's blocks; NULL before a level is built. Valid until the next is.
    const kb_body_id *blocks;
    kb_body_id floor;
} kb_game_view;

KB_API kb_status kb_game_get_view(const kb_game *game, kb_game_view *view);

// A checksum of the game's own state; the world and the play have theirs.
KB_API uint64_t kb_game_checksum(const kb_game *game);

// Lower-case words, such as "stage clear", "buzz" and "build-up"; NULL for any other value.
KB_API const char *kb_game_state_name(kb_game_state state);
KB_API const char *kb_judgement_name(kb_judgement judgement);
KB_API const char *kb_phrase_name(kb_phrase phrase);
// 'E', 'D', 'C', 'B', 'A' or 'S'; 0 past the last stage.
KB_API char kb_rank_of(uint32_t stage);

// A player that looks at the field and the view, and sends inputs. It is a plain value: copy it to
// copy the bot.
typedef struct kb_bot {
    float pause;        // [0.9] seconds between swings
    uint32_t hands;     // [1] taps in one swing, to KB_MAX_GAME_INPUTS - 1
    float aim_error;    // [0.15] metres
    float timing_error; // [12] units of the lane
    bool menus;         // [false] it also goes through the menus, from stage to stage

    kb_random random;
    float waited;  // seconds since the last swing
    uint32_t note; // the one that it means to play
    float strike;  // where on the lane it will do so

    uint32_t spare_taps;    // [2] that it keeps beyond what the cores need
    uint32_t candidates;    // [16] blocks that it compares for one tap, to KB_MAX_BOT_CANDIDATES
    float neighbour_radius; // [1.8] metres around a candidate in which it counts bodies
} kb_bot;

KB_API kb_bot kb_make_bot(uint64_t seed);

// Sends this step's inputs, if any.
KB_API kb_status kb_bot_play(kb_bot *bot, kb_game *game);
