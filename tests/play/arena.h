// A play and its world, with short ways to fill, control and read them.
#pragma once

#include "support/runtimes.h"

#include <kinebench/kinebench.h>
#include <kinebench/play.h>

// Tests change the defs, and then call open_arena.
extern kb_world_def world_def;
extern kb_play_def rules;
extern kb_world *world;
extern kb_play *play;

// Closes the last arena, and resets the defs to the defaults without gravity.
void reset_arena(void);
void open_arena(void);

typedef struct rule_test {
    const char *name;
    void (*run)(void);
} rule_test;

#define RULE(test)                                                                                 \
    { #test, test }

// Runs each test on every runtime, where it must also leave the same checksum after every step.
int run_rule_tests(const rule_test *tests, uint32_t count);

kb_body_id add_ball(kb_vec3 position, float mass);
kb_body_id add_box(kb_body_type type, kb_vec3 position, kb_vec3 half_extents);
// A kinematic cube of 1 m and 40 kg.
kb_body_id add_block(kb_vec3 position, float hp);
void set_velocity(kb_body_id body, kb_vec3 velocity);
void move_to(kb_body_id body, kb_vec3 position);
void aim(kb_body_id body, kb_vec3 direction);
void press(kb_body_id body, kb_button button);
void release(kb_body_id body, kb_button button);
void step(uint32_t count);

kb_body_state body_of(kb_body_id body);
float hp_of(kb_body_id block);
uint32_t count_events(kb_event_kind kind);
kb_play_event event_of(kb_event_kind kind, uint32_t index);
void expect_vector(kb_vec3 value, kb_vec3 expected, float tolerance);
