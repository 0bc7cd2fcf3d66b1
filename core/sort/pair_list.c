// A sort in two stages. The top bits of each key deal the list into buckets that fit the
// cache, a slice of the list to a job; then each bucket is one job.
#include "sort/pair_list.h"

#include "sort/pair_sort.h"

enum {
    OVERSHOOT = 32, // a search counts on to this many times the capacity, to size the next attempt
    BUCKET_PAIRS = 4096,
    ONE_BUCKET_PAIRS = UINT16_MAX, // what a single thread sorts faster without dealing
    MOST_BUCKET_BITS = 10,
    MOST_SLICES = 64,
};

static const size_t most_pairs = UINT32_MAX;

typedef struct sorter {
    const kb_pair_list *list;
    kb_isa isa;
    uint64_t *keys[2]; // as found, and as dealt
    uint32_t count, slices, buckets;
    uint32_t low_bits;     // of a key, under its bucket's number
    uint32_t *bucket_ends; // [slice][bucket]: counts, then where each writes, then where it ended
} sorter;

bool kb_add_pairs(kb_pair_list *list, const uint32_t *a, const uint32_t *b, uint32_t count) {
    size_t start = atomic_fetch_add_explicit(&list->count, count, memory_order_relaxed);
    if (start + count > list->capacity)
        return start / OVERSHOOT < list->capacity && start <= most_pairs;
    uint64_t *keys = (uint64_t *)list->keys[0].data + start;
    uint32_t shift = list->b_bits;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)a[i] << shift | b[i];
    return true;
}

static uint32_t slice_start(const sorter *s, uint32_t slice) {
    return (uint32_t)((uint64_t)s->count * slice / s->slices);
}

static void count_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter s = *(const sorter *)context;
    for (uint32_t slice = begin; slice < end; slice++) {
        uint32_t counts[1 << MOST_BUCKET_BITS];
        memset(counts, 0, s.buckets * sizeof *counts);
        for (uint32_t i = slice_start(&s, slice), last = slice_start(&s, slice + 1); i < last; i++)
            counts[s.keys[0][i] >> s.low_bits]++;
        memcpy(s.bucket_ends + (size_t)slice * s.buckets, counts, s.buckets * sizeof *counts);
    }
}

static void deal_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter s = *(const sorter *)context;
    for (uint32_t slice = begin; slice < end; slice++) {
        uint32_t places[1 << MOST_BUCKET_BITS];
        uint32_t *shared = s.bucket_ends + (size_t)slice * s.buckets;
        memcpy(places, shared, s.buckets * sizeof *places);
        for (uint32_t i = slice_start(&s, slice), last = slice_start(&s, slice + 1); i < last;
             i++) {
            uint64_t *place = &s.keys[1][places[s.keys[0][i] >> s.low_bits]++];
            *place = s.keys[0][i];
            __builtin_prefetch(place + 16); // there are more buckets than a CPU follows streams
        }
        memcpy(shared, places, s.buckets * sizeof *places);
    }
}

static void deal(sorter *s, const kb_runtime *runtime) {
    kb_run(runtime, s->slices, 1, count_slices, s);
    uint32_t place = 0;
    for (uint32_t bucket = 0; bucket < s->buckets; bucket++) {
        for (uint32_t slice = 0; slice < s->slices; slice++) {
            uint32_t *entry = &s->bucket_ends[slice * s->buckets + bucket];
            uint32_t count = *entry;
            *entry = place;
            place += count;
        }
    }
    kb_run(runtime, s->slices, 1, deal_slices, s);
}

static kb_pair *sort_range(const sorter *s, int side, uint32_t start, uint32_t end) {
    return kb_sort_pairs(s->isa, s->keys[side] + start, s->keys[!side] + start, end - start,
                         s->low_bits, s->list->b_bits);
}

static void sort_buckets(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const sorter *s = context;
    const uint32_t *ends = s->bucket_ends + (size_t)(s->slices - 1) * s->buckets;
    for (uint32_t bucket = begin; bucket < end; bucket++)
        sort_range(s, 1, bucket ? ends[bucket - 1] : 0, ends[bucket]);
}

static const kb_pair *sort(const kb_pair_list *list, const kb_runtime *runtime, uint32_t count) {
    uint32_t workers = runtime->scheduler.workers;
    sorter s = {.list = list,
                .isa = runtime->isa,
                .keys = {list->keys[0].data, list->keys[1].data},
                .count = count,
                .low_bits = list->a_bits + list->b_bits,
                .bucket_ends = list->counters.data};
    if (count <= (workers == 1 ? ONE_BUCKET_PAIRS : BUCKET_PAIRS))
        return sort_range(&s, 0, 0, count);
    uint32_t bucket_bits = kb_min_u32(kb_bits_for(count / BUCKET_PAIRS) + 1, MOST_BUCKET_BITS);
    bucket_bits = kb_min_u32(bucket_bits, s.low_bits);
    s.buckets = 1U << bucket_bits;
    s.low_bits -= bucket_bits;
    s.slices = kb_min_u32(4 * workers - 3, MOST_SLICES);
    deal(&s, runtime);
    kb_run(runtime, s.buckets, 1, sort_buckets, &s);
    return list->keys[1].data;
}

static kb_status make_room(kb_pair_list *list, const kb_runtime *runtime, size_t count) {
    if (count > most_pairs)
        return KB_OUT_OF_MEMORY;
    KB_TRY(kb_reserve(runtime, &list->keys[0], count * sizeof(uint64_t)));
    KB_TRY(kb_reserve(runtime, &list->keys[1], count * sizeof(uint64_t)));
    size_t bytes =
        list->keys[0].size < list->keys[1].size ? list->keys[0].size : list->keys[1].size;
    list->capacity = bytes / sizeof(uint64_t) < most_pairs ? bytes / sizeof(uint64_t) : most_pairs;
    return KB_OK;
}

kb_status kb_collect_pairs(kb_pair_list *list, const kb_runtime *runtime, uint32_t a_limit,
                           uint32_t b_limit, kb_pair_search_fn *search, void *context,
                           kb_pairs *pairs) {
    list->a_bits = kb_bits_for(a_limit);
    list->b_bits = kb_bits_for(b_limit);
    size_t slices = kb_min_u32(4 * runtime->scheduler.workers, MOST_SLICES);
    KB_TRY(kb_reserve(runtime, &list->counters, (slices << MOST_BUCKET_BITS) * sizeof(uint32_t)));
    size_t count = 2 * (size_t)a_limit + 256;
    do {
        KB_TRY(make_room(list, runtime, count));
        atomic_store(&list->count, 0);
        count = search(context) ? atomic_load(&list->count) : 0;
    } while (count > list->capacity);
    *pairs = (kb_pairs){sort(list, runtime, (uint32_t)count), count};
    return KB_OK;
}

void kb_free_pair_list(kb_pair_list *list, const kb_runtime *runtime) {
    kb_free_buffer(runtime, &list->keys[0]);
    kb_free_buffer(runtime, &list->keys[1]);
    kb_free_buffer(runtime, &list->counters);
}
