// What every Kinebench call that can fail returns. The library never prints and never exits.
#pragma once

// A Windows DLL takes its exports from a list, so one header serves both kinds of library there.
#ifdef _WIN32
#define KB_VISIBLE
#else
#define KB_VISIBLE __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define KB_API extern "C" KB_VISIBLE
#else
#define KB_API extern KB_VISIBLE
#endif

typedef enum kb_status {
    KB_OK = 0,
    KB_INVALID_ARGUMENT, // a null pointer, a NaN, or a value that its field does not allow
    KB_STALE_ID,         // the id names something that was removed, or never existed
    KB_OUT_OF_MEMORY,
    KB_OVER_LIMIT,   // a count or a coordinate is past one of the KB_MAX_* limits
    KB_UNSTABLE,     // a rope needs more substeps than the world may take
    KB_UNSUPPORTED,  // this CPU or system lacks what was asked for
    KB_SYSTEM_ERROR, // the system refused a thread or an affinity
} kb_status;

// A few lower-case words, such as "out of memory".
KB_API const char *kb_status_text(kb_status status);
