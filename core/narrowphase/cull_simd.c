// The formulas of cull_lanes.h, compiled for each vector ISA.
#include "narrowphase/cull_lanes.h"

const kb_cull_kernels KB_KERNELS(kb_cull_kernels) = {cull_triangles, cull_capsules};
