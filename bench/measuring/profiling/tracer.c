// A range belongs to the phase that started its loop, whichever worker takes it. Phases overlap and
// loops nest, so the phase travels with the work: a loop takes it from the thread that starts it,
// and lends it to each thread for as long as that runs one of its ranges.
#include "measuring/profiling/tracer.h"

#include "common/clock.h"

static _Thread_local const char *present_phase;

typedef struct traced_loop {
    kb_tracer *tracer;
    const char *phase;
    kb_range_fn *fn;
    void *context;
} traced_loop;

static void close_span(kb_tracer *tracer, kb_span span) {
    span.stop = kb_wall_seconds();
    size_t index = atomic_fetch_add_explicit(&tracer->count, 1, memory_order_relaxed);
    if (index < tracer->capacity)
        tracer->spans[index] = span;
}

static void run_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const traced_loop *loop = context;
    const char *outer = present_phase;
    present_phase = loop->phase;
    kb_span span = {loop->phase, worker, begin, end, .start = kb_wall_seconds()};
    loop->fn(loop->context, begin, end, worker);
    close_span(loop->tracer, span);
    present_phase = outer;
}

static void run_loop(void *self, uint32_t count, uint32_t grain, kb_range_fn *fn, void *context) {
    kb_tracer *tracer = self;
    traced_loop loop = {tracer, present_phase, fn, context};
    kb_parallel_for(&tracer->inner, count, grain, run_range, &loop);
}

kb_scheduler kb_tracing_scheduler(kb_tracer *tracer) {
    return (kb_scheduler){run_loop, tracer, tracer->inner.workers ? tracer->inner.workers : 1};
}

static void begin_phase(void *self, kb_phase phase, uint32_t worker) {
    (void)worker;
    kb_tracer *tracer = self;
    tracer->phases[phase].outer = present_phase;
    tracer->phases[phase].start = kb_wall_seconds();
    present_phase = kb_phase_name(phase);
}

static void end_phase(void *self, kb_phase phase, uint32_t worker) {
    kb_tracer *tracer = self;
    close_span(tracer,
               (kb_span){kb_phase_name(phase), worker, .start = tracer->phases[phase].start});
    present_phase = tracer->phases[phase].outer;
}

kb_observer kb_tracing_observer(kb_tracer *tracer) {
    return (kb_observer){begin_phase, end_phase, tracer};
}
