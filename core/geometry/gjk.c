// Overlap tests on single solids, for callers that have too few pairs to fill a batch.
#include "geometry/gjk.h"

enum {
    PAIRS_PER_CALL = 16
};

static bool any_touches(kb_isa isa, const kb_core_pair *pairs, uint32_t count) {
    kb_core_touch touches[PAIRS_PER_CALL];
    kb_gjk_kernels_for(isa)->cast(pairs, count, true, touches);
    bool touch = false;
    for (uint32_t i = 0; i < count; i++)
        touch |= touches[i].distance < INFINITY;
    return touch;
}

bool kb_solid_touches_core(kb_isa isa, const kb_placed_form *solid, const kb_core *core) {
    const kb_axes axes = kb_quat_axes(solid->pose.rotation);
    kb_core_pair pairs[PAIRS_PER_CALL];
    uint32_t count = 0;
    for (uint32_t part = 0; part < kb_part_count(&solid->form); part++) {
        kb_core_pair *pair = &pairs[count];
        *pair = (kb_core_pair){kb_core_of_part(&solid->form, part, solid->pose.position, axes),
                               .still = *core};
        count += core->is_triangle || kb_cores_may_touch(&pair->moving, pair->direction, core);
        if (count == PAIRS_PER_CALL && any_touches(isa, pairs, count))
            return true;
        count %= PAIRS_PER_CALL;
    }
    return count > 0 && any_touches(isa, pairs, count);
}

bool kb_solids_touch(kb_isa isa, const kb_placed_form *a, const kb_placed_form *b) {
    const kb_axes axes = kb_quat_axes(b->pose.rotation);
    for (uint32_t part = 0; part < kb_part_count(&b->form); part++) {
        const kb_core core = kb_core_of_part(&b->form, part, b->pose.position, axes);
        if (kb_solid_touches_core(isa, a, &core))
            return true;
    }
    return false;
}
