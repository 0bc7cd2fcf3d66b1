#include "profiling/world.h"

kb_scheduler kb_case_scheduler(const kb_rig *rig, const kb_case *c) {
    return kb_pool_scheduler(rig->pools[c->result->threads_used]);
}

kb_status kb_create_watched_world(kb_rig *rig, const kb_case *c, kb_scheduler scheduler,
                                  kb_observer observer, void **state) {
    const kb_subject *subject = &c->subject;
    kb_workload_setup setup = {
        .runtime = {c->result->isa_used, scheduler, kb_budget_allocator(&rig->budget)},
        .size = c->result->key.size,
        .seed = rig->plan->seed,
        .observer = observer};
    void *made = NULL;
    kb_status status = subject->create
                           ? subject->create(subject->source, &setup, &rig->budget, &made)
                           : subject->workload->create(&setup, &made);
    if (status != KB_OK)
        return status;
    *state = made;
    return subject->workload->build ? subject->workload->build(made) : KB_OK;
}
