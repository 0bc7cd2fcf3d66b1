// The formulas of the wide kernels, on one lane of plain C floats (simd/lanes_1.h).
#include "contacts/formulas.h"

const kb_contact_kernels KB_KERNELS(kb_contact_kernels) = KB_CONTACT_KERNEL_TABLE;
