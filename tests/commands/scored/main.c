// A program with the real commands, two tiny scored workloads, and a reference machine of its own.
// `mini [FILE]` scores them as kinebench-mini does.
#include "commands/command.h"
#include "programs/mini/score.h"
#include "scoring/scoring.h"

#include <string.h>

// The linker takes this in place of the library's.
const struct kb_reference kb_reference = {KB_SUITE_VERSION, "Abacus",
                                          (const kb_reference_rate[]){{"plain.a", 1000, 1e9},
                                                                      {"plain.a", 2000, 2e9},
                                                                      {"framed.b", 1000, 4e9},
                                                                      {"framed.b", 2000, 8e9},
                                                                      {0}}};

static kb_status create(const kb_workload_setup *setup, void **state) {
    (void)setup;
    static int world;
    *state = &world;
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)state;
    (void)part;
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)state;
    (void)part;
    result->items += 1000;
    return KB_OK;
}

static void destroy(void *state) {
    (void)state;
}

#define SCORED(title, has_frames)                                                                  \
    &(const kb_workload) {                                                                         \
        .name = (title), .counts = "things", .item = "one thing", .unit = "things",                \
        .score_size = 1000, .parallel_size = 2000, .frames = (has_frames),                         \
        .largest_default_size = 1000, .parts = 50, .create = create, .run = run, .digest = digest, \
        .destroy = destroy                                                                         \
    }

static const kb_workload *const workloads[] = {SCORED("plain.a", false), SCORED("framed.b", true)};
static const kb_record records[] = {{"plain.a", 2000, 50000, 0}, {0}};

kb_suite kb_program_suite(void) {
    return (kb_suite){workloads, 2, records};
}

int main(int count, char **arguments) {
    if (count > 1 && !strcmp(arguments[1], "mini"))
        return (int)kb_run_mini_score(&(kb_mini_score){.iterations = 3, .path = arguments[2]});
    return (int)kb_main(count, arguments);
}
