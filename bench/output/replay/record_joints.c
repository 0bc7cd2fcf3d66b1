// Reads the joints into a frame.
#include "output/replay/recorder.h"

static kb_quat rotation_of(const kb_world *world, kb_body_id body) {
    kb_body_state state = {.pose.rotation = kb_no_rotation()};
    kb_world_get_bodies(world, &body, 1, &state);
    return state.pose.rotation;
}

void kb_record_joint_axes(kb_replay *replay, const kb_scene_view *view) {
    uint32_t count = kb_scene_count(replay->scene).joints;
    kb_fit_sample(replay, KB_SAMPLE_JOINTS, count);
    for (uint32_t i = 0; i < count && KB_REPLAY_REACH(replay, joint_axes, i); i++) {
        const kb_joint_def *def = &view->joint_defs[i];
        if (def->kind == KB_JOINT_HINGE || def->kind == KB_JOINT_SLIDER)
            replay->joint_axes.at[i] = kb_to_local(
                kb_quat_axes(rotation_of(view->world, def->body)), kb_normalize(def->axis));
    }
}

// A detached joint has a row too, so that the other joints keep their rows.
void kb_record_joints(kb_replay *replay, const kb_scene_view *view) {
    for (uint32_t i = 0; i < replay->joint_axes.count; i++) {
        const kb_joint_def *def = &view->joint_defs[i];
        kb_joint_state state;
        if (!kb_in_sample(replay, KB_SAMPLE_JOINTS, i) ||
            kb_world_get_joints(view->world, &view->joints[i], 1, &state) != KB_OK)
            continue;
        kb_vec3 anchor = state.anchor, span = kb_sub(state.other_anchor, anchor);
        kb_vec3 axis = kb_rotate(rotation_of(view->world, def->body), replay->joint_axes.at[i]);
        double body = state.attached ? def->body.index + 1.0 : 0;
        double other = state.attached && def->other.generation > 0 ? def->other.index + 1.0 : 0;
        kb_tape_add(&replay->frames, KB_JOINT_ROWS,
                    &(kb_joint_row){def->kind, body, other, anchor.x, anchor.y, anchor.z, span.x,
                                    span.y, span.z, axis.x, axis.y, axis.z});
    }
}
