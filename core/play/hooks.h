// What the hooks' files share. They name a hook by its index in the columns.
#pragma once

#include "play/state.h"

// The index plus 1, or 0 if the body has no hook.
uint32_t kb_hook_of(const kb_play *play, kb_body_id id);
// The rope of a hook, tied to its body's centre of mass, with its anchor not yet set.
kb_rope_def kb_rope_for_hook(const kb_body_columns *bodies, const kb_hook_def *def);
// Every transition goes through here. Leaving the attached phases removes the rope.
void kb_enter_phase(kb_play *play, uint32_t index, kb_hook_phase phase);
void kb_start_cooldown(kb_play *play, uint32_t index);
// Casts the rays of the hooks in scratch.shooters, and attaches those that hit.
kb_status kb_shoot_hooks(kb_play *play);

// hook_swing.c: some attached hooks, and the jobs that fill scratch.swinging for them. For aimed
// hooks, scratch.vectors gets the steering force.
typedef struct kb_swing_test {
    const kb_play *play;
    kb_body_columns bodies;
    const uint32_t *indices;
} kb_swing_test;

kb_range_fn kb_test_instant_hooks, kb_test_aimed_hooks;

static inline bool kb_holds_rope(uint32_t phase) {
    return phase >= KB_HOOK_GRAPPLING && phase <= KB_HOOK_RETRACTING;
}
