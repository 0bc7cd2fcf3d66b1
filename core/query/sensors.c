// The lists of sensors.h. They are sorted, so one merge gives what began and what ended.
#include "query/sensors.h"

kb_status kb_sensors_reserve(const kb_runtime *runtime, kb_sensors *sensors, uint32_t limit) {
    return kb_bitset_reserve(runtime, &sensors->changed, limit);
}

// The copy builds its own BVH, which may have another width.
kb_status kb_sensors_copy(const kb_runtime *runtime, kb_sensors *to, const kb_sensors *from) {
    to->search.has_bvh = false;
    KB_TRY(kb_bitset_copy(runtime, &to->search.members, &from->search.members));
    KB_TRY(kb_bitset_copy(runtime, &to->changed, &from->changed));
    KB_TRY(KB_COPY_ARRAY(runtime, to->touching, from->touching));
    KB_TRY(KB_COPY_ARRAY(runtime, to->began, from->began));
    KB_TRY(KB_COPY_ARRAY(runtime, to->ended, from->ended));
    return KB_COPY_ARRAY(runtime, to->overlap_count, from->overlap_count);
}

void kb_sensors_free(const kb_runtime *runtime, kb_sensors *sensors) {
    kb_bitset_free(runtime, &sensors->changed);
    KB_FREE_ARRAY(runtime, sensors->touching);
    KB_FREE_ARRAY(runtime, sensors->began);
    KB_FREE_ARRAY(runtime, sensors->ended);
    KB_FREE_ARRAY(runtime, sensors->overlap_count);
    KB_FREE_ARRAY(runtime, sensors->merged);
    kb_free_sensor_search(&sensors->search, runtime);
    *sensors = (kb_sensors){0};
}

uint64_t kb_sensors_checksum(const kb_sensors *sensors, uint64_t checksum) {
    const size_t size = sensors->touching.count * sizeof(kb_body_pair);
    return size > 0 ? kb_checksum(checksum, sensors->touching.at, size) : checksum;
}

static kb_body_pair ids_of(const kb_sensed_world *world, kb_pair bodies) {
    return (kb_body_pair){{bodies.a, world->generations[bodies.a]},
                          {bodies.b, world->generations[bodies.b]}};
}

static uint64_t key_of(kb_body_pair pair) {
    return (uint64_t)pair.a.index << 32 | pair.b.index;
}

static bool is_same_pair(kb_body_pair first, kb_body_pair second) {
    return key_of(first) == key_of(second) && first.a.generation == second.a.generation &&
           first.b.generation == second.b.generation;
}

static uint32_t changed_bodies_of(const kb_sensors *sensors, kb_body_pair pair) {
    return (uint32_t)kb_bitset_has(&sensors->changed, pair.a.index) +
           kb_bitset_has(&sensors->changed, pair.b.index);
}

// A binary search.
static bool was_touching(const kb_sensors *sensors, kb_body_pair pair) {
    const kb_body_pair *at = sensors->touching.at;
    if (sensors->touching.count == 0)
        return false;
    for (size_t count = sensors->touching.count; count > 1; count -= count / 2)
        at += key_of(at[count / 2]) <= key_of(pair) ? count / 2 : 0;
    return is_same_pair(*at, pair);
}

// If every overlap that was found is an old one, and the changed bodies have as many as they had,
// then none has ended. This spares most steps a merge, which would visit the idle overlaps too.
static bool is_unchanged(const kb_sensors *sensors, const kb_sensed_world *world, kb_pairs found) {
    size_t before = 0, now = 0;
    for (size_t i = 0; i < found.count; i++) {
        kb_body_pair pair = ids_of(world, found.pairs[i]);
        if (!was_touching(sensors, pair))
            return false;
        now += changed_bodies_of(sensors, pair);
    }
    for (uint32_t body = kb_bitset_next(&sensors->changed, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(&sensors->changed, body + 1))
        before += sensors->overlap_count.at[body];
    return before == now;
}

// For an old overlap that the search has not found.
static void keep_or_end(kb_sensors *sensors, kb_body_pair pair) {
    if (changed_bodies_of(sensors, pair) == 0) {
        KB_PUSH(sensors->merged) = pair;
        return;
    }
    KB_PUSH(sensors->ended) = pair;
    sensors->overlap_count.at[pair.a.index]--;
    sensors->overlap_count.at[pair.b.index]--;
}

static kb_status merge(kb_sensors *sensors, const kb_sensed_world *world, kb_pairs found) {
    const size_t count = sensors->touching.count;
    KB_TRY(KB_RESERVE(world->runtime, sensors->touching, count + found.count)); // they take turns
    KB_TRY(KB_RESET(world->runtime, sensors->merged, count + found.count));
    KB_TRY(KB_RESET(world->runtime, sensors->began, found.count));
    KB_TRY(KB_RESET(world->runtime, sensors->ended, count + found.count));
    const kb_body_pair *old = sensors->touching.at, *end = old + count;
    for (size_t i = 0; i < found.count; i++) {
        kb_body_pair pair = ids_of(world, found.pairs[i]);
        // An old pair with the same indices may be of a body that has been replaced.
        for (; old < end && key_of(*old) <= key_of(pair) && !is_same_pair(*old, pair); old++)
            keep_or_end(sensors, *old);
        KB_PUSH(sensors->merged) = pair;
        if (old < end && is_same_pair(*old, pair)) {
            old++;
            continue;
        }
        KB_PUSH(sensors->began) = pair;
        sensors->overlap_count.at[pair.a.index]++;
        sensors->overlap_count.at[pair.b.index]++;
    }
    for (; old < end; old++)
        keep_or_end(sensors, *old);
    KB_SWAP_ARRAYS(sensors->touching, sensors->merged);
    return KB_OK;
}

kb_status kb_update_sensors(kb_sensors *sensors, const kb_sensed_world *world) {
    sensors->began.count = sensors->ended.count = 0;
    if (sensors->changed.count == 0)
        return KB_OK;
    KB_TRY(KB_RESIZE(world->runtime, sensors->overlap_count, world->bodies->count));
    kb_pairs found;
    KB_TRY(kb_find_sensor_overlaps(&sensors->search, world, &sensors->changed, &found));
    if (!is_unchanged(sensors, world, found))
        KB_TRY(merge(sensors, world, found));
    kb_bitset_clear(&sensors->changed);
    return KB_OK;
}
