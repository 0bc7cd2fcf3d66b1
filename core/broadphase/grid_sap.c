// The driver of the grid sweep-and-prune that grid_sap.h describes. Start at
// kb_measure_scene, near the end.
//
// Stages 1 and 2 run on batches of consecutive items. Each batch sorts its proxies by cell into its
// own part of one array, so no two jobs write near each other. Stage 3 runs on cells, and gathers
// a cell's proxies from every batch:
//
//     batch 0   [cell 0 | cell 1   | cell 2]
//     batch 1   [cell 0   | cell 1 | cell 2  ]
//
// Both sorts here are counting sorts. The pass that counts also notes each proxy's rank among those
// with the same key, so the pass that moves them updates no counter. That is faster, because the
// CPU need not make its loads wait for the scattered stores.
#include "broadphase/grid_sap.h"

#include "base/scratch.h"
#include "broadphase/implicit_grid.h"
#include "sort/pair_sort.h" // for kb_bits_for and kb_running_totals

enum {
    MIN_BATCH = 384, // items
    MAX_BATCH = 4096,
    // A batch has room for this many proxies per item, and for one more AABB in every cell.
    PROXIES_PER_ITEM = 3,
    MAX_BATCH_PROXIES = PROXIES_PER_ITEM * MAX_BATCH + KB_SAP_MAX_CELLS,
    COPIED_PROXIES = 8,       // at a time, so that most batches' parts of a cell need no branch
    FILL_ITEMS = 256,         // AABBs are fetched this many at a time, to stay in the L1 cache
    MIN_ITEMS_PER_CELL = 128, // on average, so that a cell's fixed costs stay small
    MIN_PARALLEL_ITEMS = 512, // fewer are swept sooner than other threads can start
    MIN_SLICE = 256,          // proxies
    MAX_SLICES = KB_SAP_CELL_CAPACITY / MIN_SLICE, // of one cell
    MANY_CELLS_PER_WORKER = 16,                    // then no cell is worth slicing
    SAMPLED_COUNTS = 4096,     // about this many of `cell_starts` are read to plan the slices
    MAX_EXCESS_PER_ITEM = 256, // tests; about the cost of building a BVH
};

_Static_assert(MAX_BATCH_PROXIES <= UINT16_MAX &&
                   KB_SAP_CELL_CAPACITY + KB_SAP_PADDING <= UINT16_MAX,
               "the indices of proxies have 16 bits");
_Static_assert(FILL_ITEMS % KB_MAX_LANES == 0, "the kernels read and write whole vectors");

// One worker's memory. The stages run one after another, so they can overlay it.
typedef union kb_sap_scratch {
    _Alignas(KB_CACHE_LINE) float aabb_columns[KB_AABB_COLUMNS][FILL_ITEMS]; // stage 1
    struct {                                                                 // stage 2
        uint32_t proxy_columns[3][MAX_BATCH_PROXIES + KB_MAX_LANES];
        uint16_t batch_ranks[MAX_BATCH_PROXIES];
    };
    struct { // stage 3
        kb_sap_queues queues;
        kb_pair_batch found;
        kb_sap_proxy gathered[KB_SAP_CELL_CAPACITY + COPIED_PROXIES];
        uint16_t bucket_ends[KB_SAP_CELL_CAPACITY / 2], cell_ranks[KB_SAP_CELL_CAPACITY];
        kb_sap_cell cell;
    };
} kb_sap_scratch;

// One job of stage 3: an equal part of a cell's proxies.
typedef struct kb_sap_slice {
    uint16_t cell;
    uint8_t part, parts;
} kb_sap_slice;

// What the jobs of one search have in common.
typedef struct search {
    union { // jobs write the limit, so it has a pair of cache lines to itself
        kb_work_limit limit;
        _Alignas(KB_APART_BYTES) char lines[KB_APART_BYTES];
    };
    const kb_runtime *runtime;
    const kb_sap_kernels *kernels;
    kb_aabb_source source;
    kb_grid_sap *sap;
    kb_pair_list *list;
    kb_sap_grid grid;
    uint32_t batch_size;     // in items
    uint32_t batch_capacity; // in proxies
    uint32_t batch_count, cell_count, slice_count;
    atomic_bool invalid_input, gave_up;
} search;

// ---- Stage 1: measure the scene, and fit the grid ----

static void measure_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    search *s = context;
    kb_aabb_columns columns;
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        columns.column[c] = s->sap->scratch.at[worker].aabb_columns[c];
    for (uint32_t batch = begin; batch < end; batch++) {
        kb_scene_bounds bounds = kb_empty_scene_bounds();
        uint32_t batch_end = kb_min_u32((batch + 1) * s->batch_size, s->source.count);
        for (uint32_t first = batch * s->batch_size; first < batch_end; first += FILL_ITEMS) {
            uint32_t count = kb_min_u32(batch_end - first, FILL_ITEMS);
            KB_ASSERT(first + kb_round_up(count, KB_MAX_LANES) <= s->sap->aabbs.capacity);
            columns.first = first;
            if (!s->source.fill(s->source.context, &columns, first, first + count)) {
                atomic_store(&s->invalid_input, true);
                return;
            }
            s->kernels->measure_aabbs(&columns, count, s->sap->aabbs.at + first, &bounds);
        }
        s->sap->batch_bounds.at[batch] = bounds;
    }
}

static kb_scene_bounds merge_batch_bounds(const search *s) {
    kb_scene_bounds all = kb_empty_scene_bounds();
    for (uint32_t batch = 0; batch < s->batch_count; batch++) {
        const kb_scene_bounds *part = &s->sap->batch_bounds.at[batch];
        for (int axis = 0; axis < 3; axis++) {
            all.low[axis] = kb_min(all.low[axis], part->low[axis]);
            all.high[axis] = kb_max(all.high[axis], part->high[axis]);
            all.size_sum[axis] += part->size_sum[axis];
        }
        all.count += part->count;
    }
    return all;
}

static uint32_t max_cells(uint32_t item_count) {
    return kb_min_u32(item_count / MIN_ITEMS_PER_CELL + 1, KB_SAP_MAX_CELLS);
}

kb_sap_grid kb_fit_sap_grid(const kb_scene_bounds *bounds) {
    // In mean AABB sizes. Narrower cells make more proxies, and wider cells make longer sweeps.
    const float cell_width = 5.5F;

    // The sweep axis is the one on which the scene is longest, measured in cell widths.
    float origin[3], length[3], cells_wanted[3];
    uint32_t sweep = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        kb_axis_extent extent = kb_extent_on_axis(bounds, axis);
        origin[axis] = extent.origin;
        length[axis] = extent.length;
        cells_wanted[axis] = kb_clamp(extent.length_in_sizes / cell_width, 1, 1e9F);
        sweep = cells_wanted[axis] > cells_wanted[sweep] ? axis : sweep;
    }
    kb_sap_grid grid = {.sweep = {sweep, origin[sweep], KB_SAP_LAST_SWEEP_STEP / length[sweep],
                                  KB_SAP_LAST_SWEEP_STEP}};

    // If that makes too many cells, both cross axes are reduced by the same factor.
    const uint32_t axes[2] = {(sweep + 1) % 3, (sweep + 2) % 3};
    float cells_left = (float)max_cells(bounds->count);
    float factor = sqrtf(kb_min(cells_left / (cells_wanted[axes[0]] * cells_wanted[axes[1]]), 1));
    for (int uv = 0; uv < 2; uv++) {
        uint32_t axis = axes[uv];
        uint32_t cells = (uint32_t)kb_clamp(cells_wanted[axis] * factor + 0.5F, 1, cells_left);
        float steps = (float)(cells << KB_SAP_CROSS_BITS);
        grid.cells[uv] = cells;
        grid.cross[uv] = (kb_quantiser){axis, origin[axis], steps / length[axis], steps - 1};
        cells_left /= (float)cells;
    }
    return grid;
}

// ---- Stage 2: make the proxies, and sort each batch's by cell ----

static kb_sap_proxy *batch_proxies(const search *s, uint32_t batch) {
    return s->sap->proxies.at + (size_t)batch * s->batch_capacity;
}

// The batch's proxies in cell c are those from index starts[c] to just before starts[c + 1].
static uint16_t *batch_cell_starts(const search *s, uint32_t batch) {
    return s->sap->cell_starts.at + (size_t)batch * (s->cell_count + 1);
}

static void sort_by_cell(const search *s, uint32_t batch, kb_proxy_columns from, uint32_t count,
                         uint16_t *restrict ranks) {
    uint16_t *restrict starts = batch_cell_starts(s, batch);
    kb_sap_proxy *restrict to = batch_proxies(s, batch);
    memset(starts, 0, (s->cell_count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = starts[(from.cell_and_item[i] >> 16) + (size_t)1]++;
        __builtin_prefetch(&to[i]); // or the scattered stores below would miss the cache one by one
    }
    for (uint32_t cell = 1; cell <= s->cell_count; cell++)
        starts[cell] = (uint16_t)(starts[cell] + starts[cell - 1]);
    uint32_t first_item = batch * s->batch_size;
    for (size_t i = 0; i < count; i++)
        to[(size_t)starts[from.cell_and_item[i] >> 16] + ranks[i]] = (kb_sap_proxy){
            from.interval[i], from.cross[i], first_item + (uint16_t)from.cell_and_item[i]};
}

static void make_batch_proxies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    search *s = context;
    kb_sap_scratch *scratch = &s->sap->scratch.at[worker];
    kb_proxy_columns columns = {scratch->proxy_columns[0], scratch->proxy_columns[1],
                                scratch->proxy_columns[2], s->batch_capacity};
    for (uint32_t batch = begin; batch < end && !atomic_load(&s->gave_up); batch++) {
        uint32_t first = batch * s->batch_size;
        uint32_t items = kb_min_u32(s->source.count - first, s->batch_size);
        uint32_t count =
            s->kernels->make_proxies(&s->grid, s->sap->aabbs.at + first, items, columns);
        if (count <= columns.capacity)
            sort_by_cell(s, batch, columns, count, scratch->batch_ranks);
        else
            atomic_store(&s->gave_up, true);
    }
}

// ---- Stage 3: sort and sweep each cell ----

// Returns the number of the cell's proxies. Above KB_SAP_CELL_CAPACITY, they did not fit.
static uint32_t gather_cell(const search *s, uint32_t cell, kb_sap_proxy *gathered) {
    uint32_t count = 0;
    for (uint32_t batch = 0; batch < s->batch_count; batch++) {
        const uint16_t *start = batch_cell_starts(s, batch) + cell;
        uint32_t more = (uint32_t)(start[1] - start[0]);
        if (count + more > KB_SAP_CELL_CAPACITY)
            return count + more;
        const kb_sap_proxy *part = batch_proxies(s, batch) + start[0];
        if (more <= COPIED_PROXIES) {
            memcpy(gathered + count, part, COPIED_PROXIES * sizeof *part);
        } else {
            memcpy(gathered + count, part, more * sizeof *part);
            for (size_t line = 0; line < 4; line++) // the next cell's proxies in this batch
                __builtin_prefetch((const char *)(part + more) + line * KB_CACHE_LINE);
        }
        count += more;
    }
    return count;
}

// Sorts by only the top bits of the low ends: enough bits to leave one or two proxies in each
// bucket. The sweep allows for that by always going on to the end of a bucket.
static void sort_on_sweep_axis(const kb_sap_proxy *restrict gathered, uint16_t *restrict ends,
                               uint16_t *restrict ranks, kb_sap_cell *restrict cell) {
    const uint32_t count = cell->count, bits = kb_max_u32(kb_bits_for(count) - 1, 2);
    const uint32_t shift = cell->unsorted_bits = 16 + KB_SAP_SWEEP_BITS - bits;
    memset(ends, 0, sizeof *ends << bits);
    for (size_t i = 0; i < count; i++)
        ranks[i] = ++ends[gathered[i].interval >> shift];
    kb_running_totals(ends, (size_t)1 << bits);
    for (size_t i = 0; i < count; i++)
        cell->proxies[(size_t)ends[gathered[i].interval >> shift] - ranks[i]] = gathered[i];
    for (size_t i = count; i < count + KB_SAP_PADDING; i++)
        cell->proxies[i] = (kb_sap_proxy){.interval = KB_SAP_SENTINEL};
}

// Estimates the cells' proxies from evenly spaced batches. Cell c has those from starts[c] to
// starts[c + 1].
static void estimate_cells(const search *s, uint32_t *restrict starts) {
    const uint32_t cells = s->cell_count, step = s->batch_count * cells / SAMPLED_COUNTS + 1;
    memset(starts, 0, (cells + 1) * sizeof *starts);
    for (uint32_t batch = 0; batch < s->batch_count; batch += step) {
        const uint16_t *restrict own = batch_cell_starts(s, batch);
        for (uint32_t cell = 0; cell <= cells; cell++)
            starts[cell] += own[cell];
    }
    for (uint32_t cell = 0; cell <= cells; cell++)
        starts[cell] *= step;
}

// A cell that would hold up the other workers is cut into slices. Each gathers and sorts the whole
// cell again, so where the cells are enough for the workers, only those well over the mean are cut.
static void plan_slices(search *s) {
    const uint32_t workers = s->runtime->scheduler.workers, cells = s->cell_count;
    kb_sap_slice *slices = s->sap->slices.at;
    s->slice_count = 0;
    if (workers == 1 || cells == 0 || cells >= MANY_CELLS_PER_WORKER * workers) {
        for (uint32_t cell = 0; cell < cells; cell++)
            slices[s->slice_count++] = (kb_sap_slice){(uint16_t)cell, 0, 1};
        return;
    }
    uint32_t starts[KB_SAP_MAX_CELLS + 1];
    estimate_cells(s, starts);
    const uint32_t share = starts[cells] / workers + 1, mean = starts[cells] / cells;
    const uint32_t most =
        kb_max_u32(cells < workers ? share + share / 4 : kb_max_u32(share / 2 + 1, mean + mean / 4),
                   MIN_SLICE);
    for (uint32_t cell = 0; cell < cells; cell++) {
        const uint32_t count = starts[cell + 1] - starts[cell];
        const uint32_t parts = count > most ? kb_min_u32(count / most + 1, MAX_SLICES) : 1;
        for (uint32_t part = 0; part < parts; part++)
            slices[s->slice_count++] =
                (kb_sap_slice){(uint16_t)cell, (uint8_t)part, (uint8_t)parts};
    }
}

static uint32_t slice_start(uint32_t count, uint32_t part, uint32_t parts) {
    return kb_min_u32((uint32_t)kb_round_up(count * part / parts, KB_MAX_LANES), count);
}

static void sweep_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    search *s = context;
    kb_sap_scratch *scratch = &s->sap->scratch.at[worker];
    kb_sap_cell *cell = &scratch->cell;
    cell->aabbs = s->sap->aabbs.at;
    kb_open_pair_batch(&scratch->found, s->list);
    for (uint32_t index = begin; index < end && !atomic_load(&s->gave_up); index++) {
        const kb_sap_slice slice = s->sap->slices.at[index];
        cell->count = gather_cell(s, slice.cell, scratch->gathered);
        if (cell->count < 2)
            continue;
        if (cell->count > KB_SAP_CELL_CAPACITY) {
            atomic_store(&s->gave_up, true);
            return;
        }
        sort_on_sweep_axis(scratch->gathered, scratch->bucket_ends, scratch->cell_ranks, cell);
        cell->begin = slice_start(cell->count, slice.part, slice.parts);
        cell->end = slice_start(cell->count, slice.part + 1U, slice.parts);
        if (!s->kernels->sweep_cell(cell, &scratch->queues, &s->limit, &scratch->found)) {
            // The other reason to stop is a full pair list, and then this stage runs again.
            if (atomic_load(&s->limit.excess) > s->limit.max_excess)
                atomic_store(&s->gave_up, true);
            return;
        }
    }
    kb_flush_pairs(&scratch->found);
}

static bool sweep_all_cells(void *context) {
    search *s = context;
    atomic_store(&s->limit.excess, 0);
    uint32_t grain = s->source.count < MIN_PARALLEL_ITEMS ? KB_SAP_MAX_CELLS : 1;
    kb_run_with_scratch(s->runtime, s->slice_count, grain, sweep_slices, s);
    return !atomic_load(&s->gave_up);
}

// ---- The search ----

// The sizes depend only on the number of items, so moving the items never causes an allocation.
static kb_status plan_batches(search *s) {
    const kb_runtime *runtime = s->runtime;
    const uint32_t count = s->source.count;
    // The implicit grid runs on the caller, who would have to fetch what other workers measured.
    const uint32_t wanted =
        count <= KB_IMPLICIT_MAX_ITEMS ? 1 : kb_batches_for(runtime, count, MIN_BATCH, MAX_BATCH);
    s->batch_size = (uint32_t)kb_round_up(count / wanted + 1, KB_MAX_LANES);
    s->batch_capacity = PROXIES_PER_ITEM * s->batch_size + max_cells(count);
    KB_ASSERT(s->batch_capacity <= MAX_BATCH_PROXIES);
    const size_t batches = s->batch_count = (count + s->batch_size - 1) / s->batch_size;

    kb_grid_sap *sap = s->sap;
    KB_TRY(KB_RESERVE(runtime, sap->aabbs, kb_round_up(count, KB_MAX_LANES) + 1));
    KB_TRY(KB_RESERVE(runtime, sap->batch_bounds, batches));
    KB_TRY(KB_RESERVE(runtime, sap->proxies, batches * s->batch_capacity + COPIED_PROXIES));
    KB_TRY(KB_RESERVE(runtime, sap->cell_starts, batches * (max_cells(count) + 1)));
    // Each extra slice stands for MIN_SLICE proxies, and for half a worker's share of them.
    const uint32_t proxies = 2 * s->batch_count * s->batch_capacity; // no estimate is higher
    const uint32_t most_slices =
        max_cells(count) + kb_min_u32(proxies / MIN_SLICE, 2 * runtime->scheduler.workers);
    KB_TRY(KB_RESERVE(runtime, sap->slices, most_slices));
    const uint32_t most_jobs = kb_max_u32(s->batch_count, most_slices);
    return KB_RESERVE(runtime, sap->scratch, kb_scratch_count(runtime, most_jobs, 1));
}

kb_status kb_measure_scene(kb_grid_sap *sap, const kb_runtime *runtime, kb_aabb_source source) {
    search s = {.runtime = runtime,
                .kernels = kb_sap_kernels_for(runtime->isa),
                .source = source,
                .sap = sap};
    KB_TRY(plan_batches(&s));
    kb_run_with_scratch(runtime, s.batch_count, 1, measure_batches, &s);
    if (atomic_load(&s.invalid_input))
        return KB_INVALID_ARGUMENT;
    sap->scene = (kb_measured_scene){sap->aabbs.at, source.count, merge_batch_bounds(&s)};
    return KB_OK;
}

kb_status kb_grid_sap_find_pairs(kb_grid_sap *sap, kb_pair_list *list, const kb_runtime *runtime,
                                 kb_pairs *pairs, bool *grid_fits) {
    const uint32_t count = sap->scene.count;
    const kb_scene_bounds bounds = sap->scene.bounds;
    search s = {.runtime = runtime,
                .kernels = kb_sap_kernels_for(runtime->isa),
                .source = {.count = count},
                .sap = sap,
                .list = list};
    KB_TRY(plan_batches(&s));

    if (bounds.count > 1) { // or else there are no cells, and so no pairs
        uint64_t mode = kb_enter_ieee_mode();
        s.grid = kb_fit_sap_grid(&bounds);
        kb_leave_ieee_mode(mode);
        s.cell_count = s.grid.cells[0] * s.grid.cells[1];
        KB_ASSERT(s.cell_count <= max_cells(count));
        s.limit.max_excess = (long long)bounds.count * MAX_EXCESS_PER_ITEM;
        kb_run_with_scratch(runtime, s.batch_count, 1, make_batch_proxies, &s);
        if (!atomic_load(&s.gave_up))
            plan_slices(&s);
    }

    // This calls sweep_all_cells, again with a larger list if the pairs did not fit, and sorts the
    // pairs by (a, b).
    KB_TRY(kb_collect_pairs(list, runtime, count, count, sweep_all_cells, &s, pairs));
    *grid_fits = !atomic_load(&s.gave_up);
    return KB_OK;
}

void kb_free_grid_sap(kb_grid_sap *sap, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, sap->aabbs);
    KB_FREE_ARRAY(runtime, sap->batch_bounds);
    KB_FREE_ARRAY(runtime, sap->proxies);
    KB_FREE_ARRAY(runtime, sap->cell_starts);
    KB_FREE_ARRAY(runtime, sap->slices);
    KB_FREE_ARRAY(runtime, sap->scratch);
}
