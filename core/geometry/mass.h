// The centre of mass and the principal axes of a uniform solid, summed from its pieces.
#pragma once

#include "geometry/doubles.h"
#include "geometry/geometry.h"

// Integrals of 1, p and p·pᵀ over the volume, where p is measured from `origin`. An origin inside
// the solid keeps them exact for one that is far from its user's.
typedef struct kb_mass_sums {
    kb_dvec3 origin;
    double volume;
    kb_dvec3 first;
    kb_dvec3 second[3];
} kb_mass_sums;

// The tetrahedron between the origin and a triangle of a closed surface.
void kb_add_tetrahedron(kb_mass_sums *sums, kb_vec3 a, kb_vec3 b, kb_vec3 c);
void kb_add_part_mass(kb_mass_sums *sums, const kb_placed_form *part);

// Sets the volume, the centre of mass, the principal rotation and the unit inertia.
void kb_finish_mass(const kb_mass_sums *sums, kb_geometry_info *info);

// From the user's frame to the principal frame of `info`.
kb_dvec3 kb_to_principal(const kb_geometry_info *info, kb_vec3 point);
