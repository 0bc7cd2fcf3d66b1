// Run a world on the engine's own scheduler and allocator. It gives the bits that the defaults do.
#include <kinebench/kinebench.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct engine {
    atomic_size_t bytes_in_use;
    unsigned jobs_run;
} engine;

static void *allocate(void *self, size_t size) {
    void *memory = kb_allocate_aligned(64, size);
    if (memory)
        ((engine *)self)->bytes_in_use += size;
    return memory;
}

static void release(void *self, void *memory, size_t size) {
    ((engine *)self)->bytes_in_use -= size;
    kb_free_aligned(memory);
}

// An engine would hand each grain to its job system, pass that thread's number, and wait. Order
// does not matter, and to show it this one runs them last first.
static void parallel_for(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn,
                         void *context) {
    for (uint32_t end = count; end > 0;) {
        uint32_t begin = (end - 1) / grain * grain;
        fn(context, begin, end, 0);
        ((engine *)self)->jobs_run++;
        end = begin;
    }
}

// Drops 2,000 balls on a floor. Returns the world's checksum, or 0 on failure.
static uint64_t drop_balls(kb_runtime runtime) {
    kb_world_def def = kb_default_world_def();
    def.runtime = runtime;
    kb_body_def floor = kb_default_body_def(), ball = kb_default_body_def();
    floor.shape = KB_SHAPE_BOX;
    floor.type = KB_BODY_STATIC;
    floor.half_extents = kb_v3(100, 1, 100);

    kb_world *world = NULL;
    kb_status status = kb_world_create(&def, &world);
    if (status == KB_OK)
        status = kb_world_add_bodies(world, &floor, 1, NULL);
    kb_random random = {1};
    for (int i = 0; i < 2000 && status == KB_OK; i++) {
        ball.position = kb_random_point(&random, kb_v3(-40, 2, -40), kb_v3(40, 4, 40));
        status = kb_world_add_bodies(world, &ball, 1, NULL);
    }
    for (int step = 0; step < 40 && status == KB_OK; step++)
        status = kb_world_step(world);
    uint64_t checksum = status == KB_OK ? kb_world_checksum(world) : 0;
    kb_world_destroy(world);
    return checksum;
}

int main(void) {
    engine own = {0};
    uint64_t checksum = drop_balls(
        (kb_runtime){.scheduler = {parallel_for, &own, 1}, .allocator = {allocate, release, &own}});
    bool same = checksum != 0 && checksum == drop_balls((kb_runtime){0});
    printf("%u jobs, %zu bytes left in use, %s bits\n", own.jobs_run, (size_t)own.bytes_in_use,
           same ? "the same" : "other");
    return !same || own.bytes_in_use != 0;
}
