#include "common/memory.h"

#include "common/platform/platform.h"
#include "common/text.h"

#include <kinebench/system.h>

#define ALIGNMENT 64

static size_t left_in(const kb_budget *budget, size_t used) {
    return budget->limit > used ? budget->limit - used : 0;
}

size_t kb_available_memory(void) {
    size_t left = kb_memory_left("");
    return left - left / 10;
}

static void *allocate(void *self, size_t size) {
    kb_budget *budget = self;
    size_t used = budget->used;
    do {
        if (size > left_in(budget, used)) {
            budget->system_refused = false;
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
    size_t peak = budget->peak;
    while (peak < used + size && !atomic_compare_exchange_weak(&budget->peak, &peak, used + size))
        continue;
    void *memory = kb_allocate_aligned(ALIGNMENT, size);
    if (!memory) {
        budget->used -= size;
        budget->system_refused = true;
    }
    return memory;
}

static void release(void *self, void *memory, size_t size) {
    kb_budget *budget = self;
    kb_free_aligned(memory);
    budget->used -= size;
}

kb_allocator kb_budget_allocator(kb_budget *budget) {
    return (kb_allocator){allocate, release, budget};
}

bool kb_budget_admits(const kb_budget *budget, uint64_t bytes, kb_error *error) {
    size_t left = left_in(budget, budget->used);
    return bytes <= left || kb_fail(error, "needs about %s of memory, and only %s is available",
                                    kb_bytes_text(bytes).text, kb_bytes_text(left).text);
}

bool kb_fail_for_memory(const kb_budget *budget, kb_error *error) {
    kb_text limit = kb_bytes_text(budget->limit);
    if (budget->system_refused)
        return kb_fail(error,
                       "out of memory: the system refused some of the %s that seemed available",
                       limit.text);
    return kb_fail(error, "out of memory: it needs more than the %s available", limit.text);
}

bool kb_check_status(kb_status status, const kb_budget *budget, const char *place,
                     kb_error *error) {
    if (status == KB_OUT_OF_MEMORY)
        return kb_fail_for_memory(budget, error) || kb_fail(error, "%s: %s", place, error->text);
    // The readers name each limit that a file can show. These are the ones that a run can reach.
    if (status == KB_OVER_LIMIT)
        return kb_fail(error,
                       "%s: past the limit of %s bodies, rope segments, beam paths or triangles, "
                       "of 67,108,863 contact pairs, or of 1,000,000 on coordinates",
                       place, kb_count_text(KB_MAX_ITEMS).text);
    return status == KB_OK || kb_fail(error, "%s: %s", place, kb_status_text(status));
}
