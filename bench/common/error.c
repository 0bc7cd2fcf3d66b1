#include "common/error.h"

#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

const char *kb_program_path = "kinebench";

void kb_describe_error(kb_error *error, const char *format, ...) {
    kb_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    for (char *c = line.text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    *error = line;
}

void kb_print_error(const kb_error *error) {
    fprintf(stderr, "%s: %s\n", kb_file_name(kb_program_path), error->text);
}
