// Each ISA's lane functions against scalar C, bit for bit. It needs only libc, so that a cross
// compiler can build it; see cross.sh.
#include "probe.h"

#include <kinebench/math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const probe_kernels probe_kernels_scalar = {NULL};

static void expect(bool holds, const char *text, int line) {
    if (holds)
        return;
    printf("FAILED at line %d: %s\n", line, text);
    exit(EXIT_FAILURE);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_BITS(value, expected) EXPECT(bits_of(value) == bits_of(expected))

// Often a zero, a denormal, an infinity or, if allowed, NaN.
static float random_float(kb_random *random, bool may_be_nan) {
    static const float awkward[] = {0.0F, -0.0F, 1e-42F, INFINITY, -INFINITY, NAN};
    return kb_random_below(random, 3) ? kb_random_bell(random)
                                      : awkward[kb_random_below(random, 5 + may_be_nan)];
}

static probe random_probe(kb_random *random) {
    probe p = {.room = kb_random_below(random, KB_MAX_LANES + 2)};
    const bool sparse = kb_random_below(random, 4) == 0; // so that some masks are empty
    for (uint32_t i = 0; i < KB_MAX_LANES; i++) {
        p.a[i] = random_float(random, true);
        p.b[i] = sparse && kb_random_below(random, 16) ? p.a[i] : random_float(random, true);
        p.number[i] = random_float(random, false);
        p.m[i] = (uint32_t)kb_random_bits(random) << kb_random_below(random, 32) | 1U << 31 >> i;
        p.n[i] = kb_random_below(random, 8) ? (uint32_t)kb_random_bits(random) : p.m[i];
        p.positive[i] = (float)(p.n[i] >> 2) / (float)(1U << kb_random_below(random, 32));
        p.bytes[i] = (uint8_t)kb_random_bits(random);
        p.rows[i] = 4 * ((i * 5 + p.room) % KB_MAX_LANES);
    }
    for (uint32_t i = 0; i < 4 * KB_MAX_LANES; i++)
        p.table[i] = (float)i + 1;
    return p;
}

static void check_floats(const probe *p, uint32_t i) {
    const float a = p->a[i], b = p->b[i], number = p->number[i], x = p->positive[i];
    EXPECT_BITS(p->least[i], kb_min(a, b));
    EXPECT_BITS(p->most[i], kb_max(a, b));
    EXPECT_BITS(p->clamped[i], kb_max(a, 0));
    EXPECT_BITS(p->size[i], fabsf(a));
    EXPECT_BITS(p->root[i], sqrtf(fabsf(number)));
    EXPECT(p->approximate_least[i] == kb_min(a, number));
    EXPECT(p->approximate_most[i] == kb_max(a, number));
    EXPECT(p->sum[i] == x * x + x || p->sum[i] == fmaf(x, x, x));
    EXPECT(p->difference[i] == x * x - x || p->difference[i] == fmaf(x, x, -x));
    EXPECT(p->truncated[i] == (uint32_t)x);
    if (i < 4) {
        EXPECT_BITS(p->row_least[i], kb_min(a, b));
        EXPECT_BITS(p->row_most[i], kb_max(a, b));
        EXPECT((p->row_less >> i & 1) == (a < b));
    }
}

static void check_ints(const probe *p, uint32_t i) {
    const uint32_t m = p->m[i], n = p->n[i];
    const bool less = (int32_t)m < (int32_t)n;
    EXPECT((p->ints_less >> i & 1) == less);
    EXPECT((p->ints_equal >> i & 1) == (m == n));
    EXPECT((p->shared >> i & 1) == ((m & n) != 0));
    EXPECT((p->unshared >> i & 1) == ((m & n) == 0));
    EXPECT(p->signed_least[i] == (less ? m : n));
    EXPECT(p->signed_most[i] == (less ? n : m));
    EXPECT(p->unsigned_least[i] == (m < n ? m : n));
    EXPECT(p->lowest_bit[i] == (uint32_t)__builtin_ctz(m));
}

static void check_masks(const probe *p, uint32_t i) {
    const float a = p->a[i], b = p->b[i];
    EXPECT((p->less >> i & 1) == (a < b));
    EXPECT((p->less_equal >> i & 1) == (a <= b));
    EXPECT((p->equal >> i & 1) == (a == b));
    EXPECT((p->signs >> i & 1) == bits_of(a) >> 31);
    EXPECT_BITS(p->selected[i], i < p->room && !(a < b) ? a : b);
    EXPECT_BITS(p->only[i], a < b ? a : 0);
    EXPECT(p->ored[i] == (a < b ? p->m[i] | p->n[i] : p->m[i]));
    EXPECT(p->counted[i] == p->m[i] + (a < b));
}

static void check_memory(const probe *p, uint32_t i) {
    const bool within = i < p->room;
    EXPECT_BITS(p->loaded[i], within ? p->a[i] : 0);
    EXPECT_BITS(p->stored[i], within ? p->a[i] : 0);
    EXPECT(p->widened[i] == (within ? p->bytes[i] : 0));
    for (uint32_t k = 0; k < 4; k++) {
        EXPECT_BITS(p->columns[k][i], p->table[p->rows[i] + k]);
        EXPECT_BITS(p->scattered[p->rows[i] + k], p->table[p->rows[i] + k]);
    }
}

static void check_across_lanes(const probe *p) {
    uint32_t chosen = 0, least = UINT32_MAX;
    float lowest = INFINITY, highest = -INFINITY;
    for (uint32_t i = 0; i < p->lanes; i++) {
        for (int way = 0; way < WAYS_TO_APPEND && p->a[i] < p->b[i]; way++)
            EXPECT(p->chosen[way][chosen] == p->room + i);
        chosen += p->a[i] < p->b[i];
        lowest = kb_min(lowest, p->number[i]);
        highest = kb_max(highest, p->number[i]);
        least = p->n[i] < least ? p->n[i] : least;
    }
    for (int way = 0; way < WAYS_TO_APPEND; way++)
        EXPECT(p->chosen_count[way] == chosen);
    for (uint32_t i = 0; i < p->lanes; i++)
        EXPECT(p->least_of_all[i] == least);
    EXPECT(p->any == (chosen > 0));
    EXPECT(p->less >> p->lanes == 0 && p->signs >> p->lanes == 0 && p->row_less >> 4 == 0);
    EXPECT(p->lowest == lowest && p->highest == highest);
}

int main(void) {
    kb_random random = {3};
    for (kb_isa isa = KB_ISA_SCALAR + 1; isa < KB_ISA_COUNT; isa++) {
        if (!kb_isa_usable(isa))
            continue;
        printf("The lanes of %s: ", kb_isa_name(isa));
        for (int round = 0; round < 3000; round++) {
            probe p = random_probe(&random);
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only the scalar table is empty
            probe_kernels_for(isa)->run(&p);
            EXPECT(p.lanes == kb_isa_lanes(isa));
            for (uint32_t i = 0; i < p.lanes; i++) {
                check_floats(&p, i);
                check_ints(&p, i);
                check_masks(&p, i);
                check_memory(&p, i);
            }
            check_across_lanes(&p);
        }
        puts("the same bits as scalar C");
    }
    return EXIT_SUCCESS;
}
