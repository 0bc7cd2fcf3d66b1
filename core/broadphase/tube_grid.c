#include "broadphase/tube_grid.h"

// In mean body sizes. Narrower tubes enter each body more often, and wider ones sweep longer runs.
static const float tube_width = 5.5F;

enum {
    LEAST_MEAN_BODIES = 128 // of a tube, which spreads its fixed costs
};

static const float least_length = 1e-20F; // keeps every scale finite

void kb_add_census(kb_census *total, const kb_census *part) {
    for (int axis = 0; axis < 3; axis++) {
        total->low[axis] = kb_min(total->low[axis], part->low[axis]);
        total->high[axis] = kb_max(total->high[axis], part->high[axis]);
        total->size[axis] += part->size[axis];
    }
    total->count += part->count;
}

uint32_t kb_most_tubes(uint32_t count) {
    return kb_min_u32(count / LEAST_MEAN_BODIES + 1, KB_MOST_TUBES);
}

kb_tube_grid kb_fit_tubes(const kb_census *census) {
    const float most = (float)kb_most_tubes(census->count);
    float origin[3], length[3], widths[3];
    uint32_t along = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float size = kb_clamp(census->size[axis] / (float)census->count, least_length, KB_FARTHEST);
        origin[axis] = (census->low[axis] - size) / 2;
        length[axis] = (census->high[axis] - census->low[axis]) / 2 + size;
        widths[axis] = kb_clamp(length[axis] / size / tube_width, 1, 1e9F);
        along = widths[axis] > widths[along] ? axis : along;
    }
    kb_tube_grid grid = {
        .along = {along, origin[along], KB_LAST_STEP_ALONG / length[along], KB_LAST_STEP_ALONG}};

    // Where that makes too many, both sides give way alike, until one is down to a single tube.
    const uint32_t axes[2] = {(along + 1) % 3, (along + 2) % 3};
    float share = sqrtf(kb_min(most / (widths[axes[0]] * widths[axes[1]]), 1)), room = most;
    for (int side = 0; side < 2; side++) {
        uint32_t axis = axes[side];
        uint32_t tubes = (uint32_t)kb_clamp(widths[axis] * share + 0.5F, 1, room);
        float steps = (float)(tubes << KB_TUBE_STEP_BITS);
        grid.tubes[side] = tubes;
        grid.across[side] = (kb_ruler){axis, origin[axis], steps / length[axis], steps - 1};
        room /= (float)tubes;
    }
    return grid;
}
