#include "common/output.h"

#include "common/host/host.h"
#include "common/text.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_OPEN_OUTPUTS 8
#define MAX_LINKS 40

// The temporary files that exist now, for the signal handler.
static _Atomic(const char *) temporaries[MAX_OPEN_OUTPUTS];

static bool swap_temporary(const char *old, const char *new) {
    for (int i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new))
            return true;
    }
    return false;
}

static void remove_temporaries_and_die(int number) {
    for (int i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        const char *path = temporaries[i];
        if (path)
            unlink(path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void kb_guard_outputs(void) {
    kb_handle_signals(remove_temporaries_and_die);
}

bool kb_is_stdout(const char *path) {
    return path && (!strcmp(path, "-") || kb_same_file(path, NULL));
}

static int folder_length(const char *path) {
    return (int)(kb_file_name(path) - path);
}

// `name` in the folder that holds `path`.
static char *beside(const char *path, const char *name) {
    size_t size = (size_t)folder_length(path) + strlen(name) + 1;
    char *joined = malloc(size);
    if (joined)
        snprintf(joined, size, "%.*s%s", folder_length(path), path, name);
    return joined;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static char *follow_links(const char *path) {
    char *target = strdup(path);
    for (int i = 0; target && i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        if (!kb_read_link(target, link, sizeof link))
            break;
        char *next = link[0] == '/' ? strdup(link) : beside(target, link);
        free(target);
        target = next;
    }
    return target;
}

static bool in_one_folder(const char *first, const char *second) {
    char *a = beside(first, ".");
    char *b = beside(second, ".");
    bool same = a && b && kb_same_file(a, b);
    free(a);
    free(b);
    return same;
}

static bool is_special(const char *path) {
    struct stat file;
    return !stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
}

bool kb_same_output(const char *first, const char *second) {
    if (!first || !second)
        return false;
    if (kb_is_stdout(first) && kb_is_stdout(second))
        return true;
    char *a = follow_links(first);
    char *b = follow_links(second);
    bool same = a && b && !is_special(a) && !strcmp(a + folder_length(a), b + folder_length(b)) &&
                in_one_folder(a, b);
    free(a);
    free(b);
    return same;
}

static bool fail_to_write(const char *path, int cause, kb_error *error) {
    return kb_fail(error, "%s: cannot write: %s", strcmp(path, "-") ? path : "stdout",
                   strerror(cause));
}

// The permissions that the finished file gets. False, with errno set, when it may not be replaced.
static bool choose_mode(const char *path, mode_t *mode) {
    struct stat file;
    if (stat(path, &file)) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = 0666 & ~mask;
        return errno == ENOENT && *path;
    }
    *mode = file.st_mode & 0777;
    errno = EISDIR;
    return !S_ISDIR(file.st_mode) && !access(path, W_OK);
}

// NULL, with errno set, on failure.
static FILE *open_temporary(kb_output *output) {
    mode_t mode = 0;
    if (!choose_mode(output->path, &mode))
        return NULL;
    output->target = follow_links(output->path);
    char *name = output->target ? beside(output->target, ".kinebench-XXXXXX") : NULL;
    // The handler learns the name first, so there is no moment at which it would miss the file.
    FILE *stream = name && swap_temporary(NULL, name) ? kb_create_temporary(name, mode) : NULL;
    if (stream) {
        output->temporary = name;
    } else {
        swap_temporary(name, NULL);
        free(name);
    }
    return stream;
}

bool kb_output_open(kb_output *output, const char *path, kb_error *error) {
    *output = (kb_output){.path = path};
    if (kb_is_stdout(path))
        output->stream = stdout;
    else
        output->stream = is_special(path) ? kb_open_in_place(path) : open_temporary(output);
    if (output->stream)
        return true;
    int cause = errno;
    kb_output_discard(output);
    return fail_to_write(path, cause, error);
}

bool kb_output_check(const char *path, kb_error *error) {
    if (!path || kb_is_stdout(path))
        return true;
    // Opening a FIFO would wait for its reader, and closing it would end the reader's input.
    if (is_special(path))
        return !access(path, W_OK) || fail_to_write(path, errno, error);
    kb_output trial;
    if (!kb_output_open(&trial, path, error))
        return false;
    kb_output_discard(&trial);
    return true;
}

// Returns 0 or an errno value.
static int finish(kb_output *output) {
    if (fflush(output->stream) || ferror(output->stream))
        return errno ? errno : EIO;
    if (output->stream == stdout)
        return 0;
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) ||
        (output->temporary && !kb_replace_file(output->temporary, output->target)))
        return errno;
    return 0;
}

bool kb_output_commit(kb_output *output, kb_error *error) {
    const char *path = output->path;
    int cause = finish(output);
    kb_output_discard(output);
    return !cause || fail_to_write(path, cause, error);
}

void kb_output_discard(kb_output *output) {
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        swap_temporary(output->temporary, NULL);
    }
    free(output->temporary);
    free(output->target);
    *output = (kb_output){0};
}
