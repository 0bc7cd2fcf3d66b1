// The schedule of a step. Work stays with one job for as many substeps as its coupling allows:
//
//   rows that no chain holds     a whole step a job: step_plain, or the stages on 64 bodies
//   closed bundles of chains     a whole step a job, with the rows that they hold
//   open bundles                 a stage a job, all meeting after each
//
// Every mass sees the same operations in the same order whichever way it goes.
#include "springs/advance.h"

#define GROUPS_PER_JOB 16U
#define ROWS_PER_JOB 64U

typedef struct advance {
    const kb_runtime *runtime;
    const kb_spring_kernels *kernels;
    const kb_body_store *bodies;
    const kb_chain_store *chains;
    const kb_substep *substep;
} advance;

static void step_in_stages(const advance *a, uint32_t begin, uint32_t end) {
    if (!(kb_flags_of(a->bodies, begin, end - begin) & (KB_FLAG_MOVING | KB_FLAG_LIMITED)))
        return;
    for (uint32_t n = 0; n < a->substep->count; n++) {
        a->kernels->accelerate(a->bodies, a->substep, begin, end);
        a->kernels->move(a->bodies, a->substep, begin, end);
    }
    a->kernels->flag_escapes(a->bodies, a->substep, begin, end);
}

// From `begin` to the end of its group, which is returned.
static uint32_t step_unchained_rows(const advance *a, uint32_t begin) {
    uint32_t end = (begin / KB_GROUP + 1) * KB_GROUP;
    for (uint32_t row = begin / KB_ROW * KB_ROW; row < end; row += KB_ROW) {
        if (a->chains->count && (kb_flags_of(a->bodies, row, KB_ROW) & KB_FLAG_CHAINED)) {
            step_in_stages(a, begin, row);
            begin = row + KB_ROW;
        }
    }
    step_in_stages(a, begin, end);
    return end;
}

static void step_groups(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const advance *a = context;
    uint32_t last = end * KB_GROUP;
    for (uint32_t at = begin * KB_GROUP; at < last;) {
        if (a->kernels->step_plain)
            at = a->kernels->step_plain(a->bodies, a->substep, at, last);
        if (at < last)
            at = step_unchained_rows(a, at);
    }
}

// Runs a stage on a part of the list of chained rows.
static void on_rows(const advance *a, kb_body_stage *stage, uint32_t begin, uint32_t end) {
    const uint32_t *rows = a->chains->rows.data;
    for (uint32_t i = begin; i < end; i++)
        stage(a->bodies, a->substep, rows[i], rows[i] + KB_ROW);
}

static void move_chains(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const advance *a = context;
    const kb_bundle *bundles = a->chains->bundles.data;
    for (uint32_t i = begin; i < end; i++) {
        const kb_chain *last = &a->chains->chain[bundles[i + 1].chain - 1];
        uint32_t first_point = a->chains->chain[bundles[i].chain].first;
        uint32_t end_point = last->first + last->segments + 1;
        kb_fetch_ends(a->chains, a->bodies, bundles[i].chain, bundles[i + 1].chain);
        a->kernels->pull_links(&a->chains->points, a->substep, first_point, end_point);
        a->kernels->move_nodes(&a->chains->points, a->substep, first_point, end_point);
    }
}

static void move_rows(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const advance *a = context;
    on_rows(a, a->kernels->accelerate, begin, end);
    on_rows(a, a->kernels->move, begin, end);
}

static void limit_chains(const advance *a, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; a->chains->limited && i < end; i++)
        if (a->chains->chain[i].max_length < INFINITY)
            kb_limit_chain(a->chains, a->bodies, a->substep, &a->chains->chain[i]);
}

static void step_closed_bundles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const advance *a = context;
    const kb_bundle *bundles = a->chains->bundles.data;
    for (uint32_t i = begin; i < end; i++) {
        kb_bundle from = bundles[i], to = bundles[i + 1];
        for (uint32_t n = 0; n < a->substep->count; n++) {
            move_chains(context, i, i + 1, worker);
            kb_deliver_pulls(a->chains, a->bodies, from.chain, to.chain);
            move_rows(context, from.row, to.row, worker);
            limit_chains(a, from.chain, to.chain);
        }
        on_rows(a, a->kernels->flag_escapes, from.row, to.row);
    }
}

// Pulls and limits touch bodies that other bundles share, so one thread takes them in order.
static void step_open_bundles(advance *a) {
    const kb_chain_store *chains = a->chains;
    for (uint32_t n = 0; n < a->substep->count; n++) {
        kb_run(a->runtime, chains->bundle_count, 1, move_chains, a);
        kb_deliver_pulls(chains, a->bodies, 0, chains->count);
        kb_run(a->runtime, chains->row_count, ROWS_PER_JOB, move_rows, a);
        limit_chains(a, 0, chains->count);
    }
    on_rows(a, a->kernels->flag_escapes, 0, chains->row_count);
}

void kb_advance(const kb_runtime *runtime, const kb_body_store *bodies, uint32_t body_count,
                const kb_chain_store *chains, const kb_substep *substep) {
    advance a = {runtime, kb_spring_kernels_for(runtime->isa), bodies, chains, substep};
    if (chains->row_count * KB_ROW < body_count)
        kb_run(runtime, (body_count + KB_GROUP - 1) / KB_GROUP, GROUPS_PER_JOB, step_groups, &a);
    if (chains->count == 0)
        return;
    if (chains->closed)
        kb_run(runtime, chains->bundle_count, 1, step_closed_bundles, &a);
    else
        step_open_bundles(&a);
}
