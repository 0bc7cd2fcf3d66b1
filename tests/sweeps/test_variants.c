#include "testing.h"

#include "variants/variant.h"

#include <stdlib.h>
#include <string.h>

static kb_status outcome_of(const kb_workload *workload, const kb_workload_setup *setup,
                            kb_workload_result *result) {
    void *state = NULL;
    kb_status status = workload->create(setup, &state);
    if (status == KB_OK && workload->build)
        status = workload->build(state);
    // Where `prepare` restores a start, the second iteration shows whether it does.
    for (int i = 0; i < (workload->build ? 1 : 2) && status == KB_OK; i++)
        status = kb_workload_iterate(workload, state, result);
    workload->destroy(state);
    return status;
}

static void expect_the_tuned_result(const kb_variant *variant, kb_workload_setup setup,
                                    kb_workload_result expected) {
    kb_workload_result found = {0};
    assert_true(variant->is_exact);
    setup.is_exact = true;
    setup.kernel = variant->kernel;
    assert_int_equal(outcome_of(variant->workload, &setup, &found), KB_OK);
    if (found.fault || found.checksum != expected.checksum || found.items != expected.items)
        fail_msg("%s of %s differs at size %u on %s", variant->name, setup.tuned->name, setup.size,
                 kb_isa_name(setup.runtime.isa));
}

static void check_ladder(const char *name, uint32_t size, kb_scheduler scheduler) {
    kb_workload_setup setup = {.runtime = {.scheduler = scheduler}, .size = size, .seed = size};
    kb_workload_result expected = {0};
    setup.tuned = kb_find_workload(name);
    assert_int_equal(outcome_of(setup.tuned, &setup, &expected), KB_OK);
    for (const kb_variant *v = kb_next_variant(name, NULL); v; v = kb_next_variant(name, v)) {
        kb_isa end = v->workload->has_kernels ? KB_ISA_COUNT : KB_ISA_SCALAR + 1;
        for (kb_isa isa = KB_ISA_SCALAR; isa < end && v->workload != v->beside; isa++) {
            setup.runtime.isa = isa;
            if (kb_isa_usable(isa))
                expect_the_tuned_result(v, setup, expected);
        }
    }
}

static void every_step_gives_the_tuned_result(void **unused) {
    (void)unused;
    kb_pool_def def = {.threads = 3};
    kb_pool *pool = NULL;
    assert_int_equal(kb_pool_create(&def, &pool), KB_OK);
    check_ladder("springs.tether", 1, (kb_scheduler){0});
    check_ladder("springs.tether", 1100, kb_pool_scheduler(pool));
    check_ladder("overlap.pairs", 1, (kb_scheduler){0});
    check_ladder("overlap.pairs", 501, kb_pool_scheduler(pool));
    check_ladder("overlap.clustered", 200, (kb_scheduler){0});
    check_ladder("overlap.query", 70, (kb_scheduler){0});
    check_ladder("beams.reflect", 70, (kb_scheduler){0});
    check_ladder("beams.level", 70, (kb_scheduler){0});
    kb_pool_destroy(pool);
}

static void each_variant_is_found_by_its_name(void **unused) {
    (void)unused;
    kb_error error;
    for (const kb_variant *const *entry = kb_variants; *entry; entry++) {
        const kb_variant *v = *entry;
        assert_ptr_equal(kb_find_variant(v->beside->name, v->name), v);
        assert_true(kb_check_variant_name(v->name, &error));
        assert_string_equal(v->workload->name, v->beside->name);
        assert_string_equal(v->workload->unit, v->beside->unit);
        assert_int_equal(v->workload == v->beside, !strcmp(v->name, KB_TUNED));
    }
    assert_null(kb_find_variant("springs.tether", "all-pairs"));
    assert_false(kb_check_variant_name("al-pairs", &error));
    assert_non_null(strstr(error.text, "\"all-pairs\""));
    assert_false(kb_check_variant_name("juggling", &error));
    assert_string_equal(error.text, "--variant: there is no \"juggling\"");

    const kb_variant *quadratic = kb_find_variant("overlap.pairs", "all-pairs");
    assert_true(kb_check_variant_size(quadratic, 20000, &error));
    assert_false(kb_check_variant_size(quadratic, 20001, &error));
}

static void *allocate_until_spent(void *self, size_t size) {
    int *left = self;
    return (*left)-- > 0 ? aligned_alloc(64, size) : NULL;
}

static void release(void *self, void *memory, size_t size) {
    (void)self;
    (void)size;
    free(memory);
}

static void running_out_of_memory_is_a_status(void **unused) {
    (void)unused;
    const kb_variant *variants[] = {kb_find_variant("springs.tether", "columns"),
                                    kb_find_variant("overlap.pairs", "binary-tree"),
                                    kb_find_variant("beams.reflect", "wide-nodes")};
    for (int i = 0; i < 3; i++) {
        kb_status status = KB_OUT_OF_MEMORY;
        for (int allowed = 0; status == KB_OUT_OF_MEMORY; allowed++) {
            int left = allowed;
            kb_workload_setup setup = {.runtime.allocator = {allocate_until_spent, release, &left},
                                       .size = 40};
            status = outcome_of(variants[i]->workload, &setup, &(kb_workload_result){0});
            assert_int_equal(status, left < 0 ? KB_OUT_OF_MEMORY : KB_OK);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_gives_the_tuned_result),
        cmocka_unit_test(each_variant_is_found_by_its_name),
        cmocka_unit_test(running_out_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
