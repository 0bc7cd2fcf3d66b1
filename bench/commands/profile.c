// `kinebench profile`: one workload in a steady loop, for a profiler to watch.
#include "capture/choice.h"
#include "commands/command.h"
#include "commands/scene_subject.h"
#include "common/output.h"
#include "common/text.h"
#include "measuring/profiling/loop.h"
#include "measuring/profiling/trace.h"
#include "measuring/sweeps/variant_subject.h"
#include "output/results/counter_tables.h"
#include "output/results/files.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_SECONDS 5
#define COUNTING_OPTIONS (KB_OPTION_COUNTERS | KB_OPTION_EVENT)

typedef struct profile {
    const kb_options *options;
    kb_scene_subject scene;
    kb_plan plan;
    kb_loop loop;
    json_t *context; // of the result file
    kb_error *error;
} profile;

static bool add_case(profile *p, const kb_subject *subject, uint32_t size) {
    const kb_options *options = p->options;
    uint32_t threads = options->threads.count ? options->threads.values[0] : 1;
    return kb_add_case(&p->plan, subject, size, options->isas.values[0], threads, p->error);
}

static const kb_workload *find_workload(const kb_suite *suite, const char *name, kb_error *error) {
    const char *rivals[2] = {NULL};
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        rivals[1] = suite->workloads[i]->name;
        if (!strcmp(name, rivals[1]))
            return suite->workloads[i];
        rivals[0] = kb_nearest_word(name, rivals, 2);
    }
    kb_describe_error(error, "%s: unknown workload%s", name,
                      kb_suggestion(rivals[0], "", "; the list command names them").text);
    return NULL;
}

static bool refuse_variant(const char *workload, const char *name, kb_error *error) {
    kb_error known = {""};
    for (const kb_variant *variant = NULL; (variant = kb_next_variant(workload, variant));)
        if (strcmp(variant->name, KB_TUNED) != 0)
            kb_describe_error(&known, "%s%s, ", known.text, variant->name);
    return kb_fail(error, "--variant: %s has no variant \"%.60s\"; it has %s" KB_TUNED, workload,
                   name, known.text);
}

static bool load_input(profile *p, const kb_workload *workload) {
    kb_plan *plan = &p->plan;
    if (kb_wants_capture(p->options))
        return kb_load_plan_capture(plan, p->options, p->context, p->error) &&
               (kb_plan_takes(plan, workload) ||
                kb_fail(p->error, "%s: the capture has work only for %s", workload->name,
                        kb_list_captured_work(kb_plan_capture(plan)).text));
    json_object_set_new(p->context, "seed", json_sprintf("%" PRIu64, plan->seed));
    return kb_refuse_steps(p->options, p->error) &&
           kb_load_plan_mesh(plan, p->options, p->context, p->error) &&
           (kb_plan_takes(plan, workload) ||
            kb_fail(p->error, "--mesh: %s has no level that a mesh can replace", workload->name));
}

static bool plan_workload(profile *p) {
    const kb_options *options = p->options;
    const kb_workload *workload = find_workload(p->plan.suite, options->operands[0], p->error);
    if (!workload || !kb_load_kernel_library(&p->plan.library, options->kernel, p->error))
        return false;
    uint32_t size = options->sizes.count ? options->sizes.values[0] : KB_QUICK_SIZE;
    if (!load_input(p, workload))
        return false;
    if (kb_plan_size(&p->plan, workload))
        size = kb_plan_size(&p->plan, workload);
    if (!kb_library_admits(&p->plan, workload))
        return kb_refuse_unused_library(&p->plan.library, p->error);
    const kb_variant *variant = kb_library_variant(&p->plan.library, workload);
    const char *name = variant ? variant->name : KB_TUNED;
    name = options->variant ? options->variant : name;
    if (!strcmp(name, KB_TUNED))
        return add_case(p, &(kb_subject){.workload = workload}, size);
    if (!variant || strcmp(name, variant->name) != 0)
        variant = kb_find_variant(workload->name, name);
    if (!variant)
        return refuse_variant(workload->name, name, p->error);
    if (!kb_check_variant_size(variant, size, p->error))
        return false;
    kb_subject subject = kb_variant_subject(variant, workload);
    return kb_plan_takes_variant(&p->plan, variant, size)
               ? add_case(p, &subject, size)
               : kb_fail(p->error, "--variant: %s makes its own input, so it takes no capture",
                         name);
}

static bool plan_scene(profile *p) {
    return kb_open_scene_subject(&p->scene, p->options, p->context, p->error) &&
           add_case(p, &p->scene.subject, p->scene.bodies);
}

static bool make_plan(profile *p) {
    const kb_options *options = p->options;
    if (options->iterations && options->seconds)
        return kb_fail(p->error, "--iterations: does not go with --seconds; give one of them");
    if (options->operand_count == 0 && kb_wants_capture(options))
        return kb_fail(p->error,
                       "profile: needs a WORKLOAD for the recorded frames: overlap.pairs, "
                       "overlap.query, beams.level or beams.sight");
    if (options->scene && !kb_wants_capture(options))
        return options->operand_count == 0
                   ? plan_scene(p)
                   : kb_fail(
                         p->error,
                         "--scene: does not go with a workload, except with --variant or --kernel");
    if (options->operand_count == 0)
        return kb_fail(p->error, "profile: needs a WORKLOAD, which the list command names, or "
                                 "--scene FILE");
    return plan_workload(p);
}

// The summary has no time or rate, because a profiler distorts them.
static void print_summary(const profile *p, FILE *stream) {
    const kb_result *result = p->plan.cases.at[0].result;
    fprintf(stream, "Case        %s\n", result->name);
    fprintf(stream, "Ran on      %s, %u thread%s\n", kb_isa_name(result->isa_used),
            result->threads_used, result->threads_used == 1 ? "" : "s");
    fprintf(stream, "Iterations  %s\n", kb_count_text(p->loop.done).text);
    fprintf(stream, "Items       %s %s\n", kb_count_text(p->loop.done * result->items).text,
            result->unit);
    fprintf(stream, "Checksum    %016" PRIx64 ", %s the %s one\n", result->checksum,
            result->key.variant ? "of the answer that it matches:" : "the same as",
            result->checked_against);
}

static void print_results(const profile *p, const kb_machine *machine, FILE *stream) {
    print_summary(p, stream);
    if (!(p->options->given & COUNTING_OPTIONS))
        return;
    fputc('\n', stream);
    kb_print_clock(&p->plan.results, stream);
    kb_print_counters(&p->plan.results, machine, stream);
}

static bool write_json(const profile *p, const kb_machine *machine) {
    if (!p->options->json)
        return true;
    kb_report report = {.machine = machine, .results = &p->plan.results, .context = p->context};
    kb_destination file = {.path = p->options->json, .format = KB_FORMAT_JSON};
    return kb_write_report(&report, &file, 1, p->error);
}

static bool run_case(profile *p, kb_fixture *fixture) {
    kb_case *c = &p->plan.cases.at[0];
    const char *trace = p->options->trace;
    if (!kb_run_loop(fixture, c, &p->loop, p->error))
        return false;
    if (kb_is_wrong(c->result))
        return true;
    kb_destroy_world(c);
    if (trace && !kb_write_trace(fixture, c, trace, p->error))
        return false;
    bool stdout_is_free = !kb_is_stdout(trace) && kb_stdout_is_free(p->options);
    print_results(p, fixture->machine, stdout_is_free ? stdout : stderr);
    return true;
}

static kb_exit run_plan(profile *p) {
    kb_machine machine;
    if (!kb_inspect_machine(&machine, p->error))
        return KB_EXIT_BAD_INPUT;
    kb_fixture fixture;
    bool fine = kb_open_fixture(&fixture, &p->plan, &machine, &p->options->pin, p->error) &&
                run_case(p, &fixture) && write_json(p, &machine);
    kb_close_fixture(&fixture);
    return kb_final_status(&p->plan.results, fine, p->error);
}

static kb_exit perform(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    profile p = {.options = options,
                 .plan = kb_empty_plan(&suite, options),
                 .loop = {.iterations = options->iterations,
                          .seconds = options->seconds ? options->seconds : DEFAULT_SECONDS,
                          .measures = options->given & (COUNTING_OPTIONS | KB_OPTION_JSON)},
                 .context = json_pack("{sb}", "profile", true),
                 .error = error};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (kb_open_control(&p.loop.control, options->control, error) && make_plan(&p))
        status = run_plan(&p);
    kb_close_control(&p.loop.control);
    if (status == KB_EXIT_OK)
        kb_print_scene_warnings(kb_wants_capture(options) ? &p.plan.capture.warnings
                                                          : &p.scene.warnings);
    kb_free_plan(&p.plan);
    json_decref(p.context);
    kb_close_scene_subject(&p.scene);
    return status;
}

const kb_command kb_profile_command = {
    .syntax = {.name = "profile",
               .operands = "[WORKLOAD]",
               .summary = "Runs one workload in a steady loop, for perf, valgrind or a simulator",
               .details =
                   "Here the defaults are size 10,000, the best ISA, one thread and 5 seconds.\n"
                   "Every iteration is checked. docs/sweeps.md shows how to keep that, and\n"
                   "the set-up, out of the profile.\n",
               .max_operands = 1,
               .accepted = KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_PIN |
                           KB_OPTION_SEED | KB_OPTION_VARIANT | KB_OPTION_KERNEL | KB_OPTION_SCENE |
                           KB_OPTION_STEPS | KB_OPTION_ITERATIONS | KB_OPTION_SECONDS |
                           KB_OPTION_CONTROL | KB_OPTION_TRACE | KB_OPTION_CAPTURE |
                           KB_OPTION_MESH | COUNTING_OPTIONS | KB_OPTION_JSON,
               .single = KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_MESH},
    .perform = perform,
};
