// A kernel sees two convex shapes in its own order, and a manifold about the centre of the first.
// So a compound's part gets a collider of its own here, and the manifolds of swapped pairs and of
// parts are converted on the way in and on the way out.
#include "narrowphase/pair_blocks.h"

typedef struct kernel_input {
    kb_pair_block block;
    const kb_collider *colliders;
    kb_collider parts[KB_BLOCK][2]; // the colliders, if any pair has a part
} kernel_input;

// A hull's kernel looks at the normal that it finds, so a hull need not be square.
static bool is_square_to_plane(const kb_form *form, kb_quat rotation) {
    return kb_shape_table[form->shape].round || form->geometry ||
           (rotation.x == 0 && rotation.y == 0);
}

// Two planar bodies cannot part along z, even if that is the shortest way. If they share a plane
// and are square to it, their shapes are treated as so deep that no normal points along z.
static float extra_depth_of(const kb_narrowphase *n, const kb_contact_pair *pair) {
    if (!n->tags[pair->a].planar || !n->tags[pair->b].planar)
        return 0;
    kb_collider a = kb_part_collider(n, pair->a, pair->part_a);
    kb_collider b = kb_part_collider(n, pair->b, pair->part_b);
    kb_form form_a = kb_part_form(n, pair->a, pair->part_a);
    kb_form form_b = kb_part_form(n, pair->b, pair->part_b);
    bool square =
        is_square_to_plane(&form_a, a.rotation) && is_square_to_plane(&form_b, b.rotation);
    bool level = fabsf(a.position.z - b.position.z) <= kb_min(a.size.z, b.size.z);
    return square && level ? kb_length(a.size) + kb_length(b.size) : 0;
}

static void put_vector(kb_block_floats columns[3], uint32_t lane, kb_vec3 v) {
    columns[0][lane] = v.x;
    columns[1][lane] = v.y;
    columns[2][lane] = v.z;
}

static kb_vec3 get_vector(const kb_block_floats columns[3], uint32_t lane) {
    return kb_v3(columns[0][lane], columns[1][lane], columns[2][lane]);
}

// The pair in a lane. Those past the count repeat the last.
static uint32_t pair_in(const kb_waiting_pairs *waiting, uint32_t lane) {
    return kb_min_u32(lane, waiting->count - 1);
}

static void put_pairs(const kb_narrowphase *n, const kb_waiting_pairs *waiting,
                      kb_pair_block *block) {
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = waiting->pairs[pair_in(waiting, lane)];
        bool swapped = waiting->swapped[pair_in(waiting, lane)];
        block->a[lane] = (swapped ? pair->b : pair->a) * KB_FLOATS_IN(kb_collider);
        block->b[lane] = (swapped ? pair->a : pair->b) * KB_FLOATS_IN(kb_collider);
        block->manifold[lane] = pair->manifold * KB_FLOATS_IN(kb_manifold);
        block->extra_depth[lane] = extra_depth_of(n, pair);
        block->is_ground[lane] = n->tags[pair->b].dynamic ? 0 : swapped ? -1.0F : 1;
    }
}

static void put_triangles(const kb_narrowphase *n, const kb_waiting_pairs *waiting,
                          kb_pair_block *block) {
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = waiting->pairs[pair_in(waiting, lane)];
        kb_vec3 corners[3];
        kb_triangle_corners(n->meshes, pair->b, pair->triangle, corners);
        for (int i = 0; i < 3; i++)
            put_vector(block->corners[i], lane, corners[i]);
    }
}

static void put_hulls(const kb_narrowphase *n, const kb_waiting_pairs *waiting,
                      kb_pair_block *block) {
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = waiting->pairs[pair_in(waiting, lane)];
        bool swapped = waiting->swapped[pair_in(waiting, lane)];
        block->geometry[swapped][lane] = kb_part_form(n, pair->a, pair->part_a).geometry;
        block->geometry[!swapped][lane] = kb_part_form(n, pair->b, pair->part_b).geometry;
        block->feature[lane] = pair->feature;
    }
}

static void put_parts(const kb_narrowphase *n, const kb_waiting_pairs *waiting, kernel_input *in) {
    in->colliders = in->parts[0];
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = waiting->pairs[pair_in(waiting, lane)];
        bool swapped = waiting->swapped[pair_in(waiting, lane)];
        kb_collider *a = &in->parts[lane][swapped], *b = &in->parts[lane][!swapped];
        *a = kb_part_collider(n, pair->a, pair->part_a);
        *b = kb_is_turning_mesh(n, pair->b) ? kb_piece_of_mesh(n, pair->b, a)
                                            : kb_part_collider(n, pair->b, pair->part_b);
        put_vector(in->block.arms[swapped], lane,
                   kb_sub(a->position, n->colliders[pair->a].position));
        put_vector(in->block.arms[!swapped], lane,
                   kb_sub(b->position, n->colliders[pair->b].position));
        in->block.a[lane] = 2 * lane * KB_FLOATS_IN(kb_collider);
        in->block.b[lane] = (2 * lane + 1) * KB_FLOATS_IN(kb_collider);
    }
}

static void gather(const kb_narrowphase *n, kb_pair_kind kind, const kb_waiting_pairs *waiting,
                   kernel_input *in) {
    in->colliders = n->colliders;
    in->block.count = waiting->count;
    in->block.has_parts = waiting->has_parts;
    put_pairs(n, waiting, &in->block);
    if (kb_has_triangle(kind))
        put_triangles(n, waiting, &in->block);
    if (kb_has_hull(kind))
        put_hulls(n, waiting, &in->block);
    if (waiting->has_parts)
        put_parts(n, waiting, in);
}

// Exchanges a and b. An impulse about the normal keeps its sign, since the normal turns too.
static void turn_round(kb_manifold *m) {
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        m->points[i].at = kb_sub(m->points[i].at, m->offset);
    m->normal = kb_scale(m->normal, -1);
    m->offset = kb_scale(m->offset, -1);
    m->friction_impulse = kb_scale(m->friction_impulse, -1);
}

// From the centres of two parts to those of their bodies, or back if `sign` is -1.
static void move_centres(kb_manifold *m, const kb_pair_block *block, uint32_t lane, float sign) {
    kb_vec3 a = get_vector(block->arms[0], lane), b = get_vector(block->arms[1], lane);
    if (kb_is_zero(a) && kb_is_zero(b)) // the bits must not depend on the block's other pairs
        return;
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        m->points[i].at = kb_add_scaled(m->points[i].at, a, sign);
    m->offset = kb_add_scaled(m->offset, kb_sub(a, b), sign);
}

static kb_vec3 rotation_of(const kb_narrowphase *n, uint32_t body) {
    return n->colliders[body].rotation_sweep > 0 ? n->rotation_vectors[body] : kb_v3(0, 0, 0);
}

// A rounded part rolls, so its point moves round the body in the step. With the point of the step's
// start, the torque that rights a rocking compound would come late, and make it rock more. So the
// point of the middle of the step is taken, for a turn of up to 0.2 radians.
static void follow_rolling_part(const kb_narrowphase *n, const kb_contact_pair *pair,
                                kb_manifold *m) {
    for (int side = 0; side < 2; side++) {
        uint32_t body = side ? pair->b : pair->a, part = side ? pair->part_b : pair->part_a;
        if (n->tags[body].shape != KB_SHAPE_COMPOUND ||
            !kb_shape_table[kb_part_form(n, body, part).shape].rounded)
            continue;
        kb_vec3 core = kb_scale(m->normal, kb_part_form(n, body, part).size.x);
        for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
            kb_vec3 at = m->points[i].at;
            kb_vec3 arm = side ? kb_add(kb_sub(at, m->offset), core) : kb_sub(at, core);
            kb_vec3 shift = kb_cross(rotation_of(n, body), arm);
            shift = kb_add_scaled(shift, m->normal, -kb_dot(shift, m->normal));
            m->points[i].at =
                kb_add_scaled(at, shift, 0.5F / kb_max(5 * kb_length(rotation_of(n, body)), 1));
        }
        return;
    }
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

uint8_t kb_collide_block(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                         const kb_waiting_pairs *waiting, float extension_slope) {
    const kb_narrowphase_kernels *kernels = kb_pair_kernels(narrowphase->isa, kind);
    kernel_input in;
    gather(narrowphase, kind, waiting, &in);
    in.block.extension_slope = extension_slope;
    bool converts = waiting->any_swapped || waiting->has_parts;
    for (uint32_t lane = 0; converts && lane < waiting->count; lane++) {
        kb_manifold *manifold = &narrowphase->manifolds[waiting->pairs[lane]->manifold];
        if (waiting->swapped[lane])
            turn_round(manifold);
        if (waiting->has_parts)
            move_centres(manifold, &in.block, lane, -1);
    }
    kernels->collide[kind](in.colliders, &in.block, narrowphase->manifolds);
    uint8_t any_flags = 0;
    for (uint32_t lane = 0; lane < waiting->count; lane++) {
        kb_contact_pair *pair = waiting->pairs[lane];
        kb_manifold *manifold = &narrowphase->manifolds[pair->manifold];
        if (waiting->has_parts)
            move_centres(manifold, &in.block, lane, 1);
        if (waiting->swapped[lane])
            turn_round(manifold);
        if (waiting->has_parts)
            follow_rolling_part(narrowphase, pair, manifold);
        if (kb_has_hull(kind))
            pair->feature = in.block.feature[lane];
        uint8_t flags = in.block.result[lane] > 0 ? KB_PAIR_EXTENDED : 0;
        if (manifold->points[0].separation < KB_NO_POINT)
            flags |= KB_PAIR_NEAR | (may_miss(narrowphase, pair) ? KB_PAIR_MAY_MISS : 0);
        pair->flags =
            (uint8_t)((pair->flags & ~(KB_PAIR_NEAR | KB_PAIR_EXTENDED | KB_PAIR_MAY_MISS)) |
                      flags);
        pair->overlaps = manifold->points[0].separation < -KB_SHALLOW_OVERLAP;
        any_flags |= flags;
    }
    return any_flags;
}

void kb_drop_misses(const kb_narrowphase *narrowphase, kb_pair_kind kind,
                    const kb_waiting_pairs *waiting) {
    kernel_input in;
    gather(narrowphase, kind, waiting, &in);
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = waiting->pairs[pair_in(waiting, lane)];
        bool swapped = waiting->swapped[pair_in(waiting, lane)];
        put_vector(in.block.rotations[swapped], lane, rotation_of(narrowphase, pair->a));
        put_vector(in.block.rotations[!swapped], lane, rotation_of(narrowphase, pair->b));
    }
    kb_pair_kernels(narrowphase->isa, kind)->find_misses(kind, in.colliders, &in.block);
    for (uint32_t lane = 0; lane < waiting->count; lane++)
        if (in.block.result[lane] > 0)
            waiting->pairs[lane]->flags &= (uint8_t)~KB_PAIR_NEAR;
}
