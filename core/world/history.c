#include "world/state.h"

#include <string.h>

#define BODIES_PER_JOB 16384U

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
    kb_past past = {kb_body_shapes(&world->bodies), world->tallies.stamps,
                    kb_min_u32(steps_ago, world->history.filled)};
    if (past.steps_ago == 0)
        return past;
    const kb_snapshot *snapshot = snapshot_at(&world->history, past.steps_ago);
    for (int i = 0; i < 3; i++)
        past.shapes.position[i] = snapshot->position[i];
    for (int i = 0; i < 4; i++)
        past.shapes.rotation[i] = snapshot->rotation[i];
    past.stamps = snapshot->stamps;
    return past;
}

void kb_stamp_moved(kb_world *world, uint32_t layers) {
    for (; layers; layers &= layers - 1)
        world->tallies.stamps[__builtin_ctz(layers)] = ++world->tallies.clock;
}

// Snapshots that shared a stamp share the new one, so a layer at rest still needs only one index.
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

kb_status kb_history_reset(const kb_runtime *runtime, kb_history *history, uint32_t length) {
    if (length != history->length) {
        kb_snapshot *snapshots = length ? kb_allocate(runtime, length * sizeof *snapshots) : NULL;
        if (length && !snapshots)
            return KB_OUT_OF_MEMORY;
        kb_history_free(runtime, history);
        *history = (kb_history){.snapshots = snapshots, .length = length};
    }
    history->filled = 0;
    return KB_OK;
}

kb_status kb_history_reserve(const kb_runtime *runtime, kb_history *history, uint32_t bodies) {
    for (uint32_t i = 0; i < history->length; i++)
        KB_TRY(kb_table_reserve(runtime, &history->snapshots[i].table, snapshot_layout, bodies));
    return KB_OK;
}

kb_status kb_history_copy(const kb_runtime *runtime, kb_history *to, const kb_history *from,
                          uint32_t bodies) {
    KB_TRY(kb_history_reset(runtime, to, from->length));
    for (uint32_t i = 0; i < from->length; i++) {
        KB_TRY(kb_table_copy(runtime, &to->snapshots[i].table, &from->snapshots[i].table,
                             snapshot_layout, bodies));
        memcpy(to->snapshots[i].stamps, from->snapshots[i].stamps, sizeof to->snapshots[i].stamps);
    }
    to->filled = from->filled;
    to->newest = from->newest;
    return KB_OK;
}

void kb_history_free(const kb_runtime *runtime, kb_history *history) {
    for (uint32_t i = 0; i < history->length; i++)
        kb_table_free(runtime, &history->snapshots[i].table);
    kb_release(runtime, history->snapshots, history->length * sizeof *history->snapshots);
    *history = (kb_history){0};
}

void kb_history_add_body(kb_history *history, uint32_t body, kb_vec3 position, kb_quat rotation) {
    for (uint32_t ago = 1; ago <= history->filled; ago++) {
        const kb_snapshot *snapshot = snapshot_at(history, ago);
        kb_put3(snapshot->position, body, position);
        kb_put4(snapshot->rotation, body, rotation);
    }
}

static void copy_poses(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    const kb_snapshot *snapshot = snapshot_at(&world->history, 1);
    size_t size = (end - begin) * sizeof(float);
    for (int i = 0; i < 3; i++)
        memcpy(snapshot->position[i] + begin, world->bodies.position[i] + begin, size);
    for (int i = 0; i < 4; i++)
        memcpy(snapshot->rotation[i] + begin, world->bodies.rotation[i] + begin, size);
}

void kb_history_record(kb_world *world) {
    kb_history *history = &world->history;
    if (history->length == 0)
        return;
    history->newest = (history->newest + 1) % history->length;
    history->filled = kb_min_u32(history->filled + 1, history->length);
    memcpy(snapshot_at(history, 1)->stamps, world->tallies.stamps, sizeof world->tallies.stamps);
    if (world->body_slots.count)
        kb_run(&world->runtime, world->body_slots.count, BODIES_PER_JOB, copy_poses, world);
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
        poses[i] = pose_between(world, ids[i].index, blend);
    kb_leave_ieee_mode(mode);
    return KB_OK;
}
