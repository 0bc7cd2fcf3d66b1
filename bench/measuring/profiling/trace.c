#include "measuring/profiling/trace.h"

#include "common/clock.h"
#include "common/output.h"
#include "measuring/profiling/tracer.h"

#include <stdlib.h>

typedef struct recording {
    const kb_case *c;
    void *state;
    kb_tracer tracer;
    kb_span whole; // the part that was traced
    size_t count;  // of its spans
    size_t capacity;
} recording;

static kb_status run_part(void *context, uint32_t part) {
    recording *r = context;
    r->tracer.count = 0;
    r->tracer.capacity = r->capacity;
    r->whole.start = kb_wall_seconds();
    kb_status status = r->c->subject.workload->run(r->state, part);
    r->whole.stop = kb_wall_seconds();
    r->count = r->tracer.count;
    r->tracer.capacity = 0; // checking may use the scheduler too
    return status;
}

// Each part's spans replace those of the part before.
static kb_status iterate(recording *r) {
    kb_workload_result output;
    return kb_workload_iterate_through(r->c->subject.workload, r->state, run_part, r, &output);
}

// The first iteration warms the world and counts the spans, so that no traced one allocates. How a
// loop is cut into ranges varies from run to run, so it may take more than two.
static kb_status record(recording *r) {
    kb_status status = iterate(r);
    while (status == KB_OK && (!r->tracer.spans || r->count > r->capacity)) {
        free(r->tracer.spans);
        r->capacity = 2 * r->count + 1024;
        r->tracer.spans = calloc(r->capacity, sizeof(kb_span));
        status = r->tracer.spans ? iterate(r) : KB_OUT_OF_MEMORY;
    }
    return status;
}

// An enclosing span comes before those inside it.
static int compare_spans(const void *first, const void *second) {
    const kb_span *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->stop < b->stop) - (a->stop > b->stop);
}

static void print_span(FILE *stream, const recording *r, const char *category, kb_span span) {
    fprintf(stream,
            ",\n{\"name\": \"%s\", \"cat\": \"%s\", \"ph\": \"X\", \"pid\": 1, \"tid\": %u, "
            "\"ts\": %.3f, \"dur\": %.3f",
            span.phase ? span.phase : "jobs", category, span.worker + 1,
            (span.start - r->whole.start) * 1e6, (span.stop - span.start) * 1e6);
    if (span.end > span.begin)
        fprintf(stream, ", \"args\": {\"begin\": %u, \"end\": %u}", span.begin, span.end);
    fputc('}', stream);
}

// Viewers take thread 0 for the idle task, so a worker's thread is its number plus 1.
static void print_trace(FILE *stream, recording *r) {
    const kb_result *result = r->c->result;
    fprintf(stream,
            "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n{\"name\": \"process_name\", "
            "\"ph\": \"M\", \"pid\": 1, \"args\": {\"name\": \"%s\"}}",
            result->name);
    for (uint32_t worker = 0; worker < result->threads_used; worker++)
        fprintf(stream,
                ",\n{\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": 1, \"tid\": %u, "
                "\"args\": {\"name\": \"worker %u\"}}",
                worker + 1, worker);
    print_span(stream, r, "frame", r->whole);
    kb_span *spans = r->tracer.spans;
    qsort(spans, r->count, sizeof *spans, compare_spans);
    for (size_t i = 0; i < r->count; i++)
        print_span(stream, r, spans[i].end > spans[i].begin ? "range" : "phase", spans[i]);
    fputs("\n]}\n", stream);
}

static bool write_trace(recording *r, const char *path, kb_error *error) {
    kb_output output;
    if (!kb_output_open(&output, path, error))
        return false;
    print_trace(output.stream, r);
    return kb_output_commit(&output, error);
}

bool kb_write_trace(kb_fixture *fixture, kb_case *c, const char *path, kb_error *error) {
    recording r = {.c = c, .whole = {.phase = c->result->key.workload}};
    r.tracer.inner = kb_case_scheduler(fixture, c);
    kb_status status = kb_create_watched_world(fixture, c, kb_tracing_scheduler(&r.tracer),
                                               kb_tracing_observer(&r.tracer), &r.state);
    kb_warm_pool(fixture, c);
    if (status == KB_OK)
        status = record(&r);
    bool written = kb_check_case_status(fixture, c, status, error) && write_trace(&r, path, error);
    if (r.state)
        c->subject.workload->destroy(r.state);
    free(r.tracer.spans);
    return written;
}
