#include "measuring/timing/plan.h"

#include "capture/choice.h"

#include <stdlib.h>

kb_plan kb_empty_plan(const kb_suite *suite, const kb_options *options) {
    return (kb_plan){.suite = suite,
                     .events = KB_HARDWARE_EVENTS,
                     .top_down = options->given & KB_OPTION_COUNTERS,
                     .raw_events = options->raw_events,
                     .seed = options->given & KB_OPTION_SEED ? options->seed : KB_DEFAULT_SEED};
}

void kb_free_plan(kb_plan *plan) {
    for (uint32_t i = 0; i < plan->cases.count; i++)
        free(plan->cases.at[i].fitted);
    KB_FREE_ARRAY(&kb_heap, plan->cases);
    kb_free_capture(&kb_heap, &plan->capture);
    kb_free_results(&plan->results);
    kb_free_mesh_file(&plan->mesh);
}

bool kb_load_plan_mesh(kb_plan *plan, const kb_options *options, json_t *context, kb_error *error) {
    if (options->mesh_count == 0)
        return true;
    if (!kb_load_mesh_file(&plan->mesh, options->meshes[0], error))
        return false;
    json_object_set_new(context, "mesh", json_string(plan->mesh.name));
    json_object_set_new(context, "mesh_triangles", json_integer(plan->mesh.mesh.triangle_count));
    return true;
}

const kb_mesh *kb_plan_mesh(const kb_plan *plan) {
    return plan->mesh.mesh.triangle_count ? &plan->mesh.mesh : NULL;
}

bool kb_load_plan_capture(kb_plan *plan, const kb_options *options, json_t *context,
                          kb_error *error) {
    if (!kb_load_chosen_capture(options, &plan->capture, error))
        return false;
    kb_describe_capture(&plan->capture, context);
    return true;
}

const kb_capture *kb_plan_capture(const kb_plan *plan) {
    return plan->capture.capture.frame_count ? &plan->capture.capture : NULL;
}

uint32_t kb_plan_size(const kb_plan *plan, const kb_workload *workload) {
    if (kb_plan_capture(plan))
        return kb_capture_size(kb_plan_capture(plan), workload->name);
    return workload->takes_mesh ? plan->mesh.mesh.triangle_count : 0;
}

bool kb_plan_takes(const kb_plan *plan, const kb_workload *workload) {
    return (!kb_plan_mesh(plan) && !kb_plan_capture(plan)) || kb_plan_size(plan, workload) > 0;
}

// The suite's workload gives way to its captured form. That, and a variant of it, get a part for
// each frame.
static bool fit_to_capture(kb_case *c, const kb_capture *capture) {
    kb_subject *subject = &c->subject;
    c->fitted = malloc(2 * sizeof *c->fitted);
    if (!c->fitted)
        return false;
    kb_workload *tuned = &c->fitted[0], *variant = &c->fitted[1];
    *tuned = kb_fit_to_capture(kb_captured_workload(c->result->key.workload), capture);
    *variant = kb_fit_to_capture(subject->workload, capture);
    if (!tuned->build)
        variant->build = NULL;
    subject->workload = subject->tuned ? variant : tuned;
    subject->tuned = subject->tuned ? tuned : NULL;
    return true;
}

bool kb_add_case(kb_plan *plan, const kb_subject *subject, uint32_t size, kb_isa isa,
                 uint32_t threads, kb_error *error) {
    if (KB_RESERVE_MORE(&kb_heap, plan->cases, 1) != KB_OK)
        return kb_fail(error, "out of memory");
    const kb_workload *named = subject->tuned ? subject->tuned : subject->workload;
    kb_case_key key = {named->name, size, isa, .threads = threads, .variant = subject->variant};
    key.mesh = kb_plan_mesh(plan) ? plan->mesh.name : NULL;
    const kb_capture *capture = kb_plan_capture(plan);
    key.capture = capture ? capture->name : NULL;
    kb_result *result = kb_add_result(&plan->results, &key, named->unit);
    if (!result)
        return kb_fail(error, "out of memory");
    result->variant_note = subject->variant_note;
    KB_PUSH(plan->cases) =
        (kb_case){.subject = *subject, .asked = subject->workload, .result = result};
    return !capture || fit_to_capture(&plan->cases.at[plan->cases.count - 1], capture) ||
           kb_fail(error, "out of memory");
}

kb_list kb_default_sizes(const kb_workload *workload) {
    kb_list sizes = {0};
    for (uint32_t size = KB_SMALLEST_DEFAULT_SIZE; size <= workload->largest_default_size;
         size *= 10)
        kb_list_add(&sizes, size);
    return sizes;
}

kb_list kb_recorded_sizes(const kb_workload *workload) {
    kb_list sizes = kb_default_sizes(workload);
    if (workload->score_size)
        kb_list_add(&sizes, workload->score_size);
    if (workload->parallel_size)
        kb_list_add(&sizes, workload->parallel_size);
    return sizes;
}

bool kb_check_filter(const kb_suite *suite, const kb_options *options, kb_error *error) {
    for (uint32_t i = 0; i < suite->workload_count; i++)
        if (kb_filter_passes(options, suite->workloads[i]->name) &&
            (!options->mesh_count || suite->workloads[i]->takes_mesh))
            return true;
    if (options->mesh_count)
        return kb_fail(error, "--mesh: no chosen workload has a level that a mesh can replace");
    return kb_fail(error, "--filter: \"%s\" matches no workload; the list command names them",
                   options->filter);
}
