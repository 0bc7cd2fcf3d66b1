// A long list is sorted in two stages. First, one parallel pass of an MSD radix sort scatters the
// keys by their top bits into buckets that fit the cache; each job scatters one batch of the list.
// Then each bucket is one job for kb_sort_pairs.
#include "sort/pair_list.h"

#include "sort/pair_sort.h"

enum {
    OVERSHOOT = 32, // a search counts up to this many times the capacity, to size its next run
    BUCKET_PAIRS = 4096,
    LEAST_JOB_PAIRS = 512,         // buckets and batches shrink to this, to give every worker some
    ONE_BUCKET_PAIRS = UINT16_MAX, // up to here, one thread is faster without buckets
    MAX_BUCKET_BITS = 10,
    MAX_BATCHES = 64,
};

static const size_t max_pairs = UINT32_MAX;

typedef struct sorter {
    const kb_pair_list *list;
    kb_isa isa;
    uint64_t *keys[2]; // as found, and in buckets
    uint32_t count, batches, buckets;
    uint32_t low_bits;     // of a key, below the index of its bucket
    uint32_t *bucket_ends; // [batch][bucket]: first counts, then starts, and at last ends
} sorter;

bool kb_add_pairs(kb_pair_list *list, const uint32_t *a, const uint32_t *b, uint32_t count) {
    size_t start = atomic_fetch_add_explicit(&list->count, count, memory_order_relaxed);
    if (start + count > list->capacity)
        return start / OVERSHOOT < list->capacity && start <= max_pairs;
    uint64_t *keys = list->keys[0].at + start;
    uint32_t shift = list->b_bits;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)a[i] << shift | b[i];
    return true;
}

static uint32_t batch_start(const sorter *s, uint32_t batch) {
    return (uint32_t)((uint64_t)s->count * batch / s->batches);
}

static void count_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter s = *(const sorter *)context;
    for (uint32_t batch = begin; batch < end; batch++) {
        uint32_t counts[1 << MAX_BUCKET_BITS];
        memset(counts, 0, s.buckets * sizeof *counts);
        for (uint32_t i = batch_start(&s, batch), last = batch_start(&s, batch + 1); i < last; i++)
            counts[s.keys[0][i] >> s.low_bits]++;
        memcpy(s.bucket_ends + (size_t)batch * s.buckets, counts, s.buckets * sizeof *counts);
    }
}

static void scatter_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter s = *(const sorter *)context;
    for (uint32_t batch = begin; batch < end; batch++) {
        uint32_t next[1 << MAX_BUCKET_BITS];
        uint32_t *ends = s.bucket_ends + (size_t)batch * s.buckets;
        memcpy(next, ends, s.buckets * sizeof *next);
        for (uint32_t i = batch_start(&s, batch), last = batch_start(&s, batch + 1); i < last;
             i++) {
            uint64_t *to = &s.keys[1][next[s.keys[0][i] >> s.low_bits]++];
            *to = s.keys[0][i];
            __builtin_prefetch(to + 16); // too many streams for the hardware prefetcher
        }
        memcpy(ends, next, s.buckets * sizeof *next);
    }
}

static void scatter_into_buckets(sorter *s, const kb_runtime *runtime) {
    kb_run(runtime, s->batches, 1, count_batches, s);
    uint32_t start = 0;
    for (uint32_t bucket = 0; bucket < s->buckets; bucket++) {
        for (uint32_t batch = 0; batch < s->batches; batch++) {
            uint32_t *counter = &s->bucket_ends[batch * s->buckets + bucket];
            uint32_t count = *counter;
            *counter = start;
            start += count;
        }
    }
    kb_run(runtime, s->batches, 1, scatter_batches, s);
}

static kb_pair *sort_range(const sorter *s, int side, uint32_t start, uint32_t end) {
    return kb_sort_pairs(s->isa, s->keys[side] + start, s->keys[!side] + start, end - start,
                         s->low_bits, s->list->b_bits);
}

static void sort_buckets(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter *s = context;
    const uint32_t *ends = s->bucket_ends + (size_t)(s->batches - 1) * s->buckets;
    for (uint32_t bucket = begin; bucket < end; bucket++)
        sort_range(s, 1, bucket ? ends[bucket - 1] : 0, ends[bucket]);
}

static const kb_pair *sort(const kb_pair_list *list, const kb_runtime *runtime, uint32_t count) {
    uint32_t workers = runtime->scheduler.workers;
    sorter s = {.list = list,
                .isa = runtime->isa,
                .keys = {list->keys[0].at, list->keys[1].at},
                .count = count,
                .low_bits = list->a_bits + list->b_bits,
                .bucket_ends = list->bucket_ends.at};
    if (count <= (workers == 1 ? ONE_BUCKET_PAIRS : BUCKET_PAIRS))
        return sort_range(&s, 0, 0, count);
    s.batches = kb_min_u32(kb_min_u32(4 * workers - 3, count / LEAST_JOB_PAIRS), MAX_BATCHES);
    uint32_t bucket_bits =
        kb_max_u32(kb_bits_for(count / BUCKET_PAIRS) + 1, kb_bits_for(s.batches));
    bucket_bits = kb_min_u32(bucket_bits, MAX_BUCKET_BITS);
    bucket_bits = kb_min_u32(bucket_bits, s.low_bits);
    s.buckets = 1U << bucket_bits;
    s.low_bits -= bucket_bits;
    scatter_into_buckets(&s, runtime);
    kb_run(runtime, s.buckets, 1, sort_buckets, &s);
    return (const kb_pair *)list->keys[1].at;
}

static kb_status reserve_keys(kb_pair_list *list, const kb_runtime *runtime, size_t count) {
    if (count > max_pairs)
        return KB_OUT_OF_MEMORY;
    list->capacity = max_pairs;
    for (int side = 0; side < 2; side++) {
        KB_TRY(KB_RESERVE(runtime, list->keys[side], count));
        if (list->keys[side].capacity < list->capacity)
            list->capacity = list->keys[side].capacity;
    }
    return KB_OK;
}

kb_status kb_collect_pairs(kb_pair_list *list, const kb_runtime *runtime, uint32_t a_limit,
                           uint32_t b_limit, kb_pair_search_fn *search, void *context,
                           kb_pairs *pairs) {
    list->a_bits = kb_bits_for(a_limit);
    list->b_bits = kb_bits_for(b_limit);
    size_t batches = kb_min_u32(4 * runtime->scheduler.workers, MAX_BATCHES);
    KB_TRY(KB_RESERVE(runtime, list->bucket_ends, batches << MAX_BUCKET_BITS));
    size_t count = 2 * (size_t)a_limit + 256;
    do {
        KB_TRY(reserve_keys(list, runtime, count));
        atomic_store(&list->count, 0);
        count = search(context) ? atomic_load(&list->count) : 0;
    } while (count > list->capacity);
    *pairs = (kb_pairs){sort(list, runtime, (uint32_t)count), count};
    return KB_OK;
}

void kb_free_pair_list(kb_pair_list *list, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, list->keys[0]);
    KB_FREE_ARRAY(runtime, list->keys[1]);
    KB_FREE_ARRAY(runtime, list->bucket_ends);
}
