// The pool's parallel-for: a static partition with work stealing. A grain is the smallest range of
// items that a worker takes, and a share is one worker's part of the grains.
//
// The caller divides the loop's grains into one share for each CPU, the same way every time, so a
// worker gets the data that is still in its cache. A worker claims from the front of its own share,
// and then from the back of the others:
//
//     share 0   [ 0 0 0 0 | 0 0 0 | 0 0 | 0 | 0 ]
//     share 1   [ 1 1 1 1 | 1 1 1 | 1 | 0 | 0 0 ]     worker 0 ran out first, and stole
//
// A claim is one compare-and-swap, on a cache line that nobody else touches until the stealing
// starts. It takes a third of what is left, so claims are few, and the last ones are single grains,
// so the workers finish together.
//
// With hundreds of workers, each would read every share before it stopped, and all would report to
// one counter. So the shares come in groups. Each has a counter of its own, and a mark that tells
// thieves that it is empty. The mark names its loop, so a late one misleads nobody.
//
// Workers do not register with a loop, so the caller waits for claimed grains and never for a
// thread. A late worker is harmless: loops live in the pool, not on a stack, and a finished one has
// only empty shares. If the slot holds a new loop by then, the worker claims from that one. That is
// correct, because the share's word alone says what is free, and the worker reads the loop's
// description only after the claim. The claim acquires what the caller wrote before it filled the
// shares, and keeps the description in place until the worker reports it in `helped`.
//
// A waiting caller helps other loops. That cannot deadlock: a call waits only for ranges that began
// after it did, and only such ranges run above it on its stack, so the waits never form a cycle.
#include "pool.h"

// A claim cannot be stolen, so its size is limited, in case a few grains hold most of the work.
#define CLAIMS_PER_SHARE 8
// Each woken worker wakes this many more, so the caller does not make a system call for each.
#define WAKE_FAN_OUT 2
// A spare thread has no CPU of its own. It helps only if workers block. So a loop wakes one more
// each time that it has run for this long, which is much longer than a wake-up takes.
#define SPARE_NANOSECONDS 1000000

typedef struct span {
    uint32_t begin, end; // in grains
} span;

// One worker's pass over the shares of one loop.
typedef struct visit {
    kb_pool *pool;
    kb_loop *loop;
    uint32_t worker;
    const kb_goal *goal; // a helper leaves as soon as this is met
    bool has_claimed;
    uint64_t spares_woken_at; // nanoseconds; for the caller
} visit;

static uint32_t divide_up(uint32_t value, uint32_t divisor) {
    return (value - 1) / divisor + 1; // value is never 0
}

static uint64_t pack(uint32_t begin, uint32_t end) {
    return (uint64_t)begin << 32 | end;
}

static bool claim(kb_loop *loop, uint32_t share, bool from_front, span *claimed) {
    _Atomic uint64_t *unclaimed = &loop->shares[share].unclaimed;
    uint32_t largest = atomic_load_explicit(&loop->largest_claim, memory_order_relaxed);
    uint64_t word = atomic_load_explicit(unclaimed, memory_order_relaxed);
    uint64_t rest;
    do {
        uint32_t begin = (uint32_t)(word >> 32);
        uint32_t end = (uint32_t)word;
        if (begin == end)
            return false;
        uint32_t size = kb_smaller(divide_up(end - begin, 3), largest);
        *claimed = from_front ? (span){begin, begin + size} : (span){end - size, end};
        rest = from_front ? pack(begin + size, end) : pack(begin, end - size);
    } while (!atomic_compare_exchange_weak_explicit(unclaimed, &word, rest, memory_order_acquire,
                                                    memory_order_relaxed));
    return true;
}

// Returns the number of grains.
static uint32_t run(const kb_loop *loop, span claimed, uint32_t worker) {
    uint64_t end = (uint64_t)claimed.end * loop->grain;
    loop->fn(loop->context, claimed.begin * loop->grain,
             end < loop->count ? (uint32_t)end : loop->count, worker);
    return claimed.end - claimed.begin;
}

static uint32_t share_count(const kb_loop *loop) {
    return atomic_load_explicit(&loop->share_count, memory_order_relaxed);
}

// Calls `drain` on the worker's own share, on the others of its group, and then on those of each
// other group. Sums what that returns. Shares only shrink while a loop runs, so one pass leaves
// nothing unclaimed, and a group that one worker has found empty needs no second look.
static inline uint32_t visit_shares(visit *v, uint32_t (*drain)(visit *, uint32_t, bool)) {
    const uint64_t round = atomic_load_explicit(&v->loop->round, memory_order_acquire);
    const uint32_t shares = share_count(v->loop), groups = kb_group_count(shares);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every loop has a share
    const uint32_t own = v->worker < shares ? v->worker : v->worker % shares;
    uint32_t grains = 0, group = own / KB_GROUP_SHARES;
    for (uint32_t i = 0; i < groups; i++, group = group + 1 < groups ? group + 1 : 0) {
        _Atomic uint64_t *drained = &v->loop->groups[group].drained;
        if (groups > 1 && atomic_load_explicit(drained, memory_order_relaxed) == round)
            continue;
        const uint32_t first = group * KB_GROUP_SHARES;
        const uint32_t end = kb_smaller(first + KB_GROUP_SHARES, shares);
        uint32_t share = kb_smaller(first + own % KB_GROUP_SHARES, end - 1);
        for (uint32_t n = first; n < end; n++, share = share + 1 < end ? share + 1 : first)
            grains += drain(v, share, share == own);
        // A helper that has met its goal may have left grains behind.
        if (groups > 1 && !kb_goal_met(v->goal) &&
            atomic_load_explicit(drained, memory_order_relaxed) < round)
            atomic_store_explicit(drained, round, memory_order_relaxed);
    }
    return grains;
}

static uint32_t drain_as_helper(visit *v, uint32_t share, bool own) {
    kb_loop *loop = v->loop;
    uint32_t grains = 0;
    for (span claimed; !kb_goal_met(v->goal) && claim(loop, share, own, &claimed);) {
        // With two shares, the caller and this worker are enough.
        if (!v->has_claimed && share_count(loop) > 2)
            kb_wake_some(v->pool, WAKE_FAN_OUT, loop->reach);
        v->has_claimed = true;
        grains += run(loop, claimed, v->worker);
    }
    if (grains) {
        uint32_t caller = loop->caller; // after the report, the slot may hold another loop
        atomic_fetch_add(&loop->groups[share / KB_GROUP_SHARES].helped, grains);
        kb_wake(v->pool, caller);
    }
    return grains;
}

static void help(kb_pool *pool, uint32_t slot, uint32_t worker, const kb_goal *goal) {
    visit v = {.pool = pool, .loop = &pool->loops[slot], .worker = worker, .goal = goal};
    visit_shares(&v, drain_as_helper);
}

void kb_help_until(kb_pool *pool, uint32_t worker, const kb_goal *goal) {
    while (!kb_goal_met(goal)) {
        // Read before looking: if a loop opens that the search misses, it changes `news`.
        uint32_t seen = atomic_load(&pool->news);
        if (atomic_load(&pool->stopping))
            return;
        help(pool, 0, worker, goal);
        for (uint64_t slots = atomic_load(&pool->nested); slots; slots &= slots - 1)
            help(pool, (uint32_t)__builtin_ctzll(slots), worker, goal);
        kb_idle(pool, worker, seen, goal);
    }
}

static void wake_spares(visit *v) {
    uint64_t now = kb_clock_nanoseconds();
    if (!v->has_claimed)
        v->spares_woken_at = now;
    uint32_t due = (uint32_t)((now - v->spares_woken_at) / SPARE_NANOSECONDS);
    if (due) {
        kb_wake_some(v->pool, kb_smaller(due, WAKE_FAN_OUT), v->pool->threads);
        v->spares_woken_at = now;
    }
}

static uint32_t drain_as_caller(visit *v, uint32_t share, bool own) {
    uint32_t grains = 0;
    for (span claimed; claim(v->loop, share, own, &claimed);) {
        if (v->pool->threads > v->pool->cpus)
            wake_spares(v);
        v->has_claimed = true;
        grains += run(v->loop, claimed, v->worker);
    }
    return grains;
}

static void deal(kb_loop *loop, uint32_t grains, uint32_t shares) {
    uint32_t each = grains / shares;
    uint32_t longer = grains % shares;
    atomic_store_explicit(&loop->share_count, shares, memory_order_relaxed);
    atomic_store_explicit(&loop->largest_claim, divide_up(each, CLAIMS_PER_SHARE),
                          memory_order_relaxed);
    uint32_t begin = 0;
    for (uint32_t share = 0; share < shares; share++) {
        uint32_t end = begin + each + (share < longer);
        atomic_store_explicit(&loop->shares[share].unclaimed, pack(begin, end),
                              memory_order_release);
        begin = end;
    }
    const uint64_t round = atomic_load_explicit(&loop->round, memory_order_relaxed);
    atomic_store_explicit(&loop->round, round + 1, memory_order_release);
}

// Returns KB_MAX_LOOPS when every slot is in use.
static uint32_t take_slot(kb_pool *pool, uint32_t worker) {
    if (worker == 0 && !pool->outermost_open) {
        pool->outermost_open = true;
        return 0;
    }
    for (uint64_t used = atomic_load(&pool->nested); ~(used | 1);) {
        uint32_t slot = (uint32_t)__builtin_ctzll(~(used | 1));
        if (atomic_compare_exchange_weak(&pool->nested, &used, used | UINT64_C(1) << slot))
            return slot;
    }
    return KB_MAX_LOOPS;
}

static void return_slot(kb_pool *pool, uint32_t slot) {
    if (slot == 0)
        pool->outermost_open = false;
    else
        atomic_fetch_and(&pool->nested, ~(UINT64_C(1) << slot));
}

// Fills the shares of a described loop, works on it, and waits for the grains that others took.
static void run_shared(kb_pool *pool, kb_loop *loop, uint32_t grains, uint32_t shares) {
    kb_goal goal = {.groups = loop->groups, .group_count = kb_group_count(shares)};
    goal.value = kb_grains_helped(&goal) + grains;
    visit v = {.pool = pool, .loop = loop, .worker = loop->caller};
    deal(loop, grains, shares);
    atomic_fetch_add(&pool->news, 1);
    kb_wake_some(pool, kb_smaller(shares - 1, WAKE_FAN_OUT), loop->reach);
    goal.value -= visit_shares(&v, drain_as_caller);
    kb_help_until(pool, v.worker, &goal);
}

void kb_pool_parallel_for(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                          void *context) {
    if (count == 0)
        return;
    kb_pool *pool = self;
    const kb_worker *current = kb_thread_key_get(pool->worker_key);
    uint32_t worker = current ? current->number : 0;
    grain = grain ? grain : 1;
    uint32_t slot = count > grain && pool->threads > 1 ? take_slot(pool, worker) : KB_MAX_LOOPS;
    if (slot == KB_MAX_LOOPS) {
        fn(context, 0, count, worker);
        return;
    }
    uint32_t grains = divide_up(count, grain);
    uint32_t shares = kb_smaller(grains, pool->cpus);
    kb_loop *loop = &pool->loops[slot];
    loop->fn = fn;
    loop->context = context;
    loop->count = count;
    loop->grain = grain;
    loop->caller = worker;
    // The outermost loop needs only its shares' owners. The owners of a nested loop's shares may be
    // busy.
    loop->reach = slot == 0 ? shares : pool->cpus;
    run_shared(pool, loop, grains, shares);
    return_slot(pool, slot);
}
