#include "measuring/profiling/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 10,
    PAUSE_MICROSECONDS = 50
};

// It never blocks, so a FIFO that perf does not hold is an error and not a hang.
static bool open_fifo(const char *path, int mode, int *descriptor, kb_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
        return kb_fail(error, "--control: %s: not a FIFO; make one with mkfifo", path);
    *descriptor = open(path, mode | O_NONBLOCK | O_CLOEXEC);
    if (*descriptor >= 0)
        return true;
    if (errno == ENXIO)
        return kb_fail(error,
                       "--control: %s: nothing reads it; run under perf record -D -1 "
                       "--control fifo:FIFO,ACK",
                       path);
    return kb_fail(error, "--control: %s: %s", path, strerror(errno));
}

bool kb_open_control(kb_control *control, const char *paths, kb_error *error) {
    *control = (kb_control){-1, -1};
    if (!paths)
        return true;
    const char *comma = strchr(paths, ',');
    char *first = strndup(paths, strcspn(paths, ","));
    if (!first)
        return kb_fail(error, "out of memory");
    bool opened = open_fifo(first, O_WRONLY, &control->commands, error) &&
                  (!comma || open_fifo(comma + 1, O_RDONLY, &control->answers, error));
    free(first);
    return opened;
}

void kb_close_control(kb_control *control) {
    if (control->commands >= 0)
        close(control->commands);
    if (control->answers >= 0)
        close(control->answers);
    *control = (kb_control){-1, -1};
}

static bool await_answer(const kb_control *control) {
    char answer[16];
    struct pollfd fifo = {.fd = control->answers, .events = POLLIN};
    return poll(&fifo, 1, PATIENCE_SECONDS * 1000) > 0 &&
           read(control->answers, answer, sizeof answer) > 0;
}

static bool await_reading(const kb_control *control) {
    for (int waited = 0; waited < PATIENCE_SECONDS * 1000000; waited += PAUSE_MICROSECONDS) {
        int unread = 0;
        if (ioctl(control->commands, FIONREAD, &unread) == 0 && unread == 0)
            return true;
        usleep(PAUSE_MICROSECONDS);
    }
    return false;
}

bool kb_switch_control(const kb_control *control, bool on, kb_error *error) {
    if (control->commands < 0)
        return true;
    const char *command = on ? "enable\n" : "disable\n";
    if (write(control->commands, command, strlen(command)) < 0)
        return kb_fail(error, "--control: cannot write to perf: %s", strerror(errno));
    return (control->answers >= 0 ? await_answer(control) : await_reading(control)) ||
           kb_fail(error, "--control: perf does not answer; give it the same FIFOs");
}
