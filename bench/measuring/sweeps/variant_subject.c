#include "measuring/sweeps/variant_subject.h"

#include <string.h>

kb_subject kb_variant_subject(const kb_variant *variant, const kb_workload *tuned) {
    if (variant->workload == variant->beside)
        return (kb_subject){.workload = tuned};
    return (kb_subject){.workload = variant->workload,
                        .tuned = tuned,
                        .variant = variant->name,
                        .variant_note = variant->why,
                        .kernel = variant->kernel,
                        .is_exact = variant->is_exact};
}

bool kb_library_admits(const kb_plan *plan, const kb_workload *workload) {
    return !plan->library.kernel.name || kb_library_variant(&plan->library, workload);
}

// One with no `task_kind` makes its own input.
bool kb_plan_takes_variant(const kb_plan *plan, const kb_variant *variant, uint32_t size) {
    return kb_variant_takes(variant, size) &&
           (variant->workload->task_kind || !kb_plan_capture(plan));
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

bool kb_check_variant_choice(const kb_plan *plan, const kb_options *options, kb_error *error) {
    const kb_suite *suite = plan->suite;
    const char *choice = options->variant, *guest = plan->library.kernel.name;
    if (!choice || !strcmp(choice, "all") || !strcmp(choice, KB_TUNED) ||
        (guest && !strcmp(choice, guest)))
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
