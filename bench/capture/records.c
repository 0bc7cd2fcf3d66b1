#include "capture/records.h"

#include "common/text.h"

#define MESH_HEAD_BYTES 12

bool kb_check_capture_header(const uint8_t *header, uint64_t size, kb_error *error) {
    if (size == 0)
        return kb_fail(error, "the file is empty");
    if (memcmp(header, KB_CAPTURE_MAGIC, size < 8 ? size : 8) != 0)
        return kb_fail(error, "not a capture; <kinebench/capture.h> and simulate --capture write "
                              "those");
    if (size < KB_CAPTURE_HEADER_BYTES)
        return kb_fail(error, "truncated: the file ends inside its header");
    if (kb_word_at(header, 2) != KB_CAPTURE_VERSION)
        return kb_fail(error, "the capture has version %u, and this program reads version %u",
                       kb_word_at(header, 2), KB_CAPTURE_VERSION);
    return (size <= KB_CAPTURE_MAX_BYTES && kb_word_at(header, 3) <= KB_CAPTURE_MAX_BYTES) ||
           kb_fail(error, "the capture is past the limit of 1 GiB; record fewer frames");
}

uint64_t kb_record_bytes(const uint8_t *record) {
    switch (kb_word_at(record, 0)) {
    case KB_CAPTURE_MESH:
        return MESH_HEAD_BYTES + 12 * ((uint64_t)kb_word_at(record, 1) + kb_word_at(record, 2));
    case KB_CAPTURE_BOX:
    case KB_CAPTURE_RAY:
    case KB_CAPTURE_SIGHT_RAY:
        return 32;
    case KB_CAPTURE_SPHERE_QUERY:
        return 20;
    case KB_CAPTURE_BOX_QUERY:
        return 28;
    case KB_CAPTURE_END_OF_FRAME:
    case KB_CAPTURE_END_OF_FILE:
        return 4;
    default:
        return 0;
    }
}

static bool check_stated_size(size_t stated, size_t size, kb_error *error) {
    if (size < stated)
        return kb_fail(error, "truncated: the file has %s of its %s bytes",
                       kb_count_text(size).text, kb_count_text(stated).text);
    return size == stated || stated == 0 ||
           kb_fail(error, "damaged: the file has %s bytes, and its header says %s",
                   kb_count_text(size).text, kb_count_text(stated).text);
}

static bool is_zeros(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// A crash stops the writer anywhere. After a power cut, the file may also end in zeros.
static bool is_cut_off(const uint8_t *record, size_t left) {
    if (left < 4 || (kb_word_at(record, 0) == KB_CAPTURE_MESH && left < MESH_HEAD_BYTES))
        return true;
    return kb_record_bytes(record) > left || is_zeros(record, left);
}

bool kb_scan_capture(const uint8_t *bytes, size_t size, kb_capture_extent *extent,
                     kb_error *error) {
    if (!kb_check_capture_header(bytes, size, error) ||
        !check_stated_size(kb_word_at(bytes, 3), size, error))
        return false;
    kb_capture_extent seen = {.bytes = KB_CAPTURE_HEADER_BYTES};
    *extent = seen;
    bool has_open_frame = false;
    while (!is_cut_off(bytes + seen.bytes, size - seen.bytes)) {
        const uint8_t *record = bytes + seen.bytes;
        uint32_t tag = kb_word_at(record, 0);
        if (kb_record_bytes(record) == 0)
            return kb_fail(error, "damaged at byte %zu: no record has the tag %u", seen.bytes, tag);
        if (tag == KB_CAPTURE_END_OF_FILE) {
            *extent = seen;
            extent->is_closed = true;
            return (!has_open_frame && seen.bytes + 4 == size) ||
                   kb_fail(error, "damaged at byte %zu: the capture ends %s", seen.bytes,
                           has_open_frame ? "inside a frame" : "before the file does");
        }
        seen.bytes += kb_record_bytes(record);
        seen.records[tag]++;
        if (tag == KB_CAPTURE_MESH) {
            seen.vertices += kb_word_at(record, 1);
            seen.triangles += kb_word_at(record, 2);
        } else {
            has_open_frame = tag != KB_CAPTURE_END_OF_FRAME;
        }
        if (tag == KB_CAPTURE_END_OF_FRAME)
            *extent = seen;
    }
    return kb_word_at(bytes, 3) == 0 ||
           kb_fail(error, "damaged at byte %zu: the records stop before the capture's end",
                   seen.bytes);
}
