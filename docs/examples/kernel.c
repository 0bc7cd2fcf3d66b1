// A kernel library that offers pairs, by sweep-and-prune along x. See ../your-kernel.md.
#include <kinebench/kernel.h>
#include <stdlib.h>

typedef struct box {
    float low[3], high[3];
    uint32_t body;
} box;

typedef struct search {
    box *boxes;
    kb_pair *pairs;
    size_t box_capacity, pair_capacity;
} search;

static kb_status create(const kb_runtime *runtime, void **self) {
    (void)runtime; // it has the threads, for a kernel that can use them
    *self = calloc(1, sizeof(search));
    return *self ? KB_OK : KB_OUT_OF_MEMORY;
}

static void destroy(void *self) {
    search *s = self;
    free(s->boxes);
    free(s->pairs);
    free(s);
}

static int by_low_x(const void *first, const void *second) {
    const box *a = first, *b = second;
    return (a->low[0] > b->low[0]) - (a->low[0] < b->low[0]);
}

static bool sort_boxes(search *s, const kb_boxes *given) {
    if (given->count >= s->box_capacity) {
        free(s->boxes);
        s->boxes = malloc(sizeof(box) * (given->count + 1));
        s->box_capacity = s->boxes ? given->count + 1 : 0;
    }
    if (!s->boxes)
        return false;
    for (uint32_t i = 0; i < given->count; i++)
        s->boxes[i] = (box){{given->low[0][i], given->low[1][i], given->low[2][i]},
                            {given->high[0][i], given->high[1][i], given->high[2][i]},
                            i};
    qsort(s->boxes, given->count, sizeof(box), by_low_x);
    return true;
}

static bool add_pair(search *s, size_t count, kb_pair pair) {
    if (count == s->pair_capacity) {
        kb_pair *larger = realloc(s->pairs, sizeof pair * (2 * count + 64));
        if (!larger)
            return false;
        s->pairs = larger;
        s->pair_capacity = 2 * count + 64;
    }
    s->pairs[count] = pair;
    return true;
}

static bool touch_on_y_and_z(const box *a, const box *b) {
    return (a->low[1] <= b->high[1]) & (b->low[1] <= a->high[1]) & //
           (a->low[2] <= b->high[2]) & (b->low[2] <= a->high[2]);
}

static kb_status find_pairs(void *self, const kb_kernel_bodies *bodies, kb_pairs *pairs) {
    search *s = self;
    if (!sort_boxes(s, &bodies->boxes))
        return KB_OUT_OF_MEMORY;
    size_t count = 0;
    const box *end = s->boxes + bodies->boxes.count;
    for (const box *a = s->boxes; a < end; a++)
        for (const box *b = a + 1; b < end && b->low[0] <= a->high[0]; b++)
            if (touch_on_y_and_z(a, b) && !add_pair(s, count++, (kb_pair){a->body, b->body}))
                return KB_OUT_OF_MEMORY;
    *pairs = (kb_pairs){s->pairs, count};
    return KB_OK;
}

KB_DEFINE_KERNEL(kernel) {
    kernel->name = "mine";
    kernel->about = "Sweep-and-prune along x, sorted again in each frame.";
    kernel->create = create;
    kernel->destroy = destroy;
    kernel->find_pairs = find_pairs;
}
