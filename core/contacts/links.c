// Links are made again only when some body has left its fat box. The old and the new list are both
// sorted, so one merge hands each lasting link its manifold, which stays where it is in a pool.
#include "contacts/store.h"

#include <string.h>

// The offset of every manifold, in floats, must fit 31 bits.
#define MAX_LINKS (INT32_MAX / KB_FLOATS_IN(kb_manifold))
#define BODIES_PER_MERGE 1024U

typedef struct findings {
    kb_pairs pairs;
    kb_pairs triangles;
} findings;

static kb_status search(kb_world *world, findings *found) {
    kb_contacts *contacts = world->contacts;
    const kb_contact_columns *c = &contacts->bodies;
    if (!contacts->broadphase)
        KB_TRY(kb_broadphase_create(&world->runtime, &contacts->broadphase));
    kb_boxes boxes = {contacts->body_count,
                      {c->low[0], c->low[1], c->low[2]},
                      {c->high[0], c->high[1], c->high[2]}};
    KB_TRY(kb_broadphase_find_box_pairs(contacts->broadphase, &boxes, &found->pairs));
    return kb_find_near_triangles(world, boxes, &found->triangles);
}

// Sets where each body's links begin, and returns how many links there are.
static size_t count_links(const kb_contacts *contacts, const findings *found, uint32_t *starts) {
    const kb_body_tag *tags = contacts->bodies.tag;
    memset(starts, 0, contacts->body_count * sizeof *starts);
    for (size_t i = 0; i < found->pairs.count; i++) {
        kb_pair pair = found->pairs.pairs[i];
        uint32_t a = tags[pair.a].dynamic ? pair.a : pair.b;
        starts[a] += tags[a].dynamic;
    }
    for (size_t i = 0; i < found->triangles.count; i++)
        starts[contacts->near_bodies.at[found->triangles.pairs[i].a]]++;
    size_t total = 0;
    for (uint32_t i = 0, bodies = contacts->body_count; i < bodies; i++) {
        uint32_t count = starts[i];
        starts[i] = (uint32_t)total;
        total += count;
    }
    return total;
}

// Leaves each cursor at the end of its body's links.
static void list_links(const kb_contacts *contacts, const findings *found, uint32_t *cursors,
                       kb_link *links) {
    const kb_body_tag *tags = contacts->bodies.tag;
    for (size_t i = 0; i < found->pairs.count; i++) {
        kb_pair pair = found->pairs.pairs[i];
        uint32_t a = tags[pair.a].dynamic ? pair.a : pair.b, b = pair.a + pair.b - a;
        if (tags[a].dynamic)
            links[cursors[a]++] = (kb_link){a, b, b, KB_NO_INDEX, KB_LINK_NEW, 0};
    }
    for (size_t i = 0; i < found->triangles.count; i++) {
        kb_pair pair = found->triangles.pairs[i];
        uint32_t a = contacts->near_bodies.at[pair.a], b = contacts->near_meshes.at[pair.a];
        links[cursors[a]++] = (kb_link){a, b, KB_MAX_ITEMS + pair.b, KB_NO_INDEX, KB_LINK_NEW, 0};
    }
}

static bool is_replaced(const kb_contacts *contacts, const kb_link *link) {
    const kb_body_tag *tags = contacts->bodies.tag;
    return ((tags[link->a].flags | tags[link->b].flags) & KB_REPLACED) != 0;
}

static bool was_touching(const kb_contacts *contacts, uint32_t a, uint32_t b) {
    kb_link_range old = kb_links_of(contacts, a, a + 1);
    for (const kb_link *link = old.begin; link < old.end; link++)
        if (link->b == b && (link->flags & KB_LINK_TOUCHING))
            return true;
    return false;
}

// Two bodies go on touching when one reaches the other's next triangle, or when a change of type
// makes their link change hands.
static void inherit_touch(kb_contacts *contacts, kb_link *link) {
    if (contacts->link_count == 0 || is_replaced(contacts, link))
        return;
    if (kb_is_triangle(link) ? was_touching(contacts, link->a, link->b)
                             : was_touching(contacts, link->b, link->a))
        link->flags |= KB_LINK_TOUCHING;
}

__extension__ typedef unsigned __int128 link_key;

static link_key key_of(const kb_link *link) {
    uint64_t mesh = kb_is_triangle(link) ? link->b + 1 : 0;
    return (link_key)link->a << 64 | mesh << 32 | link->other;
}

// The old links are still in `contacts`. Which manifold a new link gets depends on the order of the
// jobs, but no result does.
typedef struct merge {
    kb_contacts *contacts;
    kb_link *links;
    const uint32_t *ends;
    bool same_meshes;
    atomic_uint free_count, taken;
} merge;

static kb_link_range new_links_of(const merge *m, uint32_t begin, uint32_t end) {
    return (kb_link_range){m->links + (begin ? m->ends[begin - 1] : 0),
                           m->links + m->ends[end - 1]};
}

// Adds the places of the old links that end to the list of free manifolds.
static void keep_lasting(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    merge *m = context;
    const kb_contacts *contacts = m->contacts;
    uint32_t *free_list = contacts->free_manifolds.data;
    kb_link_range old = kb_links_of(contacts, begin, end), now = new_links_of(m, begin, end);
    for (const kb_link *link = old.begin; link < old.end; link++) {
        while (now.begin < now.end && key_of(now.begin) < key_of(link))
            now.begin++;
        if (now.begin < now.end && key_of(now.begin) == key_of(link) &&
            !is_replaced(contacts, link) && (m->same_meshes || !kb_is_triangle(link)))
            *now.begin++ = *link;
        else
            free_list[atomic_fetch_add(&m->free_count, 1)] =
                (uint32_t)(link - (const kb_link *)contacts->links.data);
    }
}

// Turns those places into their manifolds, and wakes what has lost a contact.
static void end_links(kb_contacts *contacts, uint32_t begin, uint32_t end) {
    uint32_t *free_list = contacts->free_manifolds.data;
    for (uint32_t i = begin; i < end; i++) {
        const kb_link *link = (const kb_link *)contacts->links.data + free_list[i];
        free_list[i] = link->manifold;
        if (link->flags & KB_LINK_SOLVED) {
            kb_wake_body(contacts, link->a);
            kb_wake_body(contacts, link->b);
        }
    }
}

static void give_manifolds(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    merge *m = context;
    kb_contacts *contacts = m->contacts;
    const uint32_t *free_list = contacts->free_manifolds.data;
    uint32_t free_count = m->free_count;
    kb_link_range now = new_links_of(m, begin, end);
    for (kb_link *link = now.begin; link < now.end; link++) {
        if (link->manifold == KB_NO_INDEX || kb_is_triangle(link))
            inherit_touch(contacts, link);
        if (link->manifold != KB_NO_INDEX)
            continue;
        uint32_t turn = atomic_fetch_add(&m->taken, 1);
        link->manifold = turn < free_count ? free_list[free_count - 1 - turn]
                                           : contacts->manifold_count + turn - free_count;
        *kb_manifold_of(contacts, link) = (kb_manifold){0};
    }
}

static void merge_links(kb_world *world, kb_link *links, const uint32_t *ends) {
    kb_contacts *contacts = world->contacts;
    uint32_t spare = contacts->manifold_count - contacts->link_count;
    merge m = {contacts, links, ends, contacts->mesh_stamp == world->idle_index.meshes.version,
               spare,    0};
    kb_run(&world->runtime, contacts->body_count, BODIES_PER_MERGE, keep_lasting, &m);
    end_links(contacts, spare, m.free_count);
    kb_run(&world->runtime, contacts->body_count, BODIES_PER_MERGE, give_manifolds, &m);
    if (m.taken > 0 || m.free_count > spare)
        kb_raise(contacts, KB_PLAN_STALE);
}

kb_status kb_update_links(kb_world *world) {
    kb_contacts *contacts = world->contacts;
    const kb_runtime *runtime = &world->runtime;
    if (!kb_is_pending(contacts, KB_LINKS_STALE) || contacts->body_count == 0)
        return KB_OK;
    findings found;
    KB_TRY(search(world, &found));
    KB_TRY(kb_reserve(runtime, &contacts->next_ends, contacts->body_count * sizeof(uint32_t)));
    uint32_t *ends = contacts->next_ends.data;
    size_t total = count_links(contacts, &found, ends);
    if (total > MAX_LINKS)
        return KB_OVER_LIMIT;
    uint32_t count = (uint32_t)total, pool = kb_max_u32(count, contacts->manifold_count);
    KB_TRY(kb_grow(runtime, &contacts->links, count * sizeof(kb_link)));
    KB_TRY(kb_reserve(runtime, &contacts->next_links, count * sizeof(kb_link)));
    KB_TRY(kb_grow(runtime, &contacts->manifolds, pool * sizeof(kb_manifold)));
    KB_TRY(kb_grow(runtime, &contacts->free_manifolds, pool * sizeof(uint32_t)));

    kb_buffer next = contacts->next_links;
    list_links(contacts, &found, ends, next.data);
    merge_links(world, next.data, ends);

    contacts->next_links = contacts->links;
    contacts->links = next;
    contacts->link_count = count;
    contacts->manifold_count = pool;
    contacts->mesh_stamp = world->idle_index.meshes.version;
    memcpy(contacts->bodies.links_end, ends, contacts->body_count * sizeof *ends);
    kb_body_tag *tags = contacts->bodies.tag;
    for (uint32_t i = 0, bodies = contacts->body_count; i < bodies; i++)
        tags[i].flags &= (uint8_t)~KB_REPLACED;
    kb_lower(contacts, KB_LINKS_STALE);
    return KB_OK;
}
