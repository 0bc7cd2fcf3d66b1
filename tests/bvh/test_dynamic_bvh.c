// The structure and the quality of a BVH under long runs of insertions and removals.
#include "bvh/dynamic_bvh.h"
#include "support/crowd.h"
#include "support/runtimes.h"

enum {
    ITEMS = 3000
};

typedef struct fixture {
    kb_runtime runtime;
    kb_random random;
    kb_dynamic_bvh dynamic;
    kb_build_scratch scratch;
    kb_aabb aabbs[ITEMS];
    bool present[ITEMS];
    uint32_t builds;
} fixture;

static bool fill(const void *context, const kb_aabb_columns *items, uint32_t begin, uint32_t end) {
    const fixture *f = context;
    for (uint32_t i = begin; i < end; i++) {
        kb_set_aabb(items, i, kb_aabb_low(&f->aabbs[i]), kb_aabb_high(&f->aabbs[i]));
        if (!f->present[i])
            kb_leave_aabb_out(items, i);
    }
    return true;
}

static void build(fixture *f, kb_dynamic_bvh *dynamic) {
    assert_ok(kb_reserve_bvh_items(dynamic, &f->runtime, ITEMS));
    assert_ok(
        kb_build_dynamic_bvh(dynamic, &f->runtime, &f->scratch, (kb_aabb_source){ITEMS, fill, f}));
}

static void remove_item(fixture *f, uint32_t item) {
    if (f->present[item])
        kb_bvh_remove(&f->dynamic, item);
    f->present[item] = false;
}

static void put_item(fixture *f, uint32_t item, kb_vec3 centre, float half) {
    remove_item(f, item);
    kb_aabb point = kb_make_aabb(centre, centre);
    f->aabbs[item] = kb_enlarge_aabb(&point, half);
    f->present[item] = true;
    if (kb_bvh_insert(&f->dynamic, item, &f->aabbs[item]))
        return;
    build(f, &f->dynamic);
    f->builds++;
}

typedef struct totals {
    uint32_t items, nodes, depth;
    double area; // of the nodes, which is what a traversal costs
} totals;

// Returns the node's AABB, after checking that it is exactly that of its items.
// NOLINTNEXTLINE(misc-no-recursion)
static kb_aabb check_node(const fixture *f, const kb_dynamic_bvh *dynamic, uint32_t node,
                          uint32_t depth, totals *sum) {
    const kb_bvh *bvh = &dynamic->bvh;
    const kb_aabb_columns lanes = kb_node_columns(bvh, node);
    const uint32_t count = kb_child_count(bvh, node);
    const bool leaf = node >= bvh->first_leaf;
    assert_true(count > 0);
    kb_aabb all = kb_empty_aabb();
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t child = kb_child_at(&lanes, lane);
        assert_int_equal((leaf ? dynamic->leaf_of : dynamic->parents).at[child], node);
        assert_true(!leaf || f->present[child]);
        kb_aabb held = kb_get_aabb(&lanes, lane);
        kb_aabb actual = leaf ? f->aabbs[child] : check_node(f, dynamic, child, depth + 1, sum);
        assert_memory_equal(&held, &actual, sizeof held);
        all = kb_aabb_union(&all, &held);
    }
    assert_memory_equal(kb_node_aabb(bvh, node)->low, all.low, sizeof(kb_vec3));
    assert_memory_equal(kb_node_aabb(bvh, node)->high, all.high, sizeof(kb_vec3));
    sum->items += leaf ? count : 0;
    sum->nodes++;
    sum->depth = kb_max_u32(sum->depth, depth);
    sum->area += kb_half_area(&all);
    return all;
}

static totals check_bvh(const fixture *f, const kb_dynamic_bvh *dynamic) {
    totals sum = {0};
    if (dynamic->bvh.item_count > 0)
        check_node(f, dynamic, dynamic->bvh.root, 1, &sum);
    uint32_t present = 0;
    double cross_section = 0;
    for (uint32_t i = 0; i < ITEMS; i++) {
        present += f->present[i];
        cross_section += f->present[i] ? kb_half_area(&f->aabbs[i]) / 2 : 0;
    }
    assert_int_equal(sum.items, present);
    assert_int_equal(dynamic->bvh.item_count, present);
    assert_int_equal(sum.nodes + dynamic->free_inner.count + dynamic->free_leaves.count,
                     dynamic->bvh.node_limit);
    assert_true(fabs(dynamic->cross_section - cross_section) <= 0.001 * cross_section + 1);
    return sum;
}

static void check_against_a_fresh_build(fixture *f) {
    kb_dynamic_bvh fresh = {0};
    build(f, &fresh);
    totals edited = check_bvh(f, &f->dynamic), built = check_bvh(f, &fresh);
    assert_true(edited.area <= 2 * built.area);
    assert_true(edited.depth <= built.depth + 3);
    kb_free_dynamic_bvh(&fresh, &f->runtime);
}

static void on_every_runtime(void (*test)(fixture *)) {
    static fixture f;
    for (uint32_t r = 0; r < runtime_count(); r++) {
        f = (fixture){.random = {r}};
        kb_runtime counting = counting_runtime(runtime_at(r));
        assert_ok(kb_resolve_runtime(&counting, &f.runtime));
        build(&f, &f.dynamic);
        test(&f);
        kb_free_dynamic_bvh(&f.dynamic, &f.runtime);
        kb_free_build_scratch(&f.scratch, &f.runtime);
    }
}

static void churn(fixture *f, uint32_t edits, float drift) {
    for (uint32_t i = 0; i < edits; i++) {
        uint32_t item = kb_random_below(&f->random, ITEMS);
        kb_vec3 centre = kb_random_point(&f->random, kb_v3(0, 0, 0), kb_v3(100, 10, 100));
        centre.x += drift * (float)i;
        if (i % 5 == 0)
            remove_item(f, item);
        else
            put_item(f, item, centre, item % 500 == 0 ? 30 : 0.5F);
    }
}

static void random_edits(fixture *f) {
    for (int round = 0; round < 12; round++) {
        churn(f, 1700, round % 2 ? 0.2F : 0);
        check_against_a_fresh_build(f);
    }
    uint64_t allocations = allocations_made();
    f->builds = 0;
    churn(f, 10000, 0);
    assert_int_equal(allocations_made(), allocations);
    assert_in_range(f->builds, 1, 10000 / 200);
}

static void random_edits_keep_it_valid_and_good(void **state) {
    (void)state;
    on_every_runtime(random_edits);
}

static void ordered_edits(fixture *f) {
    for (int coincident = 0; coincident < 2; coincident++) {
        for (uint32_t i = 0; i < ITEMS; i++) {
            put_item(f, i, kb_v3(coincident ? 1 : (float)i + 1, 1, 1), 0.5F);
            if (i % 97 == 0)
                assert_true(check_bvh(f, &f->dynamic).depth <= 10);
        }
        for (uint32_t i = 0; i < ITEMS; i++) {
            remove_item(f, i);
            if (i % 97 == 0 || i + 20 > ITEMS)
                check_bvh(f, &f->dynamic);
        }
    }
}

static void a_line_and_a_single_point_fill_and_empty(void **state) {
    (void)state;
    on_every_runtime(ordered_edits);
}

static void copy_and_edit(fixture *f) {
    churn(f, 2000, 0);
    kb_dynamic_bvh copy = {0};
    assert_ok(kb_copy_dynamic_bvh(&copy, &f->runtime, &f->dynamic));
    kb_free_dynamic_bvh(&f->dynamic, &f->runtime);
    f->dynamic = copy;
    churn(f, 50, 0);
    check_bvh(f, &f->dynamic);
}

static void a_copy_can_be_edited(void **state) {
    (void)state;
    on_every_runtime(copy_and_edit);
}

static totals build_among(fixture *f, kb_isa isa, uint32_t workers) {
    crowd many = {.workers = workers};
    assert_ok(kb_resolve_runtime(&(kb_runtime){.isa = isa, .scheduler = crowd_scheduler(&many)},
                                 &f->runtime));
    build(f, &f->dynamic);
    totals sum = check_bvh(f, &f->dynamic);
    kb_free_dynamic_bvh(&f->dynamic, &f->runtime);
    kb_free_build_scratch(&f->scratch, &f->runtime);
    return sum;
}

// The scenes are even, with an outlier, with a huge item, on one point, sparse and empty.
static void many_workers_build_as_good_a_bvh_as_one(void **state) {
    (void)state;
    static fixture f;
    const uint32_t one_in[] = {1, 2, 1, 1, 200, 0};
    for (uint32_t scene = 0; scene < COUNT_OF(one_in); scene++) {
        for (uint32_t i = 0; i < ITEMS; i++) {
            kb_vec3 centre = kb_random_point(&f.random, kb_v3(0, 0, 0), kb_v3(100, 10, 100));
            centre = kb_scale(centre, scene == 3 ? 0 : scene == 1 && i == 0 ? 1000 : 1);
            kb_aabb point = kb_make_aabb(centre, centre);
            f.aabbs[i] = kb_enlarge_aabb(&point, scene == 2 && i == 0 ? 200 : 0.5F);
            f.present[i] = one_in[scene] && i % one_in[scene] == 0;
        }
        for (uint32_t r = 0; r < runtime_count(); r += 2) {
            const double area = build_among(&f, runtime_at(r)->isa, 1).area;
            for (uint32_t workers = 4; workers <= 256; workers *= 8)
                assert_true(build_among(&f, runtime_at(r)->isa, workers).area <= 1.25 * area);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_keep_it_valid_and_good),
        cmocka_unit_test(a_line_and_a_single_point_fill_and_empty),
        cmocka_unit_test(a_copy_can_be_edited),
        cmocka_unit_test(many_workers_build_as_good_a_bvh_as_one),
    };
    return cmocka_run_group_tests(tests, start_runtimes, stop_runtimes);
}
