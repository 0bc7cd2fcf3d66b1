#include "variants/reference.h"

#include "geometry/bounds.h"
#include "workloads/field.h"

static const kb_check *const checks[KB_TASK_KINDS] = {
    [KB_TASK_PAIRS] = &kb_pair_check,
    [KB_TASK_QUERIES] = &kb_query_check,
    [KB_TASK_CLOSEST_HITS] = &kb_closest_hit_check,
    [KB_TASK_ANY_HITS] = &kb_any_hit_check,
    [KB_TASK_BEAMS] = &kb_path_check,
};

kb_status kb_open_reference(kb_reference *reference, const kb_workload_setup *setup,
                            const kb_workload *usual) {
    *reference = (kb_reference){.workload = setup->tuned ? setup->tuned : usual,
                                .is_exact = setup->is_exact};
    KB_TRY(kb_resolve_runtime(&setup->runtime, &reference->runtime));
    KB_TRY(reference->workload->create(setup, &reference->state));
    return kb_prepare_reference(reference, 0);
}

void kb_close_reference(kb_reference *reference) {
    if (reference->state)
        reference->workload->destroy(reference->state);
    KB_FREE_ARRAY(&reference->runtime, reference->aabb_columns);
    KB_FREE_ARRAY(&reference->runtime, reference->ids);
    KB_FREE_ARRAY(&reference->runtime, reference->verdicts);
}

kb_status kb_prepare_reference(kb_reference *reference, uint32_t part) {
    if (reference->workload->prepare)
        KB_TRY(reference->workload->prepare(reference->state, part));
    reference->task = reference->workload->get_task(reference->state, part);
    return KB_OK;
}

// The AABBs come from the core's kernel, so they have the bits that the tuned search sees.
static kb_status list_field(kb_reference *reference, const kb_field *field) {
    // An odd number of cache lines, so that the columns do not compete for one set of the cache.
    size_t stride = kb_round_up(field->count, KB_MAX_LANES) | KB_MAX_LANES;
    KB_TRY(KB_RESERVE(&reference->runtime, reference->aabb_columns, KB_AABB_COLUMNS * stride));
    KB_TRY(KB_RESERVE(&reference->runtime, reference->ids, field->count));
    for (uint32_t i = reference->ids.count; i < field->count; i++)
        KB_PUSH(reference->ids) = i;

    kb_aabb_columns items = {0};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        items.column[c] = reference->aabb_columns.at + c * stride;
    kb_bounds_input input = {.shapes = kb_field_shapes(field), .layers = KB_ALL_LAYERS};
    if (!kb_bounds_kernels_for(reference->runtime.isa)->fill(&input, &items, 0, field->count))
        return KB_INVALID_ARGUMENT;

    kb_kernel_bodies *bodies = &reference->bodies;
    *bodies = (kb_kernel_bodies){{.count = field->count}, reference->ids.at, input.shapes};
    for (int axis = 0; axis < 3; axis++) {
        bodies->boxes.low[axis] = items.column[KB_LOW + axis];
        bodies->boxes.high[axis] = items.column[KB_HIGH + axis];
    }
    return KB_OK;
}

kb_status kb_list_bodies(kb_reference *reference) {
    const kb_task *task = &reference->task;
    if (task->field)
        return list_field(reference, task->field);
    reference->bodies = (kb_kernel_bodies){task->boxes, task->ids, task->shapes};
    return KB_OK;
}

static kb_status run_reference(kb_reference *reference, uint32_t part) {
    const kb_workload *workload = reference->workload;
    if (workload->build && !reference->is_built)
        KB_TRY(workload->build(reference->state));
    reference->is_built = true;
    KB_TRY(workload->run(reference->state, part));
    reference->task = workload->get_task(reference->state, part);
    return KB_OK;
}

static kb_status give_verdict(kb_reference *reference, uint32_t part, const kb_trial *trial,
                              kb_verdict *verdict, const char **fault) {
    const kb_check *check = checks[reference->workload->task_kind];
    KB_TRY(run_reference(reference, part));
    kb_workload_result ours = {.checksum = verdict->checksum_before};
    KB_TRY(reference->workload->digest(reference->state, part, &ours));
    verdict->checksum = ours.checksum;
    verdict->items = ours.items;
    trial->mismatch->text[0] = '\0';
    if (verdict->fingerprint != check->fingerprint(trial->ours, trial->ours))
        KB_TRY(check->compare(trial));
    if (trial->mismatch->text[0] && (part > 0 || reference->workload->parts != 1))
        kb_describe_error(trial->mismatch, "frame %u: %s", part, trial->mismatch->text);
    *fault = trial->mismatch->text[0] ? trial->mismatch->text : ours.fault;
    verdict->has_passed = !*fault;
    return KB_OK;
}

kb_status kb_judge(kb_reference *reference, uint32_t part, const kb_task *theirs,
                   kb_workload_result *result) {
    if (result->fault)
        return KB_OK; // the first mismatch is the one to report
    if (part >= reference->verdicts.count)
        KB_TRY(KB_RESIZE(&reference->runtime, reference->verdicts, part + 1));
    kb_verdict *verdict = &reference->verdicts.at[part];
    uint64_t fingerprint =
        checks[reference->workload->task_kind]->fingerprint(&reference->task, theirs);
    if (!verdict->has_passed || verdict->fingerprint != fingerprint ||
        verdict->checksum_before != result->checksum) {
        *verdict = (kb_verdict){.fingerprint = fingerprint, .checksum_before = result->checksum};
        kb_trial trial = {&reference->runtime, &reference->task,    theirs,
                          &reference->bodies,  reference->is_exact, &reference->mismatch};
        KB_TRY(give_verdict(reference, part, &trial, verdict, &result->fault));
    }
    result->items += verdict->items;
    result->checksum = verdict->has_passed ? verdict->checksum : 0;
    return KB_OK;
}
