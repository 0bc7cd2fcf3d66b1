// Each ISA's lane functions against scalar C, bit for bit.
#include "lanes/probe.h"
#include "testing.h"
#include <kinebench/math.h>

const probe_kernels probe_kernels_scalar = {NULL};

#define assert_same_bits(value, expected)                                                          \
    assert_memory_equal(&(value), &(float){expected}, sizeof(float))

static probe random_probe(kb_random *random) {
    static const float awkward[] = {0.0F, -0.0F, 1e-42F, INFINITY, -INFINITY, NAN};
    probe p = {.room = kb_random_below(random, KB_MAX_LANES + 2)};
    for (uint32_t i = 0; i < KB_MAX_LANES; i++) {
        p.a[i] = kb_random_below(random, 8) ? kb_random_bell(random) : awkward[i % 5];
        p.b[i] = kb_random_below(random, 4) ? kb_random_bell(random)
                                            : awkward[kb_random_below(random, 6)];
        p.bytes[i] = (uint8_t)kb_random_bits(random);
        p.rows[i] = 4 * ((i * 5 + p.room) % KB_MAX_LANES);
    }
    for (uint32_t i = 0; i < 4 * KB_MAX_LANES; i++)
        p.table[i] = (float)i + 1;
    return p;
}

static void check_lane(const probe *p, uint32_t i) {
    float a = p->a[i], b = p->b[i];
    bool within = i < p->room;
    assert_int_equal(p->less >> i & 1, a < b);
    assert_same_bits(p->least[i], kb_min(a, b));
    assert_same_bits(p->most[i], kb_max(a, b));
    assert_same_bits(p->root[i], sqrtf(fabsf(a)));
    assert_same_bits(p->selected[i], within && !(a < b) ? a : b);
    assert_same_bits(p->loaded[i], within ? a : 0);
    assert_same_bits(p->stored[i], within ? a : 0);
    assert_int_equal(p->widened[i], within ? p->bytes[i] : 0);
    for (uint32_t k = 0; k < 4; k++) {
        assert_same_bits(p->columns[k][i], p->table[p->rows[i] + k]);
        assert_same_bits(p->scattered[p->rows[i] + k], p->table[p->rows[i] + k]);
    }
}

static void check(const probe *p) {
    uint32_t chosen = 0;
    float lowest = INFINITY, highest = -INFINITY;
    for (uint32_t i = 0; i < p->lanes; i++) {
        check_lane(p, i);
        if (p->a[i] < p->b[i])
            assert_int_equal(p->chosen[chosen++], i);
        lowest = kb_min(lowest, p->a[i]);
        highest = kb_max(highest, p->a[i]);
    }
    assert_int_equal(p->chosen_count, chosen);
    assert_true(p->lowest == lowest && p->highest == highest);
}

static void every_isa_gives_the_bits_of_scalar_code(void **state) {
    (void)state;
    kb_random random = {3};
    for (kb_isa isa = KB_ISA_SCALAR + 1; isa < KB_ISA_COUNT; isa++) {
        for (int i = 0; kb_isa_usable(isa) && i < 3000; i++) {
            probe p = random_probe(&random);
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only the scalar table is empty
            probe_kernels_for(isa)->run(&p);
            check(&p);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_isa_gives_the_bits_of_scalar_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
