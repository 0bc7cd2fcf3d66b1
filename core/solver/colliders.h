// The solver's record of each body: its cached pose, its fat AABB and its time at rest.
#pragma once

#include "solver/state.h"

kb_status kb_copy_colliders(const kb_runtime *runtime, kb_collider_store *to,
                            const kb_collider_store *from);
