#include "common/clock.h"
#include "common/host/host.h"
#include "common/host/survey.h"

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

double kb_cpu_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double kb_system_seconds(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec * 1e-6;
}

void kb_yield(void) {
    sched_yield();
}

int kb_terminal_columns(void) {
    struct winsize size = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

bool kb_has_own_window(void) {
    return false;
}

void kb_handle_signals(void (*handler)(int)) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], handler) == SIG_IGN)
            signal(fatal[i], SIG_IGN); // as under nohup
}

bool kb_same_file(const char *first, const char *second) {
    struct stat a, b;
    return !stat(first, &a) && !(second ? stat(second, &b) : fstat(STDOUT_FILENO, &b)) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool kb_read_link(const char *path, char *target, size_t size) {
    ssize_t length = readlink(path, target, size - 1);
    if (length >= 0)
        target[length] = '\0';
    return length >= 0;
}

FILE *kb_open_in_place(const char *path) {
    return fopen(path, "we");
}

FILE *kb_create_temporary(char *name, unsigned mode) {
    int file = mkstemp(name);
    if (file < 0)
        return NULL;
    fcntl(file, F_SETFD, FD_CLOEXEC);
    fchmod(file, (mode_t)mode); // some file systems have no permissions, and that is no failure
    FILE *stream = fdopen(file, "w");
    if (!stream) {
        int cause = errno;
        close(file);
        unlink(name);
        errno = cause;
    }
    return stream;
}

bool kb_replace_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void kb_name_system(kb_machine *machine) {
    struct utsname names = {0};
    uname(&names);
    snprintf(machine->system, sizeof machine->system, "%s %s %s", names.sysname, names.release,
             names.machine);
    snprintf(machine->host_name, sizeof machine->host_name, "%s", names.nodename);
    kb_name_cpu(machine, names.machine);
}

#if !defined(__APPLE__) && (!defined(__linux__) || defined(KB_PORTABLE))
uint32_t kb_survey_system(kb_machine *machine, kb_surveyed_cpu *cpus) {
    (void)cpus;
    machine->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return 0;
}
#endif
#endif
