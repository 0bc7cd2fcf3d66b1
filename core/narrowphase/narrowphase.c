// Gathers the pairs whose manifolds are out of date into blocks for the kernels, and then decides
// which pairs the solver gets.
#include "narrowphase/narrowphase.h"

#include <string.h>

#define EXTENSION_SLOPE 0.3F // enough for a curve that turns the body by 35 degrees a step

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

static void put_vector(kb_block_floats columns[3], uint32_t lane, kb_vec3 v) {
    columns[0][lane] = v.x;
    columns[1][lane] = v.y;
    columns[2][lane] = v.z;
}

static void put_pair(const kb_narrowphase *n, const kb_contact_pair *pair, kb_pair_block *block,
                     uint32_t lane) {
    block->a[lane] = pair->a * KB_FLOATS_IN(kb_collider);
    block->b[lane] = pair->b * KB_FLOATS_IN(kb_collider);
    block->manifold[lane] = pair->manifold * KB_FLOATS_IN(kb_manifold);
    block->extra_depth[lane] = extra_depth_of(n, pair);
    block->is_ground[lane] = n->tags[pair->b].dynamic ? 0 : 1;
    if (pair->triangle == KB_NO_INDEX)
        return;
    kb_vec3 corners[3];
    kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
    for (int i = 0; i < 3; i++)
        put_vector(block->corners[i], lane, corners[i]);
}

static kb_vec3 rotation_of(const kb_narrowphase *n, uint32_t body) {
    return n->colliders[body].rotation_sweep > 0 ? n->rotation_vectors[body] : kb_v3(0, 0, 0);
}

// The solver moves each point along a straight line. This tells whether one that is still apart
// would then reach the plane, with room for the curve of its real path.
static bool may_miss(const kb_narrowphase *n, const kb_contact_pair *pair) {
    const kb_collider *a = &n->colliders[pair->a], *b = &n->colliders[pair->b];
    const kb_manifold *m = &n->manifolds[pair->manifold];
    if (m->points[0].separation <= KB_TOUCH_DISTANCE ||
        a->rotation_sweep + b->rotation_sweep <= KB_TOUCH_DISTANCE)
        return false;
    kb_vec3 turn_a = rotation_of(n, pair->a), turn_b = rotation_of(n, pair->b);
    kb_vec3 slope_a = kb_cross(m->normal, turn_a), slope_b = kb_cross(m->normal, turn_b);
    float closing =
        kb_dot(kb_sub(a->displacement, b->displacement), m->normal) + kb_dot(slope_b, m->offset) +
        (kb_length(slope_a) * a->rotation_sweep + kb_length(slope_b) * b->rotation_sweep) / 2;
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        if (closing + kb_dot(kb_sub(slope_a, slope_b), m->points[i].at) > m->points[i].separation)
            return true;
    return false;
}

typedef enum pair_pass {
    COLLIDE,
    COLLIDE_WITHOUT_EXTENSION,
    DROP_MISSES,
} pair_pass;

// Pairs that wait for a pass until they fill a block.
typedef struct pair_queue {
    const kb_narrowphase *narrowphase;
    pair_pass pass;
    uint8_t flags; // that the pass has set on any pair
    uint32_t counts[KB_PAIR_KINDS];
    kb_contact_pair *waiting[KB_PAIR_KINDS][KB_BLOCK];
} pair_queue;

static void start_queue(pair_queue *queue, const kb_narrowphase *n, pair_pass pass) {
    queue->narrowphase = n;
    queue->pass = pass;
    queue->flags = 0;
    memset(queue->counts, 0, sizeof queue->counts);
}

static void collide(pair_queue *queue, kb_pair_kind kind, kb_pair_block *block) {
    const kb_narrowphase *n = queue->narrowphase;
    block->extension_slope = queue->pass == COLLIDE ? EXTENSION_SLOPE : 0;
    kb_narrowphase_kernels_for(n->isa)->collide[kind](n->colliders, block, n->manifolds);
    for (uint32_t lane = 0; lane < block->count; lane++) {
        kb_contact_pair *pair = queue->waiting[kind][lane];
        uint8_t flags = block->result[lane] > 0 ? KB_PAIR_EXTENDED : 0;
        if (n->manifolds[pair->manifold].points[0].separation < KB_NO_POINT)
            flags |= KB_PAIR_NEAR | (may_miss(n, pair) ? KB_PAIR_MAY_MISS : 0);
        pair->flags =
            (uint8_t)((pair->flags & ~(KB_PAIR_NEAR | KB_PAIR_EXTENDED | KB_PAIR_MAY_MISS)) |
                      flags);
        queue->flags |= flags;
    }
}

static void drop_misses(const pair_queue *queue, kb_pair_kind kind, kb_pair_block *block) {
    const kb_narrowphase *n = queue->narrowphase;
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = queue->waiting[kind][kb_min_u32(lane, block->count - 1)];
        put_vector(block->rotations[0], lane, rotation_of(n, pair->a));
        put_vector(block->rotations[1], lane, rotation_of(n, pair->b));
    }
    kb_narrowphase_kernels_for(n->isa)->find_misses(kind, n->colliders, block);
    for (uint32_t lane = 0; lane < block->count; lane++)
        if (block->result[lane] > 0)
            queue->waiting[kind][lane]->flags &= (uint8_t)~KB_PAIR_NEAR;
}

static void run_block(pair_queue *queue, kb_pair_kind kind) {
    kb_pair_block block;
    block.count = queue->counts[kind];
    queue->counts[kind] = 0;
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the first `count` pairs are set
        put_pair(queue->narrowphase, queue->waiting[kind][kb_min_u32(lane, block.count - 1)],
                 &block, lane);
    if (queue->pass == DROP_MISSES)
        drop_misses(queue, kind, &block);
    else
        collide(queue, kind, &block);
}

static inline void enqueue(pair_queue *queue, kb_contact_pair *pair) {
    const kb_collider_tag *tags = queue->narrowphase->tags;
    kb_pair_kind kind = (kb_pair_kind)pair_kinds[tags[pair->a].shape][tags[pair->b].shape];
    queue->waiting[kind][queue->counts[kind]++] = pair;
    if (queue->counts[kind] == KB_BLOCK)
        run_block(queue, kind);
}

// Returns the flags that the pass has set on any pair.
static uint8_t finish_queue(pair_queue *queue) {
    for (int kind = 0; kind < KB_PAIR_KINDS; kind++)
        if (queue->counts[kind] > 0)
            run_block(queue, (kb_pair_kind)kind);
    return queue->flags;
}

static uint8_t run_pass(const kb_narrowphase *n, kb_pair_range pairs, uint8_t flag,
                        pair_pass pass) {
    pair_queue queue;
    start_queue(&queue, n, pass);
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if (pair->flags & flag)
            enqueue(&queue, pair);
    return finish_queue(&queue);
}

static void collide_outdated(const kb_narrowphase *n, kb_pair_range pairs) {
    pair_queue queue;
    start_queue(&queue, n, COLLIDE);
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if (is_outdated(n->tags, pair))
            enqueue(&queue, pair);
    uint8_t flags = finish_queue(&queue);

    if (flags & KB_PAIR_EXTENDED) {
        for (kb_pair_range rest = pairs; rest.begin < rest.end;) {
            kb_pair_range own = kb_first_body_pairs(rest);
            kb_confirm_extensions(n, own);
            rest.begin = own.end;
        }
        flags |= run_pass(n, pairs, KB_PAIR_EXTENDED, COLLIDE_WITHOUT_EXTENSION);
    }
    if (flags & KB_PAIR_MAY_MISS)
        run_pass(n, pairs, KB_PAIR_MAY_MISS, DROP_MISSES);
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
    bool embedded = pair->embedded;
    if (embedded || (old & KB_PAIR_NEW))
        pair->embedded = n->manifolds[pair->manifold].points[0].separation < -KB_CONTACT_MARGIN / 2;
    return embedded != pair->embedded ||
           (old ^ flags) & (KB_PAIR_SOLVED | (pair->triangle != KB_NO_INDEX ? KB_PAIR_TOUCHED : 0));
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
