#include "bvh/mesh_traversal.h"

#include <string.h>

_Static_assert(2 * KB_TRAVERSAL_YIELD <= UINT16_MAX, "links and heads fit 16 bits");

// Multiplicative hashing, with open addressing in a table that is at most half full.
static void link_by_mesh(kb_mesh_traversal *meshes, uint32_t count) {
    const uint32_t size = 2 * count, *work = meshes->work;
    memset(meshes->heads, 0, size * sizeof *meshes->heads);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t body = kb_work_target(work[i]);
        uint32_t slot = (uint32_t)((uint64_t)(body * 0x9E3779B9U) * size >> 32);
        while (meshes->heads[slot] && kb_work_target(work[meshes->heads[slot] - 1]) != body)
            slot = slot + 1 < size ? slot + 1 : 0;
        meshes->used_heads[meshes->used_count] = (uint16_t)slot;
        meshes->used_count += meshes->heads[slot] == 0;
        meshes->next[i] = meshes->heads[slot];
        meshes->heads[slot] = (uint16_t)(i + 1);
    }
}

uint32_t kb_next_mesh(kb_mesh_traversal *meshes) {
    if (meshes->used_count == 0)
        link_by_mesh(meshes, kb_next_primitives(&meshes->top, &meshes->work));
    if (meshes->used_count == 0)
        return KB_NO_INDEX;
    const uint32_t head = meshes->heads[meshes->used_heads[--meshes->used_count]];
    uint32_t count = 0;
    for (uint32_t link = head; link != 0; link = meshes->next[link - 1])
        meshes->queries[count++] = kb_work_query(meshes->work[link - 1]);
    meshes->query_count = count;
    return kb_work_target(meshes->work[head - 1]);
}
