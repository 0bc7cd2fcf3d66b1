// Fits a grid of tubes to a scene. No answer depends on the fit.
#pragma once

#include "broadphase/tubes.h"

enum {
    KB_MOST_TUBES = 4096
};

static inline kb_census kb_empty_census(void) {
    return (kb_census){.low = {INFINITY, INFINITY, INFINITY},
                       .high = {-INFINITY, -INFINITY, -INFINITY}};
}

void kb_add_census(kb_census *total, const kb_census *part);

// For this many bodies, however they lie.
uint32_t kb_most_tubes(uint32_t count);

// The census must have counted a body.
kb_tube_grid kb_fit_tubes(const kb_census *census);
