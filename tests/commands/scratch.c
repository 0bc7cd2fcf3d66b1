#define _GNU_SOURCE // for nftw
#include "scratch.h"

#include "common/input.h"
#include "testing.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int enter_scratch(void **state) {
    char path[] = P_tmpdir "/kinebench-test-XXXXXX";
    if (!mkdtemp(path) || chdir(path))
        return -1;
    *state = strdup(path);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int leave_scratch(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return -failed;
}

void write_file(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void assert_file_holds(const char *path, const char *text) {
    kb_file_text input;
    kb_error error;
    assert_true(kb_read_input(path, &input, &error));
    assert_string_equal(input.bytes, text);
    free(input.bytes);
}

int count_files(void) {
    DIR *folder = opendir(".");
    if (!folder)
        return -1;
    int count = -2; // . and ..
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}
