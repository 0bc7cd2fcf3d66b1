#include "common/input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Returns 0 or an errno value. A pipe has no size, so the buffer grows until a read comes up short.
static int read_stream(FILE *stream, kb_file_text *input) {
    struct stat file;
    if (fstat(fileno(stream), &file))
        return errno;
    if (file.st_size > (off_t)KB_MAX_INPUT_BYTES)
        return EFBIG;
    for (size_t room = (size_t)file.st_size + 4096; input->size <= KB_MAX_INPUT_BYTES; room *= 2) {
        room = room > KB_MAX_INPUT_BYTES ? KB_MAX_INPUT_BYTES + 1 : room;
        char *bytes = realloc(input->bytes, room);
        if (!bytes)
            return ENOMEM;
        input->bytes = bytes;
        input->size += fread(bytes + input->size, 1, room - input->size, stream);
        if (input->size < room) {
            bytes[input->size] = '\0';
            return ferror(stream) ? errno : 0;
        }
    }
    return EFBIG;
}

bool kb_read_input(const char *path, kb_file_text *input, kb_error *error) {
    *input = (kb_file_text){0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return kb_fail(error, "%s: cannot read: %s", path, strerror(errno));
    int cause = read_stream(stream, input);
    fclose(stream);
    if (!cause)
        return true;
    free(input->bytes);
    *input = (kb_file_text){0};
    if (cause == EFBIG)
        return kb_fail(error, "%s: the file is past the limit of 256 MiB", path);
    return kb_fail(error, "%s: cannot read: %s", path, strerror(cause));
}
