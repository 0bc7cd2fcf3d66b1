// Cast a batch of beams between two mirrors, which are the engine's own geometry.
#include <kinebench/kinebench.h>
#include <stdio.h>

enum {
    BEAMS = 4
};

int main(void) {
    // Two walls, 1 m thick, whose faces are at x = -2 and x = 2.
    const uint8_t shape[] = {KB_SHAPE_BOX, KB_SHAPE_BOX};
    const float x[] = {-2.5F, 2.5F}, zero[] = {0, 0}, one[] = {1, 1};
    const float thin[] = {0.5F, 0.5F}, wide[] = {100, 100};
    const kb_shapes walls = {.count = 2,
                             .shape = shape,
                             .position = {x, zero, zero},
                             .rotation = {zero, zero, zero, one},
                             .size = {thin, wide, wide}};

    kb_beam beams[BEAMS];
    for (int i = 0; i < BEAMS; i++) {
        beams[i] = kb_default_beam();
        beams[i].direction = kb_v3(1, 0, 0.25F * (float)i);
        beams[i].reflections = 2;
    }

    kb_index *index = NULL;
    kb_paths paths = {0};
    kb_status status = kb_index_create(NULL, &index);
    if (status == KB_OK)
        status = kb_index_set_shapes(index, &walls);
    if (status == KB_OK)
        status = kb_index_cast(index, beams, BEAMS, &paths);

    for (uint32_t i = 0; i < paths.count; i++) {
        kb_path path = paths.paths[i];
        printf("beam %u:", i);
        for (uint32_t hit = path.first + 1; hit <= path.first + path.hit_count; hit++)
            printf("  wall %u at z = %.2f", paths.bodies[hit], paths.points[hit].z);
        printf("\n");
    }
    kb_index_destroy(index);
    printf("%s: %u segments\n", kb_status_text(status), (unsigned)paths.segments);
    return status != KB_OK || paths.segments != (uint64_t)3 * BEAMS;
}
