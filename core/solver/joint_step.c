#include "solver/joint_step.h"

#include <string.h>

#define BLOCKS_PER_JOB 4U

_Static_assert(sizeof(kb_joint_settings) == sizeof(kb_joint_frame) &&
                   sizeof(kb_joint_impulses) == sizeof(kb_joint_frame) &&
                   sizeof(kb_joint_outcome) == sizeof(kb_joint_frame),
               "one offset finds a joint in each column");

typedef struct prepare_job {
    const kb_step *step;
    const kb_island_batch *batch;
    const kb_joint_solver *solver;
} prepare_job;

static void put_lane(kb_block_floats columns[3], uint32_t lane, kb_vec3 v) {
    columns[0][lane] = v.x;
    columns[1][lane] = v.y;
    columns[2][lane] = v.z;
}

// A static body has an empty slot, which is this joint's alone. It gets what the joint reads.
static void fill_static_slot(const prepare_job *job, uint32_t slot, uint32_t body) {
    const kb_body_store *bodies = job->step->bodies;
    const kb_contact_solver *contacts = job->solver->contacts;
    kb_quat rotation = body == KB_NO_INDEX ? kb_no_rotation() : kb_get4(bodies->rotation, body);
    kb_vec3 residual = body == KB_NO_INDEX ? kb_v3(0, 0, 0) : kb_get3(bodies->residual, body);
    contacts->bodies[slot].orientation = rotation;
    memcpy(contacts->bodies[slot].displacement, &residual, sizeof residual);
    if (slot < kb_moving_slots(job->batch)) { // it is in their padding
        kb_put4(contacts->dynamics->rotation, slot, rotation);
        kb_put3(contacts->dynamics->position, slot, residual);
    }
}

// Returns the side's origin.
static kb_vec3 gather_side(const prepare_job *job, kb_joint_block *block, uint32_t lane,
                           uint32_t joint, int index) {
    const kb_body_store *bodies = job->step->bodies;
    const kb_joint_store *store = job->solver->store;
    kb_joint_side *side = &block->sides[index];
    uint32_t body = store->record[joint].body[index];
    uint32_t slot = side->slot[lane] / KB_FLOATS_IN(kb_solver_body);
    uint32_t flags = body == KB_NO_INDEX ? 0 : bodies->flags[body];
    if (flags & KB_FLAG_DYNAMIC)
        put_lane(side->inverse_moments, lane, kb_get3(bodies->inverse_inertia, body));
    if ((flags & KB_FLAG_DYNAMIC) && kb_is_slender(bodies, body)) {
        put_lane(side->moment_ratio, lane, kb_get3(bodies->moment_ratio, body));
        block->has_slender = true;
    }
    for (uint32_t locked = kb_locked_axes(flags); locked; locked &= locked - 1) {
        side->locked[__builtin_ctz(locked)][lane] = 1;
        block->has_locks = true;
    }
    if (flags & KB_FLAG_AWAKE)
        return kb_get3(job->solver->contacts->dynamics->origin, slot);
    fill_static_slot(job, slot, body);
    return body == KB_NO_INDEX ? store->frame[index][joint].anchor
                               : kb_get3(bodies->position, body);
}

static void gather_block(const prepare_job *job, const kb_block_plan *plan, kb_joint_block *block) {
    const kb_joint_record *records = job->solver->store->record;
    for (int i = 0; i < 2; i++) {
        kb_joint_side *side = &block->sides[i];
        memcpy(side->slot, i ? plan->b : plan->a, sizeof side->slot);
        memset(side->inverse_moments, 0, sizeof side->inverse_moments);
        memset(side->moment_ratio, 0, sizeof side->moment_ratio);
        memset(side->locked, 0, sizeof side->locked);
    }
    memset(block->offset, 0, sizeof block->offset);
    block->count = plan->count;
    block->sliding = kb_is_sliding_joint(&records[plan->pair[0]]);
    block->has_locks = block->has_slender = false;
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        uint32_t joint = plan->pair[lane < plan->count ? lane : 0];
        block->joint[lane] = joint * KB_FLOATS_IN(kb_joint_frame);
        block->to_world[lane] = records[joint].body[1] == KB_NO_INDEX ? 1 : 0;
        if (lane < plan->count)
            put_lane(block->offset, lane,
                     kb_sub(gather_side(job, block, lane, joint, 0),
                            gather_side(job, block, lane, joint, 1)));
    }
}

static void prepare_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const prepare_job *job = context;
    const kb_block_plan *plans =
        job->step->solver->islands.joint_blocks.at + job->batch->first_joint_block;
    for (uint32_t i = begin; i < end; i++) {
        gather_block(job, &plans[i], &job->solver->blocks[i]);
        kb_joint_kernels_for(job->solver->contacts->isa)->prepare(job->solver, i, i + 1);
    }
}

void kb_prepare_joints(const kb_step *step, const kb_island_batch *batch,
                       const kb_joint_solver *solver) {
    kb_run_on(solver->contacts->threads, solver->colour_starts[KB_COLOURS + 1], BLOCKS_PER_JOB,
              prepare_blocks, &(prepare_job){step, batch, solver});
}

static void store_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_joint_solver *solver = context;
    kb_joint_kernels_for(solver->contacts->isa)->store(solver, begin, end);
}

void kb_store_joints(const kb_step *step, const kb_joint_solver *solver) {
    atomic_uint strain_changed = false;
    kb_joint_solver storing = *solver;
    storing.strain_changed = &strain_changed;
    kb_run_on(solver->contacts->threads, solver->colour_starts[KB_COLOURS + 1], 4 * BLOCKS_PER_JOB,
              store_blocks, &storing);
    if (step->refines_substeps && atomic_load(&strain_changed))
        kb_raise(step->solver, KB_ISLANDS_STALE);
}
