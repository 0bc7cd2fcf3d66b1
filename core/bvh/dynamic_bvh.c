#include "bvh/dynamic_bvh.h"

#include "bvh/build.h"
#include <string.h>

enum {
    MOST_ROOT_SPLITS = 8, // bounds the depth, which a traversal's lists rely on
    LEAST_EDITS = 64,     // between two builds
};

// One lane of a node.
typedef struct child {
    kb_aabb aabb;
    uint32_t number;
} child;

static bool is_leaf(const kb_dynamic_bvh *dynamic, uint32_t node) {
    return node >= dynamic->bvh.first_leaf;
}

static void free_node(kb_dynamic_bvh *dynamic, uint32_t node) {
    kb_free_nodes *list = is_leaf(dynamic, node) ? &dynamic->free_leaves : &dynamic->free_inner;
    dynamic->parents.at[node] = list->first;
    *list = (kb_free_nodes){node, list->count + 1};
}

static uint32_t take_node(kb_dynamic_bvh *dynamic, bool leaf) {
    kb_free_nodes *list = leaf ? &dynamic->free_leaves : &dynamic->free_inner;
    KB_ASSERT(list->count > 0);
    uint32_t node = list->first;
    *list = (kb_free_nodes){dynamic->parents.at[node], list->count - 1};
    dynamic->parents.at[node] = KB_NO_INDEX;
    return node;
}

static uint32_t read_node(const kb_dynamic_bvh *dynamic, uint32_t node, child *children) {
    kb_aabb_columns lanes = kb_node_columns(&dynamic->bvh, node);
    uint32_t count = kb_child_count(&dynamic->bvh, node);
    for (uint32_t i = 0; i < count; i++)
        children[i] = (child){kb_get_aabb(&lanes, i), kb_child_at(&lanes, i)};
    return count;
}

static void write_lane(const kb_aabb_columns *lanes, uint32_t lane, const child *c) {
    for (int axis = 0; axis < 3; axis++) {
        lanes->column[KB_LOW + axis][lane] = c->aabb.low[axis];
        lanes->column[KB_HIGH + axis][lane] = c->aabb.high[axis];
    }
    lanes->column[KB_CHILD][lane] = kb_bits_float(c->number);
}

// Also sets the node's AABB, and points its children back at it.
static void write_node(kb_dynamic_bvh *dynamic, uint32_t node, const child *children,
                       uint32_t count) {
    const kb_vec3 infinity = {INFINITY, INFINITY, INFINITY};
    const child unused = {kb_make_aabb(infinity, infinity), 0};
    kb_aabb_columns lanes = kb_node_columns(&dynamic->bvh, node);
    uint32_t *parent_of = is_leaf(dynamic, node) ? dynamic->leaf_of.at : dynamic->parents.at;
    kb_aabb all = kb_empty_aabb();
    for (uint32_t i = 0; i < count; i++) {
        write_lane(&lanes, i, &children[i]);
        parent_of[children[i].number] = node;
        all = kb_aabb_union(&all, &children[i].aabb);
    }
    for (uint32_t i = count; i < dynamic->bvh.width; i++)
        write_lane(&lanes, i, &unused);
    *kb_node_aabb(&dynamic->bvh, node) = all;
}

static child as_child(const kb_dynamic_bvh *dynamic, uint32_t node) {
    return (child){*kb_node_aabb(&dynamic->bvh, node), node};
}

static uint32_t lane_of(const kb_aabb_columns *lanes, uint32_t number) {
    uint32_t lane = 0;
    while (kb_child_at(lanes, lane) != number)
        lane++;
    return lane;
}

// Copies a node's AABB into its parent's lane. Returns whether that changed the lane.
static bool update_lane(kb_dynamic_bvh *dynamic, uint32_t parent, uint32_t node) {
    kb_aabb_columns lanes = kb_node_columns(&dynamic->bvh, parent);
    uint32_t lane = lane_of(&lanes, node);
    child fitted = as_child(dynamic, node);
    kb_aabb before = kb_get_aabb(&lanes, lane);
    write_lane(&lanes, lane, &fitted);
    return !kb_is_zero(kb_sub(kb_aabb_low(&before), kb_aabb_low(&fitted.aabb))) ||
           !kb_is_zero(kb_sub(kb_aabb_high(&before), kb_aabb_high(&fitted.aabb)));
}

// Refits the ancestors of a node, up to the first that does not change.
static void refit(kb_dynamic_bvh *dynamic, uint32_t node) {
    for (uint32_t parent = dynamic->parents.at[node];
         parent != KB_NO_INDEX && update_lane(dynamic, parent, node);
         node = parent, parent = dynamic->parents.at[node]) {
        child children[KB_MAX_LANES];
        write_node(dynamic, parent, children, read_node(dynamic, parent, children));
    }
}

// On a tie in growth, the smaller child wins.
static uint32_t choose_leaf(const kb_dynamic_bvh *dynamic, const kb_aabb *aabb) {
    uint32_t node = dynamic->bvh.root;
    while (!is_leaf(dynamic, node)) {
        child children[KB_MAX_LANES];
        float least_growth = INFINITY, least_area = INFINITY;
        for (uint32_t i = 0, count = read_node(dynamic, node, children); i < count; i++) {
            kb_aabb grown = kb_aabb_union(&children[i].aabb, aabb);
            float area = kb_half_area(&children[i].aabb), growth = kb_half_area(&grown) - area;
            if (growth < least_growth || (growth == least_growth && area < least_area)) {
                least_growth = growth;
                least_area = area;
                node = children[i].number;
            }
        }
    }
    return node;
}

// The dimensions are those of the build: three of position, and size.
static float sort_key(const child *c, int dimension) {
    if (dimension == KB_BY_SIZE)
        return kb_magnitude(kb_sub(kb_aabb_high(&c->aabb), kb_aabb_low(&c->aabb)));
    return c->aabb.low[dimension] + c->aabb.high[dimension];
}

static void sort_children(child *children, uint32_t count, int dimension) {
    for (uint32_t i = 1; i < count; i++) {
        child moved = children[i];
        float key = sort_key(&moved, dimension);
        uint32_t to = i;
        for (; to > 0 && sort_key(&children[to - 1], dimension) > key; to--)
            children[to] = children[to - 1];
        children[to] = moved;
    }
}

// Orders the children so that the first few and the rest make the two nodes with the least cost by
// the surface area heuristic (MacDonald and Booth, 1990). Returns how many the first node takes.
// Each node gets at least a quarter, so that splits stay rare.
static uint32_t choose_split(child *children, uint32_t count) {
    child sorted[KB_MAX_LANES + 1];
    memcpy(sorted, children, count * sizeof *sorted);
    const uint32_t fewest = count / 4;
    uint32_t best = count / 2;
    float least_cost = INFINITY;
    for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++) {
        sort_children(sorted, count, dimension);
        float cost_of_rest[KB_MAX_LANES + 1];
        kb_aabb first = kb_empty_aabb(), rest = kb_empty_aabb();
        for (uint32_t i = count; i-- > 0;) {
            rest = kb_aabb_union(&rest, &sorted[i].aabb);
            cost_of_rest[i] = kb_half_area(&rest) * (float)(count - i);
        }
        for (uint32_t taken = 1; taken < count && taken + fewest <= count; taken++) {
            first = kb_aabb_union(&first, &sorted[taken - 1].aabb);
            float cost = kb_half_area(&first) * (float)taken + cost_of_rest[taken];
            if (taken >= fewest && cost < least_cost) {
                least_cost = cost;
                best = taken;
                memcpy(children, sorted, count * sizeof *sorted);
            }
        }
    }
    return best;
}

static void split_root(kb_dynamic_bvh *dynamic, child sibling) {
    const child halves[2] = {as_child(dynamic, dynamic->bvh.root), sibling};
    dynamic->bvh.root = take_node(dynamic, false);
    write_node(dynamic, dynamic->bvh.root, halves, 2);
    dynamic->root_splits++;
}

static void add_child(kb_dynamic_bvh *dynamic, uint32_t node, child added) {
    for (;;) {
        child children[KB_MAX_LANES + 1];
        uint32_t count = read_node(dynamic, node, children);
        children[count++] = added;
        if (count <= dynamic->bvh.width) {
            write_node(dynamic, node, children, count);
            refit(dynamic, node);
            return;
        }
        uint32_t kept = choose_split(children, count);
        uint32_t sibling = take_node(dynamic, is_leaf(dynamic, node));
        write_node(dynamic, node, children, kept);
        write_node(dynamic, sibling, children + kept, count - kept);
        added = as_child(dynamic, sibling);
        uint32_t parent = dynamic->parents.at[node];
        if (parent == KB_NO_INDEX) {
            split_root(dynamic, added);
            return;
        }
        update_lane(dynamic, parent, node);
        node = parent;
    }
}

// The most inner nodes that an insertion into this leaf can take: one for each full ancestor in a
// row, and one for a new root.
static uint32_t inner_nodes_needed(const kb_dynamic_bvh *dynamic, uint32_t leaf) {
    uint32_t full = 0;
    for (uint32_t node = leaf;
         node != KB_NO_INDEX && kb_child_count(&dynamic->bvh, node) == dynamic->bvh.width;
         node = dynamic->parents.at[node])
        full++;
    return full;
}

bool kb_bvh_insert(kb_dynamic_bvh *dynamic, uint32_t item, const kb_aabb *aabb) {
    KB_ASSERT(item < dynamic->leaf_of.count);
    if (dynamic->edits_left == 0 || dynamic->free_leaves.count == 0 ||
        dynamic->root_splits == MOST_ROOT_SPLITS)
        return false;
    child added = {*aabb, item};
    if (dynamic->bvh.item_count == 0) {
        dynamic->bvh.root = take_node(dynamic, true);
        write_node(dynamic, dynamic->bvh.root, &added, 1);
    } else {
        uint32_t leaf = choose_leaf(dynamic, aabb);
        if (inner_nodes_needed(dynamic, leaf) > dynamic->free_inner.count)
            return false;
        add_child(dynamic, leaf, added);
    }
    dynamic->bvh.item_count++;
    dynamic->edits_left--;
    dynamic->cross_section += kb_half_area(aabb) / 2;
    return true;
}

void kb_bvh_remove(kb_dynamic_bvh *dynamic, uint32_t item) {
    dynamic->bvh.item_count--;
    dynamic->edits_left -= dynamic->edits_left > 0;
    for (uint32_t number = item, node = dynamic->leaf_of.at[item]; node != KB_NO_INDEX;) {
        child children[KB_MAX_LANES];
        kb_aabb_columns lanes = kb_node_columns(&dynamic->bvh, node);
        uint32_t count = read_node(dynamic, node, children), lane = lane_of(&lanes, number);
        KB_ASSERT(lane < count);
        if (is_leaf(dynamic, node)) {
            kb_aabb removed = kb_get_aabb(&lanes, lane);
            dynamic->cross_section -= kb_half_area(&removed) / 2;
        }
        if (count > 1) {
            children[lane] = children[count - 1];
            write_node(dynamic, node, children, count - 1);
            refit(dynamic, node);
            return;
        }
        number = node;
        node = dynamic->parents.at[node];
        free_node(dynamic, number);
    }
}

kb_status kb_reserve_bvh_items(kb_dynamic_bvh *dynamic, const kb_runtime *runtime, uint32_t limit) {
    KB_TRY(KB_RESERVE(runtime, dynamic->leaf_of, limit));
    dynamic->leaf_of.count = kb_max_u32((uint32_t)dynamic->leaf_of.count, limit);
    return KB_OK;
}

kb_status kb_reserve_bvh_nodes(kb_dynamic_bvh *dynamic, const kb_runtime *runtime, uint32_t count) {
    kb_bvh *bvh = &dynamic->bvh;
    const size_t nodes = kb_estimate_nodes(runtime, count);
    // Growing an array keeps its first `count` items.
    bvh->nodes.count = bvh->node_limit * kb_node_floats(bvh);
    bvh->aabbs.count = bvh->node_limit;
    KB_TRY(KB_RESERVE(runtime, bvh->nodes, nodes * KB_AABB_COLUMNS * kb_bvh_width(runtime->isa)));
    KB_TRY(KB_RESERVE(runtime, bvh->aabbs, nodes));
    return KB_RESERVE(runtime, dynamic->parents, nodes);
}

// Sets `parents` and `leaf_of`, and lists the nodes that the build did not use.
static void link_nodes(kb_dynamic_bvh *dynamic) {
    const kb_bvh *bvh = &dynamic->bvh;
    for (uint32_t node = bvh->node_limit; node-- > 0;) {
        bool leaf = is_leaf(dynamic, node);
        bool built = node < (leaf ? bvh->first_leaf + bvh->leaf_count : bvh->inner_count);
        uint32_t count = built ? kb_child_count(bvh, node) : 0;
        uint32_t *parent_of = leaf ? dynamic->leaf_of.at : dynamic->parents.at;
        kb_aabb_columns lanes = kb_node_columns(bvh, node);
        for (uint32_t i = 0; i < count; i++)
            parent_of[kb_child_at(&lanes, i)] = node;
        if (count == 0)
            free_node(dynamic, node);
    }
    if (bvh->item_count > 0)
        dynamic->parents.at[bvh->root] = KB_NO_INDEX;
}

kb_status kb_build_dynamic_bvh(kb_dynamic_bvh *dynamic, const kb_runtime *runtime,
                               kb_build_scratch *scratch, kb_aabb_source source) {
    kb_bvh *bvh = &dynamic->bvh;
    *dynamic = (kb_dynamic_bvh){*bvh, dynamic->parents, .leaf_of = dynamic->leaf_of};
    kb_status status = kb_build_bvh_with_room(bvh, runtime, scratch, source);
    if (status == KB_OK)
        status = KB_RESET(runtime, dynamic->parents, bvh->node_limit);
    if (status != KB_OK) {
        bvh->item_count = bvh->node_limit = 0;
        dynamic->parents.count = 0;
        return status;
    }
    dynamic->parents.count = bvh->node_limit;
    link_nodes(dynamic);
    dynamic->edits_left = bvh->item_count / 2 + LEAST_EDITS;
    dynamic->cross_section = bvh->cross_section;
    return KB_OK;
}

kb_status kb_copy_dynamic_bvh(kb_dynamic_bvh *to, const kb_runtime *runtime,
                              const kb_dynamic_bvh *from) {
    const size_t nodes = from->bvh.node_limit, floats = nodes * kb_node_floats(&from->bvh);
    if (nodes > 0) {
        KB_TRY(KB_RESET(runtime, to->bvh.nodes, floats));
        KB_TRY(KB_RESET(runtime, to->bvh.aabbs, nodes));
        KB_TRY(KB_RESERVE(runtime, to->parents, nodes));
        KB_TRY(kb_reserve_bvh_items(to, runtime, (uint32_t)from->leaf_of.count));
        memcpy(to->bvh.nodes.at, from->bvh.nodes.at, floats * sizeof(float));
        memcpy(to->bvh.aabbs.at, from->bvh.aabbs.at, nodes * sizeof(kb_aabb));
        memcpy(to->parents.at, from->parents.at, nodes * sizeof(uint32_t));
        memcpy(to->leaf_of.at, from->leaf_of.at, from->leaf_of.count * sizeof(uint32_t));
    }
    kb_dynamic_bvh copy = *from;
    copy.bvh.nodes = to->bvh.nodes;
    copy.bvh.aabbs = to->bvh.aabbs;
    copy.parents = to->parents;
    copy.parents.count = nodes;
    copy.leaf_of = to->leaf_of;
    *to = copy;
    return KB_OK;
}

void kb_free_dynamic_bvh(kb_dynamic_bvh *dynamic, const kb_runtime *runtime) {
    kb_free_bvh(&dynamic->bvh, runtime);
    KB_FREE_ARRAY(runtime, dynamic->parents);
    KB_FREE_ARRAY(runtime, dynamic->leaf_of);
    *dynamic = (kb_dynamic_bvh){0};
}
