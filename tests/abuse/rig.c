#include "rig.h"

static kb_placement blocks[4];
static const kb_vec3 corners[] = {{-30, 1, -9}, {-10, 1, -9}, {-20, 1, 9}};

const kb_game_level rig_level = {"E-1", "Hut", 50, 1, 1000000000, blocks, 4, 0, NULL};
const kb_mesh rig_mesh = {corners, 3, (const uint32_t[]){0, 1, 2}, 1};

kb_game_def rig_game_def(const rig *r) {
    for (uint32_t i = 0; i < rig_level.block_count; i++)
        blocks[i] = (kb_placement){kb_find_prefab(i == 1 ? "core" : "gold"),
                                   .position = kb_v3(0, 0.5F + (float)i, 0)};
    kb_game_def def = kb_default_game_def();
    def.world = r->world;
    def.play = r->play;
    def.levels = &rig_level;
    def.level_count = 1;
    return def;
}

kb_rope_def rig_rope_def(const rig *r) {
    kb_rope_def def = kb_default_rope_def();
    def.body = r->bodies[BOB];
    def.anchor = kb_v3(-20, 9, 4);
    def.length = 3;
    def.stiffness = 40;
    def.segments = 4;
    return def;
}

kb_joint_def rig_joint_def(const rig *r) {
    kb_joint_def def = kb_default_joint_def();
    def.body = r->bodies[BOB];
    def.other = r->bodies[RAMP];
    def.anchor = kb_v3(-20, 7, 4);
    return def;
}

rig create_rig(kb_runtime runtime) {
    rig r = {0};
    kb_world_def world = kb_default_world_def();
    world.runtime = runtime;
    world.history = 3;
    assert_ok_at_last(kb_world_create(&world, &r.world));
    kb_play_def play = kb_default_play_def();
    play.jump.events = true;
    play.destruction.debris_lifetime = 0.1F;
    assert_ok_at_last(kb_play_create(r.world, &play, &r.play));
    kb_game_def game = rig_game_def(&r);
    assert_ok_at_last(kb_game_create(&game, &r.game));
    return r;
}

static void fill_world(rig *r) {
    const kb_vec3 places[RIG_BODIES] = {
        {-20, 1.5F, -4}, {-20, 1.5F, 0}, {-20, 6, 4}, {-20, 8, -4}, {0, 0, 0}};
    kb_body_def bodies[RIG_BODIES];
    for (uint32_t i = 0; i < RIG_BODIES; i++) {
        bodies[i] = kb_default_body_def();
        bodies[i].position = places[i];
    }
    bodies[HERO].mass = KB_PLAYABLE_HOOK_MASS;
    bodies[CRATE].shape = KB_SHAPE_BOX;
    bodies[CRATE].type = KB_BODY_KINEMATIC;
    bodies[RAMP].shape = KB_SHAPE_MESH;
    bodies[RAMP].type = KB_BODY_STATIC;
    bodies[RAMP].mesh = rig_mesh;
    assert_ok_at_last(kb_world_add_bodies(r->world, bodies, RIG_BODIES, r->bodies));
    kb_rope_def rope = rig_rope_def(r);
    assert_ok_at_last(kb_world_add_ropes(r->world, &rope, 1, &r->rope));
    kb_joint_def joint = rig_joint_def(r);
    assert_ok_at_last(kb_world_add_joints(r->world, &joint, 1, &r->joint));
    kb_emitter_def emitter = kb_default_emitter_def();
    emitter.beam.origin = kb_v3(-20, 8, -9);
    emitter.beam.reflections = 2;
    assert_ok_at_last(kb_world_add_beams(r->world, &emitter, 1, &r->beam));
}

void fill_rig(rig *r) {
    fill_world(r);
    const kb_body_id hero = r->bodies[HERO];
    const kb_player_def players[] = {{hero, 100, 0}, {r->bodies[RIVAL], 15, 1}};
    assert_ok_at_last(kb_play_add_players(r->play, players, 2));
    const kb_block_def block = {.body = r->bodies[CRATE], .hp = 600};
    assert_ok_at_last(kb_play_add_blocks(r->play, &block, 1));
    kb_hook_def hook = kb_playable_hook_def();
    hook.body = hero;
    assert_ok_at_last(kb_play_add_hooks(r->play, &hook, 1));
    kb_laser_def laser = kb_default_laser_def();
    laser.body = hero;
    assert_ok_at_last(kb_play_add_lasers(r->play, &laser, 1));
    assert_ok_at_last(kb_play_add_jumpers(r->play, NULL, 3));
    assert_ok_at_last(kb_play_set_beam_damage(r->play, &r->beam, 1, &(float){1}));
}

void destroy_rig(const rig *r) {
    kb_game_destroy(r->game);
    kb_play_destroy(r->play);
    kb_world_destroy(r->world);
}

uint64_t rig_checksum(const rig *r) {
    kb_world_info info;
    assert_ok(kb_world_get_info(r->world, &info));
    const uint64_t parts[] = {kb_play_checksum(r->play),
                              kb_game_checksum(r->game),
                              info.bodies,
                              info.ropes,
                              info.beams,
                              info.joints};
    return kb_checksum(0, parts, sizeof parts);
}
