// Contacts find triangles in the same index as the world's searches, with results of their own.
#include "contacts/store.h"
#include "query/triangle_query.h"

kb_status kb_index_meshes(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    if (contacts->mesh_stamp != world->meshes.stamp)
        kb_raise(contacts, KB_LINKS_STALE);
    if (world->meshes.count == 0)
        return KB_OK;
    kb_index *index;
    KB_TRY(kb_search_meshes(world, &index));
    contacts->triangles = kb_index_triangles(index);
    return KB_OK;
}

kb_status kb_find_near_triangles(kb_world *world, kb_boxes boxes, kb_pairs *near) {
    kb_contacts *contacts = world->contacts;
    *near = (kb_pairs){NULL, 0};
    if (world->meshes.count == 0)
        return KB_OK;
    kb_index *index;
    KB_TRY(kb_search_meshes(world, &index));
    KB_TRY(kb_reserve(&world->runtime, &contacts->dynamic_lows, boxes.count * sizeof(float)));
    float *low = contacts->dynamic_lows.data;
    for (uint32_t i = 0; i < boxes.count; i++)
        low[i] = contacts->bodies.tag[i].dynamic ? boxes.low[0][i] : INFINITY;
    boxes.low[0] = low;
    return kb_index_find_triangles(index, &boxes, near);
}

kb_contact_triangle kb_triangle_of(const kb_contacts *contacts, const kb_link *link) {
    const kb_triangle *triangle = &contacts->triangles[link->other - KB_MAX_ITEMS];
    return (kb_contact_triangle){{triangle->a, triangle->b, triangle->c}, triangle->body};
}
