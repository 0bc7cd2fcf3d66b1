// A play's life, and what is asked of it as a whole.
#include "play/state.h"

#define LISTS_IN(holder) (sizeof(holder) / sizeof(kb_list))

kb_status kb_play_create(kb_world *world, const kb_play_def *def, kb_play **play) {
    if (play)
        *play = NULL;
    if (!def || !play)
        return KB_INVALID_ARGUMENT;
    kb_world_info info;
    KB_TRY(kb_world_get_info(world, &info));
    const kb_runtime *runtime = &info.def.runtime;
    KB_TRY(kb_check_rules(runtime, def));
    *play = kb_allocate(runtime, sizeof **play);
    if (!*play)
        return KB_OUT_OF_MEMORY;
    **play = (kb_play){.world = world,
                       .runtime = *runtime,
                       .def = *def,
                       .dt = info.def.dt,
                       .gravity = info.def.gravity};
    return KB_OK;
}

static void free_lists(const kb_play *play, void *holder, size_t count) {
    for (size_t i = 0; i < count; i++)
        kb_list_free(&play->runtime, (kb_list *)holder + i);
}

void kb_play_destroy(kb_play *play) {
    if (!play)
        return;
    free_lists(play, &play->lists, LISTS_IN(play->lists));
    free_lists(play, &play->scratch, LISTS_IN(play->scratch));
    kb_runtime runtime = play->runtime;
    kb_release(&runtime, play, sizeof *play);
}

kb_world *kb_play_world(const kb_play *play) {
    return play ? play->world : NULL;
}

static kb_status copy(kb_play *to, const kb_play *from) {
    KB_TRY(kb_world_copy(to->world, from->world));
    to->def = from->def;
    to->dt = from->dt;
    to->gravity = from->gravity;
    to->tallies = from->tallies;
    for (size_t i = 0; i < LISTS_IN(to->lists); i++)
        KB_TRY(kb_list_copy(&to->runtime, (kb_list *)&to->lists + i,
                            (const kb_list *)&from->lists + i));
    return KB_OK;
}

kb_status kb_play_copy(kb_play *to, const kb_play *from) {
    if (!to || !from)
        return KB_INVALID_ARGUMENT;
    kb_status status = to == from ? KB_OK : copy(to, from);
    if (status != KB_OK) {
        free_lists(to, &to->lists, LISTS_IN(to->lists));
        to->tallies = (kb_play_tallies){0};
    }
    return status;
}

uint64_t kb_play_checksum(const kb_play *play) {
    if (!play)
        return 0;
    const kb_play_lists *lists = &play->lists;
    uint64_t sum =
        kb_checksum(kb_world_checksum(play->world), &play->tallies, sizeof play->tallies);
    // A failed call may have lengthened the roles, so the unused ones must not count.
    uint32_t roles = lists->roles.count;
    while (roles > 0 && lists->roles.at[roles - 1].generation == 0)
        roles--;
    sum = kb_checksum(sum, lists->roles.at, roles * sizeof(kb_role));
    sum = KB_FOLD(sum, lists->dead_cores);
    sum = KB_FOLD(sum, lists->debris);
    sum = KB_FOLD(sum, lists->hooks);
    sum = KB_FOLD(sum, lists->grips);
    sum = KB_FOLD(sum, lists->steering);
    sum = KB_FOLD(sum, lists->lasers);
    sum = KB_FOLD(sum, lists->path_points);
    // The same goes for the jumpers' columns.
    size_t jumpers = kb_round_up(play->tallies.jumpers, KB_JUMP_GROUP);
    sum = kb_checksum(sum, lists->jump_phase.at, jumpers * sizeof(uint32_t));
    sum = kb_checksum(sum, lists->jump_counter.at, jumpers * sizeof(uint32_t));
    sum = kb_checksum(sum, lists->altitude.at, jumpers * sizeof(float));
    return kb_checksum(sum, lists->jump_velocity.at, jumpers * sizeof(float));
}

kb_status kb_play_get_info(const kb_play *play, kb_play_info *info) {
    if (!play || !info)
        return KB_INVALID_ARGUMENT;
    const kb_play_tallies *tallies = &play->tallies;
    bool slow = tallies->steps < tallies->slow_until;
    *info = (kb_play_info){.def = play->def,
                           .steps = tallies->steps,
                           .stage = (kb_play_stage)tallies->stage,
                           .jumpers = tallies->jumpers,
                           .hype = tallies->hype,
                           .time_scale = slow ? play->def.destruction.slow_motion : 1,
                           .blocks_destroyed = tallies->blocks_destroyed,
                           .cores_destroyed = tallies->cores_destroyed,
                           .pending_cores = play->lists.dead_cores.count};
    return KB_OK;
}

kb_play_events kb_play_last_events(const kb_play *play) {
    return play ? (kb_play_events){play->lists.events.at, play->lists.events.count}
                : (kb_play_events){0};
}
