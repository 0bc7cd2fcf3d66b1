#include "programs/mini/score.h"

#include "common/output.h"
#include "common/platform/platform.h"
#include "common/text.h"
#include "programs/mini/result_file.h"
#include "scoring/output.h"

#include <stdlib.h>
#include <time.h>

static void print_table(const kb_scoring *scoring) {
    kb_print_scored_cases(scoring, stdout);
    char warning[256];
    if (kb_describe_disturbance(scoring, warning, sizeof warning)) {
        putchar('\n');
        kb_print_wrapped("Warning:", 9, warning, stdout);
    }
    kb_print_scores(scoring, stdout);
}

static bool write_file(const kb_scoring *scoring, const kb_machine *machine, const char *path,
                       kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, path, error))
        return false;
    kb_write_result_file(scoring, machine, output.stream);
    if (!kb_output_commit(&output, error))
        return false;
    if (!kb_is_stdout(path))
        printf("\nThe result is in %s, which kinebench report and compare read.\n", path);
    return true;
}

static bool print_faults(const kb_scoring *scoring) {
    bool any = false;
    for (size_t i = 0; i < scoring->cases.count; i++) {
        const kb_timed_case *c = &scoring->cases.at[i];
        if (!c->fault[0])
            continue;
        kb_error line;
        kb_describe_error(&line, "%s: wrong result: %s", kb_name_timed_case(c).text, c->fault);
        kb_print_error(&line);
        any = true;
    }
    return any;
}

static bool measure(const kb_mini_score *options, const char *path, kb_machine *machine,
                    kb_scoring *scoring, kb_error *error) {
    if (!kb_output_check(path, error) || !kb_inspect_host(machine, error))
        return false;
    kb_suite suite = kb_program_suite();
    kb_score_request request = {.suite = &suite,
                                .machine = machine,
                                .threads = options->is_all ? &(uint32_t){0} : &options->threads,
                                .thread_count = options->threads > 0,
                                .leaves_out_kinds = !kb_can_pin(),
                                .memory = kb_available_memory(),
                                .seconds = KB_SCORING_SECONDS,
                                .iterations = options->iterations};
    if (!kb_is_stdout(path)) {
        kb_print_machine(machine, stdout);
        putchar('\n');
        fflush(stdout);
    }
    return kb_plan_scoring(scoring, &request, error) && kb_measure_scores(scoring, &request, error);
}

kb_exit kb_run_mini_score(const kb_mini_score *options) {
    char dated[48];
    strftime(dated, sizeof dated, "kinebench-%Y%m%d-%H%M%S.json", localtime(&(time_t){time(NULL)}));
    const char *path = options->path ? options->path : dated;
    kb_guard_outputs();
    static kb_machine machine;
    kb_scoring scoring = {0};
    kb_error error;
    bool fine = measure(options, path, &machine, &scoring, &error);
    if (fine && !kb_is_stdout(path))
        print_table(&scoring);
    fine = fine && write_file(&scoring, &machine, path, &error);
    fflush(stdout);
    bool is_wrong = print_faults(&scoring);
    if (!fine)
        kb_print_error(&error);
    kb_free_scoring(&scoring);
    return is_wrong ? KB_EXIT_WRONG_RESULT : fine ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
}
