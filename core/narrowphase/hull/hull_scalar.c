// The scalar twin: the formulas of manifold_lanes.h, compiled for one lane of plain C floats.
#include "narrowphase/hull/manifold_lanes.h"

const kb_hull_kernels KB_KERNELS(kb_hull_kernels) = KB_HULL_KERNELS;
