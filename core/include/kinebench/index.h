// A spatial index (BVHs) over an engine's own geometry, for batches of queries and beams. It copies
// what it needs, so the arrays may change once a call returns.
#pragma once

#include <kinebench/beams.h>
#include <kinebench/queries.h>

typedef struct kb_index kb_index;

// A mesh placed in the world. Queries and beams report it as `body`.
typedef struct kb_placed_mesh {
    kb_mesh mesh;
    kb_vec3 position;
    kb_quat rotation; // need not be normalised
    uint32_t body;    // below KB_MAX_ITEMS
    uint32_t layer;   // 0 to 31
} kb_placed_mesh;

// `runtime` may be NULL for the defaults.
KB_API kb_status kb_index_create(const kb_runtime *runtime, kb_index **index);
KB_API void kb_index_destroy(kb_index *index);

// Each replaces its own half of the index, so shapes can move every frame over a level that is
// indexed once. After a failure that half is empty.
KB_API kb_status kb_index_set_shapes(kb_index *index, const kb_shapes *shapes);
KB_API kb_status kb_index_set_view(kb_index *index, const kb_shape_view *view); // in their place
KB_API kb_status kb_index_set_meshes(kb_index *index, const kb_placed_mesh *meshes, uint32_t count);

// A batch is much faster than as many single calls: the kernels fill their lanes from it.
KB_API kb_status kb_index_query(kb_index *index, const kb_query *queries, uint32_t count,
                                kb_overlaps *overlaps);
KB_API kb_status kb_index_cast(kb_index *index, const kb_beam *beams, uint32_t count,
                               kb_paths *paths);
