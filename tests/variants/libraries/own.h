#pragma once

#include <kinebench/kernel.h>

// Our own kernels, through the public API alone.
extern const kb_kernel own_kernel;
