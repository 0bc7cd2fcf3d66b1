// Cuts a face into triangles.
#pragma once

#include "common/array.h"

#include <kinebench/math.h>

// Appends three vertex indices to `indices` for each triangle that has an area, wound as the face
// is. A face may be concave, and may touch itself, as one with a bridge to a hole does. One whose
// edges cross is cut as a fan from its first corner. False when memory runs out.
bool kb_triangulate(const kb_runtime *memory, const kb_vec3 *vertices, const uint32_t *face,
                    uint32_t count, kb_u32_array *indices);
