// Spinning, sleeping and waking.
//
//     sleeper                          waker
//     set own bit in `asleep`          change `news` or `helped`
//     read `news` and `helped`         read `asleep`
//
// All four steps are sequentially consistent, so at least one side reads the other's write: the
// sleeper stays awake, or the waker sees the bit. No wake-up is lost. A waker posts the semaphore
// only if it is the one that clears the bit, and the sleeper waits unless it clears the bit itself,
// so posts and waits pair up.
#include "pool.h"

// Long enough to bridge the serial gaps inside a step, since a sleep costs tens of microseconds.
#define SPIN_NANOSECONDS 200000
// The thread that a spinner waits for may be queued behind it on the same CPU.
#define YIELD_NANOSECONDS 20000
#define POLLS_PER_CLOCK_READ 64

// Leaves the core to its other hardware thread for a few cycles.
static void relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static bool has_news(kb_pool *pool, uint32_t seen, const kb_goal *goal) {
    return atomic_load(&pool->news) != seen || kb_goal_met(goal);
}

static bool poll_briefly(kb_pool *pool, uint32_t seen, const kb_goal *goal) {
    for (int poll = 0; poll < POLLS_PER_CLOCK_READ; poll++) {
        if (has_news(pool, seen, goal))
            return true;
        relax();
    }
    return false;
}

static bool spin(kb_pool *pool, uint32_t seen, const kb_goal *goal) {
    if (poll_briefly(pool, seen, goal))
        return true;
    uint64_t start = kb_clock_nanoseconds();
    uint64_t next_yield = YIELD_NANOSECONDS;
    while (!poll_briefly(pool, seen, goal)) {
        uint64_t spun = kb_clock_nanoseconds() - start;
        if (spun >= SPIN_NANOSECONDS)
            return false;
        if (spun >= next_yield) {
            kb_thread_yield();
            next_yield = spun + YIELD_NANOSECONDS;
        }
    }
    return true;
}

static uint64_t sleep_bit(uint32_t worker) {
    return UINT64_C(1) << worker % 64;
}

// Returns whether this call was the one that cleared it. Reading first keeps the line shared
// between the CPUs while everyone is awake.
static bool clear_sleep_bit(kb_pool *pool, uint32_t worker) {
    _Atomic uint64_t *word = &pool->asleep[worker / 64];
    uint64_t bit = sleep_bit(worker);
    return (atomic_load(word) & bit) && (atomic_fetch_and(word, ~bit) & bit);
}

void kb_idle(kb_pool *pool, uint32_t worker, uint32_t seen, const kb_goal *goal) {
    // A spare thread does not spin, because it would use a CPU that another worker needs.
    if (worker < pool->cpus && spin(pool, seen, goal))
        return;
    atomic_fetch_or(&pool->asleep[worker / 64], sleep_bit(worker));
    if (has_news(pool, seen, goal) && clear_sleep_bit(pool, worker))
        return;
    kb_semaphore_wait(&pool->workers[worker].wake);
}

bool kb_wake(kb_pool *pool, uint32_t worker) {
    if (!clear_sleep_bit(pool, worker))
        return false;
    kb_semaphore_post(&pool->workers[worker].wake);
    return true;
}

void kb_wake_some(kb_pool *pool, uint32_t count, uint32_t reach) {
    for (uint32_t first = 0; first < reach; first += 64) {
        for (uint64_t bits = atomic_load(&pool->asleep[first / 64]); bits; bits &= bits - 1) {
            uint32_t worker = first + (uint32_t)__builtin_ctzll(bits);
            if (count == 0 || worker >= reach)
                return;
            if (kb_wake(pool, worker))
                count--;
        }
    }
}
