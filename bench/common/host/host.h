// What kinebench-mini and the code that it shares ask of the operating system, beyond standard C.
// These files implement it, with clock.h and the readers of survey.h.
//
//     Windows            windows.c
//     Linux              posix.c and linux.c
//     macOS              posix.c and macos.c
//     any other POSIX    posix.c
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Lets another thread that is queued on this CPU run.
void kb_yield(void);

// The width of the terminal that stderr goes to; 0 when it goes to none.
int kb_terminal_columns(void);

// Whether the program has a window that closes when it ends, as after a double click on Windows.
bool kb_has_own_window(void);

// Has `handler` called for the signals that end a program, unless they are ignored. A closed pipe
// or a file size limit becomes a write error.
void kb_handle_signals(void (*handler)(int));

// Whether both name one file or folder that exists. A `second` of NULL is stdout's file.
bool kb_same_file(const char *first, const char *second);

// Copies what a symbolic link points to. False when `path` is no link.
bool kb_read_link(const char *path, char *target, size_t size);

// These three set errno when they fail. A program that this one starts inherits no such file.
FILE *kb_open_in_place(const char *path);
// Replaces the XXXXXX that ends `name`, to make a new file with these permissions.
FILE *kb_create_temporary(char *name, unsigned mode);
// Renames a file in one step, over any that has the new name.
bool kb_replace_file(const char *from, const char *to);
