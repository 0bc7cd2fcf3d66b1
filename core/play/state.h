// Everything that a kb_play holds.
//
// Each body with a role has a kb_role at the body's index. Hooks and lasers are kept in dense
// columns, at an index that the role holds. All of them carry the body's generation, so the play
// need not be told when the world removes a body: its entries stop matching, and the next body at
// that index takes them over.
//
// A step costs nothing for a block that nothing happens to. Blocks are reached only through the
// results of queries, casts and contact events, and through the set of those that are dying.
//
// Structs that reach the checksum have no padding.
#pragma once

#include "base/array.h"
#include "base/bitset.h"
#include "play/jump.h"

#include <kinebench/contacts.h>
#include <kinebench/play.h>

typedef enum kb_target_kind {
    KB_TARGET_IS_NONE = 0,
    KB_TARGET_IS_BLOCK,
    KB_TARGET_IS_CORE,
    KB_TARGET_IS_PLAYER,
} kb_target_kind;

// A body that can take damage.
typedef struct kb_target {
    uint32_t kind;
    uint32_t shield, team;
    float hp, full_hp;
} kb_target;

typedef struct kb_role {
    uint32_t generation;
    uint32_t hook, laser; // the index plus 1, or 0; the next body here reuses that index
    kb_vec3 aim;
    kb_target target;
} kb_role;

// The hot part of a hook: what an attached one reads in every step. kb_hook is the cold part.
typedef struct kb_attachment {
    uint32_t body, generation;
    uint32_t anchor_body;
    kb_vec3 anchor; // in the principal frame of anchor_body
    // While attached, the length or tangential speed above which it swings. Once released, the
    // speed below which it becomes idle.
    float threshold;
    uint8_t style, phase;
    uint16_t landed; // it touched the ground in the last step
} kb_attachment;

static inline kb_body_id kb_hook_body(const kb_attachment *attachment) {
    return (kb_body_id){attachment->body, attachment->generation};
}

// How far an aimed hook's next shot has been asked for.
typedef enum kb_trigger {
    KB_TRIGGER_NONE = 0,
    KB_TRIGGER_PRESSED,  // the release of the button will ask for a shot
    KB_TRIGGER_RELEASED, // it shoots as soon as the cooldown has ended
} kb_trigger;

typedef struct kb_hook {
    uint64_t deadline; // the step at which aiming times out, or the cooldown ends
    kb_body_id anchor_body;
    float length;
    float mass;
    uint32_t held;    // the hook button
    uint32_t trigger; // a kb_trigger
} kb_hook;

// The update that a hook needs in each step, which follows from its style and phase.
typedef enum kb_hook_update {
    KB_UPDATE_NONE = 0,
    KB_UPDATE_INSTANT_ROPE,
    KB_UPDATE_AIMED_ROPE,
    KB_UPDATE_AIMING,
    KB_UPDATE_SLOWING, // an instant hook, released
    KB_UPDATE_COOLING, // an aimed hook, released
    KB_UPDATE_COUNT,
} kb_hook_update;

typedef struct kb_laser {
    uint64_t next_tick; // a time in fixed point: see lasers.c
    uint32_t ammunition;
    uint32_t held, tapped, fired;
    uint32_t first_path, path_count;
} kb_laser;

typedef enum kb_command_kind {
    KB_COMMAND_BUTTON = 0,
    KB_COMMAND_BLAST,
    KB_COMMAND_DAMAGE,
} kb_command_kind;

// An entry of the queue. Blasts are rare and large, so they wait in an array of their own.
typedef struct kb_command {
    kb_command_kind kind;
    kb_input input; // damage uses its body
    float amount;
} kb_command;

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

// The arrays that last from step to step. play.c names each member, to free and copy it.
typedef struct kb_play_arrays {
    KB_ARRAY(kb_role) roles;
    KB_ARRAY(kb_command) commands;
    KB_ARRAY(kb_caused_blast) blasts;
    KB_ARRAY(kb_play_event) events;
    KB_ARRAY(kb_dead_core) dead_cores;
    KB_ARRAY(kb_debris) debris;            // oldest first
    KB_ARRAY(kb_beam_damage) beam_damages; // by the beam's index

    KB_ARRAY(kb_hook_def) hook_defs;
    KB_ARRAY(kb_hook) hooks;
    KB_ARRAY(kb_attachment) attachments;
    KB_ARRAY(kb_rope_id) ropes;
    KB_ARRAY(kb_vec3) steering; // as a force
    KB_ARRAY(uint8_t) updates;
    KB_ARRAY(kb_rope_id) removed, shortened; // from here to `added`: the arrays of kb_hook_calls
    KB_ARRAY(float) lengths;
    KB_ARRAY(kb_body_id) steered;
    KB_ARRAY(kb_vec3) forces;
    KB_ARRAY(kb_beam) obstacle_rays, shots;
    KB_ARRAY(kb_rope_def) added;

    KB_ARRAY(kb_laser_def) laser_defs;
    KB_ARRAY(kb_laser) lasers;
    KB_ARRAY(uint32_t) first_paths, path_bodies, path_triangles;
    KB_ARRAY(kb_path) paths;
    KB_ARRAY(kb_vec3) path_points, path_normals;

    KB_ARRAY(uint32_t) jump_phase, jump_counter;
    KB_ARRAY(float) altitude, jump_velocity, ground;
    KB_ARRAY(kb_jump_buttons) queued_jumps, due_jumps;
} kb_play_arrays;

// Holds nothing from one stage to the next. play.c names each member, to free it.
typedef struct kb_play_scratch {
    KB_ARRAY(kb_body_id) ids, activating;
    KB_ARRAY(kb_body_state) states;
    KB_ARRAY(kb_vec3) vectors;
    KB_ARRAY(kb_query) probes;
    KB_ARRAY(kb_body_def) bodies;
    KB_ARRAY(kb_beam) beams;
    KB_ARRAY(kb_rope_id) ropes;
    KB_ARRAY(kb_rope_def) rope_defs;
    KB_ARRAY(bool) attached, swinging, seen;
    KB_ARRAY(uint32_t) indices, buckets, shooters;
} kb_play_scratch;

typedef struct kb_play_counters {
    uint64_t steps;
    uint64_t slow_until; // the first step at full speed
    uint64_t laser_rays;
    uint32_t stage;
    uint32_t jumpers, hype;
    uint32_t lethal_hits; // since the last deaths; a body may take several
    uint32_t blocks_destroyed, cores_destroyed;
} kb_play_counters;

struct kb_play {
    kb_world *world;
    kb_runtime runtime;
    kb_play_def def;
    float dt;
    kb_vec3 gravity;
    kb_play_counters counters;
    // An error that does not stop the current stage, and is returned at its end.
    kb_status deferred;
    kb_play_arrays arrays;
    kb_bitset dying; // the bodies that are out of hp, and die in this step
    kb_play_scratch scratch;
};

// KB_RESIZE, but it never shortens the array.
#define KB_EXTEND(runtime, array, total)                                                           \
    ((array).count < (total) ? KB_RESIZE(runtime, array, total) : KB_OK)

// The nearest point that the world accepts.
static inline kb_vec3 kb_within_world(kb_vec3 point) {
    kb_vec3 limit = {KB_MAX_COORDINATE, KB_MAX_COORDINATE, KB_MAX_COORDINATE};
    return kb_lowest(kb_highest(point, kb_scale(limit, -1)), limit);
}

static inline kb_vec3 kb_vector_at(const float *const columns[3], uint32_t body) {
    return kb_v3(columns[0][body], columns[1][body], columns[2][body]);
}

// A body has two frames, which differ for a hull or a compound. The user's has the origin and axes
// of its points or parts. The principal frame, which the columns hold, is at its centre of mass.
typedef struct kb_body_frame {
    kb_vec3 origin;
    kb_axes axes;
} kb_body_frame;

static inline kb_body_frame kb_principal_frame_at(const kb_shapes *shapes, uint32_t body) {
    const float *const *q = shapes->rotation;
    return (kb_body_frame){kb_vector_at(shapes->position, body),
                           kb_quat_axes((kb_quat){q[0][body], q[1][body], q[2][body], q[3][body]})};
}

static inline kb_vec3 kb_point_in_frame(kb_body_frame frame, kb_vec3 point) {
    return kb_to_local(frame.axes, kb_sub(point, frame.origin));
}

// rules.c
kb_status kb_check_rules(const kb_runtime *runtime, const kb_play_def *def);

// queue.c: runs the queued commands, and empties the queue.
void kb_run_queue(kb_play *play);

// step.c
void kb_defer_error(kb_play *play, kb_status status);
void kb_emit_event(kb_play *play, kb_play_event event);
// Rounds up, but ignores the rounding error of dt: 0.2 s is 10 steps of 0.02 s, and not 11.
uint64_t kb_whole_steps(const kb_play *play, float seconds);

// roles.c
kb_body_frame kb_user_frame_at(const kb_play *play, const kb_body_columns *bodies, uint32_t body);
bool kb_body_exists(const kb_play *play, kb_body_id id);
bool kb_body_lives(const kb_play *play, kb_body_id id);
// Checks a batch's pointers and ids.
kb_status kb_check_bodies(const kb_play *play, const kb_body_id *ids, uint32_t count,
                          const void *items);
// NULL if the body has never had a role.
kb_role *kb_find_role(const kb_play *play, kb_body_id id);
// The body must have been through kb_prepare_roles.
kb_role *kb_take_role(kb_play *play, kb_body_id id);
// For a batch of defs that each begin with a body's id: checks that the bodies exist and differ,
// and makes room for their roles.
kb_status kb_prepare_roles(kb_play *play, const void *defs, size_t def_size, uint32_t count);

// targets.c
// NULL unless the body is a living block or player.
kb_target *kb_find_target(const kb_play *play, kb_body_id id);
bool kb_is_block(const kb_target *target);
// Takes the event's amount off the target's hp, unless a shield stops it, and emits the event.
void kb_apply_damage(kb_play *play, kb_target *target, kb_play_event damage);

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
// Kills the blocks that are out of hp. Players are left for kb_run_deaths.
kb_status kb_kill_broken_blocks(kb_play *play);
kb_status kb_run_deaths(kb_play *play);

// jump.c
void kb_take_jump_input(kb_play *play);
kb_status kb_run_jumpers(kb_play *play);

// lasers.c
void kb_take_laser_input(kb_play *play, kb_input input);
kb_status kb_run_lasers(kb_play *play);

// hook_phases.c and hook_step.c
void kb_take_hook_input(kb_play *play, kb_input input);
void kb_note_landings(kb_play *play);
kb_status kb_run_hooks(kb_play *play);
