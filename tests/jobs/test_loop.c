#include "pools.h"

static void covers_each_item_once(void **state) {
    (void)state;
    static const uint32_t shapes[][2] = {{1, 1}, {2, 1}, {2, 2},   {3, 3},
                                         {8, 2}, {7, 7}, {17, 17}, {70, 70}};
    static const uint32_t counts[] = {0, 1, 2, 3, 7, 64, 65, 1000, 20011};
    static const uint32_t grains[] = {0, 1, 2, 7, 64, 5000, UINT32_MAX};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        kb_pool *pool = make_pool(shapes[s][0], shapes[s][1]);
        kb_scheduler scheduler = kb_pool_scheduler(pool);
        for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
            for (size_t g = 0; g < sizeof grains / sizeof *grains; g++)
                assert_true(loop_is_exact(&scheduler, counts[c], grains[g]));
        kb_pool_destroy(pool);
    }
}

static void add_length(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    *(_Atomic uint64_t *)context += end - begin;
}

static void runs_without_a_pool(void **state) {
    (void)state;
    assert_true(loop_is_exact(&(kb_scheduler){0}, 100, 8));
    _Atomic uint64_t total = 0;
    kb_parallel_for(NULL, 5, 1, add_length, (void *)&total);
    kb_parallel_for(NULL, 5, 1, NULL, NULL);
    assert_int_equal(total, 5);
}

static void the_largest_count_does_not_overflow(void **state) {
    (void)state;
    static const uint32_t grains[] = {1, 7, 1U << 31, UINT32_MAX - 1};
    kb_pool *pool = make_pool(3, 3);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    for (size_t g = 0; g < 4 * sizeof grains / sizeof *grains; g++) {
        _Atomic uint64_t total = 0;
        kb_parallel_for(&scheduler, UINT32_MAX, grains[g / 4], add_length, (void *)&total);
        assert_int_equal(total, UINT32_MAX);
    }
    kb_pool_destroy(pool);
}

static void count_call(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end, (void)worker;
    ++*(_Atomic uint32_t *)context;
}

static void claims_are_far_fewer_than_items(void **state) {
    (void)state;
    kb_pool *pool = make_pool(2, 2);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    _Atomic uint32_t calls = 0;
    kb_parallel_for(&scheduler, 100000, 1, count_call, (void *)&calls);
    assert_in_range(calls, 2, 64);
    kb_pool_destroy(pool);
}

typedef struct stall {
    uint32_t count;
    uint32_t stalled_length;
    _Atomic uint32_t finished;
} stall;

static void stall_on_first_item(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    stall *s = context;
    if (begin == 0) {
        s->stalled_length = end;
        while (s->finished < s->count - end)
            nap(50);
    }
    s->finished += end - begin;
}

static void a_stalled_workers_share_is_stolen(void **state) {
    (void)state;
    kb_pool *pool = make_pool(2, 2);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    stall s = {.count = 1600};
    kb_parallel_for(&scheduler, s.count, 1, stall_on_first_item, &s);
    assert_in_range(s.stalled_length, 1, 100);
    kb_pool_destroy(pool);
}

typedef struct first_ranges {
    meeting meeting;
    uint32_t begin[4];
    bool started[4];
} first_ranges;

static void note_first_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)end;
    first_ranges *f = context;
    if (!f->started[worker]) {
        f->started[worker] = true;
        f->begin[worker] = begin;
        attend(&f->meeting);
    }
}

static void each_worker_starts_on_its_own_part(void **state) {
    (void)state;
    kb_pool *pool = make_pool(4, 4);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    await_sleepers(pool, 3);
    first_ranges f = {.meeting.expected = 4};
    kb_parallel_for(&scheduler, 400, 1, note_first_range, &f);
    for (uint32_t worker = 0; worker < 4; worker++)
        assert_int_equal(f.begin[worker], 100 * worker);
    kb_pool_destroy(pool);
}

typedef struct nest {
    const kb_scheduler *scheduler;
    uint32_t depth;
    _Atomic uint32_t *leaves;
} nest;

// Item 0 goes a level down, and item 1 is a leaf.
static void descend(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const nest *n = context;
    if (begin == 0 && n->depth > 1)
        kb_parallel_for(n->scheduler, 2, 1, descend,
                        &(nest){n->scheduler, n->depth - 1, n->leaves});
    if (end == 2)
        ++*n->leaves;
}

static void nests_deeper_than_the_pool_has_slots(void **state) {
    (void)state;
    kb_pool *pool = make_pool(3, 3);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    _Atomic uint32_t leaves = 0;
    kb_parallel_for(&scheduler, 2, 1, descend, &(nest){&scheduler, 3 * KB_MAX_LOOPS, &leaves});
    assert_int_equal(leaves, 3 * KB_MAX_LOOPS);
    assert_int_equal(pool->nested, 0);
    kb_pool_destroy(pool);
}

typedef struct inner {
    const kb_scheduler *scheduler;
    _Atomic uint32_t exact;
} inner;

static void gather_in_last_item(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)worker;
    inner *i = context;
    if (end == 2) {
        gather(i->scheduler, i->scheduler->workers);
        i->exact++;
    }
}

static void a_nested_loop_gets_every_idle_worker(void **state) {
    (void)state;
    kb_pool *pool = make_pool(6, 6);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    inner i = {.scheduler = &scheduler};
    for (int round = 0; round < 10; round++) {
        await_sleepers(pool, 5);
        kb_parallel_for(&scheduler, 2, 1, gather_in_last_item, &i);
    }
    assert_int_equal(i.exact, 10);
    kb_pool_destroy(pool);
}

typedef struct crowd {
    const kb_scheduler *scheduler;
    _Atomic uint32_t exact;
} crowd;

static void run_inner_loops(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    crowd *c = context;
    for (uint32_t i = begin; i < end; i++)
        c->exact += loop_is_exact(c->scheduler, 5 + 37 * i, 1);
}

// The loops have from one group of shares to all, so each finds marks that earlier ones left.
static void hundreds_of_workers_lose_no_item(void **state) {
    (void)state;
    kb_pool *pool = make_pool(256, 256);
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    gather(&scheduler, scheduler.workers);
    crowd c = {.scheduler = &scheduler};
    for (int round = 0; round < 10; round++)
        kb_parallel_for(&scheduler, 20, 1, run_inner_loops, &c);
    assert_int_equal(c.exact, 200);
    kb_pool_destroy(pool);
}

typedef struct pool_each {
    meeting meeting;
    kb_scheduler schedulers[3];
    bool exact[3];
} pool_each;

static void use_own_pool(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)begin, (void)end;
    pool_each *p = context;
    attend(&p->meeting);
    p->exact[worker] = loop_is_exact(&p->schedulers[worker], 500, 1);
}

static void a_worker_of_one_pool_is_an_outsider_to_another(void **state) {
    (void)state;
    kb_pool *outer = make_pool(3, 3);
    kb_scheduler scheduler = kb_pool_scheduler(outer);
    pool_each p = {.meeting.expected = 3};
    for (int i = 0; i < 3; i++)
        p.schedulers[i] = kb_pool_scheduler(make_pool(2, 2));
    kb_parallel_for(&scheduler, 3, 1, use_own_pool, &p);
    for (int i = 0; i < 3; i++) {
        assert_true(p.exact[i]);
        kb_pool_destroy(p.schedulers[i].self);
    }
    kb_pool_destroy(outer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covers_each_item_once),
        cmocka_unit_test(runs_without_a_pool),
        cmocka_unit_test(the_largest_count_does_not_overflow),
        cmocka_unit_test(claims_are_far_fewer_than_items),
        cmocka_unit_test(a_stalled_workers_share_is_stolen),
        cmocka_unit_test(each_worker_starts_on_its_own_part),
        cmocka_unit_test(nests_deeper_than_the_pool_has_slots),
        cmocka_unit_test(a_nested_loop_gets_every_idle_worker),
        cmocka_unit_test(hundreds_of_workers_lose_no_item),
        cmocka_unit_test(a_worker_of_one_pool_is_an_outsider_to_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
