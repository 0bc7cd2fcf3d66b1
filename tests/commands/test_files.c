#include "common/input.h"
#include "common/output.h"
#include "scratch.h"
#include "testing.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static kb_error error;

static bool write_output(const char *path, const char *text) {
    kb_output output;
    if (!kb_output_open(&output, path, &error))
        return false;
    fputs(text, output.stream);
    return kb_output_commit(&output, &error);
}

static void a_file_changes_only_on_commit_and_keeps_its_mode(void **state) {
    (void)state;
    write_file("a", "old");
    chmod("a", 0640);
    kb_output output;
    assert_true(kb_output_open(&output, "a", &error));
    fputs("half", output.stream);
    fflush(output.stream);
    assert_file_holds("a", "old");
    kb_output_discard(&output);
    assert_true(kb_output_check("b", &error));
    assert_true(write_output("a", "new"));
    assert_file_holds("a", "new");
    assert_int_equal(count_files(), 1);
    struct stat file;
    stat("a", &file);
    assert_int_equal(file.st_mode & 0777, 0640);
}

static void a_link_is_written_through(void **state) {
    (void)state;
    mkdir("d", 0700);
    assert_int_equal(symlink("../target", "d/link"), 0);
    assert_true(write_output("d/link", "text"));
    assert_file_holds("target", "text");
    assert_true(kb_same_output("d/link", "./target"));
    assert_false(kb_same_output("d/target", "target"));
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_false(kb_output_check("loop", &error));
    assert_false(kb_output_check("d", &error));
    assert_false(kb_output_check("", &error));
}

static void a_fifo_is_written_in_place(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_true(kb_output_check("fifo", &error)); // with no reader, opening it would hang
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_true(write_output("fifo", "abc"));
    char text[8];
    assert_int_equal(read(reader, text, sizeof text), 3);

    kb_guard_outputs();
    kb_output output;
    assert_true(kb_output_open(&output, "fifo", &error));
    close(reader);
    fputs("lost", output.stream);
    assert_false(kb_output_commit(&output, &error));
    assert_string_equal(error.text, "fifo: cannot write: Broken pipe");
}

static void a_failed_write_keeps_the_old_file(void **state) {
    (void)state;
    write_file("a", "old");
    kb_guard_outputs();
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
    bool written = write_output("a", "too long");
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(written);
    assert_file_holds("a", "old");
    assert_int_equal(count_files(), 1);
}

static void a_signal_removes_the_temporary_file(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        kb_guard_outputs();
        kb_output output;
        if (kb_output_open(&output, "a", &error) && count_files() == 1)
            raise(SIGTERM);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    assert_int_equal(count_files(), 0);
}

static void input_past_the_limit_is_refused(void **state) {
    (void)state;
    write_file("big", "");
    assert_file_holds("big", "");
    assert_int_equal(truncate("big", KB_MAX_INPUT_BYTES + 1), 0);
    kb_file_text input;
    assert_false(kb_read_input("big", &input, &error));
    assert_non_null(strstr(error.text, "256 MiB"));
    assert_false(kb_read_input(".", &input, &error));
    assert_false(kb_read_input("two\nlines", &input, &error));
    assert_null(strchr(error.text, '\n'));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_file_changes_only_on_commit_and_keeps_its_mode),
        scratch_test(a_link_is_written_through),
        scratch_test(a_fifo_is_written_in_place),
        scratch_test(a_failed_write_keeps_the_old_file),
        scratch_test(a_signal_removes_the_temporary_file),
        scratch_test(input_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
