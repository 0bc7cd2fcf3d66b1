// Shape sweeps for any mesh, generated or from a file, and their checks by brute force.
#pragma once

#include <kinebench/sweeps.h>

#define KB_WORKLOAD_SWEEPS 16384

// Spheres and upright capsules in turn. Each starts near a surface, clear of the mesh if there is
// room, and goes 2 m in a uniform direction, without slop. On a mesh whose diagonal is under 10 m,
// all lengths shrink in proportion. `epsilon` gets a length that is over any rounding error.
KB_API kb_status kb_generate_mesh_sweeps(kb_sweep *sweeps, const kb_mesh *mesh, uint64_t seed,
                                         float *epsilon);

// The next two are for such sweeps, and use doubles and none of the core's code.

// From the shape, when it has gone `distance`, to one triangle. It is negative if they overlap.
KB_API double kb_sweep_separation(const kb_mesh *mesh, uint32_t triangle, const kb_sweep *sweep,
                                  double distance);

// How far the shape goes until it touches the mesh, with `growth` added to its radius. It is
// infinite if that is beyond the range.
KB_API double kb_brute_force_sweep(const kb_mesh *mesh, const kb_sweep *sweep, double growth);
