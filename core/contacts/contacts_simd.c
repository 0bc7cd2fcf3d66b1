#include "contacts/formulas.h"

const kb_contact_kernels KB_KERNELS(kb_contact_kernels) = KB_CONTACT_KERNEL_TABLE;
