// Each function holds a different piece of assembly, which is only a comment. The compiler must
// assume that it does something, so it keeps the calls, and keeps the functions apart.
#include "workloads/markers.h"

#define MARK(text) __asm__ volatile("/* " text " */" ::: "memory")

__attribute__((noinline)) void kb_profile_begin(void) {
    MARK("begin");
}

__attribute__((noinline)) void kb_profile_end(void) {
    MARK("end");
}

__attribute__((noinline)) kb_status kb_profile_region(const kb_workload *workload, void *state,
                                                      uint32_t part) {
    kb_status status = workload->run(state, part);
    MARK("no tail call, so that this frame stays on the stack");
    return status;
}
