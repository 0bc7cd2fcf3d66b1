// Engines take turns, a short sample each, so that a slow period of the machine affects all of them
// alike. A sample lasts a fixed time rather than a fixed number of parts, because the engines
// differ in speed by orders of magnitude.
//
// A round is one whole run of the comparison: every engine builds its index afresh, which is timed
// too, and then takes its turns.
#include "programs/peers/engine.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <thread>

namespace peers {
namespace {

constexpr double sample_seconds = 0.06; // of one engine in one round
constexpr double turn_seconds = 0.015;
constexpr double trial_seconds = 0.02;
constexpr size_t candidates = 5;

double read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

double now() {
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_now() {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

// Idle workers spin for a while before they sleep, on a core that the next engine needs. The pause
// is longer than a tick of the kernel's clock, which is when it counts a running thread's time.
void wait_for_idle_threads() {
    for (int attempt = 0; attempt < 400; attempt++) {
        double before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        std::this_thread::sleep_for(std::chrono::milliseconds(12));
        if (read_clock(CLOCK_PROCESS_CPUTIME_ID) - before < 0.0005)
            return;
    }
    throw std::runtime_error("an engine's idle threads never sleep; unset OMP_WAIT_POLICY");
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

class Runner {
  public:
    Runner(const Mode &mode, uint32_t parts, bool threaded)
        : name(mode.name), engine_(mode.make()), parts_(parts), threaded_(threaded) {}

    kb_engine_sample sample(double seconds) {
        if (threaded_)
            wait_for_idle_threads();
        // One part that does not count refills the caches and wakes the workers. A part that
        // outlasts the whole sample gains nothing from that.
        kb_engine_sample sample{};
        if (last_seconds_ < seconds)
            run_part(sample);
        sample = {};
        double deadline = now() + seconds;
        do
            run_part(sample);
        while (now() < deadline || sample.parts % engine_->period() != 0);
        return sample;
    }

    // Keeps the best of several trials, so that one slow period does not cost a peer its best mode.
    void try_out() {
        double deadline = now() + 3 * trial_seconds;
        do {
            kb_engine_sample trial = sample(trial_seconds / 2);
            best_rate = std::max(best_rate, double(trial.items) / trial.seconds);
        } while (now() < deadline);
    }

    bool check() {
        fault = engine_->check(part_);
        return fault.empty();
    }

    uint64_t checksum() {
        return engine_->checksum();
    }

    std::optional<kb_sag> sag() {
        return engine_->sag();
    }

    double time_build() {
        if (threaded_)
            wait_for_idle_threads();
        std::vector<double> times;
        double deadline = now() + turn_seconds;
        do {
            double start = now();
            if (!engine_->build())
                return 0;
            times.push_back(now() - start);
        } while (now() < deadline && times.size() < 15);
        return median(times);
    }

    std::string name, fault;
    double best_rate = 0;

  private:
    void run_part(kb_engine_sample &sample) {
        part_ = parts_run_++ % parts_;
        engine_->prepare(part_);
        double cpu_start = cpu_now();
        double start = now();
        engine_->run(part_);
        last_seconds_ = now() - start;
        sample.cpu_seconds += cpu_now() - cpu_start;
        sample.seconds += last_seconds_;
        sample.items += engine_->count(part_);
        sample.parts++;
    }

    std::unique_ptr<Engine> engine_;
    uint32_t parts_, part_ = 0, parts_run_ = 0;
    bool threaded_;
    double last_seconds_ = 0;
};

using Runners = std::vector<std::unique_ptr<Runner>>;

void keep_fastest(Runners &runners, size_t count) {
    std::sort(runners.begin(), runners.end(),
              [](const auto &a, const auto &b) { return a->best_rate > b->best_rate; });
    while (runners.size() > count || runners.back()->best_rate < 0.5 * runners[0]->best_rate)
        runners.pop_back();
}

// Every mode gets one trial, and the fastest few get more. A mode with a wrong answer is returned
// at once, so that it is reported and not quietly replaced by a slower one.
std::unique_ptr<Runner> choose(const Modes &modes, uint32_t parts, bool threaded) {
    Runners runners;
    for (const Mode &mode : modes) {
        auto runner = std::make_unique<Runner>(mode, parts, threaded);
        runner->try_out();
        if (!runner->check())
            return runner;
        runners.push_back(std::move(runner));
        keep_fastest(runners, candidates);
    }
    for (int round = 0; round < 3 && runners.size() > 1; round++) {
        for (auto &runner : runners)
            runner->try_out();
        keep_fastest(runners, candidates - 1 - size_t(round));
    }
    return std::move(runners[0]);
}

bool is_running(const std::unique_ptr<Runner> &runner) {
    return runner && runner->fault.empty();
}

void add_turn(kb_engine_sample &sample, const kb_engine_sample &turn) {
    sample.seconds += turn.seconds;
    sample.cpu_seconds += turn.cpu_seconds;
    sample.items += turn.items;
    sample.parts += turn.parts;
}

// An engine's last turn is checked at once, because the next engine may move the bodies they share.
void run_round(const Runners &runners, uint32_t round, kb_peer_comparison &comparison) {
    std::vector<double> seconds_left(runners.size());
    for (size_t i = 0; i < runners.size(); i++)
        if (is_running(runners[i])) {
            comparison.engines[i].samples[round].build_seconds = runners[i]->time_build();
            seconds_left[i] = sample_seconds;
        }
    // With several threads, each turn must first wait for the last engine's, so there is only one.
    double seconds = comparison.setup.runtime.scheduler.workers > 1 ? sample_seconds : turn_seconds;
    while (*std::max_element(seconds_left.begin(), seconds_left.end()) > 0)
        for (size_t turn = 0; turn < runners.size(); turn++) {
            size_t i = (turn + round) % runners.size();
            if (seconds_left[i] <= 0)
                continue;
            double start = now();
            add_turn(comparison.engines[i].samples[round], runners[i]->sample(seconds));
            seconds_left[i] -= now() - start;
            if (seconds_left[i] <= 0)
                comparison.engines[i].rounds = runners[i]->check() ? round + 1 : 0;
        }
}

} // namespace

void run_comparison(const std::vector<Entry> &entries, uint32_t parts,
                    kb_peer_comparison &comparison) {
    Runners runners(entries.size());
    comparison.count = uint32_t(entries.size());
    for (size_t i = 0; i < entries.size(); i++) {
        kb_engine_result &engine = comparison.engines[i] = {};
        engine.name = entries[i].name;
        engine.missing = entries[i].modes.empty();
        engine.is_aside = entries[i].is_aside;
        engine.isa = entries[i].build.isa;
        std::snprintf(engine.built_with, sizeof engine.built_with, "%s",
                      entries[i].build.description.c_str());
        if (!engine.missing)
            runners[i] =
                choose(entries[i].modes, parts, comparison.setup.runtime.scheduler.workers > 1);
    }
    for (uint32_t round = 0; round < comparison.rounds; round++)
        run_round(runners, round, comparison);
    for (size_t i = 0; i < runners.size(); i++) {
        if (!runners[i])
            continue;
        kb_engine_result &engine = comparison.engines[i];
        engine.checksum = runners[i]->checksum();
        std::optional<kb_sag> sag = runners[i]->sag();
        engine.has_sag = sag.has_value();
        engine.sag = sag.value_or(kb_sag{});
        std::snprintf(engine.mode, sizeof engine.mode, "%s", runners[i]->name.c_str());
        std::snprintf(engine.fault, sizeof engine.fault, "%s", runners[i]->fault.c_str());
    }
}

bool guard(kb_peer_comparison &comparison, const std::function<void()> &body) {
    try {
        body();
        return true;
    } catch (const std::bad_alloc &) {
        std::snprintf(comparison.error, sizeof comparison.error, "%s",
                      kb_status_text(KB_OUT_OF_MEMORY));
    } catch (const std::exception &failure) {
        std::snprintf(comparison.error, sizeof comparison.error, "%s", failure.what());
    }
    return false;
}

} // namespace peers
