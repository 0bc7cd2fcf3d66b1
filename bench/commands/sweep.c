#include "measuring/sweeps/sweep.h"
#include "capture/choice.h"
#include "commands/command.h"
#include "commands/scene_subject.h"
#include "common/members.h"
#include "common/output.h"
#include "common/text.h"
#include "measuring/sweeps/model.h"
#include "measuring/timing/measure.h"
#include "output/report/report.h"

#include <string.h>

#define REPETITIONS 5
#define TIME_LIMIT 45 // seconds

static const kb_axis *const axes[] = {&kb_size_axis,    &kb_threads_axis, &kb_isa_axis,
                                      &kb_variant_axis, &kb_ceiling_axis, &kb_latency_axis,
                                      &kb_smt_axis,     &kb_features_axis};

static bool find_axis(const char *name, const kb_axis **axis, kb_error *error) {
    for (size_t i = 0; i < sizeof axes / sizeof axes[0]; i++) {
        *axis = axes[i];
        if (!strcmp(name, axes[i]->name))
            return true;
    }
    return kb_fail(
        error,
        "sweep: \"%s\" is not size, threads, isa, variant, ceiling, latency, smt or features",
        name);
}

// Variants and libraries run on a recording of a scene's steps, and all else on the scene itself.
static bool load_input(kb_sweep_run *sweep, kb_scene_subject *scene, json_t *context) {
    const kb_options *options = sweep->options;
    if (!kb_check_sweep_input(sweep) ||
        !kb_load_kernel_library(&sweep->plan.library, options->kernel, sweep->error))
        return false;
    if (kb_wants_capture(options) || (options->scene && sweep->axis == &kb_variant_axis))
        return kb_load_plan_capture(&sweep->plan, options, context, sweep->error);
    if (!options->scene) {
        json_object_set_new(context, "seed",
                            json_sprintf("%llu", (unsigned long long)sweep->plan.seed));
        return kb_refuse_steps(options, sweep->error) &&
               kb_load_plan_mesh(&sweep->plan, options, context, sweep->error);
    }
    if (!kb_open_scene_subject(scene, options, context, sweep->error))
        return false;
    sweep->scene = &scene->subject;
    sweep->scene_size = scene->bodies;
    return true;
}

static bool measure(kb_sweep_run *sweep, kb_method method) {
    if (!(sweep->options->given & (KB_OPTION_QUICK | KB_OPTION_REPEAT))) {
        method.repetitions = REPETITIONS;
        method.time_limit = TIME_LIMIT;
    }
    static const kb_pin to_cores = {.mode = KB_PIN_CORES};
    const kb_pin *pin = sweep->axis->pins_to_cores ? &to_cores : &sweep->options->pin;
    kb_fixture fixture;
    bool fine = kb_open_fixture(&fixture, &sweep->plan, sweep->machine, pin, sweep->error) &&
                kb_measure(&fixture, &method, sweep->error) && kb_measure_models(sweep, &fixture);
    kb_close_fixture(&fixture);
    return fine;
}

static bool write_results(kb_sweep_run *sweep, json_t *context) {
    const kb_options *options = sweep->options;
    json_t *findings = kb_conclude_sweep(sweep);
    if (findings && options->model.count)
        findings = kb_extend_unless_empty(findings, "modelled_means", kb_model_means(sweep));
    if (!findings)
        return kb_fail(sweep->error, "out of memory");
    if (kb_stdout_is_free(options) && !kb_is_stdout(options->html)) {
        kb_print_sweep(sweep, stdout);
        kb_print_model_means(sweep, json_object_get(findings, "modelled_means"), stdout);
        if (options->model.count)
            printf("\n%s", kb_model_legend);
        kb_print_warnings(&sweep->plan.results.warnings, stdout);
    }
    kb_report report = {.machine = sweep->machine,
                        .results = &sweep->plan.results,
                        .context = context,
                        .sweep = findings};
    json_t *document = kb_report_json(&report, false);
    bool written =
        kb_write_records(options, document, json_object_get(findings, "rows"), sweep->error) &&
        (!options->html ||
         kb_write_report_page(&(kb_page_source){NULL, document}, 1, options->html, sweep->error));
    json_decref(document);
    json_decref(findings);
    return written;
}

static kb_exit run_sweep(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    kb_machine machine;
    kb_settings settings = {0};
    kb_scene_subject scene = {0};
    kb_sweep_run sweep = {.options = options,
                          .machine = &machine,
                          .plan = kb_empty_plan(&suite, options),
                          .error = error};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (find_axis(options->operands[0], &sweep.axis, error) &&
        kb_read_settings(options, &settings, error) && kb_inspect_machine(&machine, error) &&
        load_input(&sweep, &scene, settings.context) && kb_plan_sweep(&sweep) &&
        measure(&sweep, settings.method)) {
        bool written = write_results(&sweep, settings.context);
        status = kb_final_status(&sweep.plan.results, written, error);
    }
    if (status == KB_EXIT_OK)
        kb_print_scene_warnings(sweep.scene ? &scene.warnings : &sweep.plan.capture.warnings);
    kb_free_sweep(&sweep);
    kb_close_scene_subject(&scene);
    kb_free_settings(&settings);
    return status;
}

const kb_command kb_sweep_command = {
    .syntax = {.name = "sweep",
               .operands = "AXIS",
               .summary = "Varies one thing and holds the others, to show what limits this CPU",
               .details =
                   "AXIS is one of:\n"
                   "  size      from the L1 cache to main memory\n"
                   "  threads   strong and weak scaling, and with --model that of more cores\n"
                   "  isa       each instruction set\n"
                   "  variant   from the obvious code to the tuned kernel, and your own\n"
                   "  ceiling   the most arithmetic and reading, and the springs' share of "
                   "each\n"
                   "  latency   of memory, from core to core, and of the pool's fork and join\n"
                   "  smt       one thread on each core, and then all of them\n"
                   "  features  what FMA, gathers and 512-bit lanes each gain\n\n"
                   "What is not swept is one thread and the best ISA, unless an option says "
                   "otherwise.\nEach takes up to about a minute. With --repeat there is no "
                   "time limit. Here --quick only\nshortens the samples, and keeps the sizes.\n",
               .min_operands = 1,
               .max_operands = 1,
               .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                           KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_REPEAT | KB_OPTION_SEED |
                           KB_OPTION_JSON | KB_OPTION_CSV | KB_OPTION_HTML | KB_OPTION_MESH |
                           KB_OPTION_MODEL | KB_OPTION_KERNEL | KB_OPTION_CAPTURE |
                           KB_OPTION_SCENE | KB_OPTION_STEPS,
               .single = KB_OPTION_MESH},
    .perform = run_sweep,
};
