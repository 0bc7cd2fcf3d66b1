// The contacts' life, and the order of their work in a step. store.h has a map of the files.
#include "contacts/store.h"

#include <string.h>

const kb_column kb_contact_layout[] = {
    KB_COLUMN(kb_contact_columns, collider, kb_collider),
    KB_COLUMN(kb_contact_columns, start, kb_contact_body),
    KB_COLUMN(kb_contact_columns, tag, kb_body_tag),
    KB_COLUMNS(kb_contact_columns, low, float, 3),
    KB_COLUMNS(kb_contact_columns, high, float, 3),
    KB_COLUMN(kb_contact_columns, links_end, uint32_t),
    {0},
};

kb_status kb_contacts_create(const kb_runtime *runtime, kb_contacts **contacts) {
    *contacts = kb_allocate(runtime, sizeof **contacts);
    return *contacts ? KB_OK : KB_OUT_OF_MEMORY;
}

void kb_contacts_destroy(const kb_runtime *runtime, kb_contacts *contacts) {
    if (!contacts)
        return;
    kb_plan *plan = &contacts->plan;
    kb_buffer *buffers[] = {&contacts->links,     &contacts->manifolds,  &contacts->free_manifolds,
                            &contacts->events,    &contacts->next_links, &contacts->next_ends,
                            &plan->nodes,         &plan->groups,         &plan->slots,
                            &plan->blocks,        &plan->shared,         &plan->batches,
                            &contacts->near_boxes};
    for (size_t i = 0; i < sizeof buffers / sizeof(kb_buffer *); i++)
        kb_free_buffer(runtime, buffers[i]);
    kb_table_free(runtime, &contacts->bodies.table);
    KB_FREE_ARRAY(runtime, contacts->near_bodies);
    KB_FREE_ARRAY(runtime, contacts->near_meshes);
    kb_free_aabb_query(&contacts->query, runtime);
    kb_broadphase_destroy(contacts->broadphase);
    kb_release(runtime, contacts, sizeof *contacts);
}

void kb_contacts_clear(kb_contacts *contacts) {
    if (contacts->bodies.table.block)
        memset(contacts->bodies.table.block, 0, contacts->bodies.table.size);
    contacts->body_count = contacts->link_count = contacts->manifold_count = 0;
    contacts->event_count = 0;
    contacts->mesh_stamp = 0;
    contacts->info = (kb_contact_info){0};
    kb_raise(contacts, KB_LINKS_STALE | KB_PLAN_STALE);
}

static kb_status copy_buffer(const kb_runtime *runtime, kb_buffer *to, const kb_buffer *from,
                             size_t size) {
    if (!from->data)
        return KB_OK;
    KB_TRY(kb_reserve(runtime, to, size));
    memcpy(to->data, from->data, size);
    return KB_OK;
}

kb_status kb_contacts_copy(const kb_runtime *runtime, kb_contacts *to, const kb_contacts *from) {
    KB_TRY(kb_table_copy(runtime, &to->bodies.table, &from->bodies.table, kb_contact_layout,
                         from->body_count));
    KB_TRY(copy_buffer(runtime, &to->links, &from->links, from->link_count * sizeof(kb_link)));
    KB_TRY(copy_buffer(runtime, &to->manifolds, &from->manifolds,
                       from->manifold_count * sizeof(kb_manifold)));
    KB_TRY(copy_buffer(runtime, &to->free_manifolds, &from->free_manifolds,
                       (from->manifold_count - from->link_count) * sizeof(uint32_t)));
    KB_TRY(copy_buffer(runtime, &to->events, &from->events,
                       from->event_count * sizeof(kb_contact_event)));
    to->body_count = from->body_count;
    to->link_count = from->link_count;
    to->manifold_count = from->manifold_count;
    to->event_count = from->event_count;
    to->mesh_stamp = from->mesh_stamp;
    to->info = from->info;
    kb_lower(to, ~0U);
    kb_raise(to, KB_PLAN_STALE | (kb_is_pending(from, KB_LINKS_STALE) ? KB_LINKS_STALE : 0));
    return KB_OK;
}

uint64_t kb_contacts_checksum(const kb_contacts *contacts, uint64_t checksum) {
    const kb_link *links = contacts->links.data;
    for (uint32_t i = 0; i < contacts->link_count; i++) {
        if (!(links[i].flags & KB_LINK_SOLVED))
            continue;
        uint32_t names[] = {links[i].a, links[i].other, links[i].flags & KB_LINK_TOUCHING};
        checksum = kb_checksum(checksum, names, sizeof names);
        checksum = kb_checksum(checksum, kb_manifold_of(contacts, &links[i]), sizeof(kb_manifold));
    }
    return checksum;
}

static kb_status find_links(kb_world *world) {
    KB_TRY(kb_index_meshes(world));
    KB_TRY(kb_note_bodies(world));
    return kb_update_links(world);
}

kb_status kb_begin_contacts(kb_world *world, uint32_t substeps, uint32_t worker) {
    world->contacts->substeps = substeps;
    world->contacts->speed_cap = kb_speed_cap(world);
    world->contacts->event_count = 0;
    kb_status status;
    KB_IN_PHASE(world, KB_PHASE_BROADPHASE, worker, status = find_links(world));
    KB_TRY(status);
    KB_IN_PHASE(world, KB_PHASE_NARROW, worker, kb_update_manifolds(world));
    KB_IN_PHASE(world, KB_PHASE_ISLANDS, worker, status = kb_update_plan(world));
    return status;
}

bool kb_contacts_share_substeps(const kb_world *world) {
    return world->contacts->plan.roped;
}

kb_status kb_end_contacts(kb_world *world, atomic_bool *casualties) {
    kb_collect_events(world);
    kb_settle_bodies(world);
    kb_status status = kb_update_links(world);
    kb_stop_at_walls(world);
    if (kb_is_pending(world->contacts, KB_BODY_ESCAPED))
        atomic_store_explicit(casualties, true, memory_order_relaxed);
    kb_lower(world->contacts, KB_BODY_ESCAPED);
    return status;
}

bool kb_is_asleep(const kb_world *world, uint32_t body) {
    const kb_contacts *contacts = world->contacts;
    return body < contacts->body_count && (contacts->bodies.tag[body].flags & KB_ASLEEP) &&
           !kb_has_changed(world, body);
}

kb_status kb_world_get_contact_info(const kb_world *world, kb_contact_info *info) {
    if (!world || !info)
        return KB_INVALID_ARGUMENT;
    *info = world->contacts->info;
    info->pairs = world->contacts->link_count;
    return KB_OK;
}
