// The one integrator: semi-implicit (symplectic) Euler. Velocities take the forces first, and
// positions then take the new velocities. It works on kb_dynamics columns, so the same kernels move
// free bodies in place and the bodies of an island in their copy.
//
// A body that is asleep, static, or stepped by its island is left as it is. A SIMD kernel works out
// a term only if some lane has its flag, and applies it only in those lanes, so a body's bits never
// depend on its neighbours.
//
// A body in the store on which no torque, chain or damping acts turns freely. Its rotation does not
// depend on its substeps, so these kernels leave it to free_rotation.h.
#pragma once

#include "geometry/inertia.h"
#include "stores/dynamics.h"

// The most that half the angle of one substep may be about an axis, which keeps its square finite.
// The cap on angular speed stays under it, so only an overflow in a contact reaches it.
#define KB_MAX_HALF_ANGLE 1e12F

// A body that turns by less than twice this in a substep, in radians, gets no gyroscopic torque.
// Its effect would be lost in rounding.
#define KB_LEAST_GYROSCOPIC_TURN 1e-7F

// Damping at the rate c follows v' = a − c·v. Over a substep, with x = c·h, the exact solution is
//
//     v ← v · e^−x + a·h · (1 − e^−x) / x
//
// The series of e^x, cut after its cube, is 1 + x·q with q = 1 + x/2 + x²/6. That makes the update
// (v + a·h·q) / (1 + x·q), which is stable for any x, and has the exact terminal velocity a / c.
#define KB_MAX_DAMPING_EXPONENT 1e6F // x, so that its cube is finite
#define KB_LEAST_DAMPED_SPEED 1e-12F // less becomes 0, before its square is a denormal

// `begin` and `end` are multiples of the ISA's lanes.
typedef void kb_integrate_fn(const kb_dynamics *bodies, const kb_substep *substep, uint32_t begin,
                             uint32_t end);

typedef struct kb_integrator_kernels {
    // Adds gravity, the tether, forces, torques and the chains' forces, and the gyroscopic torque.
    // Damps the velocities, and clears those that are locked. Caps the speed and the angular speed.
    kb_integrate_fn *integrate_velocities;
    // Moves and turns the bodies, and applies their tethers' max_length.
    kb_integrate_fn *integrate_positions;
    // After the last substep, for bodies in the store: sets KB_FLAG_ESCAPED and KB_FLAG_FAR.
    kb_integrate_fn *flag_positions;
} kb_integrator_kernels;

KB_DECLARE_KERNELS(kb_integrator_kernels)

// For a dynamic body. Torques are rare, so every ISA uses this scalar code.
static inline void kb_add_angular_impulse(const kb_dynamics *bodies, uint32_t body,
                                          kb_vec3 impulse) {
    kb_inverse_inertia inverse = kb_world_inverse_inertia(kb_get3(bodies->inverse_inertia, body),
                                                          kb_get4(bodies->rotation, body),
                                                          kb_locked_axes(bodies->flags[body]));
    kb_vec3 sum =
        kb_add(kb_get3(bodies->angular_velocity, body), kb_over_inertia(inverse, impulse));
    kb_put3(bodies->angular_velocity, body, kb_make_finite(sum));
    bodies->flags[body] |= KB_FLAG_ROTATING;
}

// A moved body turns in every substep if it has KB_FLAG_ROTATING and any of these flags. Only an
// island's copy has an `origin`, and there every rotating body does.
static inline uint32_t kb_substep_turning_flags(const kb_dynamics *bodies) {
    return bodies->origin[0] ? KB_FLAG_ROTATING
                             : KB_FLAG_TORQUED | KB_FLAG_CHAINED | KB_FLAG_ANGULAR_DAMPING;
}

static inline void kb_flag_position(const kb_dynamics *bodies, const kb_substep *substep,
                                    uint32_t body) {
    kb_vec3 position = kb_get3(bodies->position, body);
    if (kb_is_far(position)) {
        bodies->flags[body] |= KB_FLAG_FAR;
    } else if (bodies->flags[body] & KB_FLAG_FAR) {
        bodies->flags[body] &= ~(uint32_t)KB_FLAG_FAR;
        kb_put3(bodies->residual, body, kb_v3(0, 0, 0));
    }
    if (kb_magnitude(position) > KB_MAX_COORDINATE) {
        bodies->flags[body] |= KB_FLAG_ESCAPED;
        kb_report_removal(substep);
    }
}
