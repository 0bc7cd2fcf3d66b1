#include "commands/command.h"
#include "measuring/comparing/formats.h"
#include "measuring/comparing/protocol.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_THRESHOLD 5
#define PROGRAM_OPTIONS                                                                            \
    (KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS | KB_OPTION_PIN | KB_OPTION_SEED |         \
     KB_OPTION_SECONDS)

static bool compare(const kb_options *options, kb_comparison *comparison, kb_error *error) {
    if (options->operand_count < KB_SIDES)
        return kb_fail(error, "compare needs OLD NEW; see its --help");
    if (options->given & KB_OPTION_EXEC)
        return kb_compare_programs(options, comparison, error);
    if (options->given & PROGRAM_OPTIONS)
        return kb_fail(error, "--size, --isa, --threads, --pin, --seed and --seconds go only with "
                              "--exec; --filter chooses among a file's cases");
    return kb_compare_files(options, comparison, error);
}

// A result that is wrong only on the old side has been fixed, so it is not a failure.
static kb_exit status_of(const kb_comparison *comparison) {
    kb_tally tally = kb_tally_rows(comparison);
    if (tally.wrong[KB_NEW] > 0)
        return KB_EXIT_WRONG_RESULT;
    return tally.verdicts[KB_SLOWER] > 0 ? KB_EXIT_SLOWDOWN : KB_EXIT_OK;
}

static kb_exit perform(const kb_options *options, kb_error *error) {
    if (options->given == KB_OPTION_EXEC && options->operand_count == 1 &&
        !strcmp(options->operands[0], "-"))
        return kb_serve_turns(error) ? KB_EXIT_OK : KB_EXIT_BAD_INPUT;
    double percent = options->given & KB_OPTION_THRESHOLD ? options->threshold : DEFAULT_THRESHOLD;
    kb_comparison comparison = {.paths = {options->operands[0], options->operands[1]},
                                .threshold = percent / 100};
    kb_exit status = KB_EXIT_BAD_INPUT;
    if (compare(options, &comparison, error) && kb_write_comparison(&comparison, options, error))
        status = status_of(&comparison);
    free(comparison.rows);
    return status;
}

const kb_command kb_compare_command = {
    .syntax =
        {.name = "compare",
         .operands = "OLD NEW",
         .summary = "Says what got faster or slower, between two result files or programs",
         .details =
             "It leads with the scores and a mean. A case is slower when the whole interval of\n"
             "its change in time lies past the threshold; the exit status is then 3. Between two\n"
             "suites, only cases whose work is unchanged are compared. With --exec, the programs\n"
             "take turns on one CPU until every case has a verdict, for 2 minutes at most.\n",
         .min_operands = 1,
         .max_operands = KB_SIDES,
         .accepted = KB_OPTION_EXEC | KB_OPTION_THRESHOLD | KB_OPTION_FILTER | KB_OPTION_JSON |
                     KB_OPTION_MARKDOWN | PROGRAM_OPTIONS},
    .perform = perform,
};
