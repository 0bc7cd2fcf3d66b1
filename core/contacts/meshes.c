// Contacts keep an index of their own over the world's meshes, so that a step never disturbs the
// results of a search.
#include "contacts/store.h"
#include "overlap/triangle_query.h"

struct kb_mesh_finder {
    kb_index *index;
    const kb_triangle *triangles;
    uint64_t stamp;  // of the meshes in the index, or 0
    kb_buffer boxes; // the low x of each fat box, or infinity for a body that is not dynamic
};

kb_status kb_index_meshes(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    if (contacts->mesh_stamp != world->meshes.stamp)
        kb_raise(contacts, KB_LINKS_STALE);
    if (world->meshes.count == 0)
        return KB_OK;
    if (!contacts->mesh_finder)
        contacts->mesh_finder = kb_allocate(&world->runtime, sizeof(kb_mesh_finder));
    kb_mesh_finder *finder = contacts->mesh_finder;
    if (!finder)
        return KB_OUT_OF_MEMORY;
    if (finder->stamp == world->meshes.stamp)
        return KB_OK;
    finder->stamp = 0;
    if (!finder->index)
        KB_TRY(kb_index_create(&world->runtime, &finder->index));
    KB_TRY(kb_index_set_meshes(finder->index, world->meshes.placed, world->meshes.count));
    finder->triangles = kb_index_triangles(finder->index);
    finder->stamp = world->meshes.stamp;
    return KB_OK;
}

kb_status kb_find_near_triangles(kb_world *world, kb_boxes boxes, kb_pairs *near) {
    *near = (kb_pairs){NULL, 0};
    if (world->meshes.count == 0)
        return KB_OK;
    kb_mesh_finder *finder = world->contacts->mesh_finder;
    KB_TRY(kb_reserve(&world->runtime, &finder->boxes, boxes.count * sizeof(float)));
    float *low = finder->boxes.data;
    for (uint32_t i = 0; i < boxes.count; i++)
        low[i] = world->contacts->bodies.tag[i].dynamic ? boxes.low[0][i] : INFINITY;
    boxes.low[0] = low;
    return kb_index_find_triangles(finder->index, &boxes, near);
}

kb_contact_triangle kb_triangle_of(const kb_contacts *contacts, const kb_link *link) {
    const kb_triangle *triangle = &contacts->mesh_finder->triangles[link->other - KB_MAX_ITEMS];
    return (kb_contact_triangle){{triangle->a, triangle->b, triangle->c}, triangle->body};
}

void kb_forget_meshes(kb_mesh_finder *finder) {
    if (finder)
        finder->stamp = 0;
}

void kb_free_mesh_finder(const kb_runtime *runtime, kb_mesh_finder *finder) {
    if (!finder)
        return;
    kb_index_destroy(finder->index);
    kb_free_buffer(runtime, &finder->boxes);
    kb_release(runtime, finder, sizeof *finder);
}
