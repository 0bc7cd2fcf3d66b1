#include <kinebench/math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t kb_checksum(uint64_t checksum, const void *bytes, size_t size) {
    return bytes && size ? XXH3_64bits_withSeed(bytes, size, checksum) : checksum;
}
