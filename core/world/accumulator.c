#include "base/base.h"
#include <kinebench/world.h>

kb_accumulator kb_make_accumulator(float dt) {
    return (kb_accumulator){.dt = dt, .time_scale = 1, .max_steps = 8};
}

uint32_t kb_accumulate(kb_accumulator *accumulator, double seconds) {
    if (!accumulator || !(accumulator->dt > 0))
        return 0;
    double dt = accumulator->dt, scaled = seconds * accumulator->time_scale;
    // A clock that jumps back, or gives no number, adds nothing.
    double owed = accumulator->owed + (scaled > 0 && isfinite(scaled) ? scaled : 0);
    accumulator->owed = fmod(owed, dt);
    double steps = round((owed - accumulator->owed) / dt);
    if (!(steps > 0))
        return 0;
    return steps < accumulator->max_steps ? (uint32_t)steps : accumulator->max_steps;
}

float kb_accumulator_blend(const kb_accumulator *accumulator) {
    if (!accumulator || !(accumulator->dt > 0))
        return 0;
    return kb_clamp((float)(accumulator->owed / accumulator->dt), 0, 1);
}
