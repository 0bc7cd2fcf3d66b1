// Gathers out-of-date links into batches of one kind for the kernels, then decides which to solve.
#include "contacts/store.h"

#define FLUSH_TOLERANCE 0.001F // metres by which a solid may stand proud and still count as buried

static kb_pair_kind kind_of(const kb_body_tag *tags, const kb_link *link) {
    int first = tags[link->a].shape == KB_SHAPE_BOX ? KB_BOX_SPHERE : KB_SPHERE_SPHERE;
    return (kb_pair_kind)(first + tags[link->b].shape - KB_SHAPE_SPHERE);
}

static bool is_outdated(const kb_body_tag *tags, const kb_link *link) {
    return (link->flags & KB_LINK_NEW) || ((tags[link->a].flags | tags[link->b].flags) & KB_MOVED);
}

// Two planar bodies cannot part along z, even if that is the shortest way. Where they share a plane
// and their boxes are square to it, those count as too deep for any normal to point that way.
static float stretch_of(const kb_contact_columns *bodies, const kb_link *link) {
    if (!bodies->tag[link->a].planar || !bodies->tag[link->b].planar)
        return 0;
    const kb_collider *a = &bodies->collider[link->a], *b = &bodies->collider[link->b];
    bool square = true;
    for (int side = 0; side < 2; side++) {
        kb_quat q = (side ? b : a)->rotation;
        square &=
            bodies->tag[side ? link->b : link->a].shape != KB_SHAPE_BOX || (q.x == 0 && q.y == 0);
    }
    bool level = fabsf(a->position.z - b->position.z) <= kb_min(a->size.z, b->size.z);
    return square && level ? kb_length(a->size) + kb_length(b->size) : 0;
}

static void put_pair(const kb_contacts *contacts, const kb_link *link, kb_contact_batch *batch,
                     uint32_t lane) {
    batch->a[lane] = link->a * KB_FLOATS_IN(kb_collider);
    batch->b[lane] = link->b * KB_FLOATS_IN(kb_collider);
    batch->manifold[lane] = link->manifold * KB_FLOATS_IN(kb_manifold);
    batch->stretch[lane] = stretch_of(&contacts->bodies, link);
    if (!kb_is_triangle(link))
        return;
    kb_contact_triangle triangle = kb_triangle_of(contacts, link);
    for (int i = 0; i < 3; i++) {
        batch->corners[i][0][lane] = triangle.corners[i].x;
        batch->corners[i][1][lane] = triangle.corners[i].y;
        batch->corners[i][2][lane] = triangle.corners[i].z;
    }
}

static void collide(const kb_world *world, kb_pair_kind kind, kb_link *const *links,
                    uint32_t count) {
    const kb_contacts *contacts = world->contacts;
    if (count == 0)
        return;
    kb_contact_batch batch;
    batch.count = count;
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the first `count` links are set
        put_pair(contacts, links[lane < count ? lane : 0], &batch, lane);
    kb_contact_kernels_for(world->runtime.isa)
        ->collide[kind](contacts->bodies.collider, &batch, contacts->manifolds.data);
    for (uint32_t lane = 0; lane < count; lane++) {
        bool near = kb_manifold_of(contacts, links[lane])->points[0].gap < KB_APART;
        links[lane]->flags =
            (uint8_t)((links[lane]->flags & ~KB_LINK_NEAR) | (near ? KB_LINK_NEAR : 0));
    }
}

static void collide_outdated(const kb_world *world, kb_link_range links) {
    const kb_body_tag *tags = world->contacts->bodies.tag;
    kb_link *waiting[KB_PAIR_KINDS][KB_BLOCK];
    uint32_t counts[KB_PAIR_KINDS] = {0};
    for (kb_link *link = links.begin; link < links.end; link++) {
        if (!is_outdated(tags, link))
            continue;
        kb_pair_kind kind = kind_of(tags, link);
        waiting[kind][counts[kind]++] = link;
        if (counts[kind] == KB_BLOCK) {
            collide(world, kind, waiting[kind], KB_BLOCK);
            counts[kind] = 0;
        }
    }
    for (int kind = 0; kind < KB_PAIR_KINDS; kind++)
        collide(world, (kb_pair_kind)kind, waiting[kind], counts[kind]);
}

// How far the link's solid reaches along a direction, measured from body a.
static float reach_along(const kb_contacts *contacts, const kb_link *link, kb_vec3 direction) {
    kb_vec3 origin = contacts->bodies.collider[link->a].position;
    if (kb_is_triangle(link)) {
        kb_contact_triangle triangle = kb_triangle_of(contacts, link);
        float reach = -INFINITY;
        for (int i = 0; i < 3; i++)
            reach = kb_max(reach, kb_dot(kb_sub(triangle.corners[i], origin), direction));
        return reach;
    }
    const kb_collider *b = &contacts->bodies.collider[link->b];
    float reach = kb_dot(kb_add(kb_sub(b->position, origin), b->travel), direction);
    if (contacts->bodies.tag[link->b].shape == KB_SHAPE_SPHERE)
        return reach + b->size.x;
    return reach + kb_dot(kb_abs(kb_to_local(kb_quat_axes(b->rotation), direction)), b->size);
}

static bool is_near_wall(const kb_contacts *contacts, const kb_link *link) {
    return (link->flags & KB_LINK_NEAR) && !contacts->bodies.tag[link->b].dynamic;
}

// Whether another of the body's links, without any of the flags `unless`, holds it outside a plane
// that has this link's whole solid behind it. If the normals agree, both share the load instead.
static bool is_covered(const kb_contacts *contacts, kb_link_range links, const kb_link *link,
                       uint8_t unless) {
    kb_vec3 normal = kb_manifold_of(contacts, link)->normal;
    float agreement = contacts->bodies.tag[link->a].shape == KB_SHAPE_BOX ? 1e-3F : 1e-7F;
    float tolerance =
        FLUSH_TOLERANCE + 3e-7F * kb_magnitude(contacts->bodies.collider[link->a].position);
    for (const kb_link *cover = links.begin; cover < links.end; cover++) {
        if (!is_near_wall(contacts, cover) || (cover->flags & unless))
            continue;
        kb_vec3 out = kb_scale(kb_manifold_of(contacts, cover)->normal, -1);
        kb_vec3 difference = kb_add(normal, out);
        if (kb_dot(difference, difference) > agreement &&
            reach_along(contacts, link, out) <= reach_along(contacts, cover, out) + tolerance)
            return true;
    }
    return false;
}

// The side of the next floor block, or the edge of the next triangle, would stop a sliding body.
// The second round restores whatever was covered only by links that are buried themselves.
static void bury_links(const kb_contacts *contacts, kb_link_range links) {
    for (kb_link *link = links.begin; link < links.end; link++) {
        link->flags &= (uint8_t)~KB_LINK_BURIED;
        if (is_near_wall(contacts, link) && is_covered(contacts, links, link, 0))
            link->flags |= KB_LINK_BURIED;
    }
    for (kb_link *link = links.begin; link < links.end; link++)
        if ((link->flags & KB_LINK_BURIED) && !is_covered(contacts, links, link, KB_LINK_BURIED))
            link->flags &= (uint8_t)~KB_LINK_BURIED;
}

// Returns whether the link joins or leaves those that are solved, or those that may be landing.
static bool review_link(const kb_contacts *contacts, kb_link *link) {
    uint8_t old = link->flags, flags = old & (KB_LINK_NEAR | KB_LINK_BURIED | KB_LINK_LOST);
    if (old & KB_LINK_TOUCHING)
        flags |= KB_LINK_TOUCHED;
    if ((old & KB_LINK_NEAR) && !(old & KB_LINK_BURIED)) {
        flags |= KB_LINK_SOLVED | (old & KB_LINK_TOUCHING);
    } else if (old & KB_LINK_SOLVED) {
        kb_manifold *manifold = kb_manifold_of(contacts, link);
        for (uint32_t i = 0; i < KB_POINTS; i++)
            manifold->impulses[i] = 0;
        manifold->friction_impulse = kb_v3(0, 0, 0);
        manifold->twist_impulse = 0;
        flags |= KB_LINK_LOST;
    }
    link->flags = flags;
    return ((old ^ flags) & (KB_LINK_SOLVED | (kb_is_triangle(link) ? KB_LINK_TOUCHED : 0))) != 0;
}

static void update_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_world *world = context;
    kb_contacts *contacts = world->contacts;
    const kb_body_tag *tags = contacts->bodies.tag;
    bool changed = false;
    collide_outdated(world, kb_links_of(contacts, begin, end));
    for (uint32_t body = begin; body < end; body++) {
        kb_link_range links = kb_links_of(contacts, body, body + 1);
        bool walls_changed = false;
        for (const kb_link *link = links.begin; link < links.end; link++)
            walls_changed |= (link->flags & KB_LINK_BURIED) ||
                             (!tags[link->b].dynamic && is_outdated(tags, link));
        if (walls_changed)
            bury_links(contacts, links);
        for (kb_link *link = links.begin; link < links.end; link++) {
            changed |= review_link(contacts, link);
            // Other jobs are reading the body's tag, so the plan does the waking.
            if ((link->flags & KB_LINK_SOLVED) && (tags[link->b].flags & KB_DISTURBS)) {
                contacts->bodies.start[body].rest_time = 0;
                changed |= (tags[body].flags & KB_RESTED) != 0;
            }
        }
    }
    kb_raise(contacts, changed ? KB_PLAN_STALE : 0);
}

void kb_update_manifolds(kb_world *world) {
    if (world->contacts->link_count)
        kb_run(&world->runtime, world->contacts->body_count, KB_BODIES_PER_JOB, update_range,
               world);
}
