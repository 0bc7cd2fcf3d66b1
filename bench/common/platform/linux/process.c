// What has to be settled for the whole process before any work starts.
#include "common/platform/platform.h"

#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

// Google Benchmark takes its flags from the environment in its constructors, and prints when it
// dislikes a value. Only this list runs before those. It is too early for unsetenv.
static void hide_benchmark_variables(int count, char **arguments, char **variables) {
    (void)count;
    (void)arguments;
    static char hidden[] = "KINEBENCH_HIDDEN=";
    for (; *variables; variables++)
        if (!strncmp(*variables, "BENCHMARK_", strlen("BENCHMARK_")) ||
            !strncmp(*variables, "V=", strlen("V=")))
            *variables = hidden;
}

#ifdef __GLIBC__ // no other C library passes the arguments
__attribute__((used, section(".preinit_array")))
#else
__attribute__((unused))
#endif
static void (*const before_constructors)(int, char **, char **) = hide_benchmark_variables;

void kb_prepare_process(void) {
#ifdef M_ARENA_MAX
    // glibc reserves 64 MiB of addresses for the heap of each thread that allocates. Under a limit
    // on addresses, those heaps would take the room that the budget counts on.
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
}
