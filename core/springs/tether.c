// The driver of tether.h.
#include "springs/tether.h"

// Under a tiny cap, the squares in the bound on speed would underflow.
static bool allows_simple_loop(const kb_substep *substep) {
    return substep->fall.x == 0 && substep->fall.z == 0 && substep->max_speed >= 1;
}

void kb_step_fused(kb_isa isa, const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                   uint32_t end, kb_fused_run *run) {
    const kb_fused_kernels *kernels = kb_fused_kernels_for(isa);
    KB_ASSERT(begin % KB_CHUNK == 0 && end % KB_CHUNK == 0 && end - begin <= KB_MAX_TETHER_RUN);
    KB_ASSERT_ALIGNED(bodies->position[0], KB_CACHE_LINE);
    for (int loop = 0; loop < KB_LOOP_COUNT; loop++)
        run->lists[loop].count = 0;
    kernels->sort_vectors(bodies, begin, end, run);

    kb_vector_list *simple = &run->lists[KB_LOOP_SIMPLE], *mixed = &run->lists[KB_LOOP_MIXED];
    if (!allows_simple_loop(substep))
        for (uint32_t i = 0; i < simple->count; i++)
            kb_list_vector(mixed, simple->first[i]);
    else if (simple->count > 0)
        kernels->step[KB_LOOP_SIMPLE](bodies, substep, simple, mixed);
    for (int loop = KB_LOOP_MIXED; loop < KB_LOOP_STAGES; loop++)
        if (run->lists[loop].count > 0)
            kernels->step[loop](bodies, substep, &run->lists[loop], &run->lists[KB_LOOP_STAGES]);
}
