#include "overlap/radix.h"

#include "base/base.h"
#include <string.h>

enum {
    MOST_DIGIT_BITS = 11
};

static void counts_to_places(uint32_t *counts, uint32_t digits) {
    for (uint32_t digit = 0, place = 0; digit < digits; digit++) {
        uint32_t here = counts[digit];
        counts[digit] = place;
        place += here;
    }
}

uint64_t *kb_radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, uint32_t bits) {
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
