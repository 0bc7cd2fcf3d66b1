#include "base/bitset.h"

static kb_status reserve_words(const kb_runtime *runtime, kb_bitset *set, size_t words) {
    if (words <= set->words.count)
        return KB_OK;
    KB_TRY(KB_RESERVE(runtime, set->words, words));
    KB_TRY(KB_RESIZE(runtime, set->summary, (words + 63) / 64));
    return KB_RESIZE(runtime, set->words, words);
}

kb_status kb_bitset_reserve(const kb_runtime *runtime, kb_bitset *set, uint32_t limit) {
    return reserve_words(runtime, set, ((size_t)limit + 63) / 64);
}

kb_status kb_bitset_copy(const kb_runtime *runtime, kb_bitset *to, const kb_bitset *from) {
    KB_TRY(reserve_words(runtime, to, from->words.count));
    kb_bitset_clear(to);
    kb_bitset_add_all(to, from);
    return KB_OK;
}

void kb_bitset_free(const kb_runtime *runtime, kb_bitset *set) {
    KB_FREE_ARRAY(runtime, set->words);
    KB_FREE_ARRAY(runtime, set->summary);
    set->count = 0;
}

uint32_t kb_bitset_next_word(const kb_bitset *set, uint32_t word) {
    for (; word / 64 < set->summary.count; word = word / 64 * 64 + 64) {
        uint64_t rest = set->summary.at[word / 64] >> word % 64;
        if (rest)
            return word + (uint32_t)__builtin_ctzll(rest);
    }
    return KB_NO_INDEX;
}

void kb_bitset_clear(kb_bitset *set) {
    for (size_t i = 0; set->count && i < set->summary.count; i++) {
        for (uint64_t used = set->summary.at[i]; used; used &= used - 1)
            set->words.at[64 * i + (size_t)__builtin_ctzll(used)] = 0;
        set->summary.at[i] = 0;
    }
    set->count = 0;
}

void kb_bitset_add_all(kb_bitset *set, const kb_bitset *more) {
    for (uint32_t word = kb_bitset_next_word(more, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(more, word + 1)) {
        KB_ASSERT(word < set->words.count);
        uint64_t added = more->words.at[word] & ~set->words.at[word];
        if (added == 0)
            continue;
        set->count += (uint32_t)__builtin_popcountll(added);
        set->words.at[word] |= added;
        set->summary.at[word / 64] |= UINT64_C(1) << word % 64;
    }
}

bool kb_bitset_equal(const kb_bitset *a, const kb_bitset *b) {
    if (a->count != b->count)
        return false;
    uint64_t differences = 0;
    for (size_t i = 0; i < a->summary.count; i++) {
        if (a->summary.at[i] != (i < b->summary.count ? b->summary.at[i] : 0))
            return false;
        for (uint64_t used = a->summary.at[i]; used; used &= used - 1) {
            size_t word = 64 * i + (size_t)__builtin_ctzll(used);
            differences |= a->words.at[word] ^ b->words.at[word];
        }
    }
    return differences == 0;
}

kb_status kb_bitset_list(const kb_runtime *runtime, const kb_bitset *set, kb_u32_array *list) {
    KB_TRY(KB_RESET(runtime, *list, set->count));
    uint32_t *end = list->at;
    for (uint32_t word = kb_bitset_next_word(set, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(set, word + 1))
        for (uint64_t bits = set->words.at[word]; bits; bits &= bits - 1)
            *end++ = 64 * word + (uint32_t)__builtin_ctzll(bits);
    list->count = set->count;
    return KB_OK;
}
