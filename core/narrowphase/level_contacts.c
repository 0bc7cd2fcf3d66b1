// Contact reduction across manifolds. A body that lies flat on a fine mesh, or on many of its own
// parts, has a manifold for each triangle or part. A few at the rim hold it as well as all of them
// do. They also fit in the colours that the solver relaxes many times; among hundreds, the first
// to be solved would take the whole landing, tip the body and throw it sideways.
#include "narrowphase/narrowphase.h"

#define RIM_DIRECTIONS (KB_MOST_LEVEL_CONTACTS - 1) // the deepest pair is kept too
#define LEVEL_TOLERANCE 0.002F                      // metres
#define SAME_NORMAL 0.9999F                         // a cosine

// Six directions in a plane, 60° apart. They are off its axes, so that no side of a square is a
// tie.
static const float rim_directions[RIM_DIRECTIONS][2] = {{0.966F, 0.259F},   {0.259F, 0.966F},
                                                        {-0.707F, 0.707F},  {-0.966F, -0.259F},
                                                        {-0.259F, -0.966F}, {0.707F, -0.707F}};

static bool is_solved(const kb_contact_pair *pair) {
    return (pair->flags & (KB_PAIR_NEAR | KB_PAIR_INTERNAL_EDGE)) == KB_PAIR_NEAR;
}

// Whether the pair has the normal of the deepest one, and is about as deep.
static bool is_level(const kb_narrowphase *n, const kb_contact_pair *pair,
                     const kb_manifold *deepest) {
    if (!is_solved(pair))
        return false;
    const kb_manifold *manifold = &n->manifolds[pair->manifold];
    return kb_dot(manifold->normal, deepest->normal) > SAME_NORMAL &&
           manifold->points[0].separation < deepest->points[0].separation + LEVEL_TOLERANCE;
}

// The level pair whose point lies farthest along a direction.
static kb_contact_pair *farthest_along(const kb_narrowphase *n, kb_pair_range pairs,
                                       const kb_manifold *deepest, kb_vec3 direction) {
    kb_contact_pair *farthest = NULL;
    float most = -INFINITY, level = deepest->points[0].separation + LEVEL_TOLERANCE;
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!is_level(n, pair, deepest))
            continue;
        for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
            const struct kb_manifold_point *point = &n->manifolds[pair->manifold].points[i];
            if (point->separation < level && kb_dot(point->at, direction) > most) {
                most = kb_dot(point->at, direction);
                farthest = pair;
            }
        }
    }
    return farthest;
}

// The pairs are those of two bodies.
static void reduce(const kb_narrowphase *n, kb_pair_range pairs) {
    kb_contact_pair *kept[KB_MOST_LEVEL_CONTACTS] = {NULL};
    const kb_manifold *deepest = NULL;
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        const kb_manifold *manifold = is_solved(pair) ? &n->manifolds[pair->manifold] : NULL;
        if (manifold &&
            (!deepest || manifold->points[0].separation < deepest->points[0].separation)) {
            deepest = manifold;
            kept[RIM_DIRECTIONS] = pair;
        }
    }
    uint32_t level = 0;
    for (const kb_contact_pair *pair = pairs.begin; deepest && pair < pairs.end; pair++)
        level += is_level(n, pair, deepest);
    if (level <= KB_MOST_LEVEL_CONTACTS)
        return;
    kb_vec3 helper = fabsf(deepest->normal.x) < 0.6F ? kb_v3(1, 0, 0) : kb_v3(0, 1, 0);
    kb_vec3 u = kb_normalize(kb_cross(deepest->normal, helper)), v = kb_cross(deepest->normal, u);
    for (int i = 0; i < RIM_DIRECTIONS; i++)
        kept[i] = farthest_along(
            n, pairs, deepest,
            kb_add_scaled(kb_scale(u, rim_directions[i][0]), v, rim_directions[i][1]));
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        pair->flags |= is_level(n, pair, deepest) ? KB_PAIR_INTERNAL_EDGE : 0;
    for (int i = 0; i < KB_MOST_LEVEL_CONTACTS; i++)
        if (kept[i])
            kept[i]->flags &= (uint8_t)~KB_PAIR_INTERNAL_EDGE;
}

void kb_reduce_level_contacts(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    if (kb_shape_table[narrowphase->tags[pairs.begin->a].shape].round) // it lies on one point
        return;
    while (pairs.end - pairs.begin > KB_MOST_LEVEL_CONTACTS) {
        kb_contact_pair *end = pairs.begin + 1;
        while (end < pairs.end && end->b == pairs.begin->b)
            end++;
        if (end - pairs.begin > KB_MOST_LEVEL_CONTACTS &&
            !narrowphase->tags[pairs.begin->b].dynamic)
            reduce(narrowphase, (kb_pair_range){pairs.begin, end});
        pairs.begin = end;
    }
}
