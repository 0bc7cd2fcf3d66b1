// The formulas of manifold_lanes.h, compiled for each vector ISA.
#include "narrowphase/manifold_lanes.h"

const kb_narrowphase_kernels KB_KERNELS(kb_narrowphase_kernels) = KB_NARROWPHASE_KERNELS;
