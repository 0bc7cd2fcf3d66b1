// A scheduler that passes work on to another, and notes which worker did each range and when.
#pragma once

#include <kinebench/frame.h>
#include <stdatomic.h>

// A range of a parallel loop or, with `begin == end`, a whole phase.
typedef struct kb_span {
    const char *phase; // NULL outside any
    uint32_t worker;
    uint32_t begin, end;
    double start, stop; // seconds, by the wall clock
} kb_span;

// Must stay where it is while its scheduler or observer is in use.
typedef struct kb_tracer {
    kb_scheduler inner;
    kb_span *spans; // the caller's
    size_t capacity;
    atomic_size_t count; // goes on past the capacity, to tell what capacity is needed
    struct {
        double start;
        const char *outer; // the phase that its thread was in before
    } phases[KB_PHASE_COUNT];
} kb_tracer;

kb_scheduler kb_tracing_scheduler(kb_tracer *tracer);

// Give this to the world too: it is how ranges get their phase.
kb_observer kb_tracing_observer(kb_tracer *tracer);
