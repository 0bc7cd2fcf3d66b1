#include "sort/pair_sort.h"

enum {
    MOST_DIGIT_BITS = 11,
    MOST_A_BITS = 14,
    SHORT_KEY_BITS = 30,
    MEETINGS_PER_KEY = 48, // past this, the radix sort is faster
};

static void counts_to_places(uint32_t *counts, uint32_t digits) {
    for (uint32_t digit = 0, place = 0; digit < digits; digit++) {
        uint32_t here = counts[digit];
        counts[digit] = place;
        place += here;
    }
}

// Returns whichever of the two lists the keys end up in.
static uint64_t *radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits) {
    if (count < 2 || bits == 0)
        return keys;
    // A table much longer than the list would cost more to clear and sum than a pass does.
    uint32_t widest = kb_min_u32(kb_max_u32(kb_bits_for(count), 4), MOST_DIGIT_BITS);
    uint32_t passes = (bits + widest - 1) / widest, width = (bits + passes - 1) / passes;
    uint32_t digits = 1U << width;
    uint64_t mask = digits - 1;

    uint32_t tables[2][1 << MOST_DIGIT_BITS];
    memset(tables[0], 0, digits * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        tables[0][keys[i] & mask]++;
    for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t *places = tables[pass % 2], *next = tables[1 - pass % 2], shift = pass * width;
        counts_to_places(places, digits);
        if (pass + 1 < passes) { // count the next digit on the way
            memset(next, 0, digits * sizeof(uint32_t));
            for (size_t i = 0; i < count; i++) {
                uint64_t key = keys[i], rest = key >> shift;
                spare[places[rest & mask]++] = key;
                next[rest >> width & mask]++;
            }
        } else {
            for (size_t i = 0; i < count; i++)
                spare[places[keys[i] >> shift & mask]++] = keys[i];
        }
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

// Groups short keys by a in `spare`. Returns false where the groups are too large to finish
// quickly.
static bool group_by_a(const uint64_t *keys, uint64_t *spare, uint32_t bits,
                       kb_grouped_keys *grouped) {
    const uint32_t count = grouped->count, b_bits = grouped->b_bits, mask = (1U << bits) - 1;
    const uint32_t a_count = kb_max_u32(1U << (bits - b_bits), 4);
    uint32_t *restrict to = grouped->keys = (uint32_t *)spare + (size_t)KB_GROUP_SLACK;
    uint16_t *restrict ranks = (uint16_t *)(to + count + (size_t)KB_GROUP_SLACK);
    uint16_t ends[1 << MOST_A_BITS];
    memset(ends, 0, a_count * sizeof *ends);
    size_t meetings = 0; // of two keys with one a
    for (size_t i = 0; i < count; i++) {
        meetings += ranks[i] = ++ends[((uint32_t)keys[i] & mask) >> b_bits];
        __builtin_prefetch(&to[i]); // scattered stores would wait for one line at a time
    }
    if (meetings > (size_t)MEETINGS_PER_KEY * count)
        return false;
    kb_running_totals(ends, a_count);

    // Each a goes up by one, which frees 0 for the slack.
    grouped->a_base = (uint32_t)(keys[0] >> bits << (bits - b_bits)) - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = (uint32_t)keys[i] & mask;
        to[(size_t)ends[key >> b_bits] - ranks[i]] = key + (1U << b_bits);
    }
    for (uint32_t *before = to - (size_t)KB_GROUP_SLACK, *after = to + count; before < to;) {
        *before++ = 0;
        *after++ = INT32_MAX;
    }
    return true;
}

kb_pair *kb_sort_pairs(kb_isa isa, uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits,
                       uint32_t b_bits) {
    kb_grouped_keys grouped = {.count = count, .b_bits = b_bits};
    bool may_group = bits >= b_bits && bits <= SHORT_KEY_BITS && bits - b_bits <= MOST_A_BITS &&
                     count >= 4 * KB_GROUP_SLACK && count <= UINT16_MAX &&
                     count > (1U << (bits - b_bits)) / 32;
    if (may_group && group_by_a(keys, spare, bits, &grouped)) {
        kb_sort_kernels_for(isa)->finish(grouped, (kb_pair *)keys);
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
