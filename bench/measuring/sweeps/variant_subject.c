#include "measuring/sweeps/variant_subject.h"

#include <string.h>

kb_subject kb_variant_subject(const kb_variant *variant) {
    if (variant->workload == variant->beside)
        return (kb_subject){.workload = variant->beside};
    return (kb_subject){.workload = variant->workload,
                        .tuned = variant->beside,
                        .variant = variant->name,
                        .variant_note = variant->why};
}

bool kb_variant_is_chosen(const kb_variant *variant, const char *choice) {
    return !strcmp(choice, "all") || !strcmp(choice, variant->name);
}

bool kb_check_asked_size(const kb_variant *variant, const kb_options *options, uint32_t size,
                         kb_error *error) {
    bool asked =
        options->sizes.count && options->variant && !strcmp(options->variant, variant->name);
    return !asked || kb_check_variant_size(variant, size, error);
}

bool kb_check_variant_choice(const kb_suite *suite, const kb_options *options, kb_error *error) {
    const char *choice = options->variant;
    if (!choice || !strcmp(choice, "all") || !strcmp(choice, KB_TUNED))
        return true;
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        const char *workload = suite->workloads[i]->name;
        if (kb_filter_passes(options, workload) && kb_find_variant(workload, choice))
            return true;
    }
    return kb_check_variant_name(choice, error) &&
           kb_fail(error, "--variant: no chosen workload has \"%s\"; the list command names theirs",
                   choice);
}
