#include "world/state.h"

#include <string.h>

#define BODIES_PER_JOB 2048U
#define FEW_BODIES 4 // of 64: up to this many are copied one by one

static const kb_column snapshot_layout[] = {
    KB_COLUMNS(kb_snapshot, position, float, 3),
    KB_COLUMNS(kb_snapshot, rotation, float, 4),
    {0},
};

// For 1 <= steps_ago <= filled.
static kb_snapshot *snapshot_at(const kb_history *history, uint32_t steps_ago) {
    return &history
                ->snapshots[(history->newest + history->length + 1 - steps_ago) % history->length];
}

kb_past kb_world_past(const kb_world *world, uint32_t steps_ago) {
    static const kb_bitset no_bodies = {0};
    kb_past past = {kb_body_shapes(&world->bodies), world->tallies.stamps, &no_bodies,
                    kb_min_u32(steps_ago, world->history.filled)};
    if (past.steps_ago == 0)
        return past;
    const kb_snapshot *snapshot = snapshot_at(&world->history, past.steps_ago);
    for (int i = 0; i < 3; i++)
        past.shapes.position[i] = snapshot->position[i];
    for (int i = 0; i < 4; i++)
        past.shapes.rotation[i] = snapshot->rotation[i];
    past.stamps = snapshot->stamps;
    past.moved = &snapshot->moved;
    return past;
}

void kb_stamp_moved(kb_world *world, uint32_t layers) {
    for (; layers; layers &= layers - 1)
        world->tallies.stamps[__builtin_ctz(layers)] = ++world->tallies.clock;
}

// Snapshots that shared a stamp share the new one, so a layer at rest still needs only one BVH.
void kb_stamp_membership(kb_world *world, uint32_t layers) {
    kb_tallies *tallies = &world->tallies;
    for (; layers; layers &= layers - 1) {
        int layer = __builtin_ctz(layers);
        uint64_t replaced = tallies->stamps[layer];
        tallies->stamps[layer] = ++tallies->clock;
        for (uint32_t ago = 1; ago <= world->history.filled; ago++) {
            uint64_t *stamp = &snapshot_at(&world->history, ago)->stamps[layer];
            tallies->clock += *stamp != replaced;
            replaced = *stamp;
            *stamp = tallies->clock;
        }
    }
}

static void forget_awake_layers(kb_history *history) {
    kb_bitset_clear(&history->last_awake);
    memset(history->awake_on_layer, 0, sizeof history->awake_on_layer);
}

void kb_history_clear(kb_history *history) {
    history->filled = 0;
    for (uint32_t i = 0; i < history->length; i++)
        kb_bitset_clear(&history->snapshots[i].moved);
    forget_awake_layers(history);
}

kb_status kb_history_reset(const kb_runtime *runtime, kb_history *history, uint32_t length) {
    if (length != history->length) {
        kb_snapshot *snapshots = length ? kb_allocate(runtime, length * sizeof *snapshots) : NULL;
        if (length && !snapshots)
            return KB_OUT_OF_MEMORY;
        kb_history_free(runtime, history);
        *history = (kb_history){.snapshots = snapshots, .length = length};
    }
    kb_history_clear(history);
    return KB_OK;
}

kb_status kb_history_reserve(const kb_runtime *runtime, kb_history *history, uint32_t bodies) {
    for (uint32_t i = 0; i < history->length; i++) {
        KB_TRY(kb_table_reserve(runtime, &history->snapshots[i].table, snapshot_layout, bodies));
        KB_TRY(kb_bitset_reserve(runtime, &history->snapshots[i].moved, bodies));
    }
    return kb_bitset_reserve(runtime, &history->last_awake, bodies);
}

kb_status kb_history_copy(const kb_runtime *runtime, kb_history *to, const kb_history *from,
                          uint32_t bodies) {
    KB_TRY(kb_history_reset(runtime, to, from->length));
    for (uint32_t i = 0; i < from->length; i++) {
        KB_TRY(kb_table_copy(runtime, &to->snapshots[i].table, &from->snapshots[i].table,
                             snapshot_layout, bodies));
        KB_TRY(kb_bitset_copy(runtime, &to->snapshots[i].moved, &from->snapshots[i].moved));
        memcpy(to->snapshots[i].stamps, from->snapshots[i].stamps, sizeof to->snapshots[i].stamps);
    }
    KB_TRY(kb_bitset_copy(runtime, &to->last_awake, &from->last_awake));
    memcpy(to->awake_on_layer, from->awake_on_layer, sizeof to->awake_on_layer);
    to->filled = from->filled;
    to->newest = from->newest;
    return KB_OK;
}

void kb_history_free(const kb_runtime *runtime, kb_history *history) {
    for (uint32_t i = 0; i < history->length; i++) {
        kb_table_free(runtime, &history->snapshots[i].table);
        kb_bitset_free(runtime, &history->snapshots[i].moved);
    }
    kb_bitset_free(runtime, &history->last_awake);
    kb_release(runtime, history->snapshots, history->length * sizeof *history->snapshots);
    *history = (kb_history){0};
}

void kb_history_add_body(kb_history *history, uint32_t body, kb_vec3 position, kb_quat rotation) {
    for (uint32_t i = 0; i < history->length; i++) {
        kb_snapshot *snapshot = &history->snapshots[i];
        kb_put3(snapshot->position, body, position);
        kb_put4(snapshot->rotation, body, rotation);
        kb_bitset_remove(&snapshot->moved, body);
    }
    // The body may have the index of one that was awake on another layer.
    if (kb_bitset_has(&history->last_awake, body))
        forget_awake_layers(history);
}

void kb_history_move_body(kb_history *history, uint32_t body) {
    for (uint32_t i = 0; i < history->length; i++)
        kb_bitset_add(&history->snapshots[i].moved, body);
}

static void copy_poses(const kb_snapshot *snapshot, const kb_body_store *bodies, uint32_t begin,
                       uint32_t end) {
    size_t size = (end - begin) * sizeof(float);
    for (int i = 0; i < 3; i++)
        memcpy(snapshot->position[i] + begin, bodies->position[i] + begin, size);
    for (int i = 0; i < 4; i++)
        memcpy(snapshot->rotation[i] + begin, bodies->rotation[i] + begin, size);
}

static bool has_many_bits(uint64_t word) {
    for (int i = 0; i < FEW_BODIES; i++)
        word &= word - 1;
    return word != 0;
}

// Takes a range of the words of the newest snapshot's `moved`. Copying a pose that has not changed
// does no harm, so a run of words with many bodies is copied whole.
static void copy_moved_poses(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    const kb_body_store *bodies = &world->bodies;
    const kb_snapshot *snapshot = snapshot_at(&world->history, 1);
    const uint64_t *words = snapshot->moved.words.at;
    for (uint32_t word = kb_bitset_next_word(&snapshot->moved, begin); word < end;) {
        uint32_t next = word;
        while (next < end && (words[next] == UINT64_MAX || has_many_bits(words[next])))
            next++;
        if (next > word) {
            copy_poses(snapshot, bodies, 64 * word, kb_min_u32(64 * next, bodies->count));
        } else {
            for (uint64_t bits = words[next++]; bits; bits &= bits - 1) {
                uint32_t body = 64 * word + (uint32_t)__builtin_ctzll(bits);
                kb_put3(snapshot->position, body, kb_get3(bodies->position, body));
                kb_put4(snapshot->rotation, body, kb_get4(bodies->rotation, body));
            }
        }
        word = kb_bitset_next_word(&snapshot->moved, next);
    }
}

static void take_snapshot(kb_world *world) {
    kb_history *history = &world->history;
    history->newest = (history->newest + 1) % history->length;
    history->filled = kb_min_u32(history->filled + 1, history->length);
    kb_snapshot *snapshot = snapshot_at(history, 1);
    memcpy(snapshot->stamps, world->tallies.stamps, sizeof world->tallies.stamps);
    const uint32_t words = (world->bodies.count + 63) / 64;
    kb_run_on(snapshot->moved.count > BODIES_PER_JOB ? &world->runtime : NULL, words,
              BODIES_PER_JOB / 64, copy_moved_poses, world);
    kb_bitset_clear(&snapshot->moved);
}

// Counts the members of `set` that `other` lacks in or out of their layers.
static void count_changes(kb_history *history, const kb_body_store *bodies, const kb_bitset *set,
                          const kb_bitset *other, int change) {
    for (uint32_t word = kb_bitset_next_word(set, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(set, word + 1)) {
        uint64_t bits =
            set->words.at[word] & ~(word < other->words.count ? other->words.at[word] : 0);
        for (; bits; bits &= bits - 1)
            history->awake_on_layer[bodies->layer[64 * word + (uint32_t)__builtin_ctzll(bits)]] +=
                (uint32_t)change;
    }
}

static uint32_t awake_layers(kb_history *history, const kb_body_store *bodies) {
    const kb_bitset *awake = &bodies->awake;
    if (!(bodies->used_layers & (bodies->used_layers - 1))) // one layer needs no counts
        return awake->count > 0 ? bodies->used_layers : 0;
    if (!kb_bitset_equal(awake, &history->last_awake)) {
        count_changes(history, bodies, awake, &history->last_awake, 1);
        count_changes(history, bodies, &history->last_awake, awake, -1);
        kb_bitset_clear(&history->last_awake);
        kb_bitset_add_all(&history->last_awake, awake);
    }
    uint32_t layers = 0;
    for (uint32_t layer = 0; layer < KB_LAYER_COUNT; layer++)
        layers |= (uint32_t)(history->awake_on_layer[layer] > 0) << layer;
    return layers;
}

void kb_history_record(kb_world *world) {
    kb_history *history = &world->history;
    if (history->length > 0)
        take_snapshot(world);
    for (uint32_t i = 0; i < history->length; i++)
        kb_bitset_add_all(&history->snapshots[i].moved, &world->bodies.awake);
    kb_stamp_moved(world, awake_layers(history, &world->bodies));
}

// Written from the nearer end, so that 0 and 1 give the ends exactly, and rest stays rest.
static float mix(float from, float to, float blend) {
    return blend < 0.5F ? from + (to - from) * blend : to - (to - from) * (1 - blend);
}

static kb_pose pose_between(const kb_world *world, uint32_t body, float blend) {
    kb_pose now = {kb_get3(world->bodies.position, body), kb_get4(world->bodies.rotation, body)};
    if (world->history.filled == 0 || blend == 1)
        return now;
    const kb_snapshot *snapshot = snapshot_at(&world->history, 1);
    kb_vec3 p = kb_get3(snapshot->position, body);
    kb_quat a = kb_get4(snapshot->rotation, body), b = now.rotation;
    if (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0) // the short way round
        b = (kb_quat){-b.x, -b.y, -b.z, -b.w};
    kb_quat q = {mix(a.x, b.x, blend), mix(a.y, b.y, blend), mix(a.z, b.z, blend),
                 mix(a.w, b.w, blend)};
    return (kb_pose){{mix(p.x, now.position.x, blend), mix(p.y, now.position.y, blend),
                      mix(p.z, now.position.z, blend)},
                     kb_quat_normalize(q)};
}

kb_status kb_world_interpolate(const kb_world *world, const kb_body_id *ids, uint32_t count,
                               float blend, kb_pose *poses) {
    KB_TRY(kb_check_body_ids(world, ids, count));
    if ((count && !poses) || !(blend >= 0 && blend <= 1) || world->history.length == 0)
        return KB_INVALID_ARGUMENT;
    uint64_t mode = kb_enter_ieee_mode();
    for (uint32_t i = 0; i < count; i++)
        poses[i] = kb_user_pose(world->bodies.geometry[ids[i].index],
                                pose_between(world, ids[i].index, blend));
    kb_leave_ieee_mode(mode);
    return KB_OK;
}
