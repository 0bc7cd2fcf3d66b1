#include "solver/substeps.h"

#include "solver/integrator.h"
#include "springs/limits.h"

#define BODIES_PER_JOB 256U
#define POINTS_PER_JOB 512U

typedef void body_stage(const kb_substep_batch *batch, uint32_t begin, uint32_t end);

typedef struct stage_job {
    const kb_substep_batch *batch;
    body_stage *stage;
} stage_job;

static inline void run_stage(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const stage_job *job = context;
    const kb_substep_batch *batch = job->batch;
    if (!batch->blocks) {
        job->stage(batch, batch->begin + begin, batch->begin + end);
        return;
    }
    // Adjacent blocks go through the stage in one call.
    const uint32_t *blocks = batch->blocks + batch->begin;
    for (uint32_t i = begin; i < end;) {
        uint32_t first = blocks[i], last = first;
        for (; i < end && blocks[i] == last; i++)
            last += KB_BLOCK;
        job->stage(batch, first, last);
    }
}

static inline void on_bodies(const kb_substep_batch *batch, body_stage *stage) {
    kb_run_on(batch->threads, batch->end - batch->begin,
              batch->blocks ? BODIES_PER_JOB / KB_BLOCK : BODIES_PER_JOB, run_stage,
              &(stage_job){batch, stage});
}

static void step_chain_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_substep_batch *batch = context;
    kb_chain_span span = {batch->chains.begin + begin, batch->chains.begin + end};
    kb_step_chain_nodes(batch->isa, batch->chain_store, span, batch->bodies, batch->substep);
}

// Chains may share bodies, so one thread adds their forces, in order.
static void find_chain_forces(const kb_substep_batch *batch) {
    const kb_chain_store *store = batch->chain_store;
    uint32_t grain = (uint32_t)(POINTS_PER_JOB * store->list.count / store->point_count) + 1;
    kb_run_on(batch->threads, (uint32_t)(batch->chains.end - batch->chains.begin), grain,
              step_chain_nodes, (void *)batch);
    if (store->with_arms)
        kb_apply_chain_torques(store, batch->chains, batch->bodies, batch->substep);
    kb_apply_chain_forces(store, batch->chains, batch->bodies);
}

static inline void accelerate_bodies(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    kb_integrator_kernels_for(batch->isa)
        ->integrate_velocities(batch->bodies, batch->substep, begin, end);
}

static inline void before_solve(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    if (batch->contacts)
        kb_contact_kernels_for(batch->isa)->before_solve(batch->contacts, begin, end);
}

static inline void integrate_velocities(const kb_substep_batch *batch, uint32_t begin,
                                        uint32_t end) {
    accelerate_bodies(batch, begin, end);
    before_solve(batch, begin, end);
}

// The same two passes, with the chains' max_length between them.
static void integrate_limited_velocities(const kb_substep_batch *batch) {
    on_bodies(batch, accelerate_bodies);
    kb_warm_start_limits(batch->chain_store, batch->chains, batch->bodies, batch->substep);
    on_bodies(batch, before_solve);
}

static void before_relax(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    if (batch->contacts)
        kb_contact_kernels_for(batch->isa)->before_relax(batch->contacts, begin, end);
    if (batch->joints)
        kb_joint_kernels_for(batch->isa)->copy_orientations(batch->joints, begin, end);
}

static inline void after_solve(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    if (batch->contacts)
        kb_contact_kernels_for(batch->isa)->after_solve(batch->contacts, begin, end);
}

static inline void move_bodies(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    kb_integrator_kernels_for(batch->isa)
        ->integrate_positions(batch->bodies, batch->substep, begin, end);
}

static inline void integrate_positions(const kb_substep_batch *batch, uint32_t begin,
                                       uint32_t end) {
    after_solve(batch, begin, end);
    move_bodies(batch, begin, end);
    before_relax(batch, begin, end);
}

// The same three passes, with the chains' max_length between them.
static void integrate_limited_positions(const kb_substep_batch *batch) {
    on_bodies(batch, after_solve);
    kb_solve_limits(batch->chain_store, batch->chains, batch->bodies, batch->substep);
    on_bodies(batch, move_bodies);
    kb_enforce_limits(batch->chain_store, batch->chains, batch->bodies, batch->substep);
    on_bodies(batch, before_relax);
}

static void after_relax(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    kb_contact_kernels_for(batch->isa)->after_relax(batch->contacts, begin, end);
}

static void flag_positions(const kb_substep_batch *batch, uint32_t begin, uint32_t end) {
    kb_integrator_kernels_for(batch->isa)
        ->flag_positions(batch->bodies, batch->substep, begin, end);
}

// Contacts go last, so that no joint pulls a body back into the floor.
static void solve_constraints(const kb_substep_batch *batch) {
    if (batch->contacts->first_substep) {
        if (batch->joints)
            kb_warm_start_joints(batch->joints);
        kb_warm_start_contacts(batch->contacts);
    }
    if (batch->joints)
        kb_solve_joints(batch->joints);
    kb_solve_contacts(batch->contacts);
}

static void take_substep(const kb_substep_batch *batch, uint32_t n) {
    kb_contact_solver *contacts = batch->contacts;
    bool has_chains = batch->chains.begin != batch->chains.end;
    bool has_limits = has_chains && batch->chain_store->limited;

    if (has_chains)
        find_chain_forces(batch);
    if (has_limits)
        integrate_limited_velocities(batch);
    else
        on_bodies(batch, integrate_velocities);
    if (contacts) {
        contacts->last_substep = n + 1 == batch->substep->count;
        contacts->first_substep = n == 0;
        solve_constraints(batch);
    }
    if (has_limits)
        integrate_limited_positions(batch);
    else
        on_bodies(batch, integrate_positions);
    if (batch->joints)
        kb_relax_joints(batch->joints);
    if (contacts) {
        kb_relax_contacts(contacts);
        on_bodies(batch, after_relax);
    }
}

void kb_take_substeps(const kb_substep_batch *batch) {
    KB_ASSERT(!batch->contacts || batch->end % KB_BLOCK == 0);
    for (uint32_t n = 0; n < batch->substep->count; n++)
        take_substep(batch, n);
    if (!batch->contacts) // an island checks its bodies as it writes them back
        on_bodies(batch, flag_positions);
}
