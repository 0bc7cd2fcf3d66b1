// Windows's processor groups, on made-up machines.
#include "pools.h"
#include "processor_groups.h"

static uint64_t first_bits(uint32_t count) {
    return count == 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static kb_processor_groups machine_of(const uint32_t *sizes, uint32_t count, uint32_t own) {
    kb_processor_groups groups = {.count = count, .own = own, .affinity = first_bits(sizes[own])};
    for (uint32_t group = 0; group < count; group++)
        groups.active[group] = first_bits(sizes[group]);
    return groups;
}

static void a_free_thread_has_the_cpus_of_every_group(void **state) {
    (void)state;
    kb_processor_groups groups = machine_of((uint32_t[]){48, 48}, 2, 1);
    uint32_t cpus[96] = {0};
    assert_int_equal(kb_cpus_in_groups(&groups, cpus, 95), 96);
    assert_int_equal(cpus[47], 47);
    assert_int_equal(cpus[48], 64);
    assert_int_equal(cpus[94], 110);
    assert_int_equal(cpus[95], 0);
}

static void a_confined_thread_keeps_its_mask_and_its_workers(void **state) {
    (void)state;
    kb_processor_groups groups = machine_of((uint32_t[]){64, 64, 64}, 3, 2);
    groups.affinity = UINT64_C(1) << 63 | 2;
    uint32_t cpus[2];
    assert_int_equal(kb_cpus_in_groups(&groups, cpus, 2), 2);
    assert_int_equal(cpus[0], 129);
    assert_int_equal(cpus[1], 191);
    for (uint32_t worker = 0; worker < 100; worker++)
        assert_int_equal(kb_group_of_worker(&groups, worker, 100), 2);
}

static void each_group_gets_its_share_of_the_workers(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 500; round++) {
        uint32_t sizes[6], count = 1 + next_random(&random) % 6, cpus = 0;
        for (uint32_t group = 0; group < count; group++)
            cpus += sizes[group] = round % 4 ? 1 + next_random(&random) % 64 : 64;
        uint32_t own = next_random(&random) % count;
        uint32_t threads = round % 3 ? 1 + next_random(&random) % (2 * cpus) : cpus;
        kb_processor_groups groups = machine_of(sizes, count, own);
        uint32_t workers[6] = {0};
        for (uint32_t worker = 0; worker < threads; worker++)
            workers[kb_group_of_worker(&groups, worker, threads)]++;
        assert_int_equal(kb_group_of_worker(&groups, 0, threads), own);
        if (threads <= sizes[own]) {
            assert_int_equal(workers[own], threads);
            continue;
        }
        // The exact share, rounded either way. So no CPU has two workers while another has none.
        for (uint32_t group = 0; group < count; group++)
            assert_in_range(workers[group], sizes[group] * threads / cpus,
                            (sizes[group] * threads + cpus - 1) / cpus);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_thread_has_the_cpus_of_every_group),
        cmocka_unit_test(a_confined_thread_keeps_its_mask_and_its_workers),
        cmocka_unit_test(each_group_gets_its_share_of_the_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
