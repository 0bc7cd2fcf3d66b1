#include "sort/pair_sort.h"

enum {
    MAX_DIGIT_BITS = 11,
    MAX_A_BITS = 14,
    SHORT_KEY_BITS = 30,
    MAX_COMPARISONS_PER_KEY = 48, // on average; above this, the radix sort is faster
};

static void counts_to_starts(uint32_t *counts, uint32_t digits) {
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        uint32_t here = counts[digit];
        counts[digit] = start;
        start += here;
    }
}

// An LSD radix sort on the low `bits`. Returns the array that holds the result: `keys` or `spare`.
static uint64_t *radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits) {
    if (count < 2 || bits == 0)
        return keys;
    // A table much longer than the list would cost more to clear and sum than a pass does.
    uint32_t widest = kb_min_u32(kb_max_u32(kb_bits_for(count), 4), MAX_DIGIT_BITS);
    uint32_t passes = (bits + widest - 1) / widest, width = (bits + passes - 1) / passes;
    uint32_t digits = 1U << width;
    uint64_t mask = digits - 1;

    uint32_t tables[2][1 << MAX_DIGIT_BITS];
    memset(tables[0], 0, digits * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        tables[0][keys[i] & mask]++;
    for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t *starts = tables[pass % 2], *next = tables[1 - pass % 2], shift = pass * width;
        counts_to_starts(starts, digits);
        if (pass + 1 < passes) { // also count the next digit
            memset(next, 0, digits * sizeof(uint32_t));
            for (size_t i = 0; i < count; i++) {
                uint64_t key = keys[i], rest = key >> shift;
                spare[starts[rest & mask]++] = key;
                next[rest >> width & mask]++;
            }
        } else {
            for (size_t i = 0; i < count; i++)
                spare[starts[keys[i] >> shift & mask]++] = keys[i];
        }
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

// A counting sort by a, into `spare`, which holds the sentinels, the 32-bit keys and their ranks.
// Returns false if the runs are too long for sort_runs to be fast.
static bool sort_by_a(const uint64_t *keys, uint64_t *spare, uint32_t bits, kb_key_runs *runs) {
    const uint32_t count = runs->count, b_bits = runs->b_bits, mask = (1U << bits) - 1;
    const uint32_t a_count = kb_max_u32(1U << (bits - b_bits), 4);
    uint32_t *restrict to = runs->keys = (uint32_t *)spare + (size_t)KB_RUN_PADDING;
    uint16_t *restrict ranks = (uint16_t *)(to + count + (size_t)KB_RUN_PADDING);
    KB_ASSERT((void *)(ranks + count) <= (void *)(spare + count));
    uint16_t ends[1 << MAX_A_BITS];
    memset(ends, 0, a_count * sizeof *ends);
    size_t comparisons = 0; // that sort_runs would make
    for (size_t i = 0; i < count; i++) {
        comparisons += ranks[i] = ++ends[((uint32_t)keys[i] & mask) >> b_bits];
        __builtin_prefetch(&to[i]); // or the scattered stores below would miss the cache one by one
    }
    if (comparisons > (size_t)MAX_COMPARISONS_PER_KEY * count)
        return false;
    kb_running_totals(ends, a_count);

    // Each a is stored plus 1, so that 0 is free for the sentinels.
    runs->a_base = (uint32_t)(keys[0] >> bits << (bits - b_bits)) - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = (uint32_t)keys[i] & mask;
        to[(size_t)ends[key >> b_bits] - ranks[i]] = key + (1U << b_bits);
    }
    for (uint32_t *before = to - (size_t)KB_RUN_PADDING, *after = to + count; before < to;) {
        *before++ = 0;
        *after++ = INT32_MAX;
    }
    return true;
}

kb_pair *kb_sort_pairs(kb_isa isa, uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits,
                       uint32_t b_bits) {
    kb_key_runs runs = {.count = count, .b_bits = b_bits};
    bool short_keys = bits >= b_bits && bits <= SHORT_KEY_BITS && bits - b_bits <= MAX_A_BITS &&
                      count >= 4 * KB_RUN_PADDING && count <= UINT16_MAX &&
                      count > (1U << (bits - b_bits)) / 32;
    if (short_keys && sort_by_a(keys, spare, bits, &runs)) {
        kb_sort_kernels_for(isa)->sort_runs(runs, (kb_pair *)keys);
        return (kb_pair *)keys;
    }
    const uint64_t *sorted = radix_sort(keys, spare, count, bits);
    for (size_t i = 0; i < count; i++) {
        kb_pair pair = {(uint32_t)(sorted[i] >> b_bits),
                        (uint32_t)sorted[i] & ((1U << b_bits) - 1)};
        memcpy(&keys[i], &pair, sizeof pair);
    }
    return (kb_pair *)keys;
}
