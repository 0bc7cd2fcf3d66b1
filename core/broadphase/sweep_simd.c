// Sweeps a tube with an entry in each lane. Lane i meets entry i + 1, then i + 2 and so on, which
// is the same column loaded one word further each time, and notes each outcome as a bit:
//
//   scan:   32 neighbours of each entry      ->  (place, bits), kept if any bit is set
//   sift:   the lowest bit of each of those  ->  a pair, or a doubt
//   decide: doubts, by their floats          ->  a pair, or nothing
//
// So the test itself is four instructions a vector, and only what passes it is ever packed.
#include "broadphase/span_lanes.h"

#define ENTRY_FLOATS 3U
#define STRIDE 8U // neighbours between two looks at whether any lane can still meet one

typedef struct sweeper {
    const kb_tube *tube;
    kb_sweep_scratch *scratch;
    kb_pair_batch *found;
    uint32_t listed, doubts;
    long long balance;
} sweeper;

typedef struct wide_entry {
    kb_ints along, across, body;
} wide_entry;

KB_INLINE wide_entry load_entries(const kb_entry *entries, const uint32_t *at) {
    kb_floats words[4];
    kb_load_rows((const float *)entries, at, words);
    return (wide_entry){(kb_ints)words[0], (kb_ints)words[1], (kb_ints)words[2]};
}

KB_INLINE void spread_into_columns(const kb_tube *tube, kb_sweep_scratch *scratch) {
    static const uint32_t in_a_row[KB_MAX_LANES] = {0,  3,  6,  9,  12, 15, 18, 21,
                                                    24, 27, 30, 33, 36, 39, 42, 45};
    for (uint32_t i = 0; i < tube->count; i += KB_LANES) {
        wide_entry entry = load_entries(tube->entries + i, in_a_row);
        kb_store_ints(scratch->along + i, entry.along);
        kb_store_ints(scratch->across + i, entry.across);
    }
    for (uint32_t i = 0; i < KB_TUBE_SLACK; i += KB_LANES) {
        kb_store_ints(scratch->along + tube->count + i, kb_splat_int(KB_PAST_ALL));
        kb_store_ints(scratch->across + tube->count + i, kb_splat_int(0));
    }
}

KB_INLINE void scan(sweeper *s, uint32_t first) {
    const uint32_t *along = s->scratch->along, *across = s->scratch->across;
    const kb_ints own = kb_lane_numbers() + first, carries = kb_splat_int(KB_ACROSS_CARRIES);
    const kb_ints end = (kb_load_ints(along + first) << 16 | 0xFFFFU) & KB_PAST_ALL;
    const kb_ints last = end | ((1U << s->tube->unsorted) - 1);
    const kb_ints exchanged = KB_EXCHANGED(kb_load_ints(across + first));
    size_t next = first + 1;
    for (bool more = true; more;) {
        kb_ints place = own << 16 | (kb_lane_numbers() + (uint32_t)next), bits = kb_splat_int(0);
#pragma GCC unroll 4
        for (uint32_t bit = 0; (bit < 32) & more; bit += STRIDE, next += STRIDE) {
#pragma GCC unroll 8
            for (uint32_t i = 0; i < STRIDE; i++) {
                kb_mask near = kb_ints_less(kb_load_ints(along + next + i), end);
                kb_ints sum = kb_load_ints(across + next + i) + exchanged;
                bits = kb_or_where(kb_and(near, kb_share_no_bits(sum, carries)), bits,
                                   kb_splat_int(1U << (bit + i)));
            }
            more = kb_any(kb_ints_less(kb_load_ints(along + next + STRIDE), last));
        }
        kb_mask some = kb_share_bits(bits, bits);
        kb_append(s->scratch->places + s->listed, some, place);
        kb_append(s->scratch->bits + s->listed, some, bits);
        s->listed += kb_count(some);
    }
    s->balance += (KB_CREDIT_FOR_ENTRY - (long long)(next - first)) * KB_LANES;
}

KB_INLINE bool add_pairs(sweeper *s, kb_mask touch, kb_ints a, kb_ints b) {
    kb_pair_batch *found = s->found;
    uint32_t count = found->count;
    kb_append(found->a + count, touch, a);
    kb_append(found->b + count, touch, b);
    found->count = count + kb_count(touch);
    s->balance += (long long)KB_CREDIT_FOR_PAIR * kb_count(touch);
    return kb_flush_many_pairs(found);
}

KB_INLINE bool decide(sweeper *s) {
    kb_sweep_scratch *scratch = s->scratch;
    const uint32_t count = s->doubts;
    s->doubts = 0;
    s->balance -= (long long)KB_COST_OF_DOUBT * count;
    kb_store_ints(scratch->doubtful_a + count, kb_splat_int(0));
    kb_store_ints(scratch->doubtful_b + count, kb_splat_int(0));
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints a = kb_load_ints(scratch->doubtful_a + i),
                b = kb_load_ints(scratch->doubtful_b + i);
        uint32_t a_at[KB_LANES], b_at[KB_LANES];
        kb_store_offsets(a_at, a * KB_SPAN_FLOATS);
        kb_store_offsets(b_at, b * KB_SPAN_FLOATS);
        kb_wide_spans p = kb_load_spans(s->tube->spans, a_at);
        kb_wide_spans q = kb_load_spans(s->tube->spans, b_at);
        kb_mask touch = kb_first_lanes(count - i);
        for (int axis = 0; axis < 3; axis++)
            touch = kb_and(touch, kb_and(kb_less_equal(p.axis[axis][0], q.axis[axis][1]),
                                         kb_less_equal(q.axis[axis][0], p.axis[axis][1])));
        if (!add_pairs(s, touch, a, b))
            return false;
    }
    return true;
}

KB_INLINE kb_mask surely_touch(wide_entry a, wide_entry b) {
    kb_ints sum = KB_EXCHANGED(a.across) + b.across + KB_ACROSS_ONES;
    return kb_and(kb_share_no_bits(sum, kb_splat_int(KB_ACROSS_CARRIES)),
                  kb_and(kb_ints_less(a.along >> 16, b.along & 0xFFFFU),
                         kb_ints_less(b.along >> 16, a.along & 0xFFFFU)));
}

// What has more bits goes back on the list.
KB_INLINE bool sift(sweeper *s) {
    kb_sweep_scratch *scratch = s->scratch;
    const uint32_t count = s->listed;
    s->listed = 0;
    kb_store_ints(scratch->places + count, kb_splat_int(0));
    kb_store_ints(scratch->bits + count, kb_splat_int(1));
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints place = kb_load_ints(scratch->places + i), bits = kb_load_ints(scratch->bits + i);
        uint32_t a_at[KB_LANES], b_at[KB_LANES];
        kb_store_offsets(a_at, (place >> 16) * ENTRY_FLOATS);
        kb_store_offsets(b_at, ((place & 0xFFFFU) + kb_lowest_bit(bits)) * ENTRY_FLOATS);
        kb_mask more = kb_share_bits(bits, bits - 1);
        kb_append(scratch->places + s->listed, more, place);
        kb_append(scratch->bits + s->listed, more, bits & (bits - 1));
        s->listed += kb_count(more);

        wide_entry a = load_entries(s->tube->entries, a_at);
        wide_entry b = load_entries(s->tube->entries, b_at);
        kb_mask in_order = kb_ints_less(a.body, b.body), used = kb_first_lanes(count - i);
        kb_ints lower = kb_select_ints(in_order, a.body, b.body);
        kb_ints higher = kb_select_ints(in_order, b.body, a.body);
        kb_mask sure = kb_and(used, surely_touch(a, b)), doubt = kb_and_not(used, sure);
        kb_append_few(scratch->doubtful_a + s->doubts, doubt, lower);
        kb_append_few(scratch->doubtful_b + s->doubts, doubt, higher);
        s->doubts += kb_count(doubt);
        if (!add_pairs(s, sure, lower, higher) || (s->doubts >= KB_SWEEP_BATCH && !decide(s)))
            return false;
    }
    return true;
}

bool KB_KERNELS(kb_sweep_tube)(const kb_tube *tube, kb_sweep_scratch *scratch, kb_account *account,
                               kb_pair_batch *found) {
    sweeper s = {.tube = tube, .scratch = scratch, .found = found};
    spread_into_columns(tube, scratch);
    for (uint32_t first = 0; first < tube->count || s.listed > 0;) {
        for (; first < tube->count && s.listed < KB_SWEEP_BATCH && s.balance >= 0;
             first += KB_LANES)
            scan(&s, first);
        if (!sift(&s) || !kb_settle(account, &s.balance))
            return false;
    }
    return decide(&s);
}
