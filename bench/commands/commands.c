#include "commands/command.h"

#include "common/machine/machine.h"
#include "common/output.h"
#include "common/platform/platform.h"
#include "common/text.h"
#include "output/pages/page.h"

#include <string.h>

extern const char kb_notices[]; // see notices.cmake

// The first is the default.
static const kb_command *const commands[] = {
    &kb_run_command,     &kb_list_command,     &kb_info_command,
    &kb_verify_command,  &kb_simulate_command, &kb_sweep_command,
    &kb_profile_command, &kb_compare_command,  &kb_report_command,
};

#define COMMAND_COUNT (sizeof commands / sizeof(const kb_command *))

static void print_overview(void) {
    puts("Usage: kinebench [COMMAND] [OPTIONS]\n\n"
         "A benchmark of SIMD, multithreaded simulation kernels, whose every result is checked.\n\n"
         "Commands:");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf("  %-10s%s%s\n", commands[i]->syntax.name, commands[i]->syntax.summary,
               i == 0 ? " (the default)" : "");
    puts("\nExamples:\n"
         "  kinebench --score                   this machine's scores, in 3 minutes\n"
         "  kinebench --quick                   a first look, in 30 s\n"
         "  kinebench --json result.json        the whole benchmark, kept in a file\n"
         "  kinebench --filter beams --isa all  one family, on every instruction set\n"
         "  kinebench --scene FILE              where your own scene's frame time goes\n\n"
         "kinebench COMMAND --help lists a command's options, and --version names the build.\n"
         "--licenses prints the licence notices of the code by others in this program.\n"
         "Exit status: 0 fine, 1 a wrong result, 2 bad usage or input, 3 a slowdown.");
}

static const kb_command *find_command(const char *name, kb_error *error) {
    const char *names[COMMAND_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        names[i] = commands[i]->syntax.name;
        if (!strcmp(name, names[i]))
            return commands[i];
    }
    const char *nearest = kb_nearest_word(name, names, COMMAND_COUNT);
    kb_describe_error(error, "%s: unknown command%s", name,
                      kb_suggestion(nearest, "", "; --help lists them").text);
    return NULL;
}

static kb_exit perform(const kb_command *command, int count, char **arguments, kb_error *error) {
    kb_options options;
    if (!command || !kb_parse_options(&command->syntax, count, arguments, &options, error))
        return KB_EXIT_BAD_INPUT;
    if (!(options.given & KB_OPTION_HELP))
        return kb_check_pages(options.html, options.replay, error)
                   ? command->perform(&options, error)
                   : KB_EXIT_BAD_INPUT;
    char usage[64];
    snprintf(usage, sizeof usage, "kinebench %s", command->syntax.name);
    kb_print_help(&command->syntax, usage, stdout);
    return KB_EXIT_OK;
}

static kb_exit dispatch(int count, char **arguments, kb_error *error) {
    const char *first = count > 0 ? arguments[0] : "-";
    if (!strcmp(first, "help") && count > 1)
        return perform(find_command(arguments[1], error), 1, (char *[]){"--help"}, error);
    if (!strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h")) {
        print_overview();
        return KB_EXIT_OK;
    }
    if (!strcmp(first, "--version")) {
        printf("kinebench %s, commit %s\n", kb_this_build.version, kb_this_build.commit);
        return KB_EXIT_OK;
    }
    if (!strcmp(first, "--licenses")) {
        fputs(kb_notices, stdout);
        return KB_EXIT_OK;
    }
    if (first[0] == '-')
        return perform(commands[0], count, arguments, error);
    return perform(find_command(first, error), count - 1, arguments + 1, error);
}

kb_exit kb_main(int count, char **arguments) {
    kb_program_path = arguments[0];
    kb_prepare_process();
    kb_guard_outputs();
    kb_error error;
    kb_exit status = dispatch(count - 1, arguments + 1, &error);
    kb_output out = {.stream = stdout, .path = "-"};
    if (status == KB_EXIT_OK && !kb_output_commit(&out, &error))
        status = KB_EXIT_BAD_INPUT;
    if (status == KB_EXIT_BAD_INPUT)
        kb_print_error(&error);
    return status;
}
