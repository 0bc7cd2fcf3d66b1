// oneTBB's parallel_for, in an arena of as many threads as we have.
#include "programs/peers/peers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

namespace peers {
namespace {

template <class Partitioner>
class Loop final : public JobEngine {
  public:
    Loop(const JobProblem &problem, uint32_t grain)
        : JobEngine(problem), grain_(grain), limit_(tbb::global_control::max_allowed_parallelism,
                                                    problem.setup.runtime.scheduler.workers),
          arena_(int(problem.setup.runtime.scheduler.workers)) {}

    void run(uint32_t /*part*/) override {
        using Range = tbb::blocked_range<uint32_t>;
        auto jobs = [rounds = problem_.rounds.data(), results = results_.data()](Range range) {
            for (uint32_t job = range.begin(); job < range.end(); job++)
                results[job] += kb_run_job(job, rounds[job]);
        };
        arena_.execute(
            [&] { tbb::parallel_for(Range(0, problem_.setup.size, grain_), jobs, partitioner_); });
    }

  private:
    uint32_t grain_;
    tbb::global_control limit_;
    tbb::task_arena arena_;
    Partitioner partitioner_;
};

} // namespace

Build onetbb_build(const kb_workload_setup & /*setup*/) {
    return {KB_ISA_BEST, TBB_runtime_version()};
}

Modes onetbb_jobs(JobProblem &problem) {
    return {mode<Loop<tbb::auto_partitioner>>("auto", std::cref(problem), 1U),
            mode<Loop<tbb::auto_partitioner>>("auto, grain 64", std::cref(problem), 64U),
            mode<Loop<tbb::static_partitioner>>("static", std::cref(problem), 1U),
            mode<Loop<tbb::affinity_partitioner>>("affinity, grain 64", std::cref(problem), 64U),
            mode<Loop<tbb::simple_partitioner>>("simple, grain 256", std::cref(problem), 256U)};
}

} // namespace peers
