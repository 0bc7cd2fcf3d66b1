// Players, who have health and a team, and the lasers that they carry. Lasers are controlled
// through kb_play_queue_input and kb_play_set_aims.
#pragma once

#include <kinebench/bodies.h>

typedef struct kb_play kb_play;

typedef struct kb_player_def {
    kb_body_id body; // neither a block nor a player yet
    float health;    // [100] above 0; at 0 or less the body dies
    uint32_t team;   // [0]
} kb_player_def;

typedef struct kb_player_state {
    bool player; // when false, so is all the rest
    bool alive;
    uint32_t team;
    float health;
    float full_health;
} kb_player_state;

KB_API kb_player_def kb_default_player_def(void);
KB_API kb_status kb_play_add_players(kb_play *play, const kb_player_def *defs, uint32_t count);
// `ids` may name any bodies.
KB_API kb_status kb_play_get_players(const kb_play *play, const kb_body_id *ids, uint32_t count,
                                     kb_player_state *states);

typedef struct kb_laser_def {
    kb_body_id body; // a player without a laser yet
    // [radius 0.2, 5 rays, range 50, 4 reflections] Its origin, the eye, is local to the body, and
    // so is its direction, which serves while the player has no aim. `skip` is not used, and
    // `rewind` reaches as far back as the world's history.
    kb_beam beam;
    float damage;        // [10] for each hit, on a tick of the fire rate
    float fire_rate;     // [10] ticks a second, above 0; a step has at most one
    uint32_t ammunition; // [100] each tick uses a round
    kb_vec3 muzzle;      // [0, 0, 0] local to the body: where the drawn path starts
    float draw_offset;   // [0.5] the drawn path stops this far short of its end

    bool reflects_off_players; // [false] a player that it hurts reflects it, and does not stop it
    bool friendly_fire;        // [false] it treats every player as an enemy, its own too
    uint32_t damage_tag;       // [0] any number; its damage events carry it
} kb_laser_def;

typedef struct kb_laser_state {
    bool on;    // in the last step
    bool fired; // that step was a tick
    uint32_t ammunition;
    uint32_t first_path, path_count; // in kb_play_laser_paths; none unless it was on
} kb_laser_state;

KB_API kb_laser_def kb_default_laser_def(void);
// This counts as a cast on the world, so the world's last paths become invalid.
KB_API kb_status kb_play_add_lasers(kb_play *play, const kb_laser_def *defs, uint32_t count);

// In these three, each body must have a laser.
KB_API kb_status kb_play_get_lasers(const kb_play *play, const kb_body_id *ids, uint32_t count,
                                    kb_laser_state *states);
KB_API kb_status kb_play_set_ammunition(kb_play *play, const kb_body_id *ids, uint32_t count,
                                        const uint32_t *rounds);
// The lag to compensate for, in steps, to KB_MAX_REWIND.
KB_API kb_status kb_play_set_rewinds(kb_play *play, const kb_body_id *ids, uint32_t count,
                                     const uint32_t *steps);

// The paths of the lasers that were on in the last step, from the eye. Without
// `reflects_off_players`, one ends at the first enemy that it hits. Valid until the play next runs
// a stage or is copied to.
KB_API kb_paths kb_play_laser_paths(const kb_play *play);

#define KB_MAX_PATH_POINTS (KB_MAX_REFLECTIONS + 2)

typedef struct kb_drawn_path {
    uint32_t count;
    float length;
    kb_vec3 points[KB_MAX_PATH_POINTS];
} kb_drawn_path;

// Path `member` of the laser's pattern as it is drawn, from the muzzle. It has no points if the
// laser was off.
KB_API kb_status kb_play_draw_laser(const kb_play *play, kb_body_id id, uint32_t member,
                                    kb_drawn_path *drawn);
