// Specular reflection: turns a ray at its closest hit into the next segment of its path.
//
// The new direction is d − 2(d·n)n. The new origin must lie in front of the surface, or rounding
// could let the ray hit that surface again, or pass through it. The usual offset along the normal
// can cross the other surface of a sharp corner. So the origin moves toward the query's free point,
// an earlier point of the path, until it is an epsilon above the surface:
//
//                 free point
//          ---------->o----__
//                            --o      new origin
//          ______________________x__  hit point
//
// At a grazing angle that move would be long. It is then limited, and an offset along the normal
// makes up for the rest. That offset shrinks as the corner with the previous surface gets sharper.
#pragma once

#include "raycast/stream.h"

#define KB_LONG_SEGMENT 32.0F  // epsilons; the middle of a longer segment is in free space
#define KB_LONGEST_OFFSET 2.0F // epsilons; limits the move toward an older free point
#define KB_NORMAL_OFFSET 0.75F // the fraction of the missing height that is added along the normal

typedef struct kb_reflect_kernels {
    // Reflects the first ray of each query at its `closest` hit, makes that hit the query's start
    // surface, and takes the segment's length off the range. The list must be padded.
    void (*reflect)(kb_ray_batch *batch, const kb_active_list *list);
} kb_reflect_kernels;

KB_DECLARE_KERNELS(kb_reflect_kernels)
