// A world with one of everything, under a play and a demolition game.
#pragma once

#include "testing.h"
#include <kinebench/demolition.h>
#include <kinebench/kinebench.h>
#include <kinebench/play.h>

enum {
    HERO,
    RIVAL,
    BOB,
    CRATE,
    RAMP,
    RIG_BODIES
};

typedef struct rig {
    kb_world *world;
    kb_play *play;
    kb_game *game;
    kb_body_id bodies[RIG_BODIES]; // the hero has a hook and a laser; the bob has no role
    kb_rope_id rope;
    kb_joint_id joint;
    kb_beam_id beam;
} rig;

extern const kb_game_level rig_level;
extern const kb_mesh rig_mesh;

// For calls that change nothing when they fail: one that runs out of memory gets a second try.
#define assert_ok_at_last(call)                                                                    \
    do {                                                                                           \
        kb_status first_try = (call);                                                              \
        assert_ok(first_try == KB_OUT_OF_MEMORY ? (call) : first_try);                             \
    } while (0)

// These two get over one refused allocation. The game is left at its title.
rig create_rig(kb_runtime runtime);
void fill_rig(rig *r);

void destroy_rig(const rig *r);
uint64_t rig_checksum(const rig *r);

kb_game_def rig_game_def(const rig *r);
kb_rope_def rig_rope_def(const rig *r);
kb_joint_def rig_joint_def(const rig *r);
