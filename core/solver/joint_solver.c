// The driver of joint_solver.h: it takes a pass through the colours.
#include "solver/joint_solver.h"

#define BLOCKS_PER_JOB 4U

typedef struct colour_job {
    const kb_joint_solver *solver;
    kb_joint_pass *pass;
    uint32_t first;
} colour_job;

static void run_blocks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const colour_job *job = context;
    job->pass(job->solver, job->first + begin, job->first + end);
}

// Lanes of an overflow may share bodies, so the scalar twin takes them one after another.
static void run_pass(const kb_joint_solver *solver, kb_joint_pass *scalar, kb_joint_pass *simd) {
    const uint32_t *starts = solver->colour_starts;
    for (uint32_t colour = 0; colour < 2 * KB_JOINT_COLOURS; colour++) {
        if (colour % KB_JOINT_COLOURS == KB_JOINT_COLOURS - 1)
            scalar(solver, starts[colour], starts[colour + 1]);
        else
            kb_run_on(solver->contacts->threads, starts[colour + 1] - starts[colour],
                      BLOCKS_PER_JOB, run_blocks, &(colour_job){solver, simd, starts[colour]});
    }
}

static const kb_joint_kernels *kernels_of(const kb_joint_solver *solver) {
    return kb_joint_kernels_for(solver->contacts->isa);
}

void kb_warm_start_joints(const kb_joint_solver *solver) {
    run_pass(solver, kb_joint_kernels_scalar.warm_start, kernels_of(solver)->warm_start);
}

void kb_solve_joints(const kb_joint_solver *solver) {
    run_pass(solver, kb_joint_kernels_scalar.solve, kernels_of(solver)->solve);
}

void kb_relax_joints(const kb_joint_solver *solver) {
    kb_run_on(solver->contacts->threads, solver->colour_starts[KB_COLOURS + 1], BLOCKS_PER_JOB,
              run_blocks, &(colour_job){solver, kernels_of(solver)->find_rows, 0});
    run_pass(solver, kb_joint_kernels_scalar.relax, kernels_of(solver)->relax);
}

void kb_bounce_joints(const kb_joint_solver *solver) {
    run_pass(solver, kb_joint_kernels_scalar.bounce, kernels_of(solver)->bounce);
}
