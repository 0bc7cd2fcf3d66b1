// Variants as something to measure, and the choice that --variant makes among them.
#pragma once

#include "measuring/timing/plan.h"
#include "variants/variant.h"

// For the tuned step, this is the plain workload.
kb_subject kb_variant_subject(const kb_variant *variant);

// `choice` is a variant's name, or "all".
bool kb_variant_is_chosen(const kb_variant *variant, const char *choice);

// A variant is skipped at a size that is too large for it. This fails if the user named both that
// variant and that size.
bool kb_check_asked_size(const kb_variant *variant, const kb_options *options, uint32_t size,
                         kb_error *error);

// Fails when --variant names nothing among the workloads that pass --filter.
bool kb_check_variant_choice(const kb_suite *suite, const kb_options *options, kb_error *error);
