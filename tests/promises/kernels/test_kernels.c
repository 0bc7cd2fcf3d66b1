// A user's kernels from an earlier release still build, and still give their workloads' results.
#include "testing.h"

#include "promises/frozen/kernels/user.h"

static uint64_t checksum_of(const kb_workload *workload, kb_isa isa) {
    kb_workload_setup setup = {.runtime.isa = isa, .size = 203, .seed = 1};
    kb_workload_result result = {0};
    void *state = NULL;
    assert_ok(workload->create(&setup, &state));
    if (workload->build)
        assert_ok(workload->build(state));
    assert_ok(kb_workload_iterate(workload, state, &result));
    workload->destroy(state);
    return result.checksum;
}

static void each_gives_the_checksum_of_its_workload(void **state) {
    (void)state;
    const kb_variant *const variants[] = {&user_tethers, &user_pairs, &user_beams, NULL};
    for (const kb_variant *const *variant = variants; *variant; variant++) {
        uint64_t expected = checksum_of((*variant)->beside, KB_ISA_BEST);
        assert_int_equal(checksum_of((*variant)->workload, KB_ISA_SCALAR), expected);
        assert_int_equal(checksum_of((*variant)->workload, KB_ISA_BEST), expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gives_the_checksum_of_its_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
