#include "workloads/ground.h"

#include "workloads/level.h"
#include "workloads/streams.h"

#include <stdlib.h>

kb_status kb_make_ground(kb_ground *ground, float side, uint32_t triangles) {
    *ground = (kb_ground){.side = side, .triangle_count = triangles < 2 ? 2 : triangles};
    if (triangles > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    uint32_t quads = ground->triangle_count / 2;
    uint32_t columns = ground->columns = (uint32_t)sqrt(quads);
    uint32_t rows = ground->rows = quads / columns;
    // The triangles that fill no whole row of the square start one more row beyond it.
    ground->vertex_count = (columns + 1) * (rows + 2);
    ground->vertices = malloc(sizeof *ground->vertices * ground->vertex_count);
    ground->indices = malloc(sizeof *ground->indices * 3 * ground->triangle_count);
    if (!ground->vertices || !ground->indices)
        return KB_OUT_OF_MEMORY;

    for (uint32_t i = 0; i < ground->vertex_count; i++) {
        uint32_t row = i / (columns + 1), column = i % (columns + 1);
        ground->vertices[i] = kb_v3(side * ((float)column / (float)columns - 0.5F), 0,
                                    side * ((float)row / (float)rows - 0.5F));
    }
    for (uint32_t i = 0; i < ground->triangle_count; i++) {
        uint32_t quad = i / 2, near = quad + quad / columns, far = near + columns + 1;
        ground->indices[3 * i] = near;
        ground->indices[3 * i + 1] = i % 2 ? far + 1 : near + 1;
        ground->indices[3 * i + 2] = i % 2 ? far : far + 1;
    }
    return KB_OK;
}

void kb_free_ground(kb_ground *ground) {
    free(ground->vertices);
    free(ground->indices);
    *ground = (kb_ground){0};
}

kb_status kb_make_hills(kb_ground *ground, float least_side, float height, uint64_t seed) {
    uint32_t across = (uint32_t)least_side + 1;
    kb_status status = kb_make_ground(ground, (float)across, 2 * across * across);
    kb_random random = kb_open_stream(seed, KB_STREAM_LEVEL);
    kb_vec3 phase = kb_random_point(&random, kb_v3(0, 0, 0), kb_v3(360, 360, 360));
    for (uint32_t i = 0; i < ground->vertex_count && status == KB_OK; i++) {
        float x = ground->vertices[i].x, z = ground->vertices[i].z;
        float hills = kb_sin_degrees(15 * x + phase.x) * kb_sin_degrees(13 * z + phase.z);
        ground->vertices[i].y =
            height * (hills + 0.06F * kb_sin_degrees(67 * x + 49 * z + phase.y));
    }
    return status;
}

// Which of `count` equal intervals of the square's side holds a coordinate, and how far into it.
static uint32_t interval_of(const kb_ground *ground, float coordinate, uint32_t count,
                            float *fraction) {
    float scaled = kb_clamp(coordinate / ground->side + 0.5F, 0, 1) * (float)count;
    uint32_t interval = scaled < (float)count ? (uint32_t)scaled : count - 1;
    *fraction = scaled - (float)interval;
    return interval;
}

float kb_ground_height(const kb_ground *ground, kb_vec3 point) {
    float u, v;
    uint32_t column = interval_of(ground, point.x, ground->columns, &u);
    uint32_t row = interval_of(ground, point.z, ground->rows, &v);
    return kb_quad_height(ground->vertices + (size_t)row * (ground->columns + 1) + column,
                          ground->columns, u, v);
}
