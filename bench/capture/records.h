// The structure of a capture's bytes: the header, and the records. For this folder only.
#pragma once

#include "common/error.h"

#include <kinebench/capture.h>

#define KB_CAPTURE_HEADER_BYTES 16

static inline uint32_t kb_word_at(const uint8_t *bytes, size_t index) {
    const uint8_t *at = bytes + 4 * index;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

// `header` has the first KB_CAPTURE_HEADER_BYTES of a file of `size` bytes, or all of a shorter
// one. The size need only be a lower bound, and so this cannot tell that a file is truncated.
bool kb_check_capture_header(const uint8_t *header, uint64_t size, kb_error *error);

// Of the record that starts at `record`, which has 12 readable bytes if it is a mesh. It is 0 for
// an unknown tag.
uint64_t kb_record_bytes(const uint8_t *record);

// What a file holds, up to the end of its last whole frame or, if it was closed, of its records.
typedef struct kb_capture_extent {
    size_t bytes;                           // from the start of the file
    size_t records[KB_CAPTURE_END_OF_FILE]; // by tag
    uint64_t vertices, triangles;
    bool is_closed;
} kb_capture_extent;

// Checks the header, and that the records up to `extent->bytes` are whole and of known kinds.
bool kb_scan_capture(const uint8_t *bytes, size_t size, kb_capture_extent *extent, kb_error *error);
