// Internal edges, also known as ghost collisions. A floor is made of many tiles or triangles, and a
// contact with the side of the next tile, or the edge of the next triangle, would stop a body that
// slides over it.
//
// Each contact with a static or kinematic solid holds the body outside a plane. A second solid that
// lies wholly behind that plane cannot be reached, so its contact is an internal edge, and is not
// solved. This needs no adjacency, so it also works between separate bodies.
//
// A body keeps a short list of such supporting planes, none of which hides another. Every contact
// is tested against that list alone, so the cost is linear in the number of contacts.
#include "geometry/shapes.h"
#include "narrowphase/narrowphase.h"

#define FLUSH_TOLERANCE 0.001F // metres that a solid may stand above a plane and still be behind it
#define MAX_PLANES 16U

typedef struct plane {
    const kb_contact_pair *pair;
    kb_vec3 out;  // the unit normal, toward the body
    float height; // of the pair's solid along `out`, from the body's centre
} plane;

typedef struct plane_list {
    const kb_narrowphase *narrowphase;
    kb_vec3 centre;    // of the body
    float same_normal; // the squared distance within which two normals count as one
    float tolerance;
    uint32_t count;
    plane planes[MAX_PLANES];
} plane_list;

static float height_along(const plane_list *list, const kb_contact_pair *pair, kb_vec3 direction) {
    const kb_narrowphase *n = list->narrowphase;
    if (pair->triangle != KB_NO_INDEX) {
        kb_vec3 corners[3];
        kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
        float height = -INFINITY;
        for (int i = 0; i < 3; i++)
            height = kb_max(height, kb_dot(kb_sub(corners[i], list->centre), direction));
        return height;
    }
    const kb_collider *b = &n->colliders[pair->b];
    return kb_dot(kb_add(kb_sub(b->position, list->centre), b->displacement), direction) +
           kb_shape_table[n->tags[pair->b].shape].support(b->rotation, b->size, direction);
}

static kb_vec3 outward_normal(const plane_list *list, const kb_contact_pair *pair) {
    return kb_scale(list->narrowphase->manifolds[pair->manifold].normal, -1);
}

static float squared_distance(kb_vec3 a, kb_vec3 b) {
    return kb_dot(kb_sub(a, b), kb_sub(a, b));
}

// Contacts with the same normal do not hide each other: they share the load.
static bool hides(const plane_list *list, const plane *p, const kb_contact_pair *pair,
                  kb_vec3 out) {
    return squared_distance(p->out, out) > list->same_normal &&
           height_along(list, pair, p->out) <= p->height + list->tolerance;
}

static bool is_hidden(const plane_list *list, const kb_contact_pair *pair) {
    kb_vec3 out = outward_normal(list, pair);
    for (uint32_t i = 0; i < list->count; i++)
        if (hides(list, &list->planes[i], pair, out))
            return true;
    return false;
}

static float separation_of(const plane_list *list, const plane *p) {
    return list->narrowphase->manifolds[p->pair->manifold].points[0].separation;
}

// Of two parallel planes the higher is kept, and a full list keeps those nearest to the body.
static void add_plane(plane_list *list, const kb_contact_pair *pair) {
    const float parallel = 1e-7F;
    kb_vec3 out = outward_normal(list, pair);
    plane added = {pair, out, height_along(list, pair, out)};
    for (uint32_t i = 0; i < list->count; i++)
        if (squared_distance(list->planes[i].out, out) <= parallel &&
            list->planes[i].height >= added.height)
            return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        plane old = list->planes[i];
        if (squared_distance(old.out, out) > parallel && !hides(list, &added, old.pair, old.out))
            list->planes[kept++] = old;
    }
    list->count = kept;
    if (kept < MAX_PLANES) {
        list->planes[list->count++] = added;
        return;
    }
    plane *farthest = list->planes;
    for (plane *p = list->planes + 1; p < list->planes + MAX_PLANES; p++)
        farthest = separation_of(list, p) > separation_of(list, farthest) ? p : farthest;
    if (separation_of(list, &added) < separation_of(list, farthest))
        *farthest = added;
}

static bool is_near_static(const kb_narrowphase *n, const kb_contact_pair *pair) {
    return (pair->flags & KB_PAIR_NEAR) && !n->tags[pair->b].dynamic;
}

void kb_mark_internal_edges(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    uint32_t body = pairs.begin->a;
    plane_list list;
    list.narrowphase = narrowphase;
    list.centre = narrowphase->colliders[body].position;
    list.same_normal = kb_shape_table[narrowphase->tags[body].shape].round ? 1e-7F : 1e-3F;
    list.tolerance = FLUSH_TOLERANCE + 3e-7F * kb_magnitude(list.centre);
    list.count = 0;
    for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if (is_near_static(narrowphase, pair) && !is_hidden(&list, pair))
            add_plane(&list, pair);
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        pair->flags &= (uint8_t)~KB_PAIR_INTERNAL_EDGE;
        if (is_near_static(narrowphase, pair) && is_hidden(&list, pair))
            pair->flags |= KB_PAIR_INTERNAL_EDGE;
    }
}
