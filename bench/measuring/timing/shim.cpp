// The only C++ in the program. Each call registers one benchmark and runs it once, which leaves the
// order of repetitions, the checks and the files to C. Only what versions 1.7 to 1.9 share is used.
#include "measuring/timing/shim.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

namespace {

class Collector : public benchmark::BenchmarkReporter {
  public:
    kb_timing timing{};

    bool ReportContext(const Context & /*context*/) override {
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs)
            if (run.run_type == Run::RT_Iteration && run.iterations > 0)
                timing = {static_cast<uint64_t>(run.iterations),
                          run.real_accumulated_time / static_cast<double>(run.iterations)};
    }
};

// The library reads its flags from the environment, which not every system can hide from it. So
// each flag that the code below does not replace gets its default here.
bool initialise() {
    static std::string flags[] = {"kinebench",
                                  "--v=0",
                                  "--benchmark_format=console",
                                  "--benchmark_color=false",
                                  "--benchmark_time_unit=ns",
                                  "--benchmark_out=",
                                  "--benchmark_out_format=json",
                                  "--benchmark_list_tests=false",
                                  "--benchmark_min_warmup_time=0",
                                  "--benchmark_dry_run=false",
                                  "--benchmark_perf_counters="};
    std::vector<char *> arguments;
    for (std::string &flag : flags)
        arguments.push_back(flag.data());
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    return true;
}

bool run(const kb_timing_request &request, kb_timing &timing) {
    [[maybe_unused]] static const bool initialised = initialise();
    bool stopped = false;
    auto body = [&](benchmark::State &state) {
        uint64_t index = 0;
        for ([[maybe_unused]] auto iteration : state) {
            double seconds = 0;
            stopped = !request.iterate(request.context, index++, &seconds);
            if (stopped) {
                state.SkipWithError("stopped");
                break;
            }
            state.SetIterationTime(seconds);
        }
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it
    auto *registered = benchmark::RegisterBenchmark("case", body);
    registered->UseManualTime()->Repetitions(1);
    if (request.iterations)
        registered->Iterations(static_cast<benchmark::IterationCount>(request.iterations));
    else
        registered->MinTime(std::max(request.min_seconds, 1e-9)); // 0 would mean its default
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector, "all");
    timing = collector.timing;
    return !stopped && timing.iterations > 0;
}

} // namespace

bool kb_time_iterations(const kb_timing_request *request, kb_timing *timing) {
    bool finished = false;
    try {
        finished = run(*request, *timing);
    } catch (const std::exception &) {
        finished = false;
    }
    benchmark::ClearRegisteredBenchmarks();
    return finished;
}

kb_clock_facts kb_read_clock_facts() {
    const benchmark::CPUInfo &cpu = benchmark::CPUInfo::Get();
    return {cpu.cycles_per_second / 1e6, cpu.scaling == benchmark::CPUInfo::ENABLED};
}
