#include "refusals.h"

#include <stdio.h>
#include <string.h>

rig live;
kb_body_id bad_bodies[BAD_IDS][2];
kb_rope_id bad_ropes[BAD_IDS][2];
kb_joint_id bad_joints[BAD_IDS][2];
kb_beam_id bad_beams[BAD_IDS][2];

static rig twin;
static uint64_t checksum;
static unsigned misses;
static char spoiling[128];

static struct {
    size_t field, turn;
    float *place;
    float kept;
} cursor;

#define LIST_BAD_IDS(lists, good, removed)                                                         \
    for (int kind = 0; kind < BAD_IDS; kind++)                                                     \
        (lists)[kind][0] = (lists)[kind][1] = (good);                                              \
    (lists)[0][1] = (removed);                                                                     \
    (lists)[1][1].index = UINT32_MAX;                                                              \
    (lists)[2][1].generation += 2

static void play_on(const rig *r) {
    for (int i = 0; i < 3; i++)
        assert_ok(kb_game_step(r->game));
}

static rig start_rig(void) {
    rig r = create_rig((kb_runtime){0});
    fill_rig(&r);
    assert_ok(kb_game_start(r.game, 0));
    play_on(&r);
    kb_body_def body_def = kb_default_body_def();
    kb_rope_def rope_def = rig_rope_def(&r);
    kb_joint_def joint_def = rig_joint_def(&r);
    kb_emitter_def beam_def = kb_default_emitter_def();
    kb_body_id body;
    kb_rope_id rope;
    kb_joint_id joint;
    kb_beam_id beam;
    assert_ok(kb_world_add_bodies(r.world, &body_def, 1, &body));
    assert_ok(kb_world_add_ropes(r.world, &rope_def, 1, &rope));
    assert_ok(kb_world_add_joints(r.world, &joint_def, 1, &joint));
    assert_ok(kb_world_add_beams(r.world, &beam_def, 1, &beam));
    assert_ok(kb_world_remove_bodies(r.world, &body, 1));
    assert_ok(kb_world_remove_ropes(r.world, &rope, 1));
    assert_ok(kb_world_remove_joints(r.world, &joint, 1));
    assert_ok(kb_world_remove_beams(r.world, &beam, 1));
    LIST_BAD_IDS(bad_bodies, r.bodies[HERO], body);
    LIST_BAD_IDS(bad_ropes, r.rope, rope);
    LIST_BAD_IDS(bad_joints, r.joint, joint);
    LIST_BAD_IDS(bad_beams, r.beam, beam);
    return r;
}

int start_refusals(void **state) {
    (void)state;
    twin = start_rig();
    live = start_rig();
    checksum = rig_checksum(&live);
    misses = 0;
    memset(&cursor, 0, sizeof cursor);
    return 0;
}

int stop_refusals(void **state) {
    (void)state;
    play_on(&live);
    play_on(&twin);
    bool same = rig_checksum(&live) == rig_checksum(&twin);
    destroy_rig(&live);
    destroy_rig(&twin);
    assert_int_equal(misses, 0);
    assert_true(same);
    return 0;
}

void check_refusal(kb_status status, unsigned allowed, const char *call) {
    uint64_t now = rig_checksum(&live);
    if (!(allowed >> status & 1U) || now != checksum) {
        print_error("%s [%s]: %s%s\n", call, spoiling, kb_status_text(status),
                    now == checksum ? "" : ", and the state changed");
        misses++;
    }
    checksum = now;
}

void describe_spoiling(const char *text) {
    snprintf(spoiling, sizeof spoiling, "%s", text);
}

bool spoil_next(const float_field *fields) {
    static const float values[] = {NAN, -INFINITY, INFINITY};
    if (cursor.place)
        *cursor.place = cursor.kept;
    for (; fields[cursor.field].name; cursor.field++, cursor.turn = 0) {
        const float_field *field = &fields[cursor.field];
        size_t kinds = field->unlimited ? 2 : 3, index = cursor.turn / kinds;
        if (index == field->size / sizeof(float))
            continue;
        cursor.place = (float *)field->floats + index;
        cursor.kept = *cursor.place;
        *cursor.place = values[cursor.turn++ % kinds];
        snprintf(spoiling, sizeof spoiling, "float %zu of %s = %f", index, field->name,
                 *cursor.place);
        return true;
    }
    memset(&cursor, 0, sizeof cursor);
    describe_spoiling("");
    return false;
}

kb_beam full_beam(void) {
    kb_beam beam = kb_default_beam();
    beam.radius = 0.1F;
    beam.rays = 3;
    beam.pattern = KB_PATTERN_FAN;
    beam.count = 2;
    beam.spread = 10;
    return beam;
}
