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
#define SHORT_LIST 4U
#define PAIRS_AT_A_TIME 64U

// A contact with a static or kinematic solid, and the plane that it holds the body outside of.
typedef struct plane {
    kb_vec3 out;  // the unit normal, toward the body
    float height; // of the solid along `out`, from the body's centre; set when it is listed
    bool is_triangle;
    kb_vec3 corners[3]; // of that triangle, from the body's centre
    const kb_contact_pair *pair;
} plane;

typedef struct plane_list {
    const kb_narrowphase *narrowphase;
    kb_vec3 centre;       // of the body
    float same_normal;    // the squared distance within which two normals count as one
    float similar_normal; // likewise; see hides
    float tolerance;
    uint32_t count;
    plane planes[MAX_PLANES + 1]; // the one after the last is the contact that is being tested
} plane_list;

static inline void load_plane(const plane_list *list, const kb_contact_pair *pair, plane *p) {
    const kb_narrowphase *n = list->narrowphase;
    p->pair = pair;
    p->out = kb_scale(n->manifolds[pair->manifold].normal, -1);
    p->is_triangle = n->tags[pair->b].shape == KB_SHAPE_MESH;
    if (!p->is_triangle)
        return;
    kb_vec3 corners[3];
    kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
    for (int i = 0; i < 3; i++)
        p->corners[i] = kb_sub(corners[i], list->centre);
}

static float solid_height(const plane_list *list, const kb_contact_pair *pair, kb_vec3 direction) {
    kb_collider b = kb_part_collider(list->narrowphase, pair->b, pair->part_b);
    kb_form form = kb_part_form(list->narrowphase, pair->b, pair->part_b);
    return kb_dot(kb_add(kb_sub(b.position, list->centre), b.displacement), direction) +
           kb_shape_table[form.shape].support(&form, b.rotation, direction);
}

static inline float height_along(const plane_list *list, const plane *p, kb_vec3 direction) {
    if (!p->is_triangle)
        return solid_height(list, p->pair, direction);
    return kb_max(kb_max(kb_dot(p->corners[0], direction), kb_dot(p->corners[1], direction)),
                  kb_dot(p->corners[2], direction));
}

static inline float normal_difference(const plane *a, const plane *b) {
    return kb_dot(kb_sub(a->out, b->out), kb_sub(a->out, b->out));
}

// Contacts with the same normal do not hide each other: they share the load. A box can tip over
// the solid that holds it, so a lower solid with a similar normal is not hidden from it either.
// On rough ground no test here is predictable, so they are joined without branches.
static inline bool hides(const plane_list *list, const plane *p, const plane *other) {
    float difference = normal_difference(p, other);
    if (!other->is_triangle && difference <= list->same_normal)
        return false;
    float above = height_along(list, other, p->out) - p->height;
    return (difference > list->same_normal) & (above <= list->tolerance) &
           ((above >= -list->tolerance) | (difference > list->similar_normal));
}

// Only a long list, as on a fine mesh, is worth leaving early.
static inline bool is_hidden(const plane_list *list, const plane *other) {
    bool hidden = false;
    for (uint32_t i = 0; (i < list->count) & !(hidden & (i >= SHORT_LIST)); i++)
        hidden |= hides(list, &list->planes[i], other);
    return hidden;
}

static float separation_of(const plane_list *list, const plane *p) {
    return list->narrowphase->manifolds[p->pair->manifold].points[0].separation;
}

// Of two parallel planes the higher is kept, and a full list keeps those nearest to the body.
// Returns whether the list has simply grown by this plane.
static inline bool add_plane(plane_list *list) {
    plane *added = &list->planes[list->count];
    const float parallel = 1e-7F;
    added->height = height_along(list, added, added->out);
    for (uint32_t i = 0; i < list->count; i++)
        if (normal_difference(&list->planes[i], added) <= parallel &&
            list->planes[i].height >= added->height)
            return false;
    uint32_t kept = 0, count = list->count;
    for (uint32_t i = 0; i < count; i++) {
        const plane *old = &list->planes[i];
        bool differs = normal_difference(old, added) > parallel, hidden = hides(list, added, old);
        if (kept != i)
            list->planes[kept] = *old;
        kept += differs & !hidden;
    }
    list->count = kept;
    if (kept < MAX_PLANES) {
        if (kept != count)
            list->planes[kept] = *added;
        list->count++;
        return kept == count;
    }
    plane *farthest = list->planes;
    for (plane *p = list->planes + 1; p < list->planes + MAX_PLANES; p++)
        farthest = separation_of(list, p) > separation_of(list, farthest) ? p : farthest;
    if (separation_of(list, added) < separation_of(list, farthest))
        *farthest = *added;
    return false;
}

// Marks each pair of a part by the list as it is then, and if `adds`, lists it unless it is hidden.
// Returns whether the finished list would give the same marks.
static inline bool mark_pairs(plane_list *list, kb_pair_range pairs, bool adds) {
    const kb_collider_tag *tags = list->narrowphase->tags;
    const uint32_t part = pairs.begin->part_a;
    bool final = true;
    while (pairs.begin < pairs.end) {
        // Which pairs count is unpredictable, so they are first listed without a branch.
        kb_contact_pair *near[PAIRS_AT_A_TIME];
        uint32_t count = 0;
        for (; pairs.begin < pairs.end && count < PAIRS_AT_A_TIME; pairs.begin++) {
            kb_contact_pair *pair = near[count] = pairs.begin;
            const uint32_t own = pair->part_a == part;
            pair->flags &= (uint8_t) ~(own * KB_PAIR_INTERNAL_EDGE);
            count += own & (pair->flags / KB_PAIR_NEAR) & !tags[pair->b].dynamic;
        }
        for (uint32_t i = 0; i < count; i++) {
            load_plane(list, near[i], &list->planes[list->count]);
            bool hidden = is_hidden(list, &list->planes[list->count]);
            near[i]->flags |= hidden ? KB_PAIR_INTERNAL_EDGE : 0;
            if (adds && !hidden)
                final &= add_plane(list);
        }
    }
    return final;
}

// The range starts with a pair of the part, and may hold those of other parts.
static void mark_for_part(const kb_narrowphase *n, kb_pair_range pairs) {
    uint32_t body = pairs.begin->a, part = pairs.begin->part_a;
    plane_list list;
    list.narrowphase = n;
    list.centre = n->colliders[body].position;
    bool round = kb_shape_table[kb_part_form(n, body, part).shape].round;
    list.same_normal = round ? 1e-7F : 1e-3F;
    list.similar_normal = round ? 0 : 0.3F;
    list.tolerance = FLUSH_TOLERANCE + 3e-7F * kb_magnitude(list.centre);
    list.count = 0;
    if (!mark_pairs(&list, pairs, true))
        mark_pairs(&list, pairs, false);
}

// A plane holds only the part that touches it. Another part of a compound may hang below it.
void kb_mark_internal_edges(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    if (narrowphase->tags[pairs.begin->a].shape != KB_SHAPE_COMPOUND) {
        mark_for_part(narrowphase, pairs);
        return;
    }
    kb_pair_range parts[KB_MAX_PARTS] = {0};
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        kb_pair_range *own = &parts[pair->part_a];
        *own = (kb_pair_range){own->begin ? own->begin : pair, pair + 1};
    }
    for (uint32_t i = 0; i < narrowphase->geometry[pairs.begin->a]->info.part_count; i++)
        if (parts[i].begin)
            mark_for_part(narrowphase, parts[i]);
}

static bool is_near_any(const kb_vec3 *normals, uint32_t count, kb_vec3 normal, float cosine) {
    for (uint32_t i = 0; i < count; i++)
        if (kb_dot(normals[i], normal) > cosine)
            return true;
    return false;
}

// A face's extended plane (see prefer_face) is right only if the face continues a surface that the
// body meets first. A bullet that flies at the corner of a wall has no such surface, and must hit
// the wall. The surfaces are taken from the body's plain contacts, one for each direction.
void kb_confirm_extensions(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    const float same_surface = 0.99F, continues = 0.7F; // cosines
    kb_vec3 normals[MAX_PLANES];
    uint32_t count = 0;
    for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end && count < MAX_PLANES;
         pair++) {
        if ((pair->flags & (KB_PAIR_NEAR | KB_PAIR_EXTENDED)) != KB_PAIR_NEAR)
            continue;
        kb_vec3 normal = narrowphase->manifolds[pair->manifold].normal;
        if (!is_near_any(normals, count, normal, same_surface))
            normals[count++] = normal;
    }
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if ((pair->flags & KB_PAIR_EXTENDED) &&
            is_near_any(normals, count, narrowphase->manifolds[pair->manifold].normal, continues))
            pair->flags &= (uint8_t)~KB_PAIR_EXTENDED;
}
