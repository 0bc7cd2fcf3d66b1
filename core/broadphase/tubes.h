// The pair search for most scenes. Space is cut into parallel tubes a few bodies wide, and each
// tube is sorted and swept along its length:
//
//        +-----+-----+-----+      1. measure: the bodies' extent and mean size choose the grid
//        |  a  |   c-|-c   |      2. enter:   a body gets an entry in each tube that it reaches
//        +-----+-----+-----+      3. sweep:   an entry meets those after it, until one starts
//        |     | b   |  d  |                  past its end
//        +-----+-----+-----+
//
// An entry holds its bounds in whole steps of the grid. Rounding down never reverses an order, so
// entries that are apart are bodies that are apart, and entries that overlap by a step are bodies
// that overlap. Only the few in between are looked up as floats.
#pragma once

#include "bvh/bvh.h"
#include "sort/pair_list.h"

// A body's exact bounds.
typedef struct kb_spans {
    float axis[3][2]; // low, high
} kb_spans;

// Of some bodies' bounds.
typedef struct kb_census {
    float low[3], high[3]; // of low + high, which is twice the centre
    float size[3];         // summed
    uint32_t count;
} kb_census;

// Steps along one axis: (coordinate − origin) · scale, rounded down and kept within [0, last].
typedef struct kb_ruler {
    uint32_t axis;
    float origin, scale, last;
} kb_ruler;

typedef struct kb_tube_grid {
    kb_ruler along, across[2];
    uint32_t tubes[2]; // on each axis across; the first varies fastest in a tube's number
} kb_tube_grid;

enum {
    KB_TUBE_STEP_BITS = 6,
    KB_LAST_STEP_ACROSS = (1 << KB_TUBE_STEP_BITS) - 1, // in one tube
    KB_ALONG_BITS = 15,
    KB_LAST_STEP_ALONG = (1 << KB_ALONG_BITS) - 2, // which leaves one for KB_PAST_ALL
    KB_TAG_SHIFT = 16,
    KB_TUBE_SLACK = 2 * KB_MAX_LANES,
    KB_TUBE_ROOM = 8192, // entries
};

// `across` is six small numbers, each under a spare bit:
//
//     bit    30         28         21           14           7       0
//            late [1]   late [0]   63 − high[1] 63 − high[0] low[1]  low[0]
//
// Add one entry's word to another's with its lows and highs exchanged. A sum low + 63 − high
// carries into its spare bit just when low > high, so one addition makes four comparisons.
//
// An entry is late on an axis if its body began in an earlier tube. Two that are both late carry as
// well, so each pair is found in only the first tube that they share.
typedef struct kb_entry {
    uint32_t along; // low << 16 | high
    uint32_t across;
    uint32_t body;
} kb_entry;

#define KB_ACROSS_ONES 0x00204081U
#define KB_ACROSS_CARRIES (KB_ACROSS_ONES << KB_TUBE_STEP_BITS | 0xA0000000U)
#define KB_PAST_ALL 0x7FFFFFFFU // the `along` of the entries that pad a tube

// These take numbers or vectors of them.
#define KB_ACROSS_PART(side, low, high, late)                                                      \
    (((low) | ((uint32_t)KB_LAST_STEP_ACROSS - (high)) << 14) << 7 * (side) |                      \
     (late) << (28 + 2 * (side)))
#define KB_EXCHANGED(across)                                                                       \
    (((across)&0x3FFFU) << 14 | ((across) >> 14 & 0x3FFFU) | ((across)&0xF0000000U))

// Entries on their way to their tubes. A tag is the tube << KB_TAG_SHIFT, and the body's place in
// its slice. Each column has a vector of slack past `room`.
typedef struct kb_entry_list {
    uint32_t *along, *across, *tag;
    uint32_t room;
} kb_entry_list;

// A tube's entries, in order of their `along` but for its `unsorted` low bits.
typedef struct kb_tube {
    const kb_spans *spans;
    uint32_t count, unsorted;
    kb_entry entries[KB_TUBE_ROOM + KB_TUBE_SLACK + 1]; // kernels read four words of each
} kb_tube;

// A grid can fit a scene so badly that a sweep would take quadratic time. So a sweep earns a
// credit, in tests of two entries, for what a tree would also have to do, and pays for what it
// does. Debts go to one account, and past its limit the search gives up.
enum {
    KB_CREDIT_FOR_ENTRY = 320,
    KB_CREDIT_FOR_PAIR = 160,
    KB_COST_OF_DOUBT = 80, // of looking up two bodies' floats
};

typedef struct kb_account {
    atomic_llong debt;
    long long limit;
} kb_account;

// Passes on a negative balance. Returns false if the search should give up.
static inline bool kb_settle(kb_account *account, long long *balance) {
    if (*balance >= 0)
        return true;
    long long owed = -*balance;
    *balance = 0;
    return atomic_fetch_add_explicit(&account->debt, owed, memory_order_relaxed) + owed <=
           account->limit;
}

enum {
    KB_SWEEP_BATCH = 256, // a list is worked off when it has this many
    KB_DOUBT_ROOM = KB_SWEEP_BATCH + 2 * KB_MAX_LANES,
    KB_SWEEP_ROOM = KB_SWEEP_BATCH + KB_TUBE_ROOM / 2 + 2 * KB_MAX_LANES,
};

// A worker's memory for the wide sweep.
typedef struct kb_sweep_scratch {
    _Alignas(KB_CACHE_LINE) uint32_t along[KB_TUBE_ROOM + KB_TUBE_SLACK];
    uint32_t across[KB_TUBE_ROOM + KB_TUBE_SLACK];
    // Entry `place >> 16` may touch entry `(place & 0xFFFF) + i`, for each bit i of `bits`.
    uint32_t places[KB_SWEEP_ROOM], bits[KB_SWEEP_ROOM];
    uint32_t doubtful_a[KB_DOUBT_ROOM], doubtful_b[KB_DOUBT_ROOM]; // bodies
} kb_sweep_scratch;

// Adds a tube's pairs to `found`. Returns false if the account or the list wants no more.
typedef bool kb_sweep_fn(const kb_tube *tube, kb_sweep_scratch *scratch, kb_account *account,
                         kb_pair_batch *found);

typedef struct kb_tube_kernels {
    // Copies the first `count` items to `spans`, which is padded, and adds them to the census.
    void (*measure)(const kb_aabb_columns *items, uint32_t count, kb_spans *spans,
                    kb_census *census);
    // Lists the entries of `count` bodies, and returns how many: over `room` if they do not fit.
    uint32_t (*enter)(const kb_tube_grid *grid, const kb_spans *spans, uint32_t count,
                      kb_entry_list list);
    kb_sweep_fn *sweep;
} kb_tube_kernels;

KB_DECLARE_KERNELS(kb_tube_kernels)

// The memory that a search keeps. All zeros is ready for use.
typedef struct kb_tube_search {
    kb_buffer spans, slices, entries, starts, scratch;
} kb_tube_search;

// If tubes do not suit the scene, it clears `suited` and finds nothing.
kb_status kb_find_pairs_in_tubes(kb_tube_search *search, kb_pair_list *list,
                                 const kb_runtime *runtime, kb_aabb_source source, kb_pairs *pairs,
                                 bool *suited);
void kb_free_tube_search(kb_tube_search *search, const kb_runtime *runtime);
