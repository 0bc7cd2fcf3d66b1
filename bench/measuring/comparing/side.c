#include "common/clock.h"
#include "measuring/comparing/protocol.h"
#include "measuring/comparing/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GREETING_SECONDS 20
#define REPLY_SECONDS 1800

extern char **environ;

// Returns 0 or an errno value. The program's stderr is dropped: Kinebench gives its errors in a
// reply, and another program's complaints would bury the one line that says what is wrong.
static int spawn(kb_side *program, int input, int output) {
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    char *const arguments[] = {(char *)program->path, "compare", "--exec", "-", NULL};
    if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0))
        cause = ENOMEM;
    else
        cause = posix_spawn(&program->process, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

// A program that is started later must not hold these ends open.
static bool open_pipe(int ends[2]) {
    return !pipe(ends) && !fcntl(ends[0], F_SETFD, FD_CLOEXEC) &&
           !fcntl(ends[1], F_SETFD, FD_CLOEXEC);
}

static int launch(kb_side *program) {
    int requests[2] = {-1, -1}, replies[2] = {-1, -1};
    int cause =
        open_pipe(requests) && open_pipe(replies) ? spawn(program, requests[0], replies[1]) : errno;
    close(requests[0]);
    close(replies[1]);
    program->requests = requests[1];
    program->replies = replies[0];
    return cause;
}

// Returns the wait status. A program that has ended already keeps its own.
static int end_process(kb_side *program) {
    int status = 0;
    if (program->process > 0) {
        kill(program->process, SIGKILL);
        waitpid(program->process, &status, 0);
    }
    program->process = 0;
    return status;
}

static bool fail_as_ended(kb_side *program, kb_error *error) {
    int status = end_process(program);
    if (WIFSIGNALED(status))
        return kb_fail(error, "it died of signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    return kb_fail(error, "it exited with status %d", WEXITSTATUS(status));
}

static bool receive(kb_side *program, int seconds, kb_error *error) {
    char line[KB_MAX_REPLY_BYTES];
    size_t length = 0;
    double deadline = kb_wall_seconds() + seconds;
    while (length < sizeof line && !memchr(line, '\n', length)) {
        struct pollfd source = {.fd = program->replies, .events = POLLIN};
        int milliseconds = (int)(1000 * (deadline - kb_wall_seconds()));
        if (poll(&source, 1, milliseconds > 0 ? milliseconds : 0) <= 0)
            return kb_fail(error, "it gave no answer in %d s", seconds);
        ssize_t count = read(program->replies, line + length, sizeof line - length);
        if (count <= 0)
            return fail_as_ended(program, error);
        length += (size_t)count;
    }
    json_decref(program->reply);
    program->reply = json_loadb(line, length, 0, NULL);
    return json_is_object(program->reply) || kb_fail(error, "its answer is no line of JSON");
}

static bool read_greeting(kb_side *program, kb_error *error) {
    if (!receive(program, GREETING_SECONDS, error))
        return false;
    return (kb_number_member(program->reply, "kinebench_turns") >= KB_TURNS_PROTOCOL &&
            json_is_array(json_object_get(program->reply, "workloads"))) ||
           kb_fail(error, "its answer is not the greeting");
}

bool kb_start_side(kb_side *program, const char *path, kb_error *error) {
    *program = (kb_side){.path = path};
    int cause = launch(program);
    if (cause)
        return kb_fail(error, "%s: cannot run: %s", path, strerror(cause));
    return read_greeting(program, error) ||
           kb_fail(error, "%s: does not start as a kinebench program that has compare --exec: %s",
                   path, error->text);
}

void kb_stop_side(kb_side *program) {
    if (!program->path)
        return;
    close(program->requests);
    close(program->replies);
    end_process(program);
    json_decref(program->reply);
    *program = (kb_side){0};
}

bool kb_ask_side(kb_side *program, json_t *request, kb_error *error) {
    char *line = json_dumps(request, 0);
    json_decref(request);
    if (!line)
        return kb_fail(error, "out of memory");
    bool sent = dprintf(program->requests, "%s\n", line) > 0;
    free(line);
    if (!sent)
        return fail_as_ended(program, error);
    if (!receive(program, REPLY_SECONDS, error))
        return false;
    const char *cause = kb_text_member(program->reply, "error");
    return !cause || kb_fail(error, "%s", cause);
}
