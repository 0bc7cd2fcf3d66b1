#pragma once

#include <stdint.h>

// The tightest CPU quota on this process's cgroup or a group above it, v1 or v2, in whole CPUs
// rounded up. UINT32_MAX when there is none. `root` is put before every path: "" for the real ones.
uint32_t kb_cgroup_cpu_quota(const char *root);
