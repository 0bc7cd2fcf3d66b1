#include "common/machine/machine.h"
#include "testing.h"

#include <stdlib.h>

static kb_machine machine;
static uint32_t cpus[KB_MAX_THREADS];

static void a_large_machine_gets_every_core_before_any_sibling(void **state) {
    (void)state;
    setenv("HWLOC_SYNTHETIC", "package:2 l3:1(size=33554432) l2:64(size=1048576) core:1 pu:2", 1);
    kb_error error;
    assert_true(kb_inspect_machine(&machine, &error));
    assert_int_equal(machine.sockets, 2);
    assert_int_equal(machine.cores, 128);
    assert_int_equal(machine.cpus, 256);
    assert_int_equal(machine.cache_count, 2);
    assert_int_equal(machine.caches[0].count, 128);
    assert_int_equal(machine.caches[1].bytes, 32 << 20);
    assert_int_equal(machine.caches[1].sharing, 128);
    assert_int_equal(kb_plan_pinning(&machine, &(kb_pin){.mode = KB_PIN_CORES}, cpus), 256);
    for (uint32_t i = 0; i < 256; i++)
        assert_int_equal(cpus[i], i % 128 * 2 + i / 128);
}

// Linux numbers every core's first thread before any second one.
static void pinning_fills_a_socket_then_the_next_whatever_the_numbering(void **state) {
    (void)state;
    for (uint32_t cores = 1; cores <= 32; cores *= 2) {
        for (uint32_t siblings = 2; siblings <= 4; siblings *= 2) {
            char text[96];
            snprintf(text, sizeof text, "package:2 core:%u pu:%u(indexes=%u*%u:1*%u)", cores,
                     siblings, siblings, 2 * cores, siblings);
            setenv("HWLOC_SYNTHETIC", text, 1);
            kb_error error;
            assert_true(kb_inspect_machine(&machine, &error));
            assert_int_equal(machine.cores, 2 * cores);
            uint32_t count = kb_plan_pinning(&machine, &(kb_pin){.mode = KB_PIN_CORES}, cpus);
            assert_int_equal(count, 2 * cores * siblings);
            for (uint32_t i = 0; i < count; i++)
                assert_int_equal(cpus[i], i);
        }
    }
}

static void fast_cores_come_first_on_a_hybrid(void **state) {
    (void)state;
    machine = (kb_machine){
        .allowed = {{0, 0, 0, 1}, {1, 1, 0, 1}, {2, 2, 0, 0}, {3, 2, 1, 0}, {5, 3, 0, 0}},
        .allowed_count = 5};
    assert_int_equal(kb_plan_pinning(&machine, &(kb_pin){.mode = KB_PIN_CORES}, cpus), 5);
    assert_memory_equal(cpus, ((uint32_t[]){2, 5, 0, 1, 3}), 5 * sizeof *cpus);
    assert_int_equal(kb_plan_pinning(&machine, &(kb_pin){KB_PIN_LIST, {3, 1}, 2}, cpus), 2);
    assert_int_equal(cpus[0], 3);
    assert_int_equal(kb_plan_pinning(&machine, &(kb_pin){0}, cpus), 0);
    assert_int_equal(kb_find_cpu_of_kind(&machine, 0)->number, 5);
    assert_int_equal(kb_find_cpu_of_kind(&machine, 1)->number, 1);
    assert_null(kb_find_cpu_of_kind(&machine, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_machine_gets_every_core_before_any_sibling),
        cmocka_unit_test(pinning_fills_a_socket_then_the_next_whatever_the_numbering),
        cmocka_unit_test(fast_cores_come_first_on_a_hybrid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
