// Lists the contacts that began in a step.
#include "contacts/store.h"

// Two bodies begin to touch once, however many triangles of a mesh are involved.
static bool begins(const kb_contacts *contacts, const kb_link *link) {
    if ((link->flags & (KB_LINK_SOLVED | KB_LINK_TOUCHING | KB_LINK_TOUCHED)) !=
        (KB_LINK_SOLVED | KB_LINK_TOUCHING))
        return false;
    kb_link_range links = kb_links_of(contacts, link->a, link->a + 1);
    for (const kb_link *other = links.begin; kb_is_triangle(link) && other < links.end; other++)
        if (other->b == link->b &&
            (other->flags & (KB_LINK_TOUCHED | (other < link ? KB_LINK_TOUCHING : 0))))
            return false;
    return true;
}

static kb_contact_event event_of(const kb_contacts *contacts, const kb_link *link) {
    const kb_contact_body *a = &contacts->bodies.start[link->a],
                          *b = &contacts->bodies.start[link->b];
    const kb_manifold *manifold = kb_manifold_of(contacts, link);
    // The manifold is for the moment when the two meet, which may be some way into the step.
    const kb_collider *collider = &contacts->bodies.collider[link->a];
    kb_vec3 closing = kb_sub(collider->travel, contacts->bodies.collider[link->b].travel);
    float closed = kb_dot(closing, manifold->normal), gap = manifold->points[0].gap;
    float share = gap <= 0 ? 0 : gap < closed ? gap / closed : 1;
    kb_vec3 centre = kb_add_scaled(collider->position, collider->travel, share);
    return (kb_contact_event){.a = {link->a, a->generation},
                              .b = {link->b, b->generation},
                              .point = kb_add(centre, manifold->points[0].at),
                              .normal = manifold->normal,
                              .speed = kb_length(kb_sub(a->motion.velocity, b->motion.velocity))};
}

void kb_collect_events(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    if (!kb_is_pending(contacts, KB_CONTACTS_BEGAN))
        return;
    kb_lower(contacts, KB_CONTACTS_BEGAN);
    kb_contact_event *events = contacts->events.data;
    kb_link_range links = kb_links_of(contacts, 0, contacts->body_count);
    for (const kb_link *link = links.begin; link < links.end; link++)
        if (begins(contacts, link))
            events[contacts->event_count++] = event_of(contacts, link);
}

kb_contact_events kb_world_contact_events(const kb_world *world) {
    if (!world)
        return (kb_contact_events){NULL, 0};
    return (kb_contact_events){world->contacts->events.data, world->contacts->event_count};
}
