#include "variants/variant.h"

#include "common/text.h"
#include "workloads/inputs.h"

#include <string.h>

#define MOST_NAMES 256

static bool stands_beside(const kb_variant *variant, const char *name) {
    const kb_workload *workload = kb_find_workload(name);
    kb_task_kind kind = variant->workload->task_kind;
    return !strcmp(variant->beside->name, name) ||
           (kind && workload && workload->task_kind == kind);
}

const kb_variant *kb_next_variant(const char *workload, const kb_variant *previous) {
    bool past = !previous;
    for (const kb_variant *const *entry = kb_variants; *entry; entry++) {
        if (past && stands_beside(*entry, workload))
            return *entry;
        past = past || *entry == previous;
    }
    return NULL;
}

const kb_variant *kb_find_variant(const char *workload, const char *name) {
    const kb_variant *variant = kb_next_variant(workload, NULL);
    while (variant && strcmp(variant->name, name) != 0)
        variant = kb_next_variant(workload, variant);
    return variant;
}

bool kb_check_variant_name(const char *name, kb_error *error) {
    const char *known[MOST_NAMES];
    size_t count = 0;
    for (const kb_variant *const *entry = kb_variants; *entry; entry++) {
        if (strcmp((*entry)->name, name) == 0)
            return true;
        if (count < MOST_NAMES)
            known[count++] = (*entry)->name;
    }
    return kb_fail(error, "--variant: there is no \"%s\"%s", name,
                   kb_suggestion(kb_nearest_word(name, known, count), "\"", "").text);
}

// The host of beams has arrays for a batch of the usual length.
static bool has_long_batch(const kb_variant *variant, uint32_t size) {
    return variant->workload != variant->beside && size == KB_LONG_BATCH_SIZE &&
           variant->beside->task_kind == KB_TASK_BEAMS;
}

bool kb_variant_takes(const kb_variant *variant, uint32_t size) {
    return (variant->largest_size == 0 || size <= variant->largest_size) &&
           !has_long_batch(variant, size);
}

bool kb_check_variant_size(const kb_variant *variant, uint32_t size, kb_error *error) {
    if (has_long_batch(variant, size))
        return kb_fail(error, "--size: %s has a longer batch at %s, which no variant takes",
                       variant->beside->name, kb_count_text(size).text);
    return kb_variant_takes(variant, size) ||
           kb_fail(error, "--variant: %s is too slow beyond %s, and the size is %s", variant->name,
                   kb_count_text(variant->largest_size).text, kb_count_text(size).text);
}
