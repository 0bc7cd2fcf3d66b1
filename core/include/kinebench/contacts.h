// Contacts between a world's bodies: what began and ceased to touch, sensors, and pushing bodies
// off centre. docs/kernels/contacts.md says how they are found and solved.
#pragma once

#include <kinebench/bodies.h>

// Two bodies that did not touch before the last step, and did during it.
typedef struct kb_contact_event {
    kb_body_id a, b; // a is dynamic; if both are, a has the lower index
    kb_vec3 point;
    kb_vec3 normal; // from a to b
    float speed;    // of one centre relative to the other, at the start of the step
} kb_contact_event;

// Sorted by the index of a. Valid until the world next steps or is copied to.
typedef struct kb_contact_events {
    const kb_contact_event *events;
    uint32_t count;
} kb_contact_events;

KB_API kb_contact_events kb_world_contact_events(const kb_world *world);

// Two bodies. Either id may be stale, if its removal is what parted them.
typedef struct kb_body_pair {
    kb_body_id a, b;
} kb_body_pair;

// Sorted by the index of a, then of b. Valid until the world next steps or is copied to.
typedef struct kb_body_pairs {
    const kb_body_pair *pairs;
    uint32_t count;
} kb_body_pairs;

// Bodies that touched before the last step, and no longer do. Each kb_contact_event is followed by
// one of these, unless the two go on touching. Falling asleep ends no contact.
KB_API kb_body_pairs kb_world_ended_contacts(const kb_world *world);

// In each pair, a is a sensor and b is a body that is no sensor, and is not static.
typedef struct kb_sensor_events {
    kb_body_pairs began, ended; // in the last step
    kb_body_pairs touching;     // at its end
} kb_sensor_events;

KB_API kb_sensor_events kb_world_sensor_events(const kb_world *world);

// Counts for the last step.
typedef struct kb_contact_info {
    uint32_t pairs;     // contact pairs, touching or near; each triangle counts
    uint32_t manifolds; // that were solved
    uint32_t islands;   // that were awake
    uint32_t sleeping;  // bodies
} kb_contact_info;

KB_API kb_status kb_world_get_contact_info(const kb_world *world, kb_contact_info *info);

// These act on dynamic bodies, and wake them; other bodies are left alone. `points` are in world
// space. An impulse changes the motion at once. Torques and forces add up, act in the next step,
// and are then cleared.
KB_API kb_status kb_world_apply_impulses_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                            const kb_vec3 *impulses, const kb_vec3 *points);
KB_API kb_status kb_world_apply_forces_at(kb_world *world, const kb_body_id *ids, uint32_t count,
                                          const kb_vec3 *forces, const kb_vec3 *points);
KB_API kb_status kb_world_apply_torques(kb_world *world, const kb_body_id *ids, uint32_t count,
                                        const kb_vec3 *torques);
