#include "workloads/players.h"

#include <stdlib.h>

#define CANOPY_LAYER 1U
#define PLAYERS_PER_SLAB 4U
#define FLOOR_PER_PLAYER 16.0F // m²

// A swing, with the pause after it, takes at least this many steps and at most four inputs.
#define SHORTEST_SWING 40U
#define MOST_SWINGS (KB_GRAPPLE_SCRIPT_STEPS / SHORTEST_SWING + 1)

static kb_status create_bare_play(const kb_runtime *runtime, kb_world **world, kb_play **play) {
    kb_world_def def = kb_default_world_def();
    def.runtime = *runtime;
    def.contacts = false;
    def.history = 0;
    kb_play_def rules = kb_default_play_def();
    kb_status status = kb_world_create(&def, world);
    return status == KB_OK ? kb_play_create(*world, &rules, play) : status;
}

kb_status kb_set_stage(kb_stage *stage, const kb_runtime *runtime) {
    kb_status status = create_bare_play(runtime, &stage->start_world, &stage->start);
    return status == KB_OK ? create_bare_play(runtime, &stage->world, &stage->play) : status;
}

void kb_free_stage(kb_stage *stage) {
    kb_play_destroy(stage->start);
    kb_play_destroy(stage->play);
    kb_world_destroy(stage->start_world);
    kb_world_destroy(stage->world);
}

// One player's progress through the script.
typedef struct actor {
    kb_body_id body;
    bool aimed;
    uint32_t start, end; // the steps of the present swing
    bool retracts;
} actor;

static kb_status add_player(kb_play *play, uint32_t number, float side, kb_random *random,
                            actor *player) {
    static kb_hook_def (*const hooks[])(void) = {kb_instant_hook_def, kb_playable_hook_def,
                                                 kb_aimed_hook_def};
    static const float masses[] = {KB_INSTANT_HOOK_MASS, KB_PLAYABLE_HOOK_MASS, KB_AIMED_HOOK_MASS};
    kb_body_def body = kb_default_body_def();
    body.mass = masses[number % 3];
    body.position = kb_random_point(random, kb_v3(0, 0, 0), kb_v3(side, 4, side));
    body.velocity = kb_random_point(random, kb_v3(-4, 0, -4), kb_v3(4, 4, 4));
    kb_hook_def hook = hooks[number % 3]();
    hook.layers = 1U << CANOPY_LAYER;
    kb_status status = kb_world_add_bodies(kb_play_world(play), &body, 1, &hook.body);
    *player = (actor){hook.body, hook.style == KB_HOOK_AIMED, 0, UINT32_MAX, false};
    player->start = kb_random_below(random, KB_GRAPPLE_WARM_UP);
    return status == KB_OK ? kb_play_add_hooks(play, &hook, 1) : status;
}

static kb_status add_slab(kb_world *world, float side, kb_random *random) {
    kb_body_def slab = kb_default_body_def();
    slab.shape = KB_SHAPE_BOX;
    slab.type = KB_BODY_STATIC;
    slab.layer = CANOPY_LAYER;
    slab.position = kb_random_point(random, kb_v3(0, 8, 0), kb_v3(side, 12, side));
    slab.half_extents = kb_random_point(random, kb_v3(4, 0.2F, 4), kb_v3(8, 0.5F, 8));
    slab.rotation = kb_quat_from_axis(kb_v3(0, 1, 0), kb_random_between(random, 0, 90));
    return kb_world_add_bodies(world, &slab, 1, NULL);
}

static void press(kb_grapple_script *script, uint32_t step, const actor *player, kb_button button,
                  bool pressed) {
    script->inputs[script->first_input[step + 1]++] = (kb_input){player->body, button, pressed};
}

static void begin_swing(kb_grapple_script *script, uint32_t step, actor *player,
                        kb_random *random) {
    uint32_t index = script->first_aim[step + 1]++;
    script->aimers[index] = player->body;
    script->aims[index] = kb_random_point(random, kb_v3(-0.6F, 1, -0.6F), kb_v3(0.6F, 1, 0.6F));
    bool busy = kb_random_below(random, 3) == 0;
    script->steering[index] = busy && player->aimed ? kb_random_direction(random) : kb_v3(0, 0, 0);
    player->retracts = busy && !player->aimed;
    player->end = step + 35 + kb_random_below(random, 40);
    press(script, step, player, KB_BUTTON_HOOK, true);
}

static void act(kb_grapple_script *script, uint32_t step, actor *player, kb_random *random) {
    if (step == player->start) {
        begin_swing(script, step, player, random);
    } else if (step == player->end) {
        press(script, step, player, player->aimed ? KB_BUTTON_DETACH : KB_BUTTON_HOOK,
              player->aimed);
        player->start = step + 5 + kb_random_below(random, 15);
    } else if (player->aimed && step == player->start + 3) {
        press(script, step, player, KB_BUTTON_HOOK, false);
    } else if (player->retracts && (step == player->start + 10 || step == player->start + 30)) {
        press(script, step, player, KB_BUTTON_RETRACT, step == player->start + 10);
    }
}

static kb_status fill(kb_play *play, actor *players, uint32_t count, kb_random *random,
                      kb_grapple_script *script) {
    float side = sqrtf(FLOOR_PER_PLAYER * (float)count);
    kb_status status = KB_OK;
    for (uint32_t i = 0; i < count && status == KB_OK; i++)
        status = add_player(play, i, side, random, &players[i]);
    for (uint32_t i = 0; i < count && status == KB_OK; i += PLAYERS_PER_SLAB)
        status = add_slab(kb_play_world(play), side, random);
    for (uint32_t step = 0; step < KB_GRAPPLE_SCRIPT_STEPS && status == KB_OK; step++) {
        script->first_input[step + 1] = script->first_input[step];
        script->first_aim[step + 1] = script->first_aim[step];
        for (uint32_t i = 0; i < count; i++)
            act(script, step, &players[i], random);
    }
    return status;
}

kb_status kb_add_grapplers(kb_play *play, uint32_t count, uint64_t seed,
                           kb_grapple_script *script) {
    size_t swings = (size_t)count * MOST_SWINGS;
    *script = (kb_grapple_script){.inputs = malloc(4 * swings * sizeof(kb_input)),
                                  .aimers = malloc(swings * sizeof(kb_body_id)),
                                  .aims = malloc(swings * sizeof(kb_vec3)),
                                  .steering = malloc(swings * sizeof(kb_vec3))};
    actor *players = malloc(count * sizeof *players);
    kb_random random = {seed};
    kb_status status = KB_OUT_OF_MEMORY;
    if (players && script->inputs && script->aimers && script->aims && script->steering)
        status = fill(play, players, count, &random, script);
    free(players);
    return status;
}

void kb_free_grapple_script(kb_grapple_script *script) {
    free(script->inputs);
    free(script->aimers);
    free(script->aims);
    free(script->steering);
}

kb_status kb_step_grapplers(kb_play *play, const kb_grapple_script *script, uint32_t step) {
    uint32_t aim = script->first_aim[step], aims = script->first_aim[step + 1] - aim;
    uint32_t input = script->first_input[step], inputs = script->first_input[step + 1] - input;
    kb_status status = kb_play_set_aims(play, script->aimers + aim, aims, script->aims + aim);
    if (status == KB_OK)
        status = kb_play_set_steering(play, script->aimers + aim, aims, script->steering + aim);
    if (status == KB_OK)
        status = kb_play_queue_input(play, script->inputs + input, inputs);
    return status == KB_OK ? kb_play_step(play) : status;
}

kb_status kb_set_up_grapplers(kb_grapplers *self, const kb_workload_setup *setup) {
    self->count = setup->size;
    kb_status status = kb_set_stage(&self->stage, &setup->runtime);
    if (status == KB_OK)
        status = kb_add_grapplers(self->stage.start, setup->size, setup->seed, &self->script);
    for (uint32_t step = 0; step < KB_GRAPPLE_WARM_UP && status == KB_OK; step++)
        status = kb_step_grapplers(self->stage.start, &self->script, step);
    return status;
}

void kb_free_grapplers(kb_grapplers *self) {
    kb_free_stage(&self->stage);
    kb_free_grapple_script(&self->script);
}
