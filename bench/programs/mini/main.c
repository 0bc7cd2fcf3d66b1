// kinebench-mini: the scores in one file, and the workloads for simulators and bare boards. It
// needs only libc. Without --score it opens no file, starts no thread unless asked to, and does the
// same work whatever the clock says.
#include "common/clock.h"
#include "common/host/hardware.h"
#include "common/host/host.h"
#include "programs/mini/score.h"
#include "scoring/estimator.h"
#include "workloads/markers.h"
#include "workloads/suite.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_WRONG = 1,
    EXIT_BAD_INPUT = 2
};

extern const char kb_notices[]; // see notices.cmake

static const kb_record records[] = {
#include "records.inc" // made from datasets/checksums.csv
    {0},
};

kb_suite kb_program_suite(void) {
    return (kb_suite){kb_workloads, kb_workload_count, records};
}

typedef struct request {
    uint32_t size, iterations, threads; // 0 when not given
    bool wants_score, wants_all_threads;
    const char *json;
    kb_isa isa;
    uint64_t workloads; // a bit for each
} request;

static const char usage[] =
    "Usage: kinebench-mini --score [OPTIONS]\n"
    "       kinebench-mini [WORKLOAD|FAMILY]... [OPTIONS]\n\n"
    "With --score, measures this machine's scores in at most 3 minutes, and writes a result "
    "file.\n\n"
    "  --json FILE     that file, or - for stdout [kinebench-DATE-TIME.json]\n"
    "  --threads N     or all: only this score\n"
    "  --iterations N  of each case, in place of the time limit\n\n"
    "Otherwise, runs the named workloads, or all, a fixed number of times, and checks each "
    "result.\n\n"
    "  --size N        [1000]; 1000, 10000 and 100000 have recorded checksums\n"
    "  --iterations N  [1]\n"
    "  --isa NAME      " KB_ISA_NAMES " or best [best]\n"
    "  --threads N     or all, for every usable CPU [1]\n"
    "  --version       names the build\n"
    "  --licenses      prints the licence notices of the code by others in this file\n\n"
    "Exit status: 0 fine, 1 a wrong result, 2 bad usage.\n";

static bool refuse(const char *subject, const char *cause) {
    fprintf(stderr, "kinebench-mini: %s: %s\n", subject, cause);
    return false;
}

static bool read_count(const char *option, const char *text, uint32_t most, uint32_t *count) {
    char *end;
    errno = 0;
    unsigned long long value = strtoull(text, &end, 10);
    *count = (uint32_t)value;
    if (*text >= '0' && *text <= '9' && !*end && !errno && value >= 1 && value <= most)
        return true;
    char cause[64];
    snprintf(cause, sizeof cause, "needs a whole number from 1 to %" PRIu32, most);
    return refuse(option, cause);
}

static bool read_threads(const char *text, request *r) {
    r->wants_all_threads = !strcmp(text, "all");
    if (!r->wants_all_threads)
        return read_count("--threads", text, KB_MAX_THREADS, &r->threads);
    uint32_t usable = kb_usable_cpu_count();
    r->threads = usable < KB_MAX_THREADS ? usable : KB_MAX_THREADS;
    return true;
}

static bool read_isa(const char *text, kb_isa *isa) {
    for (*isa = 0; *isa < KB_ISA_COUNT; ++*isa)
        if (!strcmp(text, kb_isa_name(*isa)))
            return kb_isa_usable(*isa) || refuse(text, "this CPU does not have it");
    return refuse("--isa", "needs " KB_ISA_NAMES " or best");
}

static bool read_workloads(const char *text, uint64_t *chosen) {
    uint64_t named = 0;
    for (uint32_t i = 0; i < kb_workload_count; i++) {
        const char *name = kb_workloads[i]->name;
        size_t family = strcspn(name, ".");
        if (!strcmp(text, name) || (strlen(text) == family && !strncmp(text, name, family)))
            named |= UINT64_C(1) << i;
    }
    *chosen |= named;
    return named || refuse(text, "not a workload, a family or an option; see --help");
}

static bool read_request(char **arguments, request *r) {
    for (const char *word; (word = *arguments++);) {
        const char *value = *arguments ? *arguments : "";
        bool fine;
        if (!strcmp(word, "--score")) {
            r->wants_score = true;
            continue;
        }
        if (!strcmp(word, "--size"))
            fine = read_count(word, value, KB_MAX_ITEMS, &r->size);
        else if (!strcmp(word, "--iterations"))
            fine = read_count(word, value, UINT32_MAX, &r->iterations);
        else if (!strcmp(word, "--threads"))
            fine = read_threads(value, r);
        else if (!strcmp(word, "--json"))
            fine = *(r->json = value) || refuse(word, "needs a file, or - for stdout");
        else if (!strcmp(word, "--isa"))
            fine = read_isa(value, &r->isa);
        else
            fine = read_workloads(word, &r->workloads);
        if (!fine)
            return false;
        arguments += word[0] == '-';
    }
    return true;
}

typedef struct stopwatch {
    const kb_workload *workload;
    void *state;
    double seconds;
} stopwatch;

static kb_status time_part(void *context, uint32_t part) {
    stopwatch *watch = context;
    double start = kb_wall_seconds();
    kb_profile_begin();
    kb_status status = kb_profile_region(watch->workload, watch->state, part);
    kb_profile_end();
    watch->seconds += kb_wall_seconds() - start;
    return status;
}

// Prints one row, and returns its exit status. A size without a record is checked only against its
// own first iteration, and says so.
static int run(const kb_workload *workload, const request *r, const kb_runtime *runtime) {
    kb_workload_setup setup = {.runtime = *runtime, .size = r->size, .seed = KB_DEFAULT_SEED};
    kb_workload_result result = {0}, expected = {0};
    const kb_record *recorded = kb_find_record(records, workload->name, r->size);
    if (recorded)
        expected = (kb_workload_result){.items = recorded->items, .checksum = recorded->checksum};
    bool right = true;
    void *state = NULL;
    kb_status status = workload->create(&setup, &state);
    if (status == KB_OK && workload->build)
        status = workload->build(state);
    stopwatch watch = {workload, state, 0};
    for (uint32_t i = 0; i < r->iterations && status == KB_OK && right; i++) {
        status = kb_workload_iterate_through(workload, state, time_part, &watch, &result);
        if (i == 0 && !recorded)
            expected = result;
        right =
            !result.fault && result.items == expected.items && result.checksum == expected.checksum;
    }
    if (state)
        workload->destroy(state);
    if (status != KB_OK) {
        refuse(workload->name, kb_status_text(status));
        return EXIT_BAD_INPUT;
    }
    printf("%-18s %12" PRIu64 "  %016" PRIx64 "  %-10s", workload->name,
           result.items * r->iterations, result.checksum,
           !right     ? "WRONG"
           : recorded ? "ok"
                      : "unrecorded");
    if (right && watch.seconds > 0)
        printf(" %12.0f", (double)result.items * r->iterations / watch.seconds);
    putchar('\n');
    fflush(stdout);
    return right ? EXIT_SUCCESS : EXIT_WRONG;
}

// Returns whether `word` is an option that only prints a text.
static bool answer(const char *word) {
    if (!strcmp(word, "--help") || !strcmp(word, "-h"))
        fputs(usage, stdout);
    else if (!strcmp(word, "--version"))
        printf("kinebench-mini %s, commit %s\n", kb_this_build.version, kb_this_build.commit);
    else if (!strcmp(word, "--licenses"))
        fputs(kb_notices, stdout);
    else
        return false;
    return true;
}

static int finish(int status) {
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    refuse("stdout", "cannot be written");
    return EXIT_BAD_INPUT;
}

static int check_workloads(request *r) {
    r->size = r->size ? r->size : 1000;
    r->iterations = r->iterations ? r->iterations : 1;
    r->threads = r->threads ? r->threads : 1;
    kb_runtime runtime = {.isa = r->isa == KB_ISA_BEST ? kb_best_isa() : r->isa};
    kb_pool *pool = NULL;
    if (r->threads > 1) {
        kb_status status = kb_pool_create(&(kb_pool_def){.threads = r->threads}, &pool);
        if (status != KB_OK) {
            refuse("--threads", kb_status_text(status));
            return EXIT_BAD_INPUT;
        }
        runtime.scheduler = kb_pool_scheduler(pool);
    }
    printf("size %" PRIu32 ", isa %s, threads %" PRIu32 ", iterations %" PRIu32 "\n", r->size,
           kb_isa_name(runtime.isa), r->threads, r->iterations);
    printf("%-18s %12s  %-16s  %-10s %12s\n", "workload", "items", "checksum", "check", "items/s");
    int worst = EXIT_SUCCESS;
    for (uint32_t i = 0; i < kb_workload_count && worst != EXIT_BAD_INPUT; i++) {
        if (r->workloads && !(r->workloads >> i & 1))
            continue;
        int status = run(kb_workloads[i], r, &runtime);
        worst = status > worst ? status : worst;
    }
    kb_pool_destroy(pool);
    return worst;
}

static bool check_request(const request *r) {
    if (!r->wants_score)
        return !r->json || refuse("--json", "goes only with --score");
    if (r->size || r->isa != KB_ISA_BEST || r->workloads)
        return refuse("--score", "has fixed cases, so it takes no workload, --size or --isa");
    return r->iterations <= KB_MAX_ITERATIONS ||
           refuse("--iterations", "needs a whole number from 1 to 4096 with --score");
}

static void wait_for_enter(const char *prompt) {
    fflush(stdout);
    fputs(prompt, stderr);
    for (int c = 0; c != '\n' && c != EOF;)
        c = getchar();
}

// After a double click there is no way to give an option, and the window closes with the program.
static int score_in_own_window(void) {
    wait_for_enter("Kinebench measures this machine in 3 minutes. Close other programs, and press "
                   "Enter.\n");
    int status = (int)kb_run_mini_score(&(kb_mini_score){0});
    wait_for_enter("\nPress Enter to close this window.\n");
    return status;
}

int main(int count, char **arguments) {
    kb_program_path = "kinebench-mini";
    for (int i = 1; i < count; i++)
        if (answer(arguments[i]))
            return finish(EXIT_SUCCESS);
    if (count == 1 && kb_has_own_window() && kb_terminal_columns())
        return finish(score_in_own_window());
    request r = {0};
    if ((count > 0 && !read_request(arguments + 1, &r)) || !check_request(&r))
        return EXIT_BAD_INPUT;
    if (r.wants_score)
        return finish((int)kb_run_mini_score(
            &(kb_mini_score){r.threads, r.iterations, r.wants_all_threads, r.json}));
    int status = check_workloads(&r);
    if (count == 1 && kb_terminal_columns()) // a script that reads the table sees nothing more
        fputs("\nThat was a quick check. For a score, run this program with --score.\n", stderr);
    return finish(status);
}
