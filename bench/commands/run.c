#include "commands/command.h"
#include "commands/scene_subject.h"
#include "timing/measure.h"

typedef struct run {
    const kb_options *options;
    kb_settings settings;
    kb_scene_subject scene;
    kb_plan plan;
    kb_error *error;
} run;

static bool add_case(run *r, const kb_subject *subject, uint32_t size, kb_isa isa,
                     uint32_t threads) {
    char name[sizeof(kb_result){0}.name];
    kb_name_case(&(kb_case_key){subject->workload->name, size, isa, .threads = threads}, name,
                 sizeof name);
    return !kb_name_is_selected(&r->settings, name) ||
           kb_add_case(&r->plan, subject, size, isa, threads, r->error);
}

// `with_scalar` adds the baseline of the SIMD gain, unless the user has chosen the settings.
static bool add_settings(run *r, const kb_subject *subject, uint32_t size, bool with_scalar) {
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

static bool add_workload(run *r, const kb_workload *workload) {
    const kb_options *options = r->options;
    kb_list sizes = options->sizes;
    if (!sizes.count)
        sizes = options->given & KB_OPTION_QUICK ? (kb_list){{KB_QUICK_SIZE}, 1}
                                                 : kb_default_sizes(workload);
    for (uint32_t i = 0; i < sizes.count; i++) {
        uint32_t size = sizes.values[i];
        bool with_scalar = options->sizes.count ? size <= KB_QUICK_SIZE : size == KB_QUICK_SIZE;
        if (!add_settings(r, &(kb_subject){.workload = workload}, size, with_scalar))
            return false;
    }
    return true;
}

static bool plan_workloads(run *r) {
    const kb_suite *suite = r->plan.suite;
    if (r->options->given & KB_OPTION_STEPS)
        return kb_fail(r->error, "--steps: goes only with --scene; a workload's steps are fixed");
    if (!kb_check_filter(suite, r->options, r->error))
        return false;
    for (uint32_t i = 0; i < suite->workload_count; i++)
        if (kb_filter_passes(r->options, suite->workloads[i]->name) &&
            !add_workload(r, suite->workloads[i]))
            return false;
    json_object_set_new(r->settings.context, "seed",
                        json_sprintf("%llu", (unsigned long long)r->plan.seed));
    return true;
}

static bool plan_scene(run *r) {
    const kb_options *options = r->options;
    if (options->given & (KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_SEED))
        return kb_fail(r->error, "--scene: does not go with --filter, --size or --seed, which "
                                 "choose among the built-in workloads");
    uint32_t steps = options->given & KB_OPTION_STEPS ? options->steps : KB_DEFAULT_SCENE_STEPS;
    json_object_set_new(r->settings.context, "scene", json_string(options->scene));
    json_object_set_new(r->settings.context, "scene_steps", json_integer(steps));
    return kb_open_scene_subject(&r->scene, options->scene, steps, r->error) &&
           add_settings(r, &r->scene.subject, r->scene.counts.bodies, true);
}

static bool make_plan(run *r) {
    if (!(r->options->scene ? plan_scene(r) : plan_workloads(r)))
        return false;
    return r->plan.results.count > 0 ||
           kb_fail(r->error,
                   "--benchmark_filter: \"%s\" leaves no case; see --benchmark_list_tests",
                   r->settings.name_filter);
}

static bool measure(run *r, const kb_machine *machine) {
    kb_rig rig;
    bool fine = kb_open_rig(&rig, &r->plan, machine, &r->options->pin, r->error) &&
                kb_measure(&rig, &r->settings.method, r->error);
    kb_close_rig(&rig);
    return fine;
}

static void note_pinning(run *r, const kb_machine *machine) {
    uint32_t cpus[KB_MAX_THREADS];
    uint32_t count = kb_plan_pinning(machine, &r->options->pin, cpus);
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(cpus[i]));
    json_object_set_new(r->settings.context, "pinned_cpus", array);
}

static kb_exit measure_and_report(run *r) {
    kb_machine machine;
    if (!kb_inspect_machine(&machine, r->error) || !measure(r, &machine))
        return KB_EXIT_BAD_INPUT;
    note_pinning(r, &machine);
    kb_report report = {.machine = &machine,
                        .results = &r->plan.results,
                        .context = r->settings.context,
                        .time_unit = r->settings.time_unit};
    bool written =
        kb_write_report(&report, r->settings.destinations, r->settings.destination_count, r->error);
    return kb_final_status(&r->plan.results, written, r->error);
}

static kb_exit list_cases(const kb_results *results) {
    for (uint32_t i = 0; i < results->count; i++)
        puts(results->items[i]->name);
    return KB_EXIT_OK;
}

static kb_exit run_benchmark(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    run r = {.options = options, .plan = kb_empty_plan(&suite, options), .error = error};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (kb_read_settings(options, &r.settings, error) && make_plan(&r))
        status = r.settings.list_only ? list_cases(&r.plan.results) : measure_and_report(&r);
    kb_free_plan(&r.plan);
    kb_close_scene_subject(&r.scene);
    kb_free_settings(&r.settings);
    return status;
}

const kb_command kb_run_command = {
    .syntax = {.name = "run",
               .summary = "Times the workloads, checks their results and prints a table",
               .details = "It runs the best ISA on one thread and on all, and scalar code at size "
                          "10,000, in at\nmost 3 minutes. With --repeat there is no time limit. "
                          "With --scene, an iteration is\nthe scene's first 50 steps, or as many "
                          "as --steps says.\n",
               .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                           KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_REPEAT | KB_OPTION_SEED |
                           KB_OPTION_SCENE | KB_OPTION_STEPS | KB_OPTION_JSON | KB_OPTION_CSV |
                           KB_OPTION_BENCHMARK},
    .perform = run_benchmark,
};
