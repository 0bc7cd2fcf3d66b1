// Reading what Linux tells in /proc and /sys.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Copies what follows `key` on the first line of folder/name that starts with it, without the
// newline. False when there is none.
bool kb_read_kernel_text(const char *folder, const char *name, const char *key, char *text,
                         size_t size);

// The number that starts that text, or `otherwise`.
size_t kb_read_kernel_number(const char *folder, const char *name, const char *key,
                             size_t otherwise);

typedef void kb_cgroup_fn(void *context, const char *folder, int version);

// Visits the folder of each cgroup (v1 or v2) of this process under `controller`, and those of its
// ancestors, whose limits bind too. In a container, only the top folder may exist.
void kb_visit_cgroups(const char *root, const char *controller, kb_cgroup_fn *visit, void *context);
