#include "workloads/suite.h"

#include <inttypes.h>
#include <stdio.h>

bool kb_describe_mismatch(const kb_workload_result *found, const kb_workload_result *expected,
                          const char *source, char *text, size_t size) {
    if (found->fault)
        snprintf(text, size, "%s", found->fault);
    else if (found->checksum != expected->checksum)
        snprintf(text, size, "the checksum is %016" PRIx64 ", and the %s one is %016" PRIx64,
                 found->checksum, source, expected->checksum);
    else if (found->items != expected->items)
        snprintf(text, size, "it counts %" PRIu64 " items, and the %s count is %" PRIu64,
                 found->items, source, expected->items);
    else
        return false;
    return true;
}
