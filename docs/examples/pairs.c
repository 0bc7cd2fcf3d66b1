// Find overlapping pairs in the engine's own arrays of bounds, on all cores.
#include <kinebench/kinebench.h>
#include <stdio.h>

enum {
    COUNT = 10000
};

int main(void) {
    // A row of boxes along x, each overlapping the next.
    static float low[3][COUNT], high[3][COUNT];
    for (int i = 0; i < COUNT; i++) {
        low[0][i] = (float)i;
        high[0][i] = (float)i + 1.5F;
        high[1][i] = high[2][i] = 1;
    }
    const kb_boxes boxes = {COUNT, {low[0], low[1], low[2]}, {high[0], high[1], high[2]}};

    kb_pool_def threads = kb_default_pool_def();
    kb_pool *pool = NULL;
    kb_broadphase *broadphase = NULL;
    kb_pairs found = {0};
    kb_status status = kb_pool_create(&threads, &pool);
    if (status == KB_OK) {
        kb_runtime runtime = {.scheduler = kb_pool_scheduler(pool)};
        status = kb_broadphase_create(&runtime, &broadphase);
    }
    if (status == KB_OK) // call this in every frame
        status = kb_broadphase_find_box_pairs(broadphase, &boxes, &found);

    for (size_t i = 0; i < found.count && i < 3; i++)
        printf("%u touches %u\n", found.pairs[i].a, found.pairs[i].b);
    printf("%s: %zu pairs\n", kb_status_text(status), found.count);
    kb_broadphase_destroy(broadphase);
    kb_pool_destroy(pool);
    return status != KB_OK || found.count != COUNT - 1;
}
