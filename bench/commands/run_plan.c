#include "commands/run_plan.h"

#include "capture/choice.h"
#include "measuring/sweeps/variant_subject.h"

#include <string.h>

static bool wants_variants(const kb_options *options) {
    return options->kernel || (options->variant && strcmp(options->variant, KB_TUNED) != 0);
}

static bool add_case(kb_benchmark_run *r, const kb_subject *subject, uint32_t size, kb_isa isa,
                     uint32_t threads) {
    const kb_workload *named = subject->tuned ? subject->tuned : subject->workload;
    char name[KB_NAME_SIZE];
    kb_name_case(
        &(kb_case_key){named->name, size, isa, .threads = threads, .variant = subject->variant,
                       .mesh = kb_plan_mesh(&r->plan) ? r->plan.mesh.name : NULL,
                       .capture =
                           kb_plan_capture(&r->plan) ? kb_plan_capture(&r->plan)->name : NULL},
        name, sizeof name);
    return !kb_name_is_selected(&r->settings, name) ||
           kb_add_case(&r->plan, subject, size, isa, threads, r->error);
}

// `with_scalar` adds the baseline of the SIMD gain, unless the user has chosen the settings.
static bool add_settings(kb_benchmark_run *r, const kb_subject *subject, uint32_t size,
                         bool with_scalar) {
    const kb_options *options = r->options;
    kb_list isas = options->isas.count ? options->isas : (kb_list){{KB_ISA_BEST}, 1};
    kb_list threads = options->threads.count ? options->threads : (kb_list){{1, KB_ALL_THREADS}, 2};
    bool chosen = options->given & (KB_OPTION_ISA | KB_OPTION_THREADS);
    if (with_scalar && !chosen && subject->workload->has_kernels &&
        !add_case(r, subject, size, KB_ISA_SCALAR, 1))
        return false;
    for (uint32_t i = 0; i < isas.count; i++)
        for (uint32_t j = 0; j < threads.count; j++)
            if (!add_case(r, subject, size, isas.values[i], threads.values[j]))
                return false;
    return true;
}

// The chosen steps of the ladder, and then the kernel of --kernel.
static bool add_variants(kb_benchmark_run *r, const kb_workload *workload, uint32_t size) {
    const kb_options *options = r->options;
    const char *choice = options->variant ? options->variant : KB_TUNED;
    for (const kb_variant *variant = NULL; (variant = kb_next_variant(workload->name, variant));) {
        if (!kb_variant_is_chosen(variant, choice))
            continue;
        if (!kb_check_asked_size(variant, options, size, r->error))
            return false;
        kb_subject subject = kb_variant_subject(variant, workload);
        if (subject.variant && kb_plan_takes_variant(&r->plan, variant, size) &&
            !add_settings(r, &subject, size, false))
            return false;
    }
    if ((!strcmp(choice, "all") || !strcmp(choice, KB_TUNED)) &&
        !add_settings(r, &(kb_subject){.workload = workload}, size, false))
        return false;
    const kb_variant *guest = kb_library_variant(&r->plan.library, workload);
    if (!guest)
        return true;
    kb_subject subject = kb_variant_subject(guest, workload);
    return add_settings(r, &subject, size, false);
}

static bool add_workload(kb_benchmark_run *r, const kb_workload *workload) {
    const kb_options *options = r->options;
    if (!kb_plan_takes(&r->plan, workload) || !kb_library_admits(&r->plan, workload))
        return true;
    uint32_t fixed_size = kb_plan_size(&r->plan, workload);
    if (fixed_size)
        return wants_variants(options)
                   ? add_variants(r, workload, fixed_size)
                   : add_settings(r, &(kb_subject){.workload = workload}, fixed_size, true);
    kb_list sizes = options->sizes;
    const uint32_t quick_size = workload->long_lead_in ? KB_QUICK_SIZE / 10 : KB_QUICK_SIZE;
    if (!sizes.count)
        sizes = options->given & KB_OPTION_QUICK ? (kb_list){{quick_size}, 1}
                                                 : kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++) {
        uint32_t size = sizes.values[i];
        bool with_scalar = options->sizes.count ? size <= KB_QUICK_SIZE : size == KB_QUICK_SIZE;
        if (wants_variants(options)
                ? !add_variants(r, workload, size)
                : !add_settings(r, &(kb_subject){.workload = workload}, size, with_scalar))
            return false;
    }
    return true;
}

static bool add_workloads(kb_benchmark_run *r) {
    const kb_suite *suite = r->plan.suite;
    for (uint32_t i = 0; i < suite->workload_count; i++)
        if (kb_filter_passes(r->options, suite->workloads[i]->name) &&
            !add_workload(r, suite->workloads[i]))
            return false;
    return true;
}

static void note_seed(kb_benchmark_run *r) {
    json_object_set_new(r->settings.context, "seed",
                        json_sprintf("%llu", (unsigned long long)r->plan.seed));
}

static bool plan_workloads(kb_benchmark_run *r) {
    const kb_suite *suite = r->plan.suite;
    if (!kb_refuse_steps(r->options, r->error) || !kb_check_filter(suite, r->options, r->error) ||
        !kb_check_variant_choice(&r->plan, r->options, r->error) ||
        !kb_load_plan_mesh(&r->plan, r->options, r->settings.context, r->error))
        return false;
    note_seed(r);
    return add_workloads(r);
}

static bool plan_capture(kb_benchmark_run *r) {
    return kb_check_variant_choice(&r->plan, r->options, r->error) &&
           kb_load_plan_capture(&r->plan, r->options, r->settings.context, r->error) &&
           add_workloads(r);
}

static bool plan_scene(kb_benchmark_run *r) {
    return kb_open_scene_subject(&r->scene, r->options, r->settings.context, r->error) &&
           add_settings(r, &r->scene.subject, r->scene.bodies, true);
}

bool kb_plan_run(kb_benchmark_run *r) {
    if (r->options->given & KB_OPTION_SCORE) {
        note_seed(r);
        return true;
    }
    if (!kb_load_kernel_library(&r->plan.library, r->options->kernel, r->error))
        return false;
    bool planned = kb_wants_capture(r->options) ? plan_capture(r)
                   : r->options->scene          ? plan_scene(r)
                                                : plan_workloads(r);
    if (!planned)
        return false;
    if (r->plan.cases.count == 0 && !r->settings.name_filter && r->options->kernel)
        return kb_refuse_unused_library(&r->plan.library, r->error);
    if (r->plan.cases.count == 0 && !r->settings.name_filter && kb_plan_capture(&r->plan))
        return kb_fail(
            r->error,
            "--variant: \"%s\" is for other work, or too slow at this size; the capture has %s",
            r->options->variant, kb_list_captured_work(kb_plan_capture(&r->plan)).text);
    if (r->plan.cases.count == 0 && !r->settings.name_filter)
        return kb_fail(r->error,
                       "--variant: \"%s\" takes none of these sizes; choose one with --size",
                       r->options->variant);
    return r->plan.cases.count > 0 ||
           kb_fail(r->error,
                   "--benchmark_filter: \"%s\" leaves no case; see --benchmark_list_tests",
                   r->settings.name_filter);
}
