// The scalar twin. The formulas are long, so they are written once, and compiled here for one lane
// of plain C floats (simd/lanes_scalar.h).
#include "narrowphase/cull_lanes.h"

const kb_cull_kernels KB_KERNELS(kb_cull_kernels) = {cull_triangles, cull_capsules};
