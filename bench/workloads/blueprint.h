// A blueprint is a workload's scene as plain data. Our world and a peer's are built from the same
// one, and are judged against it: see quality.h.
#pragma once

#include "workloads/ground.h"

#include <kinebench/joints.h>

#define KB_HULL_KINDS 16

typedef struct kb_blueprint {
    kb_body_def *bodies; // the dynamic ones come first
    uint32_t body_count, dynamic_count;
    kb_joint_def *joints; // balls and hinges; a body's id holds only its index in `bodies`
    uint32_t joint_count;
    kb_geometry *hulls[KB_HULL_KINDS]; // that the bodies share; NULL in a scene without hulls

    kb_ground ground;  // all zeros without generated ground
    bool is_clockwise; // the mesh's triangles, seen from the side that bodies are on
    kb_vec3 low, high; // the centres of dynamic bodies must stay between these

    bool stands;      // nothing should move, so sleeping is off
    float give;       // metres that it may settle, beyond what a wall of ten boxes may
    uint32_t lead_in; // untimed steps, before the timed ones
} kb_blueprint;

// Makes room for that many bodies and joints. Freeing is safe after a failure, and on a blueprint
// of all zeros.
kb_status kb_open_blueprint(kb_blueprint *blueprint, uint32_t bodies, uint32_t joints);
KB_API void kb_free_blueprint(kb_blueprint *blueprint);

void kb_append_body(kb_blueprint *blueprint, kb_body_def body);
// The user's mesh or, if that is NULL, the blueprint's ground.
void kb_append_level(kb_blueprint *blueprint, const kb_mesh *mesh);

// Fills an empty world. Each body gets the index that it has in the blueprint.
KB_API kb_status kb_add_blueprint(kb_world *world, const kb_blueprint *blueprint);

// `poses` has room for every body of the blueprint that the world was filled from.
KB_API kb_status kb_read_poses(const kb_world *world, const kb_blueprint *blueprint,
                               kb_pose *poses);
