// Makes a compound: its parts, moved into the principal frame of the whole.
#include "geometry/mass.h"
#include "geometry/shapes.h"

static kb_status sum_parts(const kb_convex *parts, uint32_t count, kb_mass_sums *sums) {
    for (uint32_t i = 0; i < count; i++) {
        kb_placed_form part;
        KB_TRY(kb_place_convex(&parts[i], &part));
        if (!(kb_least_of(part.form.size) > 0))
            return KB_INVALID_ARGUMENT;
        if (i == 0)
            sums->origin = kb_widen(part.pose.position);
        kb_add_part_mass(sums, &part);
    }
    return KB_OK;
}

static void add_part(kb_geometry *compound, const kb_convex *convex, kb_placed_form *part) {
    (void)kb_place_convex(convex, part); // it has been checked
    kb_retain_geometry(part->form.geometry);
    kb_quat to_principal = kb_conjugate(compound->info.principal_rotation);
    part->pose = (kb_pose){kb_narrow(kb_to_principal(&compound->info, part->pose.position)),
                           kb_quat_normalize(kb_quat_multiply(to_principal, part->pose.rotation))};

    const kb_shape_class *shape = &kb_shape_table[part->form.shape];
    kb_vec3 centre = part->pose.position;
    kb_extent extent = shape->extent(&part->form, part->pose.rotation);
    compound->size = kb_highest(compound->size, kb_highest(kb_abs(kb_add(centre, extent.low)),
                                                           kb_abs(kb_add(centre, extent.high))));
    compound->radius = kb_max(compound->radius, kb_length(centre) + shape->radius(&part->form));
    compound->inner_radius = kb_min(compound->inner_radius, shape->inner_radius(&part->form));
}

static kb_status create(const kb_runtime *given, const kb_convex *parts, uint32_t count,
                        kb_geometry **made) {
    if (made)
        *made = NULL;
    if (!made || !parts || count == 0)
        return KB_INVALID_ARGUMENT;
    if (count > KB_MAX_PARTS)
        return KB_OVER_LIMIT;
    kb_runtime runtime;
    kb_mass_sums sums = {0};
    KB_TRY(kb_resolve_runtime(given, &runtime));
    KB_TRY(sum_parts(parts, count, &sums));
    kb_geometry *compound = kb_allocate_geometry(
        &runtime, sizeof *compound + count * (sizeof(kb_placed_form) + sizeof *parts));
    if (!compound)
        return KB_OUT_OF_MEMORY;

    kb_placed_form *placed = (kb_placed_form *)(compound + 1);
    kb_convex *copies = (kb_convex *)(placed + count);
    compound->info =
        (kb_geometry_info){.shape = KB_SHAPE_COMPOUND, .parts = copies, .part_count = count};
    kb_finish_mass(&sums, &compound->info);
    compound->parts = placed;
    compound->inner_radius = FLT_MAX;
    for (uint32_t i = 0; i < count; i++) {
        add_part(compound, &parts[i], &placed[i]);
        copies[i] = parts[i];
        copies[i].hull = placed[i].form.geometry;
    }
    *made = compound;
    return KB_OK;
}

kb_status kb_compound_create(const kb_runtime *runtime, const kb_convex *parts, uint32_t count,
                             kb_geometry **compound) {
    KB_RETURN_IN_IEEE_MODE(create(runtime, parts, count, compound));
}
