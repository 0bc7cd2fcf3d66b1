// KB_ARRAY and kb_bitset against naive models, under random operations and failing allocations.
#include "base/bitset.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

// An allocator that returns dirty memory, checks the sizes that it gets back, and can refuse.
typedef struct test_heap {
    size_t live_bytes, allocations;
    uint32_t refuse_one_in; // 0 never refuses
    kb_random random;
} test_heap;

static void *allocate(void *self, size_t size) {
    test_heap *heap = self;
    assert_true(size > 0 && size % KB_CACHE_LINE == 0);
    if (heap->refuse_one_in && kb_random_below(&heap->random, heap->refuse_one_in) == 0)
        return NULL;
    void *memory = aligned_alloc(KB_CACHE_LINE, size);
    if (!memory)
        abort();
    heap->live_bytes += size;
    heap->allocations++;
    return memset(memory, 0xA5, size);
}

static void release(void *self, void *memory, size_t size) {
    ((test_heap *)self)->live_bytes -= size;
    free(memory);
}

static kb_runtime runtime_on(test_heap *heap) {
    return (kb_runtime){.allocator = {allocate, release, heap}};
}

// True for KB_OK. The only failure allowed is a refused allocation.
static bool succeeded(kb_status status) {
    assert_true(status == KB_OK || status == KB_OUT_OF_MEMORY);
    return status == KB_OK;
}

enum {
    MAX_ITEMS = 4000,
    MAX_ADDED = 40
};

typedef struct item { // 12 bytes, which do not divide a cache line
    uint32_t words[3];
} item;

typedef struct modelled_array {
    KB_ARRAY(item) array;
    item model[MAX_ITEMS];
    size_t count;
} modelled_array;

static void change_array(const kb_runtime *runtime, kb_random *random, modelled_array *m,
                         modelled_array *other) {
    item added[MAX_ADDED];
    const uint32_t more = kb_random_below(random, MAX_ADDED);
    const uint32_t total = kb_random_below(random, (uint32_t)m->count + MAX_ADDED);
    for (uint32_t i = 0; i < MAX_ADDED; i++)
        added[i] = (item){{(uint32_t)kb_random_bits(random), i, more}};
    assert_true(m->count + MAX_ADDED <= MAX_ITEMS);
    switch (kb_random_below(random, 12)) {
    case 0:
        if (succeeded(KB_RESERVE(runtime, m->array, total)))
            assert_true(m->array.at && m->array.capacity >= total);
        break;
    case 1:
        if (succeeded(KB_RESET(runtime, m->array, total)))
            assert_true(m->array.at && m->array.capacity >= total);
        m->count = 0;
        break;
    case 2:
    case 3:
        if (succeeded(KB_RESIZE(runtime, m->array, total))) {
            while (m->count < total)
                m->model[m->count++] = (item){{0}};
            m->count = total;
        }
        break;
    case 4:
        m->count = succeeded(KB_COPY_ARRAY(runtime, m->array, other->array)) ? other->count : 0;
        memcpy(m->model, other->model, m->count * sizeof(item));
        break;
    case 5:
        KB_FREE_ARRAY(runtime, m->array);
        assert_true(!m->array.at && m->array.capacity == 0);
        m->count = 0;
        break;
    case 6:
    case 7:
        if (succeeded(KB_RESERVE_MORE(runtime, m->array, more)))
            for (uint32_t i = 0; i < more; i++)
                KB_PUSH(m->array) = m->model[m->count++] = added[i];
        break;
    default:
        if (succeeded(KB_APPEND(runtime, m->array, &added[0], more)))
            for (uint32_t i = 0; i < more; i++)
                m->model[m->count++] = added[i];
    }
}

static void an_array_follows_its_model(void **state) {
    (void)state;
    static modelled_array both[2];
    test_heap heap = {.refuse_one_in = 4, .random = {1}};
    kb_runtime runtime = runtime_on(&heap);
    kb_random random = {2};
    for (uint32_t step = 0; step < 20000; step++) {
        uint32_t which = kb_random_below(&random, 2);
        modelled_array *m = &both[which];
        change_array(&runtime, &random, m, &both[1 - which]);
        assert_int_equal(m->array.count, m->count);
        assert_true(m->array.capacity >= m->count);
        assert_true(m->array.capacity * sizeof(item) <= m->array.raw.bytes);
        assert_int_equal((uintptr_t)m->array.at % KB_CACHE_LINE, 0);
        if (m->count > 0)
            assert_memory_equal(m->array.at, m->model, m->count * sizeof(item));
    }
    KB_FREE_ARRAY(&runtime, both[0].array);
    KB_FREE_ARRAY(&runtime, both[1].array);
    assert_int_equal(heap.live_bytes, 0);
}

static void an_array_grows_geometrically_and_refuses_overflow(void **state) {
    (void)state;
    test_heap heap = {0};
    kb_runtime runtime = runtime_on(&heap);
    kb_u32_array array = {0}, swapped = {0};
    for (uint32_t i = 0; i < 100000; i++)
        assert_ok(KB_APPEND(&runtime, array, &i, 1));
    assert_in_range(heap.allocations, 1, 50);
    assert_int_equal(KB_RESERVE(&runtime, array, SIZE_MAX / sizeof(uint32_t) + 2),
                     KB_OUT_OF_MEMORY);
    KB_SWAP_ARRAYS(array, swapped);
    assert_true(array.count == 0 && swapped.count == 100000 && swapped.at[99999] == 99999);
    KB_FREE_ARRAY(&runtime, swapped);
    assert_int_equal(heap.live_bytes, 0);
}

enum {
    MAX_LIMIT = 3 * 64 * 64 + 70 // more than three summary words
};

typedef struct modelled_set {
    kb_bitset set;
    bool model[MAX_LIMIT];
    uint32_t limit; // the set has room for the indices below it
} modelled_set;

// Half of the indices are next to the boundary of a word or of a summary word.
static uint32_t random_index(kb_random *random, uint32_t limit) {
    uint32_t index = kb_random_below(random, limit), kind = kb_random_below(random, 4);
    if (kind >= 2)
        return index;
    uint32_t step = kind ? 64 : 64 * 64;
    return kb_min_u32(kb_max_u32(index / step * step + kb_random_below(random, 2), 1), limit) - 1;
}

static void change_set(const kb_runtime *runtime, kb_random *random, modelled_set *m,
                       const modelled_set *other) {
    const uint32_t operation = kb_random_below(random, 16);
    if (operation < 2 || m->limit == 0) {
        uint32_t limit = kb_random_below(random, MAX_LIMIT + 1);
        if (succeeded(kb_bitset_reserve(runtime, &m->set, limit)))
            m->limit = kb_max_u32(m->limit, limit);
    } else if (operation == 2) {
        if (succeeded(kb_bitset_copy(runtime, &m->set, &other->set))) {
            memcpy(m->model, other->model, sizeof m->model);
            m->limit = kb_max_u32(m->limit, other->limit);
        }
    } else if (operation == 3 && m->limit >= other->limit) {
        kb_bitset_add_all(&m->set, &other->set);
        for (uint32_t i = 0; i < MAX_LIMIT; i++)
            m->model[i] |= other->model[i];
    } else if (operation == 4) {
        kb_bitset_clear(&m->set);
        memset(m->model, 0, sizeof m->model);
    } else if (operation == 5) {
        kb_bitset_free(runtime, &m->set);
        memset(m->model, 0, sizeof m->model);
        m->limit = 0;
    } else {
        for (uint32_t n = kb_random_below(random, 30); n > 0; n--) {
            uint32_t index = random_index(random, m->limit);
            m->model[index] = operation % 2;
            if (m->model[index])
                kb_bitset_add(&m->set, index);
            else
                kb_bitset_remove(&m->set, index);
        }
    }
}

static void check_set(const kb_runtime *runtime, const modelled_set *m, kb_u32_array *list) {
    const bool listed = succeeded(kb_bitset_list(runtime, &m->set, list));
    uint32_t count = 0, next = kb_bitset_next(&m->set, 0);
    for (uint32_t i = 0; i < m->limit; i++) {
        if (kb_bitset_has(&m->set, i) != m->model[i] || (next == i) != m->model[i])
            fail_msg("index %u is wrong", i);
        if (!m->model[i])
            continue;
        assert_true(!listed || (count < list->count && list->at[count] == i));
        count++;
        next = kb_bitset_next(&m->set, i + 1);
    }
    assert_int_equal(next, KB_NO_INDEX);
    assert_int_equal(m->set.count, count);
    assert_int_equal(list->count, listed ? count : 0);
}

static void a_bitset_follows_its_model(void **state) {
    (void)state;
    static modelled_set both[2];
    test_heap heap = {.refuse_one_in = 4, .random = {3}};
    kb_runtime runtime = runtime_on(&heap);
    kb_random random = {4};
    kb_u32_array list = {0};
    for (uint32_t step = 0; step < 3000; step++) {
        uint32_t which = kb_random_below(&random, 2);
        change_set(&runtime, &random, &both[which], &both[1 - which]);
        check_set(&runtime, &both[which], &list);
    }
    kb_bitset_free(&runtime, &both[0].set);
    kb_bitset_free(&runtime, &both[1].set);
    KB_FREE_ARRAY(&runtime, list);
    assert_int_equal(heap.live_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_follows_its_model),
        cmocka_unit_test(an_array_grows_geometrically_and_refuses_overflow),
        cmocka_unit_test(a_bitset_follows_its_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
