#include <kinebench/status.h>

const char *kb_status_text(kb_status status) {
    switch (status) {
    case KB_OK:
        return "ok";
    case KB_INVALID_ARGUMENT:
        return "invalid argument";
    case KB_STALE_ID:
        return "stale id";
    case KB_OUT_OF_MEMORY:
        return "out of memory";
    case KB_OVER_LIMIT:
        return "over a limit";
    case KB_UNSTABLE:
        return "too few substeps for a rope";
    case KB_UNSUPPORTED:
        return "not supported here";
    case KB_SYSTEM_ERROR:
        return "refused by the system";
    }
    return "unknown status";
}
