// The scalar twin: the formulas of this folder, compiled for one lane of plain C floats.
#include "narrowphase/hull/cull_lanes.h"
#include "narrowphase/hull/manifold_lanes.h"

const kb_hull_kernels KB_KERNELS(kb_hull_kernels) = KB_HULL_KERNELS;
const kb_hull_cull_kernels KB_KERNELS(kb_hull_cull_kernels) = {cull_hulls};
