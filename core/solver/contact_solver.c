// The driver of contact_solver.h: it takes a pass through the colours.
#include "solver/contact_solver.h"

#include "solver/slices.h"

// A contact spring's frequency, in oscillations a substep. It is doubled against a body that is not
// dynamic. At 0.2 a wall of boxes vibrates.
#define STIFFNESS 0.15F
// A higher ratio makes a contact too firm for one pass to solve, and a tall structure never rests.
#define DAMPING_RATIO 1.0F
#define EXTRA_RELAX_ROUNDS 16U // a substep, for the colours past KB_ORDINARY_COLOURS
#define EXTRA_SOLVE_ROUNDS 3U
#define UNSHARED_BLOCKS 4U // at most; they take about as long as a barrier
#define BLOCKS_PER_JOB 32U // about, where there are that many for each worker

// The coefficients of a spring with this frequency, stepped by implicit Euler.
static kb_softness softness(float hertz, float substep) {
    float omega = 2 * KB_PI * hertz, damping = 2 * DAMPING_RATIO + substep * omega;
    float firmness = substep * omega * damping;
    return (kb_softness){omega / damping, firmness / (1 + firmness)};
}

void kb_set_contact_substep(kb_contact_solver *solver, float substep) {
    float hertz = STIFFNESS / substep;
    solver->substep = substep;
    solver->soft[0] = softness(hertz, substep);
    solver->soft[1] = softness(2 * hertz, substep);
}

typedef struct pass_job {
    const kb_contact_solver *solver;
    kb_contact_pass *pass;
    uint32_t first, blocks, slices;
} pass_job;

static void run_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const pass_job *job = context;
    job->pass(job->solver, job->first + kb_slice_start(job->blocks, begin, job->slices),
              job->first + kb_slice_start(job->blocks, end, job->slices));
}

// Blocks take about equally long, and a job's first one has not been prefetched. So each worker
// gets the same number of jobs, and they are as long as they can be.
static void share_blocks(const kb_contact_solver *solver, kb_contact_pass *pass, uint32_t first,
                         uint32_t blocks) {
    const uint32_t workers = solver->threads->scheduler.workers;
    const uint32_t slices =
        kb_min_u32(blocks, workers * kb_max_u32(blocks / BLOCKS_PER_JOB / workers, 1));
    kb_run(solver->threads, slices, 1, run_slices,
           &(pass_job){solver, pass, first, blocks, slices});
}

static inline void run_blocks(const kb_contact_solver *solver, kb_contact_pass *pass,
                              uint32_t first, uint32_t end) {
    if (solver->threads && end - first > UNSHARED_BLOCKS)
        share_blocks(solver, pass, first, end - first);
    else if (first < end)
        pass(solver, first, end);
}

static void run_colours(const kb_contact_solver *solver, kb_contact_pass *pass, uint32_t first) {
    for (uint32_t colour = first; colour < KB_COLOURS; colour++)
        run_blocks(solver, pass, solver->colour_starts[colour], solver->colour_starts[colour + 1]);
}

// For a pass that changes no body.
static void run_all_blocks(const kb_contact_solver *solver, kb_contact_pass *pass) {
    run_blocks(solver, pass, 0, solver->colour_starts[KB_COLOURS + 1]);
}

// Lanes of the overflow may share bodies, so the scalar twin takes them one after another.
static void run_pass(const kb_contact_solver *solver, kb_contact_pass *scalar,
                     kb_contact_pass *simd) {
    scalar(solver, solver->colour_starts[KB_COLOURS], solver->colour_starts[KB_COLOURS + 1]);
    run_colours(solver, simd, 0);
}

static void repeat_extra_colours(const kb_contact_solver *solver, kb_contact_pass *pass,
                                 uint32_t rounds) {
    if (solver->colour_starts[KB_ORDINARY_COLOURS] == solver->colour_starts[KB_COLOURS])
        return;
    for (uint32_t round = 0; round < rounds; round++)
        run_colours(solver, pass, KB_ORDINARY_COLOURS);
}

void kb_warm_start_contacts(const kb_contact_solver *solver) {
    run_pass(solver, kb_contact_kernels_scalar.warm_start,
             kb_contact_kernels_for(solver->isa)->warm_start);
    if (solver->rolling)
        run_pass(solver, kb_contact_kernels_scalar.start_rolling,
                 kb_contact_kernels_for(solver->isa)->start_rolling);
}

void kb_solve_contacts(const kb_contact_solver *solver) {
    kb_contact_pass *solve = kb_contact_kernels_for(solver->isa)->solve;
    run_pass(solver, kb_contact_kernels_scalar.solve, solve);
    repeat_extra_colours(solver, solve, EXTRA_SOLVE_ROUNDS);
}

void kb_relax_contacts(const kb_contact_solver *solver) {
    kb_contact_pass *relax = kb_contact_kernels_for(solver->isa)->relax;
    if (solver->has_kinematic)
        run_all_blocks(solver, kb_contact_kernels_for(solver->isa)->follow_turntables);
    if (solver->rolling) // friction comes after it, so that a ball that it slows does not slip
        run_pass(solver, kb_contact_kernels_scalar.resist_rolling,
                 kb_contact_kernels_for(solver->isa)->resist_rolling);
    run_pass(solver, kb_contact_kernels_scalar.relax, relax);
    repeat_extra_colours(solver, relax, EXTRA_RELAX_ROUNDS);
}

void kb_aim_bounces(const kb_contact_solver *solver) {
    run_all_blocks(solver, kb_contact_kernels_for(solver->isa)->aim_bounce);
}

void kb_bounce_contacts(const kb_contact_solver *solver) {
    run_pass(solver, kb_contact_kernels_scalar.bounce, kb_contact_kernels_for(solver->isa)->bounce);
}
