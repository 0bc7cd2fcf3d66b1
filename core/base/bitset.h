// A set of indices, as a bitset of two levels. Adding, removing and testing an index take constant
// time and never allocate. The members are visited in ascending order, at a cost that follows their
// number and not the size of the world: one summary bit says whether a word of 64 has any.
//
//     for (uint32_t i = kb_bitset_next(set, 0); i != KB_NO_INDEX; i = kb_bitset_next(set, i + 1))
//
// All zeros is an empty set with no room. One thread at a time may change a set.
#pragma once

#include "base/array.h"

typedef struct kb_bitset {
    KB_ARRAY(uint64_t) words;   // bit i % 64 of word i / 64 is index i
    KB_ARRAY(uint64_t) summary; // a bit for each word that is not 0
    uint32_t count;             // of members
} kb_bitset;

// Makes room for the indices below `limit`.
kb_status kb_bitset_reserve(const kb_runtime *runtime, kb_bitset *set, uint32_t limit);
// `to` keeps at least the room that it had. After a failure it is as it was.
kb_status kb_bitset_copy(const kb_runtime *runtime, kb_bitset *to, const kb_bitset *from);
void kb_bitset_free(const kb_runtime *runtime, kb_bitset *set);

void kb_bitset_clear(kb_bitset *set);
// `set` must have room for the members of `more`.
void kb_bitset_add_all(kb_bitset *set, const kb_bitset *more);
bool kb_bitset_equal(const kb_bitset *a, const kb_bitset *b);
// Replaces the items of `list` by the members, ascending.
kb_status kb_bitset_list(const kb_runtime *runtime, const kb_bitset *set, kb_u32_array *list);

// The number of the first word, from `word` on, that has a member; or KB_NO_INDEX.
uint32_t kb_bitset_next_word(const kb_bitset *set, uint32_t word);

// The first member from `index` on, or KB_NO_INDEX.
static inline uint32_t kb_bitset_next(const kb_bitset *set, uint32_t index) {
    uint32_t word = index / 64;
    uint64_t rest = word < set->words.count ? set->words.at[word] >> index % 64 : 0;
    if (rest)
        return index + (uint32_t)__builtin_ctzll(rest);
    word = kb_bitset_next_word(set, word + 1);
    return word == KB_NO_INDEX ? word : word * 64 + (uint32_t)__builtin_ctzll(set->words.at[word]);
}

// These three take an index that the set has room for.
static inline bool kb_bitset_has(const kb_bitset *set, uint32_t index) {
    return set->words.at[index / 64] >> index % 64 & 1;
}

static inline void kb_bitset_add(kb_bitset *set, uint32_t index) {
    uint32_t word = index / 64;
    KB_ASSERT(word < set->words.count);
    set->count += !kb_bitset_has(set, index);
    set->words.at[word] |= UINT64_C(1) << index % 64;
    set->summary.at[word / 64] |= UINT64_C(1) << word % 64;
}

static inline void kb_bitset_remove(kb_bitset *set, uint32_t index) {
    uint32_t word = index / 64;
    KB_ASSERT(word < set->words.count);
    set->count -= kb_bitset_has(set, index);
    set->words.at[word] &= ~(UINT64_C(1) << index % 64);
    if (set->words.at[word] == 0)
        set->summary.at[word / 64] &= ~(UINT64_C(1) << word % 64);
}
