// A play's life, and what is asked of it as a whole.
#include "play/state.h"

#define LISTS_IN(holder) (sizeof(holder) / sizeof(kb_list))

kb_play_def kb_default_play_def(void) {
    kb_body_def debris = kb_default_body_def();
    debris.shape = KB_SHAPE_BOX;
    debris.half_extents = kb_v3(0.12F, 0.12F, 0.12F);
    return (kb_play_def){
        .destruction = {.hammer = kb_default_blast(),
                        .impact_speed = 8,
                        .impact_damage = 15,
                        .probe_share = 0.9F,
                        .probe_height = 0.3F,
                        .probe_lift = 0.1F,
                        .core_blast = {.radius = 8, .impulse = 1500, .layers = KB_ALL_LAYERS},
                        .debris_count = 12,
                        .debris = debris,
                        .debris_offset = 0.6F,
                        .debris_speed = 10,
                        .debris_lifetime = 3,
                        .slow_motion = 0.3F,
                        .slow_motion_time = 1.5F},
        .jump = {.start_ticks = 12,
                 .start_velocity = 0.09F,
                 .start_gravity = 0.003F,
                 .high_ticks = 24,
                 .high_boost = 0.03F,
                 .high_gravity = 0.0015F,
                 .fall_gravity = 0.005F}};
}

// Only the world knows what makes a body valid, so an empty one is asked.
static kb_status check_debris(const kb_runtime *runtime, const kb_body_def *debris) {
    if (debris->shape == KB_SHAPE_MESH)
        return KB_INVALID_ARGUMENT;
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.history = 0;
    kb_body_def piece = *debris;
    piece.position = piece.velocity = kb_v3(0, 0, 0);
    piece.rotation = kb_no_rotation();
    kb_world *trial;
    KB_PLAY_TRY(kb_world_create(&def, &trial));
    kb_status status = kb_world_add_bodies(trial, &piece, 1, NULL);
    kb_world_destroy(trial);
    return status;
}

static kb_status check_destruction(const kb_destruction_rules *rules) {
    KB_PLAY_TRY(kb_check_blast(&rules->hammer));
    KB_PLAY_TRY(kb_check_blast(&rules->core_blast));
    if (!kb_is_amount(rules->impact_speed) || !kb_is_amount(rules->impact_damage) ||
        !kb_is_amount(rules->probe_share) || !kb_is_amount(rules->probe_height) ||
        !isfinite(rules->probe_lift) || !kb_is_amount(rules->debris_offset) ||
        !kb_is_amount(rules->debris_speed) || !(rules->debris_lifetime >= 0) ||
        !kb_is_size(rules->slow_motion) || !kb_is_amount(rules->slow_motion_time))
        return KB_INVALID_ARGUMENT;
    return rules->debris_count > KB_MAX_DEBRIS ? KB_OVER_LIMIT : KB_OK;
}

static kb_status check_jump(const kb_jump_rules *rules) {
    const float rates[] = {rules->start_velocity, rules->start_gravity, rules->high_boost,
                           rules->high_gravity, rules->fall_gravity};
    bool within = rules->start_ticks <= KB_MAX_JUMP_TICKS && rules->high_ticks <= KB_MAX_JUMP_TICKS;
    for (size_t i = 0; i < sizeof rates / sizeof rates[0]; i++) {
        if (!kb_is_amount(rates[i]))
            return KB_INVALID_ARGUMENT;
        within = within && rates[i] <= KB_MAX_COORDINATE;
    }
    return within ? KB_OK : KB_OVER_LIMIT;
}

static size_t own_size(void) {
    return (sizeof(kb_play) + 63) / 64 * 64;
}

kb_status kb_play_create(kb_world *world, const kb_play_def *def, kb_play **play) {
    if (play)
        *play = NULL;
    if (!def || !play)
        return KB_INVALID_ARGUMENT;
    kb_world_info info;
    KB_PLAY_TRY(kb_world_get_info(world, &info));
    const kb_runtime *runtime = &info.def.runtime;
    KB_PLAY_TRY(check_destruction(&def->destruction));
    KB_PLAY_TRY(check_jump(&def->jump));
    KB_PLAY_TRY(check_debris(runtime, &def->destruction.debris));
    *play = runtime->allocator.allocate(runtime->allocator.self, own_size());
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
    kb_allocator allocator = play->runtime.allocator;
    allocator.release(allocator.self, play, own_size());
}

kb_world *kb_play_world(const kb_play *play) {
    return play ? play->world : NULL;
}

static kb_status copy(kb_play *to, const kb_play *from) {
    KB_PLAY_TRY(kb_world_copy(to->world, from->world));
    to->def = from->def;
    to->dt = from->dt;
    to->gravity = from->gravity;
    to->tallies = from->tallies;
    for (size_t i = 0; i < LISTS_IN(to->lists); i++)
        KB_PLAY_TRY(kb_list_copy(&to->runtime, (kb_list *)&to->lists + i,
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
    sum = KB_FOLD(sum, lists->jump_phase);
    sum = KB_FOLD(sum, lists->jump_counter);
    sum = KB_FOLD(sum, lists->altitude);
    return KB_FOLD(sum, lists->jump_velocity);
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

kb_play_events kb_play_get_events(const kb_play *play) {
    return play ? (kb_play_events){play->lists.events.at, play->lists.events.count}
                : (kb_play_events){0};
}

// KB_UNSTABLE gives way to any other fault, since it alone promises a complete step.
void kb_note_trouble(kb_play *play, kb_status status) {
    if (status != KB_OK && (play->trouble == KB_OK || play->trouble == KB_UNSTABLE))
        play->trouble = status;
}

void kb_report(kb_play *play, kb_play_event event) {
    kb_status status = KB_ROOM(play, play->lists.events, 1);
    if (status == KB_OK)
        KB_NEXT(play->lists.events) = event;
    kb_note_trouble(play, status);
}

uint64_t kb_whole_steps(const kb_play *play, float seconds) {
    const double forever = 0x1p60;
    double steps = ceil((double)seconds / play->dt * (1 - 0x1p-20));
    return (uint64_t)(steps < forever ? steps : forever);
}

typedef struct shared_work {
    kb_range_fn *fn;
    void *context;
} shared_work;

static void work_in_default_mode(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const shared_work *work = context;
    kb_float_mode mode = kb_enter_default_mode();
    work->fn(work->context, begin, end, worker);
    kb_leave_default_mode(&mode);
}

void kb_share_out(const kb_play *play, uint32_t count, uint32_t grain, kb_range_fn *fn,
                  void *context) {
    shared_work work = {fn, context};
    if (count <= grain || play->runtime.scheduler.workers == 1)
        fn(context, 0, count, 0);
    else
        kb_parallel_for(&play->runtime.scheduler, count, grain, work_in_default_mode, &work);
}
