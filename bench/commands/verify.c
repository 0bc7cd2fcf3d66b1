// Verification asks two things of each workload and size: that the scalar code on one thread gives
// the recorded result, and that every other setting gives what the scalar code gives.
#include "commands/command.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/text.h"
#include "measuring/sweeps/variant_subject.h"
#include "measuring/timing/iteration.h"
#include "output/results/files.h"

#include <inttypes.h>
#include <string.h>

#define ODD_SIZE 333 // fills no vector and no batch evenly

typedef struct verifier {
    const kb_options *options;
    kb_plan plan;
    kb_fixture fixture;
    bool prints;
    kb_error *error;
} verifier;

static bool add_variants(verifier *v, const kb_workload *workload, uint32_t size,
                         const kb_list *isas, uint32_t threads) {
    const char *wanted = v->options->variant;
    if (!wanted && size > KB_SMALLEST_DEFAULT_SIZE)
        return true;
    for (const kb_variant *variant = NULL; (variant = kb_next_variant(workload->name, variant));) {
        if (!kb_check_asked_size(variant, v->options, size, v->error))
            return false;
        kb_subject subject = kb_variant_subject(variant, workload);
        if (!subject.variant || !kb_variant_takes(variant, size) ||
            (wanted ? !kb_variant_is_chosen(variant, wanted) : variant->beside != workload))
            continue;
        for (uint32_t i = 0; i < isas->count; i++)
            if ((i == 0 || variant->workload->has_kernels) &&
                !kb_add_case(&v->plan, &subject, size, isas->values[i], threads, v->error))
                return false;
    }
    return true;
}

// A size that only the scores use would take long in the scalar code, and in every setting. Unless
// it is asked for or recorded, the fastest setting alone is checked, against the record.
static bool trusts_record(const verifier *v, const kb_workload *workload, uint32_t size) {
    return size > workload->largest_default_size && !v->options->sizes.count &&
           !(v->options->given & KB_OPTION_QUICK) && !v->options->record;
}

static bool add_against_record(verifier *v, const kb_workload *workload, uint32_t size,
                               uint32_t usable) {
    const kb_options *options = v->options;
    const kb_list isas = options->isas.count ? options->isas : (kb_list){{kb_best_isa()}, 1};
    const kb_list threads = options->threads.count ? options->threads : (kb_list){{usable}, 1};
    if (v->plan.seed != KB_DEFAULT_SEED ||
        !kb_find_record(v->plan.suite->records, workload->name, size))
        return true;
    for (uint32_t i = 0; i < isas.count; i++)
        for (uint32_t j = 0; j < threads.count; j++)
            if (!kb_add_case(&v->plan, &(kb_subject){.workload = workload}, size, isas.values[i],
                             threads.values[j], v->error))
                return false;
    return true;
}

// The first case of each workload and size is the scalar one on one thread.
static bool add_settings(verifier *v, const kb_workload *workload, uint32_t size, uint32_t usable) {
    if (trusts_record(v, workload, size))
        return add_against_record(v, workload, size, usable);
    kb_list isas = v->options->isas;
    for (kb_isa isa = KB_ISA_SCALAR; isa < KB_ISA_COUNT && !v->options->isas.count; isa++)
        if (kb_isa_usable(isa) && (workload->has_kernels || isa == KB_ISA_SCALAR))
            kb_list_add(&isas, isa);
    kb_list threads = v->options->threads;
    if (!threads.count && size <= KB_QUICK_SIZE)
        threads = (kb_list){{1, 2, 5}, 3};
    if (!v->options->threads.count)
        kb_list_add(&threads, usable);

    kb_subject subject = {.workload = workload};
    bool fine = kb_add_case(&v->plan, &subject, size, KB_ISA_SCALAR, 1, v->error);
    for (uint32_t i = 0; i < isas.count; i++)
        for (uint32_t j = 0; fine && j < threads.count; j++)
            if (isas.values[i] != KB_ISA_SCALAR || threads.values[j] != 1)
                fine = kb_add_case(&v->plan, &subject, size, isas.values[i], threads.values[j],
                                   v->error);
    return fine && add_variants(v, workload, size, &isas, threads.values[threads.count - 1]);
}

static kb_list sizes_of(const kb_options *options, const kb_workload *workload) {
    if (options->sizes.count)
        return options->sizes;
    if (options->given & KB_OPTION_QUICK)
        return (kb_list){{KB_QUICK_SIZE}, 1};
    kb_list sizes = {{ODD_SIZE}, 1};
    kb_list recorded = kb_recorded_sizes(workload);
    for (uint32_t i = 0; i < recorded.count; i++)
        kb_list_add(&sizes, recorded.values[i]);
    return sizes;
}

static bool make_plan(verifier *v, const kb_machine *machine) {
    const kb_suite *suite = v->plan.suite;
    const kb_option narrowing =
        KB_OPTION_QUICK | KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_SEED;
    if (v->options->record && (v->options->given & narrowing))
        return kb_fail(v->error, "--record: needs every setting to agree, so it does not go with "
                                 "--quick, --size, --isa, --threads or --seed");
    bool fine = kb_check_filter(suite, v->options, v->error) &&
                kb_check_variant_choice(&v->plan, v->options, v->error);
    for (uint32_t i = 0; i < suite->workload_count; i++) {
        const kb_workload *workload = suite->workloads[i];
        kb_list sizes = sizes_of(v->options, workload);
        for (uint32_t j = 0; j < sizes.count && kb_filter_passes(v->options, workload->name); j++)
            fine = fine && add_settings(v, workload, sizes.values[j], machine->usable_threads);
    }
    return fine;
}

static void show_progress(const verifier *v, const kb_case *c) {
    kb_show_progress((double)(c - v->plan.cases.at) / v->plan.cases.count, -1, c->result->name);
}

// A second iteration shows state that the first left behind. Large sizes would take too long.
static bool verify_case(verifier *v, kb_case *c, const kb_workload_result *expected,
                        const char *source) {
    kb_set_expectation(c, expected, source);
    show_progress(v, c);
    int iterations = c->result->key.size <= KB_SMALLEST_DEFAULT_SIZE ? 2 : 1;
    kb_status status = kb_create_world(&v->fixture, c);
    for (int i = 0; i < iterations && status == KB_OK && !kb_is_wrong(c->result); i++)
        status = kb_iterate_and_check(c, &(kb_stopwatch){0});
    kb_destroy_world(c);
    return kb_check_case_status(&v->fixture, c, status, v->error);
}

// Returns the text of the table's cell.
static const char *compare_with_record(verifier *v, kb_case *c, const kb_workload_result *found) {
    const kb_record *record = kb_case_record(&v->plan, c);
    kb_set_expectation(c, found, "scalar");
    if (!record)
        return "none";
    bool same = record->checksum == found->checksum && record->items == found->items;
    if (v->options->record)
        return same ? "same" : "changed";
    kb_set_expectation(
        c, &(kb_workload_result){.items = record->items, .checksum = record->checksum}, "recorded");
    kb_check_output(c, found);
    return same ? "same" : "DIFFERS";
}

// [first, end) are the cases of one workload and size.
static bool verify_work(verifier *v, kb_case *first, const kb_case *end) {
    show_progress(v, first);
    kb_workload_result expected;
    const bool trusted = trusts_record(v, first->subject.workload, first->result->key.size);
    const char *record = "trusted";
    if (trusted) {
        const kb_record *recorded = kb_case_record(&v->plan, first);
        expected = (kb_workload_result){.items = recorded->items, .checksum = recorded->checksum};
    } else {
        kb_status status = kb_compute_scalar_result(&v->fixture, first, &expected);
        if (!kb_check_case_status(&v->fixture, first, status, v->error))
            return false;
        record = compare_with_record(v, first, &expected);
    }
    bool wrong = kb_is_wrong(first->result);
    int agreeing = 0, settings = 0;
    for (kb_case *c = first + !trusted; c < end; c++, settings++) {
        if (!verify_case(v, c, &expected, trusted ? "recorded" : "scalar"))
            return false;
        wrong |= kb_is_wrong(c->result);
        agreeing += !kb_is_wrong(c->result);
    }
    kb_clear_progress();
    if (v->prints) {
        printf("%-18s %10s  %016" PRIx64 "  %-8s  %7d of %-4d  %s\n", first->result->key.workload,
               kb_count_text(first->result->key.size).text, expected.checksum, record, agreeing,
               settings, wrong ? "WRONG" : "ok");
        fflush(stdout);
    }
    return true;
}

static bool verify_plan(verifier *v) {
    if (v->prints)
        printf("%-18s %10s  %-16s  %-8s  %-15s  %s\n", "workload", "size", "scalar checksum",
               "recorded", "settings agree", "check");
    kb_case *end = v->plan.cases.at + v->plan.cases.count;
    for (kb_case *first = v->plan.cases.at, *next = first; first < end; first = next) {
        while (next < end && kb_same_work(first, next))
            next++;
        if (!verify_work(v, first, next))
            return false;
    }
    return true;
}

static json_t *case_json(const kb_result *result) {
    bool wrong = kb_is_wrong(result);
    return json_pack("{ss ss ss* si ss si sb ss so* ss*}", "name", result->name,               //
                     "workload", result->key.workload,                                         //
                     "variant", result->key.variant, "size", result->key.size,                 //
                     "isa", kb_isa_name(result->isa_used),                                     //
                     "threads", result->threads_used, "ok", !wrong,                            //
                     "checked_against", result->checked_against,                               //
                     "checksum", wrong ? NULL : json_sprintf("%016" PRIx64, result->checksum), //
                     "fault", wrong ? result->fault : NULL);
}

static bool write_files(const verifier *v, bool passed) {
    json_t *document = json_pack("{sb s[]}", "ok", passed, "cases");
    json_t *rows = json_object_get(document, "cases");
    bool complete = true;
    for (uint32_t i = 0; i < v->plan.cases.count; i++)
        complete &= !json_array_append_new(rows, case_json(v->plan.results.list.at[i]));
    bool fine = kb_write_records(v->options, complete ? document : NULL, rows, v->error);
    json_decref(document);
    return fine;
}

// A workload that --filter left out keeps the record that this program was built with.
static void print_record(const kb_plan *plan, const char *workload, uint32_t size, FILE *stream) {
    const kb_record *old = kb_find_record(plan->suite->records, workload, size);
    kb_record record = old ? *old : (kb_record){0};
    for (uint32_t i = 0; i < plan->cases.count; i++) {
        const kb_result *result = plan->results.list.at[i];
        if (result->key.size == size && !strcmp(result->key.workload, workload))
            record = (kb_record){workload, size, result->items, result->checksum};
    }
    if (record.workload)
        fprintf(stream, "\"%s\",%u,%" PRIu64 ",\"%016" PRIx64 "\"\n", workload, size, record.items,
                record.checksum);
}

static bool write_checksums(const verifier *v) {
    kb_output output;
    if (!kb_output_open(&output, v->options->record, v->error))
        return false;
    fputs("workload,size,items,checksum\n", output.stream);
    for (uint32_t i = 0; i < v->plan.suite->workload_count; i++) {
        const kb_workload *workload = v->plan.suite->workloads[i];
        kb_list sizes = kb_recorded_sizes(workload);
        for (uint32_t j = 0; j < sizes.count; j++)
            print_record(&v->plan, workload->name, sizes.values[j], output.stream);
    }
    return kb_output_commit(&output, v->error);
}

static kb_exit conclude(const verifier *v) {
    const kb_results *results = &v->plan.results;
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < results->list.count; i++)
        wrong += kb_is_wrong(results->list.at[i]);
    if (v->prints && wrong)
        printf("\n%u of %zu cases are wrong.%s\n", wrong, results->list.count,
               v->options->record ? " Nothing was recorded." : "");
    else if (v->prints)
        printf("\nAll %zu cases are right.\n", results->list.count);
    bool written = write_files(v, !wrong) && (wrong || !v->options->record || write_checksums(v));
    return kb_final_status(results, written, v->error);
}

static kb_exit verify(const kb_options *options, kb_error *error) {
    kb_suite suite = kb_program_suite();
    verifier v = {.options = options,
                  .plan = kb_empty_plan(&suite, options),
                  .prints = kb_stdout_is_free(options) && !kb_is_stdout(options->record),
                  .error = error};
    kb_machine machine;
    bool fine = kb_inspect_machine(&machine, error) && make_plan(&v, &machine);
    if (fine) {
        fine =
            kb_open_fixture(&v.fixture, &v.plan, &machine, &options->pin, error) && verify_plan(&v);
        kb_close_fixture(&v.fixture);
        kb_clear_progress();
    }
    kb_exit status = fine ? conclude(&v) : KB_EXIT_BAD_INPUT;
    kb_free_plan(&v.plan);
    return status;
}

const kb_command kb_verify_command = {
    .syntax = {.name = "verify",
               .summary = "Checks that every ISA and thread count gives the recorded results",
               .details =
                   "Each workload and size runs as scalar code on one thread, which must "
                   "give the recorded\nchecksum. Then each other setting must give the "
                   "same bits, and so must each variant: up to\nsize 1,000, or with "
                   "--variant at every size. The larger sizes of the scores run only in the\n"
                   "fastest setting, unless --size or --record is given. Nothing is timed.\n",
               .accepted = KB_OPTION_QUICK | KB_OPTION_FILTER | KB_OPTION_SIZE | KB_OPTION_ISA |
                           KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_SEED | KB_OPTION_JSON |
                           KB_OPTION_CSV | KB_OPTION_RECORD | KB_OPTION_VARIANT},
    .perform = verify,
};
