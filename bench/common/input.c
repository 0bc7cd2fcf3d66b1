#include "common/input.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool cannot_read(int cause, kb_error *error) {
    return kb_fail(error, "cannot read: %s", strerror(cause));
}

// Reads until the text has `room` bytes, or the stream ends.
static bool read_up_to(FILE *stream, size_t room, kb_file_text *input, kb_error *error) {
    char *bytes = realloc(input->bytes, room + 1);
    if (!bytes)
        return cannot_read(ENOMEM, error);
    input->bytes = bytes;
    input->size += fread(bytes + input->size, 1, room - input->size, stream);
    bytes[input->size] = '\0';
    return !ferror(stream) || cannot_read(errno, error);
}

// A pipe has no size, so the buffer grows until the stream ends.
static bool read_stream(FILE *stream, size_t limit, kb_check_start_fn *check, kb_file_text *input,
                        kb_error *error) {
    struct stat file;
    if (fstat(fileno(stream), &file))
        return cannot_read(errno, error);
    if (!read_up_to(stream, KB_INPUT_START_BYTES, input, error))
        return false;
    uint64_t size = (uint64_t)file.st_size > input->size ? (uint64_t)file.st_size : input->size;
    if (check && !check(input->bytes, size, error))
        return false;
    for (size_t room = (size_t)size + 4096; size <= limit && !feof(stream); room *= 2) {
        if (!read_up_to(stream, room > limit ? limit + 1 : room, input, error))
            return false;
        size = input->size;
    }
    return size <= limit ||
           kb_fail(error, "the file is past the limit of %s", kb_bytes_text(limit).text);
}

bool kb_read_checked_input(const char *path, size_t limit, kb_check_start_fn *check,
                           kb_file_text *input, kb_error *error) {
    *input = (kb_file_text){0};
    FILE *stream = fopen(path, "rbe");
    bool done =
        stream ? read_stream(stream, limit, check, input, error) : cannot_read(errno, error);
    if (stream)
        fclose(stream);
    if (done)
        return true;
    free(input->bytes);
    *input = (kb_file_text){0};
    return kb_fail(error, "%s: %s", path, error->text);
}

bool kb_read_input(const char *path, kb_file_text *input, kb_error *error) {
    return kb_read_checked_input(path, KB_MAX_INPUT_BYTES, NULL, input, error);
}

void kb_name_input(const char *path, char *name, size_t size) {
    const char *own = kb_file_name(path), *dot = strrchr(own, '.');
    snprintf(name, size, "%.*s", (int)(dot && dot > own ? (size_t)(dot - own) : strlen(own)), own);
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && !strchr(".-", *name))
            *name = '_';
}
