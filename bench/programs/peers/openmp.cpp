// OpenMP's parallel loop. Each schedule is its own pragma, since schedule(runtime) is slower.
#include "programs/peers/peers.hpp"

namespace peers {
namespace {

enum class Schedule {
    fixed,
    guided,
    dynamic
};

class Loop final : public JobEngine {
  public:
    Loop(const JobProblem &problem, Schedule schedule, int chunk)
        : JobEngine(problem), schedule_(schedule), chunk_(chunk),
          threads_(int(problem.setup.runtime.scheduler.workers)) {}

    void run(uint32_t /*part*/) override {
        const uint16_t *rounds = problem_.rounds.data();
        uint32_t *results = results_.data();
        const uint32_t count = problem_.setup.size;
        switch (schedule_) {
        case Schedule::fixed:
#pragma omp parallel for num_threads(threads_) schedule(static)
            for (uint32_t job = 0; job < count; job++)
                results[job] += kb_run_job(job, rounds[job]);
            break;
        case Schedule::guided:
#pragma omp parallel for num_threads(threads_) schedule(guided, chunk_)
            for (uint32_t job = 0; job < count; job++)
                results[job] += kb_run_job(job, rounds[job]);
            break;
        case Schedule::dynamic:
#pragma omp parallel for num_threads(threads_) schedule(dynamic, chunk_)
            for (uint32_t job = 0; job < count; job++)
                results[job] += kb_run_job(job, rounds[job]);
            break;
        }
    }

  private:
    Schedule schedule_;
    int chunk_, threads_;
};

} // namespace

Build openmp_build(const kb_workload_setup & /*setup*/) {
    return {KB_ISA_BEST, "the compiler's own, of the standard of " + std::to_string(_OPENMP / 100)};
}

Modes openmp_jobs(JobProblem &problem) {
    return {mode<Loop>("static", std::cref(problem), Schedule::fixed, 0),
            mode<Loop>("guided", std::cref(problem), Schedule::guided, 1),
            mode<Loop>("guided, 16", std::cref(problem), Schedule::guided, 16),
            mode<Loop>("dynamic, 32", std::cref(problem), Schedule::dynamic, 32),
            mode<Loop>("dynamic, 256", std::cref(problem), Schedule::dynamic, 256)};
}

} // namespace peers
