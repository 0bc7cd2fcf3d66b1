// The driver of tether.h. It gives each run of chunks to the kernel that their flags allow.
#include "springs/tether.h"

static bool is_tethered_only(uint32_t flags) {
    return (flags & (KB_UNFUSED_FLAGS | KB_FLAG_TETHERED)) == KB_FLAG_TETHERED;
}

uint32_t kb_step_fused(kb_isa isa, const kb_dynamics *bodies, const kb_substep *substep,
                       uint32_t begin, uint32_t end) {
    const kb_fused_kernels *kernels = kb_fused_kernels_for(isa);
    KB_ASSERT(begin % KB_CHUNK == 0 && end % KB_CHUNK == 0);
    KB_ASSERT_ALIGNED(bodies->position[0], KB_CACHE_LINE);
    for (uint32_t first = begin, last; first < end; first = last) {
        uint32_t flags = kernels->chunk_flags(bodies->flags + first);
        if (flags & KB_UNFUSED_FLAGS)
            return first;
        bool tethered = flags & KB_FLAG_TETHERED;
        last = first + KB_CHUNK;
        while (tethered && last < kb_min_u32(end, first + KB_MAX_TETHER_RUN) &&
               is_tethered_only(kernels->chunk_flags(bodies->flags + last)))
            last += KB_CHUNK;
        kb_fused_step_fn *step = tethered ? kernels->step_tethered : kernels->step_untethered;
        uint32_t reached = step(bodies, substep, first, last);
        if (reached < last)
            return reached;
    }
    return end;
}
