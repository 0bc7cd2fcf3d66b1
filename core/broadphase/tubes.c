// The driver of the search that tubes.h describes. Bodies are measured and entered in slices, each
// of which groups its own entries by tube. A tube then collects its part of every slice:
//
//     slice 0   [tube 0 | tube 1   | tube 2]
//     slice 1   [tube 0   | tube 1 | tube 2  ]      so no two jobs ever write near each other
#include "broadphase/tube_grid.h"

#include "sort/pair_sort.h"

enum {
    LEAST_SLICE = 1024,
    MOST_SLICE = 4096,
    ENTRIES_PER_BODY = 3, // the most, on average over a slice, beside one body in every tube
    SLICE_ROOM = ENTRIES_PER_BODY * MOST_SLICE + KB_MOST_TUBES,
    FILL_ITEMS = 256,
    DEBT_PER_BODY = 256,
};

typedef union tube_scratch {
    _Alignas(KB_CACHE_LINE) float items[KB_AABB_COLUMNS][FILL_ITEMS];
    struct {
        uint32_t listed[3][SLICE_ROOM + KB_MAX_LANES];
        uint16_t slice_ranks[SLICE_ROOM];
    };
    struct {
        kb_sweep_scratch sweep;
        kb_pair_batch found;
        kb_entry collected[KB_TUBE_ROOM];
        uint16_t ends[KB_TUBE_ROOM / 2], tube_ranks[KB_TUBE_ROOM];
        kb_tube tube;
    };
} tube_scratch;

typedef struct tube_job {
    union { // jobs write it, so it has a line to itself
        kb_account account;
        _Alignas(KB_CACHE_LINE) char line[KB_CACHE_LINE];
    };
    const kb_runtime *runtime;
    const kb_tube_kernels *kernels;
    kb_aabb_source source;
    kb_pair_list *list;
    kb_tube_grid grid;
    uint32_t slice_size, slice_room, slice_count, tube_count;
    kb_spans *spans;
    kb_census *censuses; // of each slice
    kb_entry *entries;   // `slice_room` for each slice
    uint16_t *starts;    // for each slice, where each tube's entries start and where the last's end
    tube_scratch *scratch;
    atomic_bool invalid, unsuited;
} tube_job;

static uint16_t *starts_of(const tube_job *job, uint32_t slice) {
    return job->starts + (size_t)slice * (job->tube_count + 1);
}

static void measure_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    tube_job *job = context;
    kb_aabb_columns items;
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = job->scratch[worker].items[c];
    for (uint32_t slice = begin; slice < end; slice++) {
        kb_census census = kb_empty_census();
        uint32_t last = kb_min_u32((slice + 1) * job->slice_size, job->source.count);
        for (items.first = slice * job->slice_size; items.first < last; items.first += FILL_ITEMS) {
            uint32_t count = kb_min_u32(last - items.first, FILL_ITEMS);
            if (!job->source.fill(job->source.context, &items, items.first, items.first + count)) {
                atomic_store(&job->invalid, true);
                return;
            }
            job->kernels->measure(&items, count, job->spans + items.first, &census);
        }
        job->censuses[slice] = census;
    }
}

// A counting sort, as pair_sort.h explains it.
static void group_by_tube(const tube_job *job, uint32_t slice, kb_entry_list list, uint32_t count,
                          uint16_t *restrict ranks) {
    uint16_t *restrict starts = starts_of(job, slice);
    kb_entry *restrict entries = job->entries + (size_t)slice * job->slice_room;
    memset(starts, 0, (job->tube_count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = starts[(list.tag[i] >> KB_TAG_SHIFT) + (size_t)1]++;
        __builtin_prefetch(&entries[i]); // scattered stores would wait for one line at a time
    }
    for (uint32_t tube = 1; tube <= job->tube_count; tube++)
        starts[tube] = (uint16_t)(starts[tube] + starts[tube - 1]);
    uint32_t first = slice * job->slice_size;
    for (size_t i = 0; i < count; i++)
        entries[(size_t)starts[list.tag[i] >> KB_TAG_SHIFT] + ranks[i]] =
            (kb_entry){list.along[i], list.across[i], first + (uint16_t)list.tag[i]};
}

static void enter_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    tube_job *job = context;
    tube_scratch *s = &job->scratch[worker];
    kb_entry_list list = {s->listed[0], s->listed[1], s->listed[2], job->slice_room};
    for (uint32_t slice = begin; slice < end && !atomic_load(&job->unsuited); slice++) {
        uint32_t first = slice * job->slice_size;
        uint32_t bodies = kb_min_u32(job->source.count - first, job->slice_size);
        uint32_t count = job->kernels->enter(&job->grid, job->spans + first, bodies, list);
        if (count <= list.room)
            group_by_tube(job, slice, list, count, s->slice_ranks);
        else
            atomic_store(&job->unsuited, true);
    }
}

// Returns how many entries the tube has: over KB_TUBE_ROOM if they do not fit.
static uint32_t collect(const tube_job *job, uint32_t tube, kb_entry *collected) {
    uint32_t count = 0;
    for (uint32_t slice = 0; slice < job->slice_count; slice++) {
        const uint16_t *start = starts_of(job, slice) + tube;
        uint32_t more = (uint32_t)(start[1] - start[0]);
        if (count + more > KB_TUBE_ROOM)
            return count + more;
        const kb_entry *part = job->entries + (size_t)slice * job->slice_room + start[0];
        memcpy(collected + count, part, more * sizeof *part);
        for (size_t line = 0; line < 4; line++) // the next tube's
            __builtin_prefetch((const char *)(part + more) + line * KB_CACHE_LINE);
        count += more;
    }
    return count;
}

// A counting sort on as many top bits as leave an entry or two to each place.
static void sort_along(const kb_entry *restrict collected, uint16_t *restrict ends,
                       uint16_t *restrict ranks, kb_tube *restrict tube) {
    const uint32_t count = tube->count, bits = kb_max_u32(kb_bits_for(count) - 1, 2);
    const uint32_t shift = tube->unsorted = 16 + KB_ALONG_BITS - bits;
    memset(ends, 0, sizeof *ends << bits);
    for (size_t i = 0; i < count; i++)
        ranks[i] = ++ends[collected[i].along >> shift];
    kb_running_totals(ends, (size_t)1 << bits);
    for (size_t i = 0; i < count; i++)
        tube->entries[(size_t)ends[collected[i].along >> shift] - ranks[i]] = collected[i];
    for (size_t i = count; i < count + KB_TUBE_SLACK; i++)
        tube->entries[i] = (kb_entry){.along = KB_PAST_ALL};
}

static void sweep_tubes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    tube_job *job = context;
    tube_scratch *s = &job->scratch[worker];
    kb_open_pair_batch(&s->found, job->list);
    s->tube.spans = job->spans;
    for (uint32_t tube = begin; tube < end && !atomic_load(&job->unsuited); tube++) {
        s->tube.count = collect(job, tube, s->collected);
        if (s->tube.count < 2)
            continue;
        if (s->tube.count <= KB_TUBE_ROOM) {
            sort_along(s->collected, s->ends, s->tube_ranks, &s->tube);
            if (job->kernels->sweep(&s->tube, &s->sweep, &job->account, &s->found))
                continue;
        }
        if (s->tube.count > KB_TUBE_ROOM || atomic_load(&job->account.debt) > job->account.limit)
            atomic_store(&job->unsuited, true);
        return;
    }
    kb_flush_pairs(&s->found);
}

static bool sweep(void *context) {
    tube_job *job = context;
    atomic_store(&job->account.debt, 0);
    kb_run(job->runtime, job->tube_count, 1, sweep_tubes, job);
    return !atomic_load(&job->unsuited);
}

// The sizes follow from the count alone, so that moving bodies never cause an allocation.
static kb_status make_room(tube_job *job, kb_tube_search *search) {
    const kb_runtime *runtime = job->runtime;
    uint32_t count = job->source.count, workers = runtime->scheduler.workers;
    uint32_t share = (uint32_t)kb_round_up(count / (4 * workers - 3) + 1, KB_MAX_LANES);
    job->slice_size = kb_min_u32(kb_max_u32(share, kb_min_u32(count + 1, LEAST_SLICE)), MOST_SLICE);
    job->slice_size = (uint32_t)kb_round_up(job->slice_size, KB_MAX_LANES);
    job->slice_room = ENTRIES_PER_BODY * job->slice_size + kb_most_tubes(count);
    size_t slices = job->slice_count = (count + job->slice_size - 1) / job->slice_size;
    KB_TRY(
        kb_reserve(runtime, &search->spans, kb_round_up(count, KB_MAX_LANES) * sizeof(kb_spans)));
    KB_TRY(kb_reserve(runtime, &search->slices, slices * sizeof(kb_census)));
    KB_TRY(kb_reserve(runtime, &search->entries, slices * job->slice_room * sizeof(kb_entry)));
    KB_TRY(kb_reserve(runtime, &search->starts,
                      slices * (kb_most_tubes(count) + 1) * sizeof(uint16_t)));
    KB_TRY(kb_reserve(runtime, &search->scratch, workers * sizeof(tube_scratch)));
    job->spans = search->spans.data;
    job->censuses = search->slices.data;
    job->entries = search->entries.data;
    job->starts = search->starts.data;
    job->scratch = search->scratch.data;
    return KB_OK;
}

kb_status kb_find_pairs_in_tubes(kb_tube_search *search, kb_pair_list *list,
                                 const kb_runtime *runtime, kb_aabb_source source, kb_pairs *pairs,
                                 bool *suited) {
    tube_job job = {.runtime = runtime,
                    .kernels = kb_tube_kernels_for(runtime->isa),
                    .source = source,
                    .list = list};
    KB_TRY(make_room(&job, search));
    kb_run(runtime, job.slice_count, 1, measure_slices, &job);
    if (atomic_load(&job.invalid))
        return KB_INVALID_ARGUMENT;
    kb_census census = kb_empty_census();
    for (uint32_t slice = 0; slice < job.slice_count; slice++)
        kb_add_census(&census, &job.censuses[slice]);
    if (census.count > 1) {
        uint64_t mode = kb_enter_ieee_mode();
        job.grid = kb_fit_tubes(&census);
        kb_leave_ieee_mode(mode);
        job.tube_count = job.grid.tubes[0] * job.grid.tubes[1];
        job.account.limit = (long long)census.count * DEBT_PER_BODY;
        kb_run(runtime, job.slice_count, 1, enter_slices, &job);
    }
    KB_TRY(kb_collect_pairs(list, runtime, source.count, source.count, sweep, &job, pairs));
    *suited = !atomic_load(&job.unsuited);
    return KB_OK;
}

void kb_free_tube_search(kb_tube_search *search, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &search->spans);
    kb_free_buffer(runtime, &search->slices);
    kb_free_buffer(runtime, &search->entries);
    kb_free_buffer(runtime, &search->starts);
    kb_free_buffer(runtime, &search->scratch);
}
