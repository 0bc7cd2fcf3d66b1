// The triangles near each of many boxes, for contacts with meshes.
#pragma once

#include "bvh/scenery.h"
#include <kinebench/broadphase.h>

// Gives the pair (box, triangle) wherever a triangle's bounds, padded by a few float steps, touch a
// box. They are sorted, and valid until the next such call.
kb_status kb_index_find_triangles(kb_index *index, const kb_boxes *boxes, kb_pairs *found);

// By number: in the order of the meshes and of their triangles. Valid until the meshes are next
// set.
const kb_triangle *kb_index_triangles(const kb_index *index);
