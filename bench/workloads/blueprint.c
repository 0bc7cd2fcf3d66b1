#include "workloads/blueprint.h"

#include <stdlib.h>

kb_status kb_open_blueprint(kb_blueprint *blueprint, uint32_t bodies, uint32_t joints) {
    *blueprint = (kb_blueprint){.low = {-INFINITY, -INFINITY, -INFINITY},
                                .high = {INFINITY, INFINITY, INFINITY}};
    if (bodies > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    blueprint->bodies = malloc(sizeof *blueprint->bodies * bodies);
    blueprint->joints = malloc(sizeof *blueprint->joints * (joints + 1));
    return blueprint->bodies && blueprint->joints ? KB_OK : KB_OUT_OF_MEMORY;
}

void kb_free_blueprint(kb_blueprint *blueprint) {
    free(blueprint->bodies);
    free(blueprint->joints);
    for (int i = 0; i < KB_HULL_KINDS; i++)
        kb_geometry_release(blueprint->hulls[i]);
    kb_free_ground(&blueprint->ground);
    *blueprint = (kb_blueprint){0};
}

void kb_append_body(kb_blueprint *blueprint, kb_body_def body) {
    blueprint->bodies[blueprint->body_count++] = body;
    blueprint->dynamic_count += body.type == KB_BODY_DYNAMIC;
}

void kb_append_level(kb_blueprint *blueprint, const kb_mesh *mesh) {
    const kb_ground *ground = &blueprint->ground;
    kb_body_def level = kb_default_body_def();
    level.shape = KB_SHAPE_MESH;
    level.type = KB_BODY_STATIC;
    level.mesh = mesh ? *mesh
                      : (kb_mesh){ground->vertices, ground->vertex_count, ground->indices,
                                  ground->triangle_count};
    blueprint->is_clockwise |= !mesh;
    kb_append_body(blueprint, level);
}

kb_status kb_add_blueprint(kb_world *world, const kb_blueprint *blueprint) {
    kb_status status = kb_world_add_bodies(world, blueprint->bodies, blueprint->body_count, NULL);
    for (uint32_t i = 0; i < blueprint->joint_count && status == KB_OK; i++) {
        kb_joint_def joint = blueprint->joints[i];
        joint.body = kb_world_body_at(world, joint.body.index);
        joint.other = kb_world_body_at(world, joint.other.index);
        status = kb_world_add_joints(world, &joint, 1, NULL);
    }
    return status;
}

kb_status kb_read_poses(const kb_world *world, const kb_blueprint *blueprint, kb_pose *poses) {
    kb_status status = KB_OK;
    for (uint32_t i = 0; i < blueprint->body_count && status == KB_OK; i++) {
        kb_body_id id = kb_world_body_at(world, i);
        kb_body_state body = {0};
        status = kb_world_get_bodies(world, &id, 1, &body);
        poses[i] = body.pose;
    }
    return status;
}
