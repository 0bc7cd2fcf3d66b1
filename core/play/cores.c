// What follows a core's death: its blast, and debris that lasts a while.
#include "play/state.h"

#include <string.h>

static kb_status scatter_debris(kb_play *play, kb_dead_core core) {
    const kb_destruction_rules *rules = &play->def.destruction;
    kb_play_scratch *scratch = &play->scratch;
    uint32_t count = rules->debris_count;
    KB_TRY(KB_RESET(&play->runtime, scratch->bodies, count));
    KB_TRY(KB_RESET(&play->runtime, scratch->ids, count));
    KB_TRY(KB_RESERVE_MORE(&play->runtime, play->arrays.debris, count));
    for (uint32_t i = 0; i < count; i++) {
        float degrees = 360 * (float)i / (float)count;
        kb_vec3 out = {kb_cos_degrees(degrees), kb_sin_degrees(degrees), 0};
        kb_body_def piece = rules->debris;
        piece.position = kb_within_world(kb_add_scaled(core.position, out, rules->debris_offset));
        piece.rotation = kb_quat_from_axis(kb_v3(0, 0, 1), degrees);
        piece.velocity = kb_scale(out, rules->debris_speed);
        KB_PUSH(scratch->bodies) = piece;
    }
    KB_TRY(kb_world_add_bodies(play->world, scratch->bodies.at, count, scratch->ids.at));
    uint64_t expiry = play->counters.steps + kb_whole_steps(play, rules->debris_lifetime);
    for (uint32_t i = 0; i < count; i++) {
        KB_PUSH(play->arrays.debris) = (kb_debris){scratch->ids.at[i], expiry};
        kb_emit_event(play, (kb_play_event){.kind = KB_EVENT_DEBRIS,
                                            .body = scratch->ids.at[i],
                                            .other = core.body,
                                            .position = scratch->bodies.at[i].position});
    }
    return KB_OK;
}

// All the blasts come first, so that none of them pushes the debris of another core.
kb_status kb_explode_cores(kb_play *play) {
    const kb_dead_core *cores = play->arrays.dead_cores.at;
    uint32_t count = play->arrays.dead_cores.count;
    play->arrays.dead_cores.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_caused_blast caused = {play->def.destruction.core_blast, KB_CAUSE_CORE, cores[i].body};
        caused.blast.position = cores[i].position;
        KB_TRY(kb_explode(play, &caused));
    }
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(scatter_debris(play, cores[i]));
    return KB_OK;
}

kb_status kb_clear_debris(kb_play *play) {
    kb_debris *debris = play->arrays.debris.at;
    uint32_t expired = 0;
    while (expired < play->arrays.debris.count && debris[expired].expiry <= play->counters.steps)
        expired++;
    if (expired == 0)
        return KB_OK;
    KB_TRY(KB_RESET(&play->runtime, play->scratch.ids, expired));
    for (uint32_t i = 0; i < expired; i++)
        if (kb_body_exists(play, debris[i].body))
            KB_PUSH(play->scratch.ids) = debris[i].body;
    play->arrays.debris.count -= expired;
    memmove(debris, debris + expired, play->arrays.debris.count * sizeof *debris);
    return kb_world_remove_bodies(play->world, play->scratch.ids.at, play->scratch.ids.count);
}
