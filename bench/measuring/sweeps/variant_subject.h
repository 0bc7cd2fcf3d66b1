// Variants as something to measure, and the choice that --variant makes among them.
#pragma once

#include "measuring/timing/plan.h"
#include "variants/variant.h"

// The variant, doing the work of `tuned`. For the tuned step, this is that workload itself.
kb_subject kb_variant_subject(const kb_variant *variant, const kb_workload *tuned);

// Whether the plan has no library, or one that offers that work.
bool kb_library_admits(const kb_plan *plan, const kb_workload *workload);

// Whether the variant can run on the plan's input, at that size.
bool kb_plan_takes_variant(const kb_plan *plan, const kb_variant *variant, uint32_t size);

// `choice` is a variant's name, or "all".
bool kb_variant_is_chosen(const kb_variant *variant, const char *choice);

// A variant is skipped at a size that is too large for it. This fails if the user named both that
// variant and that size.
bool kb_check_asked_size(const kb_variant *variant, const kb_options *options, uint32_t size,
                         kb_error *error);

// Fails when --variant names nothing among the workloads that pass --filter.
bool kb_check_variant_choice(const kb_plan *plan, const kb_options *options, kb_error *error);
