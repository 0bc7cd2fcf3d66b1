#include "common/memory.h"
#include "common/platform/platform.h"
#include "common/text.h"
#include "scratch.h"
#include "solver/state.h"
#include "testing.h"

#include <string.h>

static void the_budget_refuses_past_its_limit(void **state) {
    (void)state;
    kb_budget budget = {.limit = 192};
    kb_allocator allocator = kb_budget_allocator(&budget);
    void *first = allocator.allocate(&budget, 128);
    assert_true(first && (uintptr_t)first % 64 == 0);
    assert_null(allocator.allocate(&budget, 128));
    assert_null(allocator.allocate(&budget, SIZE_MAX - 63));
    kb_error error;
    assert_true(kb_budget_admits(&budget, 64, &error));
    assert_false(kb_budget_admits(&budget, 2048, &error));
    assert_string_equal(error.text, "needs about 2 KiB of memory, and only 64 B is available");
    allocator.release(&budget, first, 128);
    assert_int_equal(budget.used, 0);
}

static void a_refusal_names_what_refused(void **state) {
    (void)state;
    kb_budget budget = {.limit = 1024, .system_refused = true};
    kb_error error;
    assert_false(kb_check_status(KB_OUT_OF_MEMORY, &budget, "a", &error));
    assert_non_null(strstr(error.text, "a: out of memory: the system refused"));
    assert_null(kb_budget_allocator(&budget).allocate(&budget, 2048));
    assert_false(kb_check_status(KB_OUT_OF_MEMORY, &budget, "a", &error));
    assert_string_equal(error.text, "a: out of memory: it needs more than the 1 KiB available");
    assert_false(kb_check_status(KB_OVER_LIMIT, &budget, "a", &error));
    assert_non_null(strstr(error.text, kb_count_text(KB_MAX_ITEMS).text));
    assert_non_null(strstr(error.text, kb_count_text(KB_MAX_CONTACT_PAIRS).text));
}

static void churn(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    kb_allocator allocator = kb_budget_allocator(context);
    for (uint32_t i = begin; i < end; i++) {
        void *memory = allocator.allocate(context, 64);
        if (memory)
            allocator.release(context, memory, 64);
    }
}

static void the_count_is_exact_across_threads(void **state) {
    (void)state;
    kb_budget budget = {.limit = 128};
    kb_pool *pool = NULL;
    assert_ok(kb_pool_create(&(kb_pool_def){.threads = 4}, &pool));
    kb_scheduler scheduler = kb_pool_scheduler(pool);
    kb_parallel_for(&scheduler, 40000, 100, churn, &budget);
    kb_pool_destroy(pool);
    assert_int_equal(budget.used, 0);
}

static void a_version_2_parent_binds_its_child(void **state) {
    (void)state;
    write_file("proc/self/cgroup", "0::/outer/inner\n");
    write_file("proc/meminfo", "MemTotal: 90 kB\nMemAvailable: 50 kB\n");
    assert_int_equal(kb_memory_left("."), 50 * 1024);
    write_file("sys/fs/cgroup/outer/inner/memory.max", "max\n");
    write_file("sys/fs/cgroup/outer/memory.max", "9000\n");
    write_file("sys/fs/cgroup/outer/memory.current", "5000\n");
    write_file("sys/fs/cgroup/outer/memory.stat",
               "anon 2000\ninactive_file 1000\nactive_file 2000\n");
    assert_int_equal(kb_memory_left("."), 7000);
    write_file("sys/fs/cgroup/outer/memory.high", "max\n");
    assert_int_equal(kb_memory_left("."), 7000);
    write_file("sys/fs/cgroup/outer/memory.high", "8000\n");
    assert_int_equal(kb_memory_left("."), 6000);
    write_file("sys/fs/cgroup/outer/inner/memory.high", "500\n");
    assert_int_equal(kb_memory_left("."), 500);
}

static void a_version_1_container_sees_its_group_at_the_top(void **state) {
    (void)state;
    write_file("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/container/abc\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    assert_int_equal(kb_memory_left("."), 3000);
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "4100\n");
    assert_int_equal(kb_memory_left("."), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_refuses_past_its_limit),
        cmocka_unit_test(a_refusal_names_what_refused),
        cmocka_unit_test(the_count_is_exact_across_threads),
        scratch_test(a_version_2_parent_binds_its_child),
        scratch_test(a_version_1_container_sees_its_group_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
