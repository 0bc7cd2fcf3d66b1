// A joint has no friction. So a ragdoll's limbs would rock and dangle for ever after it has fallen,
// and it would never sleep. They are damped once they are slow, in an island that lies on something
// and that nothing drives. Wheels, pendulums, doors, seesaws and all fast motion are left alone.
#include "solver/energy.h"

#include "geometry/shapes.h"
#include "solver/joint_graph.h"

#define SETTLING_SPEED 0.4F   // metres a second, of any point of the surface
#define SETTLING_DAMPING 8.0F // a second
#define BODIES_PER_JOB 512U

static bool has_several_joints(const kb_joint_store *joints, uint32_t body) {
    return kb_next_joint_end(joints, kb_first_joint_end(joints, body)) != KB_NO_INDEX;
}

// A limb is on a ball joint, or on a hinge with a limit, in a row of joints between dynamic bodies.
static bool is_limb(const kb_step *step, uint32_t body) {
    const kb_joint_store *joints = &step->solver->joints;
    for (uint32_t end = kb_first_joint_end(joints, body); end != KB_NO_INDEX;
         end = kb_next_joint_end(joints, end)) {
        const kb_joint_settings *settings = &joints->settings[end / 2];
        uint8_t kind = joints->record[end / 2].kind;
        uint32_t partner = kb_joint_partner(joints, end);
        bool limited = settings->low > -KB_NO_LIMIT || settings->high < KB_NO_LIMIT;
        if ((kind == KB_JOINT_BALL || (kind == KB_JOINT_HINGE && limited)) &&
            kb_is_dynamic_body(step, partner) &&
            (has_several_joints(joints, body) || has_several_joints(joints, partner)))
            return true;
    }
    return false;
}

static bool is_settling(const kb_stepped_batch *stepped, uint32_t slot, kb_motion motion) {
    float squared = kb_dot(motion.velocity, motion.velocity);
    if (squared > SETTLING_SPEED * SETTLING_SPEED)
        return false;
    const kb_island_node *root = kb_root_of_slot(stepped, slot);
    uint32_t body = stepped->slots[slot];
    if (root->pairs == 0 || !root->held || root->driven || root->copies > 0 ||
        !is_limb(stepped->step, body))
        return false;
    kb_form form = kb_step_form(stepped->step, body);
    float radius = kb_shape_table[form.shape].radius(&form);
    return sqrtf(squared) + kb_length(motion.angular_velocity) * radius < SETTLING_SPEED;
}

static void settle_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_stepped_batch *stepped = context;
    const kb_dynamics *now = stepped->contacts->dynamics;
    float kept = 1 / (1 + SETTLING_DAMPING * stepped->step->dt);
    for (uint32_t slot = 1 + begin; slot <= end; slot++) {
        kb_motion motion = kb_motion_in_slot(stepped, slot);
        if (!is_settling(stepped, slot, motion))
            continue;
        kb_put3(now->velocity, slot, kb_scale(motion.velocity, kept));
        kb_put3(now->angular_velocity, slot, kb_scale(motion.angular_velocity, kept));
    }
}

void kb_settle_limbs(const kb_stepped_batch *stepped) {
    kb_run_on(stepped->contacts->threads, stepped->batch->bodies, BODIES_PER_JOB, settle_range,
              (void *)stepped);
}
