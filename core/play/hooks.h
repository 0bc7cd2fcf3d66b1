// What the hooks' files share. A hook goes by its row in the columns.
#pragma once

#include "play/state.h"

// The row plus 1, or 0 if the body has no hook.
uint32_t kb_hook_of(const kb_play *play, kb_body_id id);
// Without its anchor.
kb_rope_def kb_rope_for_hook(const kb_hook_def *def);
// Every transition goes through here. Leaving the attached phases lets go of the rope.
void kb_enter_phase(kb_play *play, uint32_t row, kb_hook_phase phase);
void kb_start_cooldown(kb_play *play, uint32_t row);
// Casts the rays of the hooks in scratch.shooters, and attaches those that hit.
kb_status kb_shoot_hooks(kb_play *play);

// Some attached hooks, and the jobs that fill scratch.swinging for them. For aimed hooks,
// scratch.vectors gets the steering force.
typedef struct kb_watch {
    const kb_play *play;
    kb_body_columns bodies;
    const uint32_t *rows;
} kb_watch;

kb_range_fn kb_watch_instant, kb_watch_aimed;

static inline bool kb_holds_rope(uint32_t phase) {
    return phase >= KB_HOOK_GRAPPLING && phase <= KB_HOOK_RETRACTING;
}
