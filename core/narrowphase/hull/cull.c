#include "narrowphase/hull/cull.h"

// Whether a pair is tested follows no pattern, so this has no branch.
static bool was_apart_with_hull(const kb_collider_tag *tags, const kb_contact_pair *pair) {
    const uint32_t others = 1U << KB_SHAPE_MESH | 1U << KB_SHAPE_COMPOUND;
    uint32_t shapes = 1U << tags[pair->a].shape | 1U << tags[pair->b].shape;
    return ((shapes & (others | 1U << KB_SHAPE_HULL)) == 1U << KB_SHAPE_HULL) &
           !(pair->flags & KB_PAIR_NEAR);
}

static void put_pairs(const kb_narrowphase *n, kb_contact_pair *const *pairs,
                      kb_hull_cull_block *block) {
    for (uint32_t lane = 0; lane < KB_BLOCK; lane++) {
        const kb_contact_pair *pair = pairs[kb_min_u32(lane, block->count - 1)];
        block->manifold[lane] = pair->manifold * KB_FLOATS_IN(kb_manifold);
        for (int side = 0; side < 2; side++) {
            uint32_t body = side ? pair->b : pair->a;
            block->colliders[side][lane] = body * KB_FLOATS_IN(kb_collider);
            block->shapes[side][lane] = n->tags[body].shape;
            block->geometry[side][lane] = n->geometry[body];
        }
    }
}

static void prefetch_pairs(const kb_narrowphase *n, kb_contact_pair *const *pairs, uint32_t begin,
                           uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        __builtin_prefetch(&n->manifolds[pairs[i]->manifold].normal, 0, 1);
        __builtin_prefetch(&n->colliders[pairs[i]->b], 0, 1);
    }
}

uint32_t kb_cull_hull_pairs(const kb_narrowphase *narrowphase, kb_contact_pair **list,
                            uint32_t count) {
    KB_ASSERT(count <= KB_PAIRS_PER_LIST);
    const kb_narrowphase n = *narrowphase;
    kb_contact_pair *apart[KB_PAIRS_PER_LIST];
    uint32_t kept = 0, tested = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_contact_pair *pair = apart[tested] = list[kept] = list[i];
        bool is_tested = was_apart_with_hull(n.tags, pair);
        tested += is_tested;
        kept += !is_tested;
    }
    prefetch_pairs(&n, apart, 0, kb_min_u32(KB_BLOCK, tested));
    for (uint32_t first = 0; first < tested; first += KB_BLOCK) {
        kb_hull_cull_block block;
        block.count = kb_min_u32(KB_BLOCK, tested - first);
        put_pairs(&n, apart + first, &block);
        prefetch_pairs(&n, apart, first + KB_BLOCK, kb_min_u32(first + 2 * KB_BLOCK, tested));
        uint32_t far = kb_hull_cull_kernels_for(n.isa)->cull(n.colliders, n.manifolds, &block);
        for (uint32_t lane = 0; lane < block.count; lane++, far >>= 1) {
            list[kept] = apart[first + lane];
            kept += ~far & 1;
        }
    }
    return kept;
}
