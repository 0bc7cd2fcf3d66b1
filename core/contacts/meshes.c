// Contacts find triangles in the world's idle index.
#include "contacts/store.h"

kb_status kb_index_meshes(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    if (contacts->mesh_stamp != world->idle_index.meshes.version)
        kb_raise(contacts, KB_LINKS_STALE);
    contacts->index = &world->idle_index;
    return kb_update_idle_index(&world->idle_index, &world->runtime, &world->bodies);
}

kb_status kb_find_near_triangles(kb_world *world, kb_boxes boxes, kb_pairs *near) {
    kb_contacts *contacts = world->contacts;
    const kb_runtime *runtime = &world->runtime;
    *near = (kb_pairs){NULL, 0};
    if (world->idle_index.meshes.instances.count == 0)
        return KB_OK;
    kb_pairs bodies;
    KB_TRY(kb_find_idle_bodies(&contacts->query, runtime, contacts->index, KB_STATIC_BODIES, &boxes,
                               &bodies));
    KB_TRY(KB_RESET(runtime, contacts->near_bodies, bodies.count));
    KB_TRY(KB_RESET(runtime, contacts->near_meshes, bodies.count));
    KB_TRY(kb_reserve(runtime, &contacts->near_boxes, 6 * bodies.count * sizeof(float)));
    float *columns = contacts->near_boxes.data;
    kb_boxes searched = {0};
    for (const kb_pair *pair = bodies.pairs; pair < bodies.pairs + bodies.count; pair++) {
        if (!contacts->bodies.tag[pair->a].dynamic || world->bodies.shape[pair->b] != KB_SHAPE_MESH)
            continue;
        for (size_t axis = 0; axis < 3; axis++) {
            float *low = columns + 2 * axis * bodies.count, *high = low + bodies.count;
            low[searched.count] = boxes.low[axis][pair->a];
            high[searched.count] = boxes.high[axis][pair->a];
            searched.low[axis] = low;
            searched.high[axis] = high;
        }
        KB_PUSH(contacts->near_bodies) = pair->a;
        KB_PUSH(contacts->near_meshes) = pair->b;
        searched.count++;
    }
    return kb_find_triangles(&contacts->query, runtime, contacts->index, &searched,
                             contacts->near_meshes.at, near);
}

kb_contact_triangle kb_triangle_of(const kb_contacts *contacts, const kb_link *link) {
    kb_contact_triangle triangle = {.body = link->b};
    kb_triangle_corners(contacts->index, link->b, link->other - KB_MAX_ITEMS, triangle.corners);
    return triangle;
}
