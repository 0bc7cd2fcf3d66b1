// The integrals over a tetrahedron are those of Kallay, "Computing the Moment of Inertia of a
// Solid Defined by a Triangle Mesh", 2006. Jacobi rotations find the axes.
#include "geometry/mass.h"

#include "geometry/shapes.h"

#define JACOBI_SWEEPS 12
#define LEAST_PRODUCT 1e-7 // of the two moments: a product of inertia below it is rounding error
#define LEAST_MOMENT 1e-30 // keeps the inverse of a speck's inertia finite

static const kb_dvec3 unit_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static void add_outer_product(kb_dvec3 rows[3], kb_dvec3 v, double weight) {
    rows[0] = kb_dadd(rows[0], kb_dscale(v, v.x * weight));
    rows[1] = kb_dadd(rows[1], kb_dscale(v, v.y * weight));
    rows[2] = kb_dadd(rows[2], kb_dscale(v, v.z * weight));
}

void kb_add_tetrahedron(kb_mass_sums *sums, kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    kb_dvec3 p[4] = {kb_dsub(kb_widen(a), sums->origin), kb_dsub(kb_widen(b), sums->origin),
                     kb_dsub(kb_widen(c), sums->origin)};
    p[3] = kb_dadd(kb_dadd(p[0], p[1]), p[2]);
    double volume = kb_ddot(p[0], kb_dcross(p[1], p[2])) / 6;
    sums->volume += volume;
    sums->first = kb_dadd(sums->first, kb_dscale(p[3], volume / 4));
    for (int i = 0; i < 4; i++)
        add_outer_product(sums->second, p[i], volume / 20);
}

void kb_add_part_mass(kb_mass_sums *sums, const kb_placed_form *part) {
    const kb_shape_class *shape = &kb_shape_table[part->form.shape];
    double volume = shape->volume(&part->form);
    kb_dvec3 centre = kb_dsub(kb_widen(part->pose.position), sums->origin);
    sums->volume += volume;
    sums->first = kb_dadd(sums->first, kb_dscale(centre, volume));
    add_outer_product(sums->second, centre, volume);

    kb_dvec3 inertia = kb_widen(shape->unit_inertia(&part->form));
    double half_trace = (inertia.x + inertia.y + inertia.z) / 2;
    kb_quat q = part->pose.rotation;
    for (int i = 0; i < 3; i++)
        add_outer_product(sums->second, kb_drotate((kb_dvec3){q.x, q.y, q.z}, q.w, unit_axes[i]),
                          volume * (half_trace - kb_ddot(inertia, unit_axes[i])));
}

// aᵀ·M·b
static double product(const kb_dvec3 rows[3], kb_dvec3 a, kb_dvec3 b) {
    return kb_ddot(a, (kb_dvec3){kb_ddot(rows[0], b), kb_ddot(rows[1], b), kb_ddot(rows[2], b)});
}

// Each rotation is the smallest that clears one product of inertia, so a solid that is already on
// its principal axes keeps them.
static kb_quat find_principal_rotation(const kb_dvec3 covariance[3]) {
    kb_dvec3 axis = {0, 0, 0};
    double w = 1;
    for (int i = 0; i < 3 * JACOBI_SWEEPS; i++) {
        kb_dvec3 u = kb_drotate(axis, w, unit_axes[(i + 1) % 3]);
        kb_dvec3 v = kb_drotate(axis, w, unit_axes[(i + 2) % 3]);
        double uu = product(covariance, u, u), vv = product(covariance, v, v);
        double uv = product(covariance, u, v);
        if (fabs(uv) <= LEAST_PRODUCT * fabs(uu + vv))
            continue;
        double cot_2a = (uu - vv) / (2 * uv);
        double tan_a = (cot_2a < 0 ? -1 : 1) / (fabs(cot_2a) + sqrt(cot_2a * cot_2a + 1));
        kb_dvec3 turn = kb_dscale(unit_axes[i % 3], tan_a / (1 + sqrt(1 + tan_a * tan_a)));
        double turned_w = w - kb_ddot(axis, turn);
        axis = kb_dadd(kb_dadd(axis, kb_dscale(turn, w)), kb_dcross(axis, turn));
        w = turned_w;
    }
    double length = sqrt(kb_ddot(axis, axis) + w * w);
    kb_vec3 imaginary = kb_narrow(kb_dscale(axis, 1 / length));
    return (kb_quat){imaginary.x, imaginary.y, imaginary.z, (float)(w / length)};
}

void kb_finish_mass(const kb_mass_sums *sums, kb_geometry_info *info) {
    kb_dvec3 centre = kb_dscale(sums->first, 1 / sums->volume), covariance[3];
    for (int i = 0; i < 3; i++)
        covariance[i] = kb_dscale(sums->second[i], 1 / sums->volume);
    add_outer_product(covariance, centre, -1);
    kb_quat q = find_principal_rotation(covariance);
    double spread[3];
    for (int i = 0; i < 3; i++) {
        kb_dvec3 axis = kb_drotate((kb_dvec3){q.x, q.y, q.z}, q.w, unit_axes[i]);
        spread[i] = fmax(product(covariance, axis, axis), LEAST_MOMENT);
    }
    info->volume = (float)sums->volume;
    // The centre of a symmetric shape must come out as 0, or a rope that is tied there would turn
    // it.
    centre = kb_dadd(sums->origin, centre);
    bool centred = kb_ddot(centre, centre) < 1e-24 * (spread[0] + spread[1] + spread[2]);
    info->centre_of_mass = centred ? kb_v3(0, 0, 0) : kb_narrow(centre);
    info->principal_rotation = q;
    info->unit_inertia =
        kb_narrow((kb_dvec3){spread[1] + spread[2], spread[0] + spread[2], spread[0] + spread[1]});
}

kb_dvec3 kb_to_principal(const kb_geometry_info *info, kb_vec3 point) {
    kb_quat q = info->principal_rotation;
    return kb_drotate((kb_dvec3){q.x, q.y, q.z}, -q.w,
                      kb_dsub(kb_widen(point), kb_widen(info->centre_of_mass)));
}
