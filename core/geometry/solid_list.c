// Gathers the listed shapes into dense columns, a chunk at a time, for the kernel of bounds.h.
#include "geometry/solid_list.h"

typedef struct shape_chunk {
    float position[3][KB_FILL_CHUNK], rotation[4][KB_FILL_CHUNK], size[3][KB_FILL_CHUNK];
    uint8_t shape[KB_FILL_CHUNK], layer[KB_FILL_CHUNK];
    const kb_geometry *geometry[KB_FILL_CHUNK];
} shape_chunk;

// Consecutive shapes are read where they are.
static kb_shapes slice(const kb_shapes *all, uint32_t first, uint32_t count) {
    kb_shapes some = {.count = count, .shape = all->shape + first, .layer = all->layer + first};
    for (int i = 0; i < 3; i++) {
        some.position[i] = all->position[i] + first;
        some.size[i] = all->size[i] + first;
    }
    for (int i = 0; i < 4; i++)
        some.rotation[i] = all->rotation[i] + first;
    return some;
}

static kb_shapes gather(const kb_shapes *all, const uint32_t *bodies, uint32_t count,
                        shape_chunk *restrict chunk) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = bodies[i];
        chunk->shape[i] = all->shape[body];
        chunk->layer[i] = all->layer[body];
        for (int c = 0; c < 3; c++) {
            chunk->position[c][i] = all->position[c][body];
            chunk->size[c][i] = all->size[c][body];
        }
        for (int c = 0; c < 4; c++)
            chunk->rotation[c][i] = all->rotation[c][body];
    }
    return (kb_shapes){
        count,
        chunk->shape,
        chunk->layer,
        {chunk->position[0], chunk->position[1], chunk->position[2]},
        {chunk->rotation[0], chunk->rotation[1], chunk->rotation[2], chunk->rotation[3]},
        {chunk->size[0], chunk->size[1], chunk->size[2]}};
}

static bool fill_chunk(const kb_solid_list *list, const kb_aabb_columns *items, uint32_t first,
                       uint32_t count) {
    shape_chunk gathered;
    _Alignas(KB_CACHE_LINE) kb_solid solids[KB_FILL_CHUNK];
    const uint32_t *bodies = list->bodies + first;
    bool consecutive = bodies[count - 1] - bodies[0] == count - 1;
    kb_bounds_input input = {.shapes = consecutive
                                           ? slice(&list->shapes, bodies[0], count)
                                           : gather(&list->shapes, bodies, count, &gathered),
                             .layers = KB_ALL_LAYERS,
                             .general = list->general};
    if (list->general.geometry) {
        input.general.geometry =
            consecutive ? list->general.geometry + bodies[0] : gathered.geometry;
        for (uint32_t i = 0; !consecutive && i < count; i++)
            if (kb_is_general(gathered.shape[i]))
                gathered.geometry[i] = list->general.geometry[bodies[i]];
    }
    if (list->solids)
        input.solids = list->by_body ? solids : list->solids + first;
    kb_aabb_columns chunk = {0};
    for (int c = 0; c < KB_AABB_COLUMNS; c++)
        chunk.column[c] = items->column[c] + (first - items->first);
    if (!kb_bounds_kernels_for(list->isa)->fill(&input, &chunk, 0, count))
        return false;

    float *numbers = chunk.column[KB_CHILD];
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = kb_bits_float(list->by_body ? bodies[i] : first + i);
    for (uint32_t i = 0; input.solids && i < count; i++) {
        input.solids[i].tag |= bodies[i] << KB_SOLID_BODY_SHIFT;
        if (list->by_body)
            list->solids[bodies[i]] = solids[i];
    }
    return true;
}

bool kb_fill_solid_list(const void *context, const kb_aabb_columns *items, uint32_t begin,
                        uint32_t end) {
    KB_ASSERT(begin % KB_MAX_LANES == 0);
    for (uint32_t first = begin; first < end; first += KB_FILL_CHUNK)
        if (!fill_chunk(context, items, first, kb_min_u32(end - first, KB_FILL_CHUNK)))
            return false;
    return true;
}
