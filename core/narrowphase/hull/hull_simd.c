// The formulas of manifold_lanes.h, compiled for each vector ISA.
#include "narrowphase/hull/manifold_lanes.h"

const kb_hull_kernels KB_KERNELS(kb_hull_kernels) = KB_HULL_KERNELS;
