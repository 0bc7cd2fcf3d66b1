// The scalar twin. The formulas are long, so they are written once, and compiled here for one lane
// of plain C floats (simd/lanes_scalar.h).
#include "narrowphase/manifold_lanes.h"

const kb_narrowphase_kernels KB_KERNELS(kb_narrowphase_kernels) = KB_NARROWPHASE_KERNELS;
