#pragma once

#include "timing/rig.h"

// The scheduler of the case's pool.
kb_scheduler kb_case_scheduler(const kb_rig *rig, const kb_case *c);

// Like kb_create_world, but on the caller's scheduler, and with the caller's observer in place of
// the one that times the phases. `*state` is set as soon as there is a world to destroy.
kb_status kb_create_watched_world(kb_rig *rig, const kb_case *c, kb_scheduler scheduler,
                                  kb_observer observer, void **state);
