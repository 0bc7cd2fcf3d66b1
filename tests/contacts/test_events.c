// Ends of contacts, and sensors. Worlds are edited at random, and after each step the events must
// explain the change in what touches, as an oracle in doubles sees it.
#include "query/convex_oracle.h"
#include "stage.h"
#include "support/runtimes.h"

#include <stdlib.h>

enum {
    BODIES = 24,
    MOST_PAIRS = BODIES * BODIES
};

typedef struct pair_set {
    kb_body_pair pairs[MOST_PAIRS];
    uint32_t count;
} pair_set;

// A world of BODIES indices, whose first is a floor, and what its events have said.
typedef struct trial {
    kb_world *world;
    kb_random random;
    bool has_sensors;
    kb_body_def defs[BODIES];
    kb_convex parts[BODIES][2]; // of each body, in its frame
    pair_set contacts, overlaps;
    uint32_t ends, hits, misses;
    uint64_t checksum; // of all the lists
} trial;

static bool is_same_id(kb_body_id a, kb_body_id b) {
    return a.index == b.index && a.generation == b.generation;
}

// In either order.
static uint32_t find_pair(const pair_set *set, kb_body_id a, kb_body_id b) {
    uint32_t i = 0;
    while (i < set->count && !(is_same_id(set->pairs[i].a, a) && is_same_id(set->pairs[i].b, b)) &&
           !(is_same_id(set->pairs[i].a, b) && is_same_id(set->pairs[i].b, a)))
        i++;
    return i;
}

static void begin(pair_set *set, kb_body_id a, kb_body_id b) {
    assert_int_equal(find_pair(set, a, b), set->count);
    set->pairs[set->count++] = (kb_body_pair){a, b};
}

static void end_all(pair_set *set, kb_body_pairs ended) {
    for (uint32_t i = 0; i < ended.count; i++) {
        uint32_t at = find_pair(set, ended.pairs[i].a, ended.pairs[i].b);
        assert_true(at < set->count);
        set->pairs[at] = set->pairs[--set->count];
    }
}

static void check_order(trial *t, kb_body_pairs list) {
    for (uint32_t i = 1; i < list.count; i++)
        assert_true(list.pairs[i - 1].a.index * BODIES + list.pairs[i - 1].b.index <=
                    list.pairs[i].a.index * BODIES + list.pairs[i].b.index);
    t->checksum = kb_checksum(t->checksum, list.pairs, list.count * sizeof *list.pairs);
}

static const kb_vec3 roof_vertices[] = {{-1, 0, -1}, {0, 0.5F, -1}, {0, 0.5F, 1}, {1, 0, 1}};
static const uint32_t roof_indices[] = {0, 1, 2, 1, 2, 3};

static kb_body_def random_shape(kb_random *random, kb_convex parts[2]) {
    const kb_vec3 at = {0, 0, 0};
    uint32_t kind = kb_random_below(random, 6);
    kb_body_def def = kind == 0   ? ball(at, 0.5F)
                      : kind == 1 ? capsule(at, 0.3F, 0.4F)
                      : kind == 2 ? prism(at, 3, 0.6F, 0.3F)
                                  : box(at, kb_v3(0.6F, 0.3F, 0.4F));
    parts[0] = parts[1] = part_of(def);
    if (kind == 4) {
        parts[1] = part_of(ball(kb_v3(0.7F, 0.3F, 0), 0.3F));
        return compound(at, parts, 2);
    }
    if (kind == 5) {
        def.shape = KB_SHAPE_MESH;
        def.mesh = (kb_mesh){roof_vertices, 4, roof_indices, 2};
    }
    return def;
}

static kb_pose random_pose(kb_random *random) {
    return (kb_pose){kb_random_point(random, kb_v3(-2.5F, 0.5F, -2.5F), kb_v3(2.5F, 1.5F, 2.5F)),
                     kb_random_rotation(random)};
}

static void add_random_body(trial *t, uint32_t index) {
    kb_random *random = &t->random;
    kb_body_def def = random_shape(random, t->parts[index]);
    kb_pose pose = random_pose(random);
    def.position = pose.position;
    def.rotation = pose.rotation;
    def.sensor = t->has_sensors && kb_random_below(random, 3) == 0;
    if (def.shape == KB_SHAPE_MESH || kb_random_below(random, def.sensor ? 2 : 8) == 0)
        def.type = kb_random_below(random, 2) ? KB_BODY_STATIC : KB_BODY_KINEMATIC;
    def.gravity_scale = def.sensor ? 0 : 1;
    def.velocity = kb_scale(kb_random_direction(random), 0.2F * (float)kb_random_below(random, 2));
    def.angular_velocity = def.velocity;
    def.rolling_resistance = 0.3F;
    def.restitution = 0.2F;
    def.layer = kb_random_below(random, 4);
    def.ignored_layers = 8 * kb_random_below(random, 2);
    t->defs[index] = def;
    kb_body_id id;
    assert_ok_on_retry(kb_world_add_bodies(t->world, &def, 1, &id));
    assert_int_equal(id.index, index);
    kb_geometry_release((kb_geometry *)def.geometry);
}

static void edit_at_random(trial *t) {
    uint32_t index = 1 + kb_random_below(&t->random, BODIES - 1);
    kb_body_id id = kb_world_body_at(t->world, index);
    kb_body_def *def = &t->defs[index];
    kb_pose pose = random_pose(&t->random);
    kb_body_type type = (kb_body_type)kb_random_below(&t->random, 3);
    switch (kb_random_below(&t->random, 8)) {
    case 0:
        assert_ok(kb_world_kill_bodies(t->world, &id, 1));
        break;
    case 1:
        assert_ok(kb_world_set_poses(t->world, &id, 1, &pose));
        break;
    case 2:
        if (def->shape != KB_SHAPE_MESH || type != KB_BODY_DYNAMIC)
            assert_ok_on_retry(kb_world_set_types(t->world, &id, 1, type));
        break;
    case 3:
        def->ignored_layers ^= 2U << kb_random_below(&t->random, 3);
        assert_ok(kb_world_set_ignored_layers(t->world, &id, 1, &def->ignored_layers));
        break;
    case 4:
        assert_ok(kb_world_apply_impulses(t->world, &id, 1, &(kb_vec3){0, def->sensor ? 0 : 3, 0}));
        break;
    case 5:
        assert_ok(kb_world_set_motions(t->world, &id, 1, &(kb_motion){0}));
        break;
    default:
        assert_ok(kb_world_remove_bodies(t->world, &id, 1));
        add_random_body(t, index);
    }
}

static exact_shape piece_of(const trial *t, uint32_t body, size_t piece, kb_pose pose) {
    const uint32_t *corners = roof_indices + 3 * piece;
    exact_shape shape =
        t->defs[body].shape == KB_SHAPE_MESH
            ? exact_triangle(widen(roof_vertices[corners[0]]), widen(roof_vertices[corners[1]]),
                             widen(roof_vertices[corners[2]]))
            : exact_convex(&t->parts[body][piece], 0);
    return exact_placed(shape, widen(pose.position), pose.rotation);
}

static uint32_t piece_count(const kb_body_def *def) {
    return def->shape == KB_SHAPE_MESH || def->shape == KB_SHAPE_COMPOUND ? 2 : 1;
}

static double gap_between(const trial *t, const kb_body_state *states, uint32_t a, uint32_t b) {
    double gap = INFINITY;
    if (kb_length(kb_sub(states[a].pose.position, states[b].pose.position)) > 3.1F)
        return gap;
    for (uint32_t i = 0; i < piece_count(&t->defs[a]) * piece_count(&t->defs[b]); i++) {
        exact_shape first = piece_of(t, a, i % piece_count(&t->defs[a]), states[a].pose);
        exact_shape second = piece_of(t, b, i / piece_count(&t->defs[a]), states[b].pose);
        gap = fmin(gap, least_gap(&first, (vec){0, 0, 0}, &second));
    }
    return gap;
}

static bool may_meet(const trial *t, const kb_body_state *states, uint32_t a, uint32_t b) {
    const kb_body_def *first = &t->defs[a], *second = &t->defs[b];
    return states[a].alive && states[b].alive && !second->sensor &&
           !(first->ignored_layers >> second->layer & 1) &&
           !(second->ignored_layers >> first->layer & 1) &&
           (first->shape != KB_SHAPE_MESH || second->shape != KB_SHAPE_MESH);
}

static void check_sensors(trial *t, const kb_body_state *states) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < MOST_PAIRS; i++) {
        uint32_t a = i / BODIES, b = i % BODIES;
        if (!t->defs[a].sensor || !may_meet(t, states, a, b) || states[b].type == KB_BODY_STATIC)
            continue;
        bool listed = find_pair(&t->overlaps, kb_world_body_at(t->world, a),
                                kb_world_body_at(t->world, b)) < t->overlaps.count;
        double gap = gap_between(t, states, a, b);
        assert_between(gap, listed ? -INFINITY : 1e-12, listed ? 1e-4 : INFINITY);
        found += listed;
        t->misses += !listed && gap < INFINITY;
    }
    assert_int_equal(found, t->overlaps.count);
    t->hits += found;
}

// Every contact that has not ended is of two present bodies that could have one. It may be from
// earlier in the step, so only sleepers are sure to be close.
static void check_contacts(const trial *t, const kb_body_state *states) {
    for (uint32_t i = 0; i < t->contacts.count; i++) {
        kb_body_pair pair = t->contacts.pairs[i];
        uint32_t a = pair.a.index, b = pair.b.index;
        assert_true(is_same_id(pair.a, kb_world_body_at(t->world, a)) &&
                    is_same_id(pair.b, kb_world_body_at(t->world, b)));
        assert_true(may_meet(t, states, a, b) && !t->defs[a].sensor);
        assert_true(states[a].type == KB_BODY_DYNAMIC || states[b].type == KB_BODY_DYNAMIC);
        if (b > 0 && (states[a].sleeping || states[b].sleeping))
            assert_between(gap_between(t, states, a, b), -INFINITY, 0.02);
        if (b == 0)
            assert_between(states[a].low.y, -INFINITY, 0.3);
    }
}

// Returns whether the sensors are up to date.
static bool step_once(kb_world *world) {
    kb_world_info before, after;
    assert_ok(kb_world_get_info(world, &before));
    kb_status status = kb_world_step(world);
    assert_ok(kb_world_get_info(world, &after));
    assert_true(status == KB_OK || status == KB_OUT_OF_MEMORY);
    if (after.steps > before.steps)
        return status == KB_OK;
    assert_int_equal(kb_world_ended_contacts(world).count, 0);
    assert_ok(kb_world_step(world));
    return true;
}

static void step_and_follow(trial *t, bool with_oracle) {
    bool complete = step_once(t->world);
    kb_contact_events began = kb_world_contact_events(t->world);
    kb_body_pairs ended = kb_world_ended_contacts(t->world);
    kb_sensor_events sensed = kb_world_sensor_events(t->world);
    for (uint32_t i = 0; i < began.count; i++)
        begin(&t->contacts, began.events[i].a, began.events[i].b);
    end_all(&t->contacts, ended);
    t->ends += ended.count;
    end_all(&t->overlaps, sensed.ended);
    for (uint32_t i = 0; i < sensed.began.count; i++)
        begin(&t->overlaps, sensed.began.pairs[i].a, sensed.began.pairs[i].b);
    assert_int_equal(sensed.touching.count, t->overlaps.count);
    for (uint32_t i = 0; i < sensed.touching.count; i++) {
        kb_body_pair pair = sensed.touching.pairs[i];
        assert_true(find_pair(&t->overlaps, pair.a, pair.b) < t->overlaps.count);
        assert_true(!complete || t->defs[pair.a.index].sensor);
    }
    check_order(t, ended);
    check_order(t, sensed.began);
    check_order(t, sensed.ended);
    check_order(t, sensed.touching);
    if (!with_oracle || !complete)
        return;
    kb_body_state states[BODIES];
    for (uint32_t i = 0; i < BODIES; i++)
        states[i] = state_of(t->world, kb_world_body_at(t->world, i));
    check_sensors(t, states);
    check_contacts(t, states);
}

static void start_trial(trial *t, kb_world_def def, uint64_t seed, bool has_sensors) {
    *t = (trial){.random = {seed}, .has_sensors = has_sensors};
    assert_ok_on_retry(kb_world_create(&def, &t->world));
    t->defs[0] = seed % 2 ? ground() : sheet(10, 8);
    assert_ok_on_retry(kb_world_add_bodies(t->world, t->defs, 1, NULL));
    for (uint32_t i = 1; i < BODIES; i++)
        add_random_body(t, i);
}

// Once every body is gone, every contact and overlap has ended.
static void finish_trial(trial *t) {
    for (uint32_t i = 1; i < BODIES; i++) {
        kb_body_id id = kb_world_body_at(t->world, i);
        assert_ok(kb_world_remove_bodies(t->world, &id, 1));
    }
    step_and_follow(t, false);
    step_and_follow(t, false);
    assert_int_equal(t->contacts.count + t->overlaps.count, 0);
    kb_world_destroy(t->world);
}

static void play_rounds(trial *t, int rounds, int long_run, bool with_oracle) {
    for (int round = 0; round < rounds; round++) {
        for (uint32_t edits = kb_random_below(&t->random, 4); edits > 0; edits--)
            edit_at_random(t);
        for (int steps = round % 8 == 7 ? long_run : 1; steps > 0; steps--)
            step_and_follow(t, with_oracle && steps == 1);
    }
}

static void events_explain_every_change_in_edited_worlds(void **unused) {
    (void)unused;
    uint32_t ends = 0, hits = 0, misses = 0, sleepers = 0;
    for (uint64_t seed = 0; seed < 8; seed++) {
        kb_world_def def = kb_default_world_def();
        def.contacts = seed != 6;
        trial t;
        start_trial(&t, def, seed, seed % 4 != 3);
        play_rounds(&t, 32, def.contacts ? 80 : 2, true);
        sleepers += info_of(t.world).sleeping;
        finish_trial(&t);
        ends += t.ends;
        hits += t.hits;
        misses += t.misses;
    }
    assert_true(ends > 200 && hits > 300 && misses > 300 && sleepers > 20);
}

static uint64_t edited_world(const kb_runtime *runtime, const void *copies) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    trial t;
    start_trial(&t, def, 11, true);
    kb_world *other = world_from(def);
    for (int i = 0; i < 3; i++) {
        play_rounds(&t, 8, 30, false);
        edit_at_random(&t);
        if (!copies)
            continue;
        kb_world *original = t.world;
        assert_ok(kb_world_copy(other, original));
        t.world = other;
        other = original;
    }
    kb_world_destroy(other);
    t.checksum += kb_world_checksum(t.world);
    finish_trial(&t);
    return t.checksum;
}

static void every_isa_thread_count_and_copy_gives_the_same_events(void **unused) {
    (void)unused;
    expect_checksum_everywhere(edited_world, "copies", edited_world(runtime_at(0), NULL));
}

typedef struct scarcity {
    long calls, refused;
} scarcity;

static void *allocate(void *self, size_t size) {
    scarcity *s = self;
    return s->calls++ == s->refused ? NULL : aligned_alloc(64, size);
}

static void release(void *self, void *memory, size_t size) {
    (void)self;
    (void)size;
    free(memory);
}

// Only the allocations after the bodies have been added are refused.
static void no_event_is_lost_when_memory_runs_out(void **unused) {
    (void)unused;
    for (long refused = 0, made = 1; refused < made; refused++) {
        scarcity s = {0, -1};
        kb_world_def def = kb_default_world_def();
        def.runtime.allocator = (kb_allocator){allocate, release, &s};
        trial t;
        start_trial(&t, def, 5, true);
        s = (scarcity){0, refused};
        play_rounds(&t, 8, 8, false);
        made = s.calls;
        finish_trial(&t);
    }
}

static void a_contact_ends_once_and_not_in_sleep(void **unused) {
    (void)unused;
    for (int kind = 0; kind < FLOOR_MAKES; kind += 2) {
        kb_world *world = world_with_gravity(GRAVITY);
        add_floor(world, kind);
        const kb_convex feet[] = {part_of(cube(-1, 0, 0)), part_of(cube(1, 0, 0))};
        kb_body_def def = compound(kb_v3(-2, 0.5F, 0.3F), feet, 2);
        def.velocity.x = 6;
        kb_body_id id = add_and_release(world, def);
        uint32_t began = 0;
        for (int step = 0; step < 100; step++) {
            began += run(world, 1);
            assert_int_equal(kb_world_ended_contacts(world).count, 0);
        }
        assert_true(began == 1 && state_of(world, id).sleeping);
        assert_ok(kb_world_apply_impulses(world, &id, 1, &(kb_vec3){0, 3, 0}));
        run(world, 1);
        kb_body_pairs ended = kb_world_ended_contacts(world);
        assert_int_equal(ended.count, 1);
        assert_true(is_same_id(ended.pairs[0].a, id) && ended.pairs[0].b.index == 0);
        run(world, 1);
        assert_int_equal(kb_world_ended_contacts(world).count, 0);
        kb_world_destroy(world);
    }
}

static void a_sensor_keeps_sleepers_and_pushes_nothing(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(GRAVITY);
    add(world, ground());
    kb_body_def zone = fixed(ball(kb_v3(0, 0, 0), 2));
    zone.sensor = true;
    kb_body_id sensor = add(world, zone), inside = add(world, ball(kb_v3(0, 5, 0), 0.5F));
    add(world, ball(kb_v3(1.9F, 0.5F, 1.9F), 0.5F)); // only in the sensor's AABB
    for (int step = 0; step < 100; step++) {
        bool was_inside = place_of(world, inside).y <= 2.5F;
        run(world, 1);
        kb_sensor_events events = kb_world_sensor_events(world);
        assert_int_equal(events.touching.count, place_of(world, inside).y <= 2.5F);
        assert_int_equal(events.began.count, events.touching.count && !was_inside);
        assert_int_equal(events.ended.count, 0);
    }
    assert_int_equal(info_of(world).sleeping, 2);
    assert_near(place_of(world, inside).y, 0.5, 0.01);

    // It leaves one sleeper and reaches the other, and wakes neither.
    kb_pose pose = {{3, 0, 3}, kb_no_rotation()};
    assert_ok(kb_world_set_poses(world, &sensor, 1, &pose));
    run(world, 1);
    kb_sensor_events events = kb_world_sensor_events(world);
    assert_true(events.began.count == 1 && events.began.pairs[0].b.index == 3);
    assert_true(events.ended.count == 1 && is_same_id(events.ended.pairs[0].b, inside));
    assert_int_equal(info_of(world).sleeping, 2);

    kb_ray_def ray = {{3, 5, 3}, {0, -1, 0}, 50, KB_ALL_LAYERS, KB_NO_BODY};
    kb_ray_hit hit;
    assert_ok(kb_world_closest_hit(world, &ray, &hit));
    assert_int_equal(hit.body, sensor.index);
    kb_world_destroy(world);
}

// Enough sensors that their BVH is edited, and not built again.
static void a_body_meets_each_of_many_sensors_in_turn(void **unused) {
    (void)unused;
    kb_world *world = world_with_gravity(0);
    kb_body_def def = ball(kb_v3(-1, 0, 0), 0.2F);
    def.velocity.x = 50;
    kb_body_id runner = add(world, def);
    def.sensor = true;
    add(world, def);
    for (int i = 0; i < 300; i++) {
        def = fixed(box(kb_v3((float)i, 0, 0), kb_v3(0.2F, 1, 1)));
        def.sensor = true;
        add(world, def);
    }
    for (uint32_t i = 0; i < 300; i++) {
        run(world, 1);
        kb_sensor_events events = kb_world_sensor_events(world);
        assert_true(events.touching.count == 2 && events.ended.count == (i > 0));
        assert_true(events.touching.pairs[0].a.index == 1 &&
                    events.touching.pairs[1].a.index == 2 + i);
        assert_true(is_same_id(events.touching.pairs[1].b, runner));
    }
    kb_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_contact_ends_once_and_not_in_sleep),
        cmocka_unit_test(a_sensor_keeps_sleepers_and_pushes_nothing),
        cmocka_unit_test(a_body_meets_each_of_many_sensors_in_turn),
        cmocka_unit_test(events_explain_every_change_in_edited_worlds),
        cmocka_unit_test(every_isa_thread_count_and_copy_gives_the_same_events),
        cmocka_unit_test(no_event_is_lost_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
