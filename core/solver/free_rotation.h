// A whole step of rotation for the bodies that turn freely: those in no island, on which no torque,
// chain or damping acts. Nothing else in a step depends on how they turn, so it need not be in
// substeps, and the tether kernel need not know of it.
//
// It uses the formulas of rotation_scalar.h, as the integrator does. An anisotropic body turns by
// the mean of its old and new angular velocities, which is accurate to second order. That turn is
// then corrected, so that the angular momentum keeps its direction in the world.
#pragma once

#include "stores/dynamics.h"

// A body that turns by more than this in a step, in radians, does so in substeps after all.
#define KB_MAX_WHOLE_TURN 1.0F
#define KB_MAX_WHOLE_ANISOTROPIC_TURN 0.5F

// A body turns freely if (flags & KB_FREE_ROTATION_MASK) == KB_FREE_ROTATION.
enum {
    KB_FREE_ROTATION = KB_FLAG_AWAKE | KB_FLAG_ROTATING,
    KB_FREE_ROTATION_MASK = KB_FREE_ROTATION | KB_FLAG_IN_ISLAND | KB_FLAG_TORQUED |
                            KB_FLAG_CHAINED | KB_FLAG_ANGULAR_DAMPING,
};

typedef struct kb_free_rotation_kernels {
    // For whole chunks of the body store.
    void (*turn_freely)(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                        uint32_t end);
} kb_free_rotation_kernels;

KB_DECLARE_KERNELS(kb_free_rotation_kernels)
