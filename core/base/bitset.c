#include "base/bitset.h"

#define LEAST_SHARED_MEMBERS 2048U // fewer are listed sooner than other threads can start
#define MEMBERS_PER_JOB 512U       // at least
#define MOST_LIST_JOBS 512U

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

// Where a job starts: in the words of the set, and in the list.
typedef struct list_start {
    uint32_t word, index;
} list_start;

typedef struct listing {
    const kb_bitset *set;
    uint32_t *list;
    list_start starts[MOST_LIST_JOBS + 1]; // and the end
} listing;

static void list_words(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const listing *job = context;
    const kb_bitset *set = job->set;
    uint32_t *next = job->list + job->starts[begin].index;
    for (uint32_t word = job->starts[begin].word, last = job->starts[end].word; word < last;
         word = kb_bitset_next_word(set, word + 1))
        for (uint64_t bits = set->words.at[word]; bits; bits &= bits - 1)
            *next++ = 64 * word + (uint32_t)__builtin_ctzll(bits);
}

// Gives each job whole words, with about as many members as any other. Returns how many jobs.
static uint32_t plan_listing(listing *job) {
    const kb_bitset *set = job->set;
    const uint32_t each = kb_max_u32(set->count / MOST_LIST_JOBS + 1, MEMBERS_PER_JOB);
    uint32_t jobs = 0, index = 0;
    for (uint32_t word = kb_bitset_next_word(set, 0); word != KB_NO_INDEX;
         word = kb_bitset_next_word(set, word + 1)) {
        if (index >= jobs * each)
            job->starts[jobs++] = (list_start){word, index};
        index += (uint32_t)__builtin_popcountll(set->words.at[word]);
    }
    job->starts[jobs].word = KB_NO_INDEX;
    return jobs;
}

kb_status kb_bitset_list(const kb_runtime *runtime, const kb_bitset *set, kb_u32_array *list) {
    KB_TRY(KB_RESET(runtime, *list, set->count));
    listing job;
    job.set = set;
    job.list = list->at;
    if (runtime->scheduler.workers > 1 && set->count >= LEAST_SHARED_MEMBERS) {
        kb_run(runtime, plan_listing(&job), 1, list_words, &job);
    } else {
        job.starts[0] = (list_start){kb_bitset_next_word(set, 0), 0};
        job.starts[1].word = KB_NO_INDEX;
        list_words(&job, 0, 1, 0);
    }
    list->count = set->count;
    return KB_OK;
}
