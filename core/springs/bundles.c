// Cuts the chains into jobs. The best cut has all the bodies of the chains before it in lower rows
// than all the bodies of the chains after it: a bundle between two such cuts is closed, and takes
// every substep while it is in the cache, waiting for nobody. Ropes that were added in the order of
// their bodies fall apart that way. A net does not, and then all bundles meet after each stage.
// The plan changes no result.
#include "springs/kernels.h"

#define BUNDLE_POINTS 512U        // at least; their 14 hot columns fit in a first-level cache
#define MOST_CLOSED_POINTS 16384U // past this, one job would hold up the other threads

static void find_rows(kb_chain_store *chains, const kb_body_store *bodies, uint32_t body_count) {
    uint32_t *rows = chains->rows.data;
    for (uint32_t row = 0; row < body_count; row += KB_ROW)
        if (kb_flags_of(bodies, row, KB_ROW) & KB_FLAG_CHAINED)
            rows[chains->row_count++] = row;
}

static void find_lowest_bodies(kb_chain_store *chains) {
    uint32_t lowest = KB_NO_INDEX;
    for (uint32_t i = chains->count; i-- > 0;) {
        kb_chain *chain = &chains->chain[i];
        lowest = kb_min_u32(lowest, kb_min_u32(chain->body, chain->anchor_body));
        chain->lowest_body = lowest;
    }
}

// Returns the points of the largest bundle.
static uint32_t cut(kb_chain_store *chains, bool closed) {
    kb_bundle *bundles = chains->bundles.data;
    const uint32_t *rows = chains->rows.data;
    uint32_t count = 1, points = 0, largest = 0, highest_body = 0, row = 0;
    bundles[0] = (kb_bundle){0, 0};
    for (uint32_t i = 0; i < chains->count; i++) {
        const kb_chain *chain = &chains->chain[i];
        if (points >= BUNDLE_POINTS &&
            (!closed || highest_body / KB_ROW < chain->lowest_body / KB_ROW)) {
            while (rows[row] + KB_ROW <= chain->lowest_body)
                row++;
            bundles[count++] = (kb_bundle){i, row};
            points = 0;
        }
        points += chain->segments + 1;
        largest = kb_max_u32(largest, points);
        highest_body = kb_max_u32(highest_body, chain->body);
        if (chain->anchor_body != KB_NO_INDEX)
            highest_body = kb_max_u32(highest_body, chain->anchor_body);
    }
    bundles[count] = (kb_bundle){chains->count, chains->row_count};
    chains->bundle_count = count;
    chains->closed = closed;
    return largest;
}

kb_status kb_plan_chains(const kb_runtime *runtime, kb_chain_store *chains,
                         const kb_body_store *bodies, uint32_t body_count) {
    if (chains->planned)
        return KB_OK;
    chains->bundle_count = chains->row_count = 0;
    if (chains->count) {
        KB_TRY(kb_reserve(runtime, &chains->rows, (body_count / KB_ROW + 1) * sizeof(uint32_t)));
        KB_TRY(kb_reserve(runtime, &chains->bundles,
                          (chains->point_count / BUNDLE_POINTS + 2) * sizeof(kb_bundle)));
        find_rows(chains, bodies, body_count);
        find_lowest_bodies(chains);
        if (cut(chains, true) > MOST_CLOSED_POINTS)
            cut(chains, false);
    }
    chains->planned = true;
    return KB_OK;
}
