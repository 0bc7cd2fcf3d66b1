// A temporary folder that is the working directory of one test.
#pragma once

int enter_scratch(void **state);
int leave_scratch(void **state);

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

// Makes the folders that the path needs.
void write_file(const char *path, const char *text);
void assert_file_holds(const char *path, const char *text);
int count_files(void);
