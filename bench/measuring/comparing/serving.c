#include "common/clock.h"
#include "common/options/values.h"
#include "measuring/comparing/protocol.h"
#include "measuring/comparing/result_file.h"
#include "measuring/timing/iteration.h"
#include "output/results/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct server {
    kb_suite suite;
    kb_machine machine;
    kb_plan plan; // of the one case that is open
    kb_fixture fixture;
    uint32_t part;             // the next to run
    kb_workload_result output; // of the iteration so far
} server;

static json_t *greeting(const server *s) {
    json_t *names = json_array();
    for (uint32_t i = 0; i < s->suite.workload_count; i++)
        json_array_append_new(names, json_string(s->suite.workloads[i]->name));
    const kb_build *build = &kb_this_build;
    return json_pack("{si si ss ss ss ss ss so}", "kinebench_turns", KB_TURNS_PROTOCOL, //
                     "suite_version", KB_SUITE_VERSION, "commit", build->commit,        //
                     "compiler", build->compiler, "build_type", build->type,            //
                     "flags", build->flags, "best_isa", kb_isa_name(kb_best_isa()),     //
                     "workloads", names);
}

static void close_case(server *s) {
    if (s->fixture.plan)
        kb_close_fixture(&s->fixture);
    s->fixture.plan = NULL;
    kb_free_plan(&s->plan);
    s->part = 0;
}

// The settings are spelt as on the command line, and go through the same checks.
static bool read_settings(const json_t *request, kb_options *options, kb_error *error) {
    const kb_option lists = KB_OPTION_SIZE | KB_OPTION_ISA | KB_OPTION_THREADS;
    const kb_syntax syntax = {.name = "open",
                              .accepted = lists | KB_OPTION_PIN | KB_OPTION_SEED,
                              .required = KB_OPTION_SIZE,
                              .single = lists};
    char *const names[] = {"--size", "--isa", "--threads", "--pin", "--seed"};
    char *arguments[2 * sizeof names / sizeof *names];
    int count = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = kb_text_member(request, names[i] + strlen("--"));
        if (value) {
            arguments[count++] = names[i];
            arguments[count++] = (char *)value;
        }
    }
    return kb_parse_options(&syntax, count, arguments, options, error);
}

static const kb_workload *find_workload(const kb_suite *suite, const char *name) {
    for (uint32_t i = 0; i < suite->workload_count; i++)
        if (!strcmp(suite->workloads[i]->name, name))
            return suite->workloads[i];
    return NULL;
}

static bool open_case(server *s, const json_t *request, json_t *reply, kb_error *error) {
    close_case(s);
    const char *name = kb_text_member(request, "open");
    kb_subject subject = {.workload = find_workload(&s->suite, name)};
    if (!subject.workload)
        return kb_fail(error, "%s: unknown workload", name);
    kb_options options;
    if (!read_settings(request, &options, error))
        return false;
    s->plan = kb_empty_plan(&s->suite, &options);
    if (!kb_add_case(&s->plan, &subject, options.sizes.values[0], options.isas.values[0],
                     options.threads.values[0], error) ||
        !kb_open_fixture(&s->fixture, &s->plan, &s->machine, &options.pin, error))
        return false;
    kb_case *c = s->plan.cases.at;
    kb_status status = kb_find_expectation(&s->fixture, c);
    if (status == KB_OK)
        status = kb_create_world(&s->fixture, c);
    json_object_set_new(reply, "parts", json_integer(subject.workload->parts));
    json_object_set_new(reply, "items", json_integer((json_int_t)c->expected.items));
    json_object_set_new(reply, "checksum", json_sprintf("%016" PRIx64, c->expected.checksum));
    return kb_check_case_status(&s->fixture, c, status, error);
}

static kb_status run_part(server *s, kb_case *c, double *seconds) {
    const kb_workload *workload = c->subject.workload;
    if (s->part == 0)
        s->output = (kb_workload_result){0};
    kb_status status = workload->prepare ? workload->prepare(c->state, s->part) : KB_OK;
    if (status != KB_OK)
        return status;
    double start = kb_wall_seconds();
    status = workload->run(c->state, s->part);
    *seconds += kb_wall_seconds() - start;
    if (status == KB_OK)
        status = workload->digest(c->state, s->part, &s->output);
    s->part = (s->part + 1) % workload->parts;
    if (status == KB_OK && s->part == 0)
        kb_check_output(c, &s->output);
    return status;
}

static bool run_parts(server *s, json_int_t count, json_t *reply, kb_error *error) {
    kb_case *c = s->plan.cases.at;
    if (!c)
        return kb_fail(error, "run: no case is open");
    double seconds = 0;
    kb_status status = KB_OK;
    for (json_int_t i = 0; i < count && status == KB_OK && !kb_is_wrong(c->result); i++)
        status = run_part(s, c, &seconds);
    if (kb_is_wrong(c->result))
        json_object_set_new(reply, "wrong", json_string(c->result->fault));
    else
        json_object_set_new(reply, "seconds", json_real(seconds));
    return kb_check_case_status(&s->fixture, c, status, error);
}

static bool perform(server *s, const json_t *request, json_t *reply, kb_error *error) {
    if (kb_text_member(request, "open"))
        return open_case(s, request, reply, error);
    json_int_t count = json_integer_value(json_object_get(request, "run"));
    return count > 0 ? run_parts(s, count, reply, error)
                     : kb_fail(error, "a request is a JSON object with \"open\" or \"run\"");
}

static json_t *answer(server *s, const char *line) {
    json_t *request = json_loads(line, 0, NULL);
    json_t *reply = json_object();
    kb_error error;
    if (!perform(s, request, reply, &error)) {
        close_case(s);
        json_decref(reply);
        reply = json_pack("{ss}", "error", error.text);
    }
    json_decref(request);
    return reply;
}

static bool send_reply(json_t *reply, kb_error *error) {
    bool sent = reply && !json_dumpf(reply, stdout, 0) && putchar('\n') != EOF && !fflush(stdout);
    json_decref(reply);
    return sent || kb_fail(error, "stdout: cannot write a reply");
}

bool kb_serve_turns(kb_error *error) {
    server s = {.suite = kb_program_suite()};
    bool fine = kb_inspect_machine(&s.machine, error) && send_reply(greeting(&s), error);
    char *line = NULL;
    size_t room = 0;
    while (fine && getline(&line, &room, stdin) > 0)
        fine = send_reply(answer(&s, line), error);
    free(line);
    close_case(&s);
    return fine;
}
