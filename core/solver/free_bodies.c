// Free bodies are the awake ones that are in no island. They are stepped in place, in the store's
// own columns. Work stays with one job for as many substeps as its ropes allow:
//
//   chunks that no chain holds    a whole step a job: the fused tether kernel, or else the stages
//   bundles of chains             a whole step a job, with the blocks of bodies that they hold
//   a net of chains               each stage shared among the workers
//
// A bundle is a run of chains whose bodies are all in lower blocks than those of later chains, so
// it waits for no other. Ropes that were added in the order of their bodies divide that way, and a
// net does not. Every body sees the same operations in the same order whichever way it goes.
#include "base/grain.h"
#include "solver/free_rotation.h"
#include "solver/slices.h"
#include "solver/solver.h"
#include "solver/substeps.h"
#include "springs/tether.h"

#define CHUNKS_PER_JOB (KB_MAX_TETHER_RUN / KB_CHUNK)
#define LEAST_CHUNKS_PER_JOB 4U
#define BUNDLE_POINTS 512U       // as a rule; their 14 busiest columns fit a first-level cache
#define LEAST_BUNDLE_POINTS 128U // where workers would otherwise be idle
#define MAX_BUNDLE_POINTS 16384U // past this, one job would hold up the other threads
#define LEAST_SHARED_BUNDLES 3U  // fewer are done sooner than other threads can help
#define CHAINS_PER_SLICE 256U    // at least
#define CHUNKS_PER_SLICE 16U

static bool is_in_island(const kb_body_store *bodies, uint32_t body) {
    return body != KB_NO_INDEX && (bodies->flags[body] & KB_FLAG_IN_ISLAND);
}

static uint32_t select_free_chains(const void *context, uint32_t begin, uint32_t end,
                                   uint32_t *selected) {
    const kb_step *step = context;
    const kb_bitset *awake = &step->chains->awake;
    uint32_t count = 0;
    for (uint32_t i = kb_bitset_next(awake, begin); i < end; i = kb_bitset_next(awake, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        if (!is_in_island(step->bodies, chain->body) &&
            !is_in_island(step->bodies, chain->anchor_body))
            selected[count++] = i;
    }
    return count;
}

static void list_chain_ends(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_solver *solver = step->solver;
    for (uint32_t i = begin; i < end; i++) {
        const kb_chain *chain = &step->chains->list.at[solver->selected.at[i]];
        solver->free.chains.at[i] =
            (kb_chain_ends){solver->selected.at[i], chain->body, chain->anchor_body};
        solver->selected.at[i] = chain->segments + 1;
    }
}

// It leaves each chain's number of points in kb_solver.selected.
static void list_free_chains(const kb_step *step, kb_free_plan *plan) {
    kb_u32_array *selected = &step->solver->selected;
    const uint32_t chains = (uint32_t)step->chains->list.count;
    kb_select(step->runtime, chains,
              step->chains->awake.count > CHAINS_PER_SLICE ? CHAINS_PER_SLICE : UINT32_MAX,
              select_free_chains, step, selected);
    plan->chains.count = selected->count;
    kb_run_on(step->runtime, (uint32_t)selected->count, 4 * CHAINS_PER_SLICE, list_chain_ends,
              (void *)step);
}

static bool holds_free_body(const uint32_t *flags, size_t block) {
    uint32_t any = 0;
    for (size_t i = block; i < block + KB_BLOCK; i++)
        any |= kb_is_moved(flags[i]);
    return any;
}

// A static end counts too. A job that wrote its block would otherwise race with the chain's job.
static bool holds_chain(const uint32_t *flags, uint32_t block) {
    return kb_any_flags(flags + block, KB_BLOCK) & KB_FLAG_CHAINED;
}

// Selects the first body of each chunk, plus a bit for each of its blocks that holds a chain.
static uint32_t select_free_chunks(const void *context, uint32_t begin, uint32_t end,
                                   uint32_t *selected) {
    const kb_body_store *bodies = context;
    uint32_t count = 0;
    for (uint32_t chunk = kb_bitset_next_word(&bodies->awake, begin); chunk < end;
         chunk = kb_bitset_next_word(&bodies->awake, chunk + 1)) {
        bool any_free = false;
        uint32_t chained = 0;
        for (uint32_t i = 0; i < KB_CHUNK / KB_BLOCK; i++) {
            const uint32_t block = chunk * KB_CHUNK + i * KB_BLOCK;
            if (!holds_free_body(bodies->flags, block))
                continue;
            chained |= (uint32_t)holds_chain(bodies->flags, block) << i;
            any_free = true;
        }
        if (any_free)
            selected[count++] = chunk * KB_CHUNK + chained;
    }
    return count;
}

static void list_free_bodies(const kb_step *step, kb_free_plan *plan) {
    const bool many = step->bodies->awake.count > CHUNKS_PER_SLICE * KB_CHUNK;
    kb_select(step->runtime, step->bodies->count / KB_CHUNK + 1,
              many ? CHUNKS_PER_SLICE : UINT32_MAX, select_free_chunks, step->bodies,
              &plan->chunks);
    for (uint32_t *first = plan->chunks.at; first < plan->chunks.at + plan->chunks.count; first++) {
        uint32_t chained = *first % KB_CHUNK;
        for (*first -= chained; chained; chained &= chained - 1)
            KB_PUSH(plan->blocks) = *first + (uint32_t)__builtin_ctz(chained) * KB_BLOCK;
    }
}

// Leaves no bundles if one would be too large.
static void cut_bundles(const uint32_t *chain_points, uint32_t least_points, kb_free_plan *plan) {
    const kb_chain_ends *chains = plan->chains.at;
    uint32_t count = (uint32_t)plan->chains.count, *lowest = plan->lowest_bodies.at;
    for (uint32_t i = count, body = KB_NO_INDEX; i-- > 0;) // of this chain and all later ones
        lowest[i] = body = kb_min_u32(body, kb_min_u32(chains[i].body, chains[i].anchor_body));

    uint32_t points = 0, highest = 0, block = 0;
    KB_PUSH(plan->bundles) = (kb_chain_bundle){0, 0};
    for (uint32_t i = 0; i < count; i++) {
        if (points >= least_points && highest / KB_BLOCK < lowest[i] / KB_BLOCK) {
            while (block < plan->blocks.count && plan->blocks.at[block] + KB_BLOCK <= lowest[i])
                block++;
            KB_PUSH(plan->bundles) = (kb_chain_bundle){i, block};
            points = 0;
        }
        points += chain_points[i];
        if (points > MAX_BUNDLE_POINTS) {
            plan->bundles.count = 0;
            return;
        }
        highest = kb_max_u32(highest, chains[i].body);
        if (chains[i].anchor_body != KB_NO_INDEX)
            highest = kb_max_u32(highest, chains[i].anchor_body);
    }
    KB_PUSH(plan->bundles) = (kb_chain_bundle){count, (uint32_t)plan->blocks.count};
}

kb_status kb_plan_free_bodies(const kb_step *step) {
    const kb_runtime *runtime = step->runtime;
    kb_free_plan *plan = &step->solver->free;
    if (!kb_is_pending(step->solver, KB_FREE_PLAN_STALE))
        return KB_OK;
    size_t chains = step->chains->awake.count;
    KB_TRY(KB_RESET(runtime, plan->chunks, step->bodies->count / KB_CHUNK + 1));
    KB_TRY(KB_RESET(runtime, plan->blocks, 2 * step->chains->list.count));
    KB_TRY(KB_RESET(runtime, plan->chains, chains));
    KB_TRY(KB_RESERVE(runtime, plan->lowest_bodies, chains));
    KB_TRY(KB_RESET(runtime, plan->bundles, step->chains->point_count / LEAST_BUNDLE_POINTS + 2));
    KB_TRY(KB_RESET(runtime, step->solver->selected, step->chains->list.count));
    list_free_chains(step, plan);
    list_free_bodies(step, plan);
    const uint32_t points = step->chains->point_count;
    cut_bundles(step->solver->selected.at,
                points < LEAST_SHARED_BUNDLES * BUNDLE_POINTS
                    ? BUNDLE_POINTS
                    : kb_grain_for(runtime, points, LEAST_BUNDLE_POINTS, BUNDLE_POINTS),
                plan);
    kb_lower(step->solver, KB_FREE_PLAN_STALE);
    return KB_OK;
}

typedef struct free_job {
    const kb_free_plan *plan;
    kb_substep_batch batch; // what all batches share
    bool backward;
} free_job;

// Adjacent vectors go through the stages as one batch.
static void step_in_stages(const free_job *job, const kb_vector_list *vectors, uint32_t lanes) {
    for (uint32_t i = 0; i < vectors->count;) {
        kb_substep_batch batch = job->batch;
        batch.begin = batch.end = vectors->first[i];
        for (; i < vectors->count && vectors->first[i] == batch.end &&
               batch.end - batch.begin < 2 * KB_CHUNK;
             i++)
            batch.end += lanes;
        kb_take_substeps(&batch);
    }
}

// Up to CHUNKS_PER_JOB of the plan's chunks. Free rotation is done here for the blocks that hold a
// chain as well.
static void step_some_chunks(const free_job *job, uint32_t begin, uint32_t end) {
    const kb_substep_batch *batch = &job->batch;
    const uint32_t *chunks = job->plan->chunks.at;
    while (begin < end) {
        uint32_t first = chunks[begin], last = first;
        for (; begin < end && chunks[begin] == last; begin++)
            last += KB_CHUNK;
        kb_fused_run run;
        kb_step_fused(batch->isa, batch->bodies, batch->substep, first, last, &run);
        step_in_stages(job, &run.lists[KB_LOOP_STAGES], run.lanes);
        if (run.any_rotates)
            kb_free_rotation_kernels_for(batch->isa)
                ->turn_freely(batch->bodies, batch->substep, first, last);
    }
}

// Every second step goes backward, and so starts with the bodies that are still in the cache.
static void step_chunks(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const free_job *job = context;
    uint32_t parts = (end - begin + CHUNKS_PER_JOB - 1) / CHUNKS_PER_JOB;
    for (uint32_t i = 0; i < parts; i++) {
        uint32_t first = begin + (job->backward ? parts - 1 - i : i) * CHUNKS_PER_JOB;
        step_some_chunks(job, first, kb_min_u32(first + CHUNKS_PER_JOB, end));
    }
}

static void step_bundle(const free_job *job, kb_chain_bundle from, kb_chain_bundle to,
                        const kb_runtime *threads) {
    kb_substep_batch batch = job->batch;
    batch.threads = threads;
    batch.blocks = job->plan->blocks.at;
    batch.begin = from.block;
    batch.end = to.block;
    batch.chains =
        (kb_chain_span){job->plan->chains.at + from.chain, job->plan->chains.at + to.chain};
    kb_take_substeps(&batch);
}

static void step_bundles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const free_job *job = context;
    for (uint32_t i = begin; i < end; i++)
        step_bundle(job, job->plan->bundles.at[i], job->plan->bundles.at[i + 1], NULL);
}

void kb_step_free_bodies(const kb_step *step) {
    const kb_free_plan *plan = &step->solver->free;
    kb_dynamics bodies = kb_dynamics_of(step->bodies);
    free_job job = {plan,
                    {.isa = step->runtime->isa,
                     .substep = &step->substep,
                     .bodies = &bodies,
                     .chain_store = step->chains},
                    step->odd};
    // One run of tethers is not worth sharing. Bodies that collide also turn, and take longer.
    const uint32_t chunks = (uint32_t)plan->chunks.count;
    const uint32_t most_alone =
        step->solver->pairs.count > 0 ? LEAST_CHUNKS_PER_JOB + 1 : CHUNKS_PER_JOB;
    if (chunks > most_alone)
        kb_run(step->runtime, chunks,
               kb_grain_for(step->runtime, chunks, LEAST_CHUNKS_PER_JOB, CHUNKS_PER_JOB),
               step_chunks, &job);
    else
        step_chunks(&job, 0, chunks, 0);
    if (step->chains->list.count == 0)
        return;
    kb_chain_bundle end = {(uint32_t)plan->chains.count, (uint32_t)plan->blocks.count};
    if (plan->bundles.count > 0)
        kb_run_on(plan->bundles.count > LEAST_SHARED_BUNDLES ? step->runtime : NULL,
                  (uint32_t)plan->bundles.count - 1, 1, step_bundles, &job);
    else
        step_bundle(&job, (kb_chain_bundle){0, 0}, end, step->runtime);
}
