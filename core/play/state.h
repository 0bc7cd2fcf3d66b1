// Everything that a kb_play holds.
//
// Each body with a role has a `kb_role` at its index, and each hook and laser a row in dense
// columns. Both carry the body's generation, so a body that the world removes needs no notice: its
// entries stop matching, and the next body in its place takes them over.
//
// Structs that reach the checksum have no padding.
#pragma once

#include "play/jump_kernels.h"
#include "play/list.h"

#include <kinebench/contacts.h>
#include <kinebench/play.h>

typedef enum kb_target_kind {
    KB_TARGET_IS_NONE = 0,
    KB_TARGET_IS_BLOCK,
    KB_TARGET_IS_CORE,
    KB_TARGET_IS_PLAYER,
} kb_target_kind;

// What can be hurt.
typedef struct kb_target {
    uint32_t kind;
    uint32_t shield, team;
    float hp, full_hp;
} kb_target;

typedef struct kb_role {
    uint32_t generation;
    uint32_t hook, laser; // the row plus 1, or 0; rows outlast generations
    kb_vec3 aim;
    kb_target target;
} kb_role;

// What an attached hook reads in every step. The rest of it stays out of the cache.
typedef struct kb_grip {
    uint32_t body, generation;
    uint32_t anchor_body;
    kb_vec3 anchor; // local to anchor_body
    // Between grappling and swinging: a length, or a tangential speed. Once released, the speed of
    // rest.
    float threshold;
    uint8_t style, phase;
    uint16_t landed; // it touched the ground in the last step
} kb_grip;

static inline kb_body_id kb_gripper(const kb_grip *grip) {
    return (kb_body_id){grip->body, grip->generation};
}

typedef struct kb_hook {
    uint64_t deadline; // the step at which aiming times out, or the cooldown ends
    kb_body_id anchor_body;
    float length;
    float mass;
    uint32_t held;      // the hook button
    uint32_t triggered; // an aimed hook is to shoot as soon as it may
} kb_hook;

// What a hook needs from each step, which follows from its style and phase.
typedef enum kb_duty {
    KB_DUTY_NONE = 0,
    KB_DUTY_INSTANT_ROPE,
    KB_DUTY_AIMED_ROPE,
    KB_DUTY_AIMING,
    KB_DUTY_SLOWING, // an instant hook, released
    KB_DUTY_COOLING, // an aimed one
    KB_DUTY_COUNT,
} kb_duty;

typedef struct kb_laser {
    uint64_t next_tick; // in parts of a step: see lasers.c
    uint32_t ammunition;
    uint32_t held, tapped, fired;
    uint32_t first_path, path_count;
} kb_laser;

typedef enum kb_order_kind {
    KB_ORDER_BUTTON = 0,
    KB_ORDER_BLAST,
    KB_ORDER_DAMAGE,
} kb_order_kind;

// An entry of the queue. Blasts are rare and large, so they wait in a list of their own.
typedef struct kb_order {
    kb_order_kind kind;
    kb_input input; // damage uses its body
    float amount;
} kb_order;

typedef struct kb_caused_blast {
    kb_blast blast;
    kb_cause cause;
    kb_body_id core;
} kb_caused_blast;

typedef struct kb_dead_core {
    kb_body_id body;
    kb_vec3 position;
} kb_dead_core;

typedef struct kb_debris {
    kb_body_id body;
    uint64_t expiry; // the step that begins by removing it
} kb_debris;

typedef struct kb_beam_damage {
    kb_beam_id beam;
    float damage;
} kb_beam_damage;

// This and the next hold nothing but lists, so that one loop frees or copies them.
typedef struct kb_play_lists {
    KB_LIST(kb_role) roles;
    KB_LIST(uint64_t) doomed; // a bit for each role that is out of hp and has yet to die
    KB_LIST(kb_order) orders;
    KB_LIST(kb_caused_blast) blasts;
    KB_LIST(kb_play_event) events;
    KB_LIST(kb_dead_core) dead_cores;
    KB_LIST(kb_debris) debris;            // oldest first
    KB_LIST(kb_beam_damage) beam_damages; // by the beam's index

    KB_LIST(kb_hook_def) hook_defs;
    KB_LIST(kb_hook) hooks;
    KB_LIST(kb_grip) grips;
    KB_LIST(kb_rope_id) ropes;
    KB_LIST(kb_vec3) steering; // as a force
    KB_LIST(uint8_t) duties;
    KB_LIST(kb_rope_id) removed, shortened; // from here, kb_hook_calls
    KB_LIST(float) lengths;
    KB_LIST(kb_body_id) steered;
    KB_LIST(kb_vec3) forces;
    KB_LIST(kb_beam) looks, shots;
    KB_LIST(kb_rope_def) added;

    KB_LIST(kb_laser_def) laser_defs;
    KB_LIST(kb_laser) lasers;
    KB_LIST(uint32_t) first_paths, path_bodies;
    KB_LIST(kb_path) paths;
    KB_LIST(kb_vec3) path_points;

    KB_LIST(uint32_t) jump_phase, jump_counter;
    KB_LIST(float) altitude, jump_velocity, ground;
    KB_LIST(kb_jump_buttons) queued_jumps, due_jumps;
} kb_play_lists;

// Holds nothing from one stage to the next.
typedef struct kb_play_scratch {
    KB_LIST(kb_body_id) ids, waking;
    KB_LIST(kb_body_state) states;
    KB_LIST(kb_vec3) vectors;
    KB_LIST(kb_query) probes;
    KB_LIST(kb_body_def) bodies;
    KB_LIST(kb_beam) beams;
    KB_LIST(kb_rope_id) ropes;
    KB_LIST(kb_rope_def) rope_defs;
    KB_LIST(bool) attached, swinging, seen;
    KB_LIST(uint32_t) rows, rosters, shooters;
} kb_play_scratch;

typedef struct kb_play_tallies {
    uint64_t steps;
    uint64_t slow_until; // the first step at full speed
    uint64_t laser_rays;
    uint32_t stage;
    uint32_t jumpers, hype;
    uint32_t doomed, blocks_destroyed, cores_destroyed;
} kb_play_tallies;

struct kb_play {
    kb_world *world;
    kb_runtime runtime;
    kb_play_def def;
    float dt;
    kb_vec3 gravity;
    kb_play_tallies tallies;
    // A fault that the stage in hand goes on from, and returns at its end.
    kb_status trouble;
    kb_play_lists lists;
    kb_play_scratch scratch;
};

// The nearest point that the world accepts.
static inline kb_vec3 kb_within_world(kb_vec3 point) {
    kb_vec3 limit = {KB_MAX_COORDINATE, KB_MAX_COORDINATE, KB_MAX_COORDINATE};
    return kb_lowest(kb_highest(point, kb_scale(limit, -1)), limit);
}

static inline kb_vec3 kb_vector_at(const float *const columns[3], uint32_t body) {
    return kb_v3(columns[0][body], columns[1][body], columns[2][body]);
}

static inline kb_axes kb_axes_at(const kb_shapes *shapes, uint32_t body) {
    const float *const *q = shapes->rotation;
    return kb_quat_axes((kb_quat){q[0][body], q[1][body], q[2][body], q[3][body]});
}

// rules.c
kb_status kb_check_rules(const kb_runtime *runtime, const kb_play_def *def);

// queue.c: plays the queue, and empties it.
void kb_run_queue(kb_play *play);

// step.c
void kb_note_trouble(kb_play *play, kb_status status);
void kb_report(kb_play *play, kb_play_event event);
// Rounded up, but not for the error in dt: 0.2 s is 10 steps of 0.02.
uint64_t kb_whole_steps(const kb_play *play, float seconds);

// roles.c
bool kb_body_exists(const kb_play *play, kb_body_id id);
bool kb_body_lives(const kb_play *play, kb_body_id id);
// Checks a batch's pointers and ids.
kb_status kb_check_bodies(const kb_play *play, const kb_body_id *ids, uint32_t count,
                          const void *items);
// NULL if the body has never had a role.
kb_role *kb_find_role(const kb_play *play, kb_body_id id);
// The body must have been through kb_admit_bodies.
kb_role *kb_take_role(kb_play *play, kb_body_id id);
// For a batch of defs that each begin with a body's id: checks that the bodies exist and differ,
// and makes room for their roles.
kb_status kb_admit_bodies(kb_play *play, const void *defs, size_t def_size, uint32_t count);

// targets.c
// NULL unless the body is a living block or player.
kb_target *kb_find_target(const kb_play *play, kb_body_id id);
bool kb_is_block(const kb_target *target);
// Does what a KB_EVENT_DAMAGE says, and reports it.
void kb_hurt(kb_play *play, kb_target *target, kb_play_event damage);

// blasts.c
kb_status kb_check_blast(const kb_blast *blast);
kb_status kb_explode(kb_play *play, const kb_caused_blast *caused);
// Activates the blocks above the bodies in scratch.states, and with `cascade` those above them.
kb_status kb_probe_above(kb_play *play);

// cores.c
kb_status kb_explode_cores(kb_play *play);
kb_status kb_clear_debris(kb_play *play);

// damage.c
kb_status kb_run_impacts(kb_play *play);
kb_status kb_run_stored_beams(kb_play *play);
kb_status kb_run_deaths(kb_play *play);

// jumpers.c
void kb_take_jump_input(kb_play *play);
kb_status kb_run_jumpers(kb_play *play);

// lasers.c
void kb_work_laser(kb_play *play, kb_input input);
kb_status kb_run_lasers(kb_play *play);

// hook_phases.c and hook_step.c
void kb_work_hook(kb_play *play, kb_input input);
void kb_note_landings(kb_play *play);
kb_status kb_run_hooks(kb_play *play);
