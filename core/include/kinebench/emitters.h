// Beams that the world keeps, fixed in place or carried by a body. Such a stored beam is defined by
// an emitter: the beam, and its carrier.
#pragma once

#include <kinebench/bodies.h>

typedef struct kb_beam_id {
    uint32_t index, generation;
} kb_beam_id;

typedef struct kb_emitter_def {
    kb_beam beam;
    // All zeros, or the carrier: the beam's origin and direction are then local to it, and the
    // first segment skips it. Its paths have no points while the carrier is dead or removed, or
    // while it puts the origin beyond KB_MAX_COORDINATE.
    kb_body_id body;
} kb_emitter_def;

KB_API kb_emitter_def kb_default_emitter_def(void);

// A new world hands out the indices 0, 1, 2 and so on. `ids` may be NULL.
KB_API kb_status kb_world_add_beams(kb_world *world, const kb_emitter_def *defs, uint32_t count,
                                    kb_beam_id *ids);
KB_API kb_status kb_world_remove_beams(kb_world *world, const kb_beam_id *ids, uint32_t count);
KB_API kb_status kb_world_set_beams(kb_world *world, const kb_beam_id *ids, uint32_t count,
                                    const kb_emitter_def *defs);
KB_API kb_status kb_world_get_beams(const kb_world *world, const kb_beam_id *ids, uint32_t count,
                                    kb_emitter_def *defs);

// Casts every stored beam. In `paths`, a beam is found at the index of its id, and a free index has
// no paths. This counts as a cast on the world.
KB_API kb_status kb_world_cast_stored(kb_world *world, kb_paths *paths);
