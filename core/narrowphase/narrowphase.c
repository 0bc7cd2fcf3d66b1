// Gathers the pairs whose manifolds are out of date into blocks for the kernels, and then decides
// which pairs the solver gets.
#include "narrowphase/narrowphase.h"

// By the shapes of a and b. Body a is dynamic, so it is never a mesh.
static const uint8_t pair_kinds[KB_SHAPE_MESH][KB_SHAPE_MESH + 1] = {
    [KB_SHAPE_SPHERE] = {[KB_SHAPE_SPHERE] = KB_SPHERE_SPHERE,
                         [KB_SHAPE_BOX] = KB_SPHERE_BOX,
                         [KB_SHAPE_MESH] = KB_SPHERE_TRIANGLE},
    [KB_SHAPE_BOX] = {[KB_SHAPE_SPHERE] = KB_BOX_SPHERE,
                      [KB_SHAPE_BOX] = KB_BOX_BOX,
                      [KB_SHAPE_MESH] = KB_BOX_TRIANGLE},
};

static bool is_outdated(const kb_collider_tag *tags, const kb_contact_pair *pair) {
    return (pair->flags & KB_PAIR_NEW) ||
           ((tags[pair->a].flags | tags[pair->b].flags) & KB_COLLIDER_MOVED);
}

static bool is_square_to_plane(const kb_narrowphase *n, uint32_t body) {
    kb_quat q = n->colliders[body].rotation;
    return n->tags[body].shape != KB_SHAPE_BOX || (q.x == 0 && q.y == 0);
}

// Two planar bodies cannot part along z, even if that is the shortest way. If they share a plane
// and are square to it, their boxes are treated as so deep that no normal points along z.
static float extra_depth_of(const kb_narrowphase *n, const kb_contact_pair *pair) {
    if (!n->tags[pair->a].planar || !n->tags[pair->b].planar)
        return 0;
    const kb_collider *a = &n->colliders[pair->a], *b = &n->colliders[pair->b];
    bool square = is_square_to_plane(n, pair->a) && is_square_to_plane(n, pair->b);
    bool level = fabsf(a->position.z - b->position.z) <= kb_min(a->size.z, b->size.z);
    return square && level ? kb_length(a->size) + kb_length(b->size) : 0;
}

static void put_pair(const kb_narrowphase *n, const kb_contact_pair *pair, kb_pair_block *block,
                     uint32_t lane) {
    block->a[lane] = pair->a * KB_FLOATS_IN(kb_collider);
    block->b[lane] = pair->b * KB_FLOATS_IN(kb_collider);
    block->manifold[lane] = pair->manifold * KB_FLOATS_IN(kb_manifold);
    block->extra_depth[lane] = extra_depth_of(n, pair);
    if (pair->triangle == KB_NO_INDEX)
        return;
    kb_vec3 corners[3];
    kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
    for (int i = 0; i < 3; i++) {
        block->corners[i][0][lane] = corners[i].x;
        block->corners[i][1][lane] = corners[i].y;
        block->corners[i][2][lane] = corners[i].z;
    }
}

static void collide(const kb_narrowphase *n, kb_pair_kind kind, kb_contact_pair *const *pairs,
                    uint32_t count) {
    if (count == 0)
        return;
    kb_pair_block block;
    block.count = count;
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the first `count` pairs are set
        put_pair(n, pairs[lane < count ? lane : 0], &block, lane);
    kb_narrowphase_kernels_for(n->isa)->collide[kind](n->colliders, &block, n->manifolds);
    for (uint32_t lane = 0; lane < count; lane++) {
        kb_contact_pair *pair = pairs[lane];
        bool near = n->manifolds[pair->manifold].points[0].separation < KB_NO_POINT;
        pair->flags = (uint8_t)((pair->flags & ~KB_PAIR_NEAR) | (near ? KB_PAIR_NEAR : 0));
    }
}

static void collide_outdated(const kb_narrowphase *n, kb_pair_range pairs) {
    const kb_collider_tag *tags = n->tags;
    kb_contact_pair *waiting[KB_PAIR_KINDS][KB_BLOCK];
    uint32_t counts[KB_PAIR_KINDS] = {0};
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!is_outdated(tags, pair))
            continue;
        kb_pair_kind kind = (kb_pair_kind)pair_kinds[tags[pair->a].shape][tags[pair->b].shape];
        waiting[kind][counts[kind]++] = pair;
        if (counts[kind] == KB_BLOCK) {
            collide(n, kind, waiting[kind], KB_BLOCK);
            counts[kind] = 0;
        }
    }
    for (int kind = 0; kind < KB_PAIR_KINDS; kind++)
        collide(n, (kb_pair_kind)kind, waiting[kind], counts[kind]);
}

// Only a body with several static neighbours can meet an internal edge.
static bool needs_internal_edges(const kb_collider_tag *tags, kb_pair_range pairs) {
    uint32_t neighbours = 0;
    bool outdated = false, marked = false;
    for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (tags[pair->b].dynamic)
            continue;
        neighbours += (pair->flags & KB_PAIR_NEAR) != 0;
        outdated |= is_outdated(tags, pair);
        marked |= (pair->flags & KB_PAIR_INTERNAL_EDGE) != 0;
    }
    return marked || (outdated && neighbours > 1);
}

// Starts the pair's flags for this step. Returns whether the change matters to the solver's plan.
static bool update_flags(const kb_narrowphase *n, kb_contact_pair *pair) {
    uint8_t old = pair->flags, flags = old & (KB_PAIR_NEAR | KB_PAIR_INTERNAL_EDGE);
    if (flags == KB_PAIR_NEAR) {
        flags |= KB_PAIR_SOLVED | (old & KB_PAIR_TOUCHING);
    } else if (old & KB_PAIR_SOLVED) {
        kb_manifold *manifold = &n->manifolds[pair->manifold];
        for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
            manifold->impulses[i] = 0;
        manifold->friction_impulse = kb_v3(0, 0, 0);
        manifold->twist_impulse = 0;
    }
    if (old & KB_PAIR_TOUCHING)
        flags |= KB_PAIR_TOUCHED;
    pair->flags = flags;
    return (old ^ flags) & (KB_PAIR_SOLVED | (pair->triangle != KB_NO_INDEX ? KB_PAIR_TOUCHED : 0));
}

bool kb_update_manifolds(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    collide_outdated(narrowphase, pairs);
    bool changed = false;
    while (pairs.begin < pairs.end) {
        kb_pair_range own = kb_first_body_pairs(pairs);
        if (needs_internal_edges(narrowphase->tags, own))
            kb_mark_internal_edges(narrowphase, own);
        for (; pairs.begin < own.end; pairs.begin++)
            changed |= update_flags(narrowphase, pairs.begin);
    }
    return changed;
}
