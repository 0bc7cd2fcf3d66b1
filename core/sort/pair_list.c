// A long list is sorted in two stages, with no serial work between them. First each batch of the
// list is sorted on its own by the top bits of its keys, which name a bucket. Then one job for each
// bucket gathers its keys from every batch, and gives them to kb_sort_pairs:
//
//     batch 0   [bucket 0 | bucket 1   | bucket 2]
//     batch 1   [bucket 0   | bucket 1 | bucket 2  ]
//
// A bucket's place in the result is the sum of its places in the batches. No two jobs write near
// each other, as they would if the batches scattered their keys straight into the buckets.
#include "sort/pair_list.h"

#include "sort/pair_sort.h"

enum {
    OVERSHOOT = 32, // a search counts up to this many times the capacity, to size its next run
    WORKERS_PER_SHARD = 16,
    BUCKET_PAIRS = 4096,
    LEAST_JOB_PAIRS = 512,         // buckets and batches shrink to this, to give every worker some
    ONE_BUCKET_PAIRS = UINT16_MAX, // up to here, one thread is faster without buckets
    MAX_BUCKET_BITS = 10,
    COPIED_KEYS = 8, // a piece is copied this many at a time, so most pieces need no branch
};

static const size_t max_pairs = UINT32_MAX;

// ---- Collecting ----

static uint64_t *shard_keys(const kb_pair_list *list, uint32_t shard) {
    return list->keys[0].at + shard * list->shard_capacity;
}

static size_t shard_length(const kb_pair_list *list, uint32_t shard) {
    const size_t offered =
        atomic_load_explicit(&list->shards.at[shard].count, memory_order_relaxed);
    return offered < list->shard_capacity ? offered : list->shard_capacity;
}

// Returns how many of the pairs fitted.
static uint32_t add_to_shard(kb_pair_list *list, uint32_t shard, const uint32_t *a,
                             const uint32_t *b, uint32_t count) {
    const size_t start =
        atomic_fetch_add_explicit(&list->shards.at[shard].count, count, memory_order_relaxed);
    if (start >= list->shard_capacity)
        return 0;
    count = kb_min_u32(count, (uint32_t)(list->shard_capacity - start));
    uint64_t *keys = shard_keys(list, shard) + start;
    const uint32_t shift = list->b_bits;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)a[i] << shift | b[i];
    return count;
}

// A hash of the first pair chooses the shard. What does not fit there goes to the next ones, so the
// list is full only when every shard is.
bool kb_add_pairs(kb_pair_list *list, const uint32_t *a, const uint32_t *b, uint32_t count) {
    if (count == 0)
        return true;
    const uint32_t shards = (uint32_t)list->shards.count, hash = (a[0] + b[0]) * 0x9E3779B9U;
    uint32_t shard = (uint32_t)((uint64_t)hash * shards >> 32), added = 0;
    for (uint32_t tries = 0; tries < shards; tries++) {
        added += add_to_shard(list, shard, a + added, b + added, count - added);
        if (added == count)
            return true;
        shard = shard + 1 < shards ? shard + 1 : 0;
    }
    const size_t lost = atomic_fetch_add_explicit(&list->lost, count - added, memory_order_relaxed);
    return lost / OVERSHOOT < shards * list->shard_capacity && lost <= max_pairs;
}

// ---- Sorting ----

typedef struct sorter {
    const kb_pair_list *list;
    kb_isa isa;
    uint32_t count, batches, buckets;
    uint32_t low_bits; // of a key, below the index of its bucket
} sorter;

static uint32_t batch_start(const sorter *s, uint32_t batch) {
    return (uint32_t)((uint64_t)s->count * batch / s->batches);
}

// In keys[1], the batch's keys of bucket b are those from starts[b] to just before starts[b + 1].
static uint32_t *bucket_starts(const sorter *s, uint32_t batch) {
    return s->list->bucket_starts.at + (size_t)batch * (s->buckets + 1);
}

typedef struct key_span {
    const uint64_t *begin, *end;
} key_span;

// The batches divide the shards as if those lay end to end. Returns how many spans the batch has.
static uint32_t spans_of_batch(const sorter *s, uint32_t batch, key_span *spans) {
    const size_t begin = batch_start(s, batch), end = batch_start(s, batch + 1);
    uint32_t count = 0;
    size_t first = 0;
    for (uint32_t shard = 0; first < end; shard++) {
        const size_t last = first + shard_length(s->list, shard);
        const uint64_t *keys = shard_keys(s->list, shard);
        if (last > begin)
            spans[count++] = (key_span){keys + (begin > first ? begin - first : 0),
                                        keys + ((end < last ? end : last) - first)};
        first = last;
    }
    return count;
}

static void sort_batch(const sorter *s, uint32_t batch) {
    key_span spans[KB_MAX_THREADS / WORKERS_PER_SHARD];
    const key_span *spans_end = spans + spans_of_batch(s, batch, spans);
    const uint32_t shift = s->low_bits, buckets = s->buckets;
    uint32_t next[1 << MAX_BUCKET_BITS], *starts = bucket_starts(s, batch);
    memset(next, 0, buckets * sizeof *next);
    for (const key_span *span = spans; span < spans_end; span++)
        for (const uint64_t *key = span->begin; key < span->end; key++)
            next[*key >> shift]++;
    uint32_t start = batch_start(s, batch);
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        const uint32_t count = next[bucket];
        starts[bucket] = next[bucket] = start;
        start += count;
    }
    starts[buckets] = start;
    uint64_t *sorted = s->list->keys[1].at;
    for (const key_span *span = spans; span < spans_end; span++) {
        for (const uint64_t *key = span->begin, *end = span->end; key < end; key++) {
            uint64_t *to = &sorted[next[*key >> shift]++];
            *to = *key;
            __builtin_prefetch(to + 16); // too many streams for the hardware prefetcher
        }
    }
}

static void sort_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    for (uint32_t batch = begin; batch < end; batch++)
        sort_batch(context, batch);
}

// Copies the bucket's `count` keys from all batches.
static void gather_bucket(const sorter *s, uint32_t bucket, uint64_t *to, uint32_t count) {
    const uint64_t *keys = s->list->keys[1].at, *end = to + count;
    const uint32_t *start = bucket_starts(s, 0) + bucket;
    for (const size_t stride = s->buckets + 1; to < end; start += stride) {
        const uint32_t length = start[1] - start[0];
        if (length <= COPIED_KEYS && end - to >= COPIED_KEYS)
            memcpy(to, keys + start[0], COPIED_KEYS * sizeof *to);
        else
            memcpy(to, keys + start[0], length * sizeof *to);
        to += length;
    }
}

static void gather_and_sort_bucket(const sorter *s, uint32_t bucket) {
    const kb_pair_list *list = s->list;
    uint32_t first = 0, count = 0;
    for (uint32_t batch = 0; batch < s->batches; batch++) {
        const uint32_t *starts = bucket_starts(s, batch);
        first += starts[bucket] - starts[0];
        count += starts[bucket + 1] - starts[bucket];
        __builtin_prefetch(list->keys[1].at + starts[bucket]);
    }
    gather_bucket(s, bucket, list->keys[0].at + first, count);
    uint64_t local[BUCKET_PAIRS]; // stays in the cache from one bucket to the next
    kb_sort_pairs(s->isa, list->keys[0].at + first,
                  count <= BUCKET_PAIRS ? local : list->keys[2].at + first, count, s->low_bits,
                  list->b_bits);
}

// The buckets of a single batch are whole already, and are sorted where they lie.
static void sort_buckets(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter *s = context;
    const kb_pair_list *list = s->list;
    const uint32_t *starts = bucket_starts(s, 0);
    for (uint32_t bucket = begin; bucket < end; bucket++) {
        if (s->batches > 1)
            gather_and_sort_bucket(s, bucket);
        else
            kb_sort_pairs(s->isa, list->keys[1].at + starts[bucket],
                          list->keys[0].at + starts[bucket], starts[bucket + 1] - starts[bucket],
                          s->low_bits, list->b_bits);
    }
}

static void join_shards(const kb_pair_list *list) {
    uint64_t *end = list->keys[0].at + shard_length(list, 0);
    for (uint32_t shard = 1; shard < list->shards.count; shard++) {
        memmove(end, shard_keys(list, shard), shard_length(list, shard) * sizeof *end);
        end += shard_length(list, shard);
    }
}

static uint32_t batches_for(const kb_runtime *runtime, uint32_t count) {
    return kb_batches_for(runtime, count, LEAST_JOB_PAIRS, UINT32_MAX);
}

static const kb_pair *sort(const kb_pair_list *list, const kb_runtime *runtime, uint32_t count) {
    sorter s = {
        .list = list, .isa = runtime->isa, .count = count, .low_bits = list->a_bits + list->b_bits};
    if (count <= (runtime->scheduler.workers == 1 ? ONE_BUCKET_PAIRS : BUCKET_PAIRS)) {
        join_shards(list);
        return kb_sort_pairs(s.isa, list->keys[0].at, list->keys[1].at, count, s.low_bits,
                             list->b_bits);
    }
    s.batches = batches_for(runtime, count);
    // The lowest buckets are twice as full as the average, since a < b in most lists.
    uint32_t bucket_bits = kb_bits_for(kb_max_u32(count / BUCKET_PAIRS, s.batches)) + 1;
    bucket_bits = kb_min_u32(kb_min_u32(bucket_bits, MAX_BUCKET_BITS), s.low_bits);
    s.buckets = 1U << bucket_bits;
    s.low_bits -= bucket_bits;
    kb_run(runtime, s.batches, 1, sort_batches, &s);
    kb_run(runtime, s.buckets, 1, sort_buckets, &s);
    return (const kb_pair *)list->keys[s.batches == 1].at;
}

// ---- The search ----

// Makes room for `count` pairs, and empties the list.
static kb_status prepare(kb_pair_list *list, const kb_runtime *runtime, size_t count) {
    const uint32_t workers = runtime->scheduler.workers;
    const size_t shards = kb_max_u32(workers / WORKERS_PER_SHARD, 1);
    count = kb_round_up(count, shards);
    if (count >= max_pairs)
        return KB_OUT_OF_MEMORY;
    size_t capacity = max_pairs - 1;
    for (int i = 0; i < (workers > 1 ? 3 : 2); i++) {
        KB_TRY(KB_RESERVE(runtime, list->keys[i], count + COPIED_KEYS));
        if (list->keys[i].capacity - COPIED_KEYS < capacity)
            capacity = list->keys[i].capacity - COPIED_KEYS;
    }
    KB_TRY(KB_RESERVE(runtime, list->bucket_starts,
                      (size_t)batches_for(runtime, (uint32_t)capacity) *
                          ((1 << MAX_BUCKET_BITS) + 1)));
    KB_TRY(KB_RESET(runtime, list->shards, shards));
    list->shards.count = shards;
    list->shard_capacity = capacity / shards;
    for (size_t shard = 0; shard < shards; shard++)
        atomic_store_explicit(&list->shards.at[shard].count, 0, memory_order_relaxed);
    atomic_store_explicit(&list->lost, 0, memory_order_relaxed);
    return KB_OK;
}

static size_t pairs_offered(const kb_pair_list *list) {
    size_t count = atomic_load(&list->lost);
    for (uint32_t shard = 0; shard < list->shards.count; shard++)
        count += shard_length(list, shard);
    return count;
}

kb_status kb_collect_pairs(kb_pair_list *list, const kb_runtime *runtime, uint32_t a_limit,
                           uint32_t b_limit, kb_pair_search_fn *search, void *context,
                           kb_pairs *pairs) {
    list->a_bits = kb_bits_for(a_limit);
    list->b_bits = kb_bits_for(b_limit);
    size_t count = 2 * (size_t)a_limit + 256;
    do {
        KB_TRY(prepare(list, runtime, count));
        if (!search(context)) {
            *pairs = (kb_pairs){(const kb_pair *)list->keys[0].at, 0};
            return KB_OK;
        }
        count = pairs_offered(list);
    } while (atomic_load(&list->lost) > 0);
    *pairs = (kb_pairs){sort(list, runtime, (uint32_t)count), count};
    return KB_OK;
}

void kb_free_pair_list(kb_pair_list *list, const kb_runtime *runtime) {
    for (int i = 0; i < 3; i++)
        KB_FREE_ARRAY(runtime, list->keys[i]);
    KB_FREE_ARRAY(runtime, list->bucket_starts);
    KB_FREE_ARRAY(runtime, list->shards);
}
