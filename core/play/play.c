// Creates, copies and destroys a play, and gives its checksum and its totals.
#include "play/state.h"

// clang-format off
// These apply a macro to each member of kb_play_arrays and of kb_play_scratch.
#define EACH_ARRAY(X) \
    X(roles) X(commands) X(blasts) X(events) X(dead_cores) X(debris) X(beam_damages) \
    X(hook_defs) X(hooks) X(attachments) X(ropes) X(steering) X(updates) X(removed) X(shortened) \
    X(lengths) X(steered) X(forces) X(obstacle_rays) X(shots) X(added) \
    X(laser_defs) X(lasers) X(first_paths) X(path_bodies) X(paths) X(path_points) \
    X(path_normals) X(path_triangles) \
    X(jump_phase) X(jump_counter) X(altitude) X(jump_velocity) X(ground) X(queued_jumps) \
    X(due_jumps)
#define EACH_SCRATCH(X) \
    X(ids) X(activating) X(states) X(vectors) X(probes) X(bodies) X(beams) X(ropes) X(rope_defs) \
    X(attached) X(swinging) X(seen) X(indices) X(buckets) X(shooters)
// clang-format on

#define DECLARE(member) kb_raw_array member;
_Static_assert(sizeof(kb_play_arrays) == sizeof(struct {EACH_ARRAY(DECLARE)}), "one is missing");
_Static_assert(sizeof(kb_play_scratch) == sizeof(struct {EACH_SCRATCH(DECLARE)}), "one is missing");

#define CHECKSUM_ARRAY(sum, array) kb_checksum(sum, (array).at, (array).count * sizeof *(array).at)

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

static void free_state(kb_play *play) {
#define FREE(member) KB_FREE_ARRAY(&play->runtime, play->arrays.member);
    EACH_ARRAY(FREE)
    kb_bitset_free(&play->runtime, &play->dying);
}

void kb_play_destroy(kb_play *play) {
    if (!play)
        return;
    free_state(play);
#define FREE_SCRATCH(member) KB_FREE_ARRAY(&play->runtime, play->scratch.member);
    EACH_SCRATCH(FREE_SCRATCH)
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
    to->counters = from->counters;
#define COPY(member)                                                                               \
    status = status == KB_OK ? KB_COPY_ARRAY(&to->runtime, to->arrays.member, from->arrays.member) \
                             : status;
    kb_status status = kb_bitset_copy(&to->runtime, &to->dying, &from->dying);
    EACH_ARRAY(COPY)
    return status;
}

kb_status kb_play_copy(kb_play *to, const kb_play *from) {
    if (!to || !from)
        return KB_INVALID_ARGUMENT;
    kb_status status = to == from ? KB_OK : copy(to, from);
    if (status != KB_OK) {
        free_state(to);
        to->counters = (kb_play_counters){0};
    }
    return status;
}

uint64_t kb_play_checksum(const kb_play *play) {
    if (!play)
        return 0;
    const kb_play_arrays *arrays = &play->arrays;
    uint64_t sum =
        kb_checksum(kb_world_checksum(play->world), &play->counters, sizeof play->counters);
    // A failed call may have lengthened the roles, so the unused ones must not count.
    size_t roles = arrays->roles.count;
    while (roles > 0 && arrays->roles.at[roles - 1].generation == 0)
        roles--;
    sum = kb_checksum(sum, arrays->roles.at, roles * sizeof(kb_role));
    sum = CHECKSUM_ARRAY(sum, arrays->dead_cores);
    sum = CHECKSUM_ARRAY(sum, arrays->debris);
    sum = CHECKSUM_ARRAY(sum, arrays->hooks);
    sum = CHECKSUM_ARRAY(sum, arrays->attachments);
    sum = CHECKSUM_ARRAY(sum, arrays->steering);
    sum = CHECKSUM_ARRAY(sum, arrays->lasers);
    sum = CHECKSUM_ARRAY(sum, arrays->path_points);
    // The same goes for the jumpers' columns.
    size_t jumpers = kb_round_up(play->counters.jumpers, KB_JUMPERS_PER_WORD);
    sum = kb_checksum(sum, arrays->jump_phase.at, jumpers * sizeof(uint32_t));
    sum = kb_checksum(sum, arrays->jump_counter.at, jumpers * sizeof(uint32_t));
    sum = kb_checksum(sum, arrays->altitude.at, jumpers * sizeof(float));
    return kb_checksum(sum, arrays->jump_velocity.at, jumpers * sizeof(float));
}

kb_status kb_play_get_info(const kb_play *play, kb_play_info *info) {
    if (!play || !info)
        return KB_INVALID_ARGUMENT;
    const kb_play_counters *counters = &play->counters;
    bool slow = counters->steps < counters->slow_until;
    *info = (kb_play_info){.def = play->def,
                           .steps = counters->steps,
                           .stage = (kb_play_stage)counters->stage,
                           .jumpers = counters->jumpers,
                           .hype = counters->hype,
                           .time_scale = slow ? play->def.destruction.slow_motion : 1,
                           .blocks_destroyed = counters->blocks_destroyed,
                           .cores_destroyed = counters->cores_destroyed,
                           .pending_cores = play->arrays.dead_cores.count};
    return KB_OK;
}

kb_play_events kb_play_last_events(const kb_play *play) {
    return play ? (kb_play_events){play->arrays.events.at, play->arrays.events.count}
                : (kb_play_events){0};
}
