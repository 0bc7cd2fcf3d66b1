// A geometry's references, and the forms of users' convex shapes.
#include "geometry/geometry.h"

kb_convex kb_default_convex(void) {
    return (kb_convex){.shape = KB_SHAPE_SPHERE,
                       .radius = 0.5F,
                       .half_height = 0.5F,
                       .half_extents = {0.5F, 0.5F, 0.5F},
                       .rotation = kb_no_rotation()};
}

kb_geometry *kb_allocate_geometry(const kb_runtime *runtime, size_t bytes) {
    kb_geometry *geometry = kb_allocate(runtime, bytes);
    if (geometry) {
        geometry->allocator = runtime->allocator;
        geometry->bytes = bytes;
        atomic_init(&geometry->references, 1);
    }
    return geometry;
}

// The count is all of a geometry that ever changes.
void kb_retain_geometry(const kb_geometry *geometry) {
    if (geometry)
        atomic_fetch_add_explicit(&((kb_geometry *)geometry)->references, 1, memory_order_relaxed);
}

// A compound's hulls have no parts, so this recurses only once.
// NOLINTNEXTLINE(misc-no-recursion)
void kb_drop_geometry(const kb_geometry *geometry) {
    kb_geometry *own = (kb_geometry *)geometry;
    if (!own || atomic_fetch_sub_explicit(&own->references, 1, memory_order_acq_rel) > 1)
        return;
    for (uint32_t i = 0; i < own->info.part_count; i++)
        kb_drop_geometry(own->parts[i].form.geometry);
    kb_release(&(kb_runtime){.allocator = own->allocator}, own, own->bytes);
}

void kb_geometry_release(kb_geometry *geometry) {
    kb_drop_geometry(geometry);
}

kb_status kb_geometry_get_info(const kb_geometry *geometry, kb_geometry_info *info) {
    if (!geometry || !info)
        return KB_INVALID_ARGUMENT;
    *info = geometry->info;
    return KB_OK;
}

kb_status kb_make_form(const kb_convex *convex, kb_form *form) {
    float radius = convex->radius;
    *form = (kb_form){{radius, radius, radius}, convex->shape, NULL};
    switch (convex->shape) {
    case KB_SHAPE_SPHERE:
        break;
    case KB_SHAPE_BOX:
        form->size = convex->half_extents;
        break;
    case KB_SHAPE_CAPSULE:
        if (!kb_is_amount(convex->half_height))
            return KB_INVALID_ARGUMENT;
        form->size.y += convex->half_height;
        break;
    case KB_SHAPE_HULL:
    case KB_SHAPE_COMPOUND:
        if (!convex->hull || convex->hull->info.shape != convex->shape)
            return KB_INVALID_ARGUMENT;
        *form = (kb_form){convex->hull->size, convex->shape, convex->hull};
        break;
    default:
        return KB_INVALID_ARGUMENT;
    }
    kb_vec3 size = form->size;
    return size.x >= 0 && size.y >= 0 && size.z >= 0 ? kb_check_point(size) : KB_INVALID_ARGUMENT;
}

kb_status kb_place_convex(const kb_convex *convex, kb_placed_form *placed) {
    if (convex->shape == KB_SHAPE_COMPOUND || !kb_is_rotation(convex->rotation))
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_make_form(convex, &placed->form));
    placed->pose = kb_principal_pose(
        placed->form.geometry, (kb_pose){convex->position, kb_quat_normalize(convex->rotation)});
    return kb_check_point(convex->position);
}
