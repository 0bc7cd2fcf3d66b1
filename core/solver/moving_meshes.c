#include "solver/moving_meshes.h"

#define MAX_TURN 2.0F // no turn moves a point by more than this many times its arm

static kb_fat_aabb swept(kb_fat_aabb aabb, kb_vec3 displacement, float margin) {
    const kb_vec3 zero = {0, 0, 0}, margins = {margin, margin, margin};
    return (kb_fat_aabb){kb_add(aabb.low, kb_sub(kb_lowest(displacement, zero), margins)),
                         kb_add(aabb.high, kb_add(kb_highest(displacement, zero), margins))};
}

void kb_fit_moving_mesh(const kb_step *step, uint32_t mesh) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_body_start *start = &colliders->start[mesh];
    const kb_mesh_instance *instance = kb_mesh_of(&step->idle->meshes, mesh);
    const kb_aabb *local = &instance->mesh->local_aabb;
    float radius = kb_length(kb_highest(kb_abs(kb_aabb_low(local)), kb_abs(kb_aabb_high(local))));
    kb_vec3 turn = kb_scale(start->motion.angular_velocity, step->dt);

    kb_collider *collider = &colliders->collider[mesh];
    collider->position = start->pose.position;
    collider->rotation = start->pose.rotation;
    collider->displacement = kb_scale(start->motion.velocity, step->dt);
    collider->rotation_sweep = kb_min(kb_length(turn), MAX_TURN) * radius;
    colliders->rotation_vector[mesh] = turn;
    colliders->tag[mesh].flags |= KB_COLLIDER_MOVED;
    kb_fat_aabb aabb = {kb_aabb_low(&instance->aabb), kb_aabb_high(&instance->aabb)};
    kb_put_fat_aabb(
        colliders, mesh,
        swept(aabb, collider->displacement, collider->rotation_sweep + KB_CONTACT_MARGIN / 2));
}

// Seen from the mesh, the AABB's centre goes backward along the mesh's displacement there. The
// margin is for the curve of that path, and for the turn about the centre.
kb_fat_aabb kb_reach_of_mesh(const kb_step *step, uint32_t mesh, kb_fat_aabb aabb) {
    const kb_collider_store *colliders = &step->solver->colliders;
    const kb_collider *collider = &colliders->collider[mesh];
    kb_vec3 half = kb_scale(kb_sub(aabb.high, aabb.low), 0.5F);
    kb_vec3 arm = kb_sub(kb_add(aabb.low, half), collider->position);
    kb_vec3 turn = kb_cap_speed(colliders->rotation_vector[mesh], MAX_TURN);
    kb_vec3 along = kb_cross(turn, arm);
    float margin = kb_length(turn) *
                   (kb_length(half) + kb_length(collider->displacement) + kb_length(along) / 2);
    aabb = swept(aabb, kb_scale(collider->displacement, -1), KB_CONTACT_MARGIN / 2);
    return swept(aabb, kb_scale(along, -1), margin);
}

void kb_carry_meshes(const kb_step *step) {
    kb_body_store *bodies = step->bodies;
    if (!(bodies->used_flags & KB_FLAG_KINEMATIC_MESH))
        return;
    for (uint32_t body = kb_bitset_next(&bodies->awake, 0); body != KB_NO_INDEX;
         body = kb_bitset_next(&bodies->awake, body + 1)) {
        if (!(bodies->flags[body] & KB_FLAG_KINEMATIC_MESH))
            continue;
        kb_pose pose = kb_pose_of(bodies, body);
        kb_carry_mesh(&step->idle->meshes, body, pose.position, pose.rotation);
        kb_bitset_add(&bodies->unindexed, body);
    }
}
