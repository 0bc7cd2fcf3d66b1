// Engines take turns, a short sample each, so that a slow period of the machine affects all of them
// alike. A sample lasts a fixed time rather than a fixed number of parts, because the engines
// differ in speed by orders of magnitude.
//
// A round is one whole run of the comparison: every engine builds its index afresh, which is timed
// too, and then takes its turns.
#include "programs/peers/engine.hpp"
#include "workloads/capture.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <thread>

namespace peers {
namespace {

constexpr size_t candidates = 8; // modes of one engine that are kept in memory at once

// With several threads, each turn must first wait for the last engine's, so a sample is one turn.
struct Pace {
    explicit Pace(const kb_peer_comparison &comparison)
        : threaded(comparison.setup.runtime.scheduler.workers > 1),
          parts_differ(comparison.setup.capture != nullptr),
          sample_seconds(comparison.is_quick ? 0.012 : 0.06),
          turn_seconds(threaded ? sample_seconds : sample_seconds / 4) {}

    bool threaded;
    // As a capture's frames do. Every sample is then of whole iterations, and every part of the
    // first iteration is checked.
    bool parts_differ;
    double sample_seconds, turn_seconds; // of one engine
};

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
    Runner(const Mode &mode, uint32_t parts, const Pace &pace)
        : name(mode.name), engine_(mode.make()), parts_(parts), threaded_(pace.threaded),
          parts_differ_(pace.parts_differ) {}

    // Adds to `sample`, and returns how long the turn took.
    double take_turn(double seconds) {
        if (threaded_)
            wait_for_idle_threads();
        double start = now();
        // One part that does not count refills the caches and wakes the workers. A part that
        // outlasts the whole turn gains nothing from that, and nor does a whole simulation.
        kb_engine_sample warm_up{};
        uint32_t period = parts_differ_ ? parts_ : engine_->period();
        if (last_seconds_ < seconds && (parts_ == 1 || period < parts_))
            run_part(warm_up);
        double deadline = now() + seconds;
        do
            run_part(sample);
        while (now() < deadline || sample.parts % period != 0);
        return now() - start;
    }

    void check() {
        if (fault.empty())
            fault = engine_->check(part_);
    }

    uint64_t checksum() {
        return engine_->checksum();
    }

    std::vector<kb_flaw> flaws() {
        return engine_->flaws();
    }

    double time_build(double seconds) {
        if (threaded_)
            wait_for_idle_threads();
        std::vector<double> times;
        double deadline = now() + seconds;
        do {
            double start = now();
            if (!engine_->build())
                return 0;
            times.push_back(now() - start);
        } while (now() < deadline && times.size() < 15);
        return median(times);
    }

    std::string name, fault;
    kb_engine_sample sample{};

  private:
    void run_part(kb_engine_sample &sum) {
        part_ = parts_run_++ % parts_;
        engine_->prepare(part_);
        double cpu_start = cpu_now();
        double start = now();
        engine_->run(part_);
        last_seconds_ = now() - start;
        sum.cpu_seconds += cpu_now() - cpu_start;
        sum.seconds += last_seconds_;
        sum.items += engine_->count(part_);
        sum.parts++;
        if (parts_differ_ && parts_run_ <= parts_)
            check();
    }

    std::unique_ptr<Engine> engine_;
    uint32_t parts_, part_ = 0, parts_run_ = 0;
    bool threaded_, parts_differ_;
    double last_seconds_ = 0;
};

using Runners = std::vector<std::unique_ptr<Runner>>;

bool is_running(const std::unique_ptr<Runner> &runner) {
    return runner && runner->fault.empty();
}

// The runners take turns, from `first` on, until each has had a sample's time. An engine's last
// turn is checked at once, because the next engine may move the bodies that they share.
void take_turns(const Runners &runners, size_t first, const Pace &pace) {
    std::vector<double> seconds_left(runners.size());
    for (size_t i = 0; i < runners.size(); i++)
        if (is_running(runners[i])) {
            runners[i]->sample = {};
            seconds_left[i] = pace.sample_seconds;
        }
    while (*std::max_element(seconds_left.begin(), seconds_left.end()) > 0)
        for (size_t turn = 0; turn < runners.size(); turn++) {
            size_t i = (turn + first) % runners.size();
            if (seconds_left[i] <= 0)
                continue;
            seconds_left[i] -= runners[i]->take_turn(pace.turn_seconds);
            if (seconds_left[i] <= 0)
                runners[i]->check();
        }
}

// A mode with a wrong answer comes first, so that it is reported and not quietly replaced by a
// slower one.
void keep_fastest(Runners &runners, size_t count, double least_fraction) {
    auto rank = [](const auto &runner) {
        return is_running(runner) ? double(runner->sample.items) / runner->sample.seconds
                                  : HUGE_VAL;
    };
    std::sort(runners.begin(), runners.end(),
              [&](const auto &a, const auto &b) { return rank(a) > rank(b); });
    while (runners.size() > count || rank(runners.back()) < least_fraction * rank(runners[0]))
        runners.pop_back();
}

// Every mode takes one turn, which drops only the much slower ones, since the machine's own speed
// changes. The rest take turns with each other, and the slower half drops out each time.
std::unique_ptr<Runner> choose(const Modes &modes, uint32_t parts, const Pace &pace) {
    Runners runners;
    for (const Mode &mode : modes) {
        runners.push_back(std::make_unique<Runner>(mode, parts, pace));
        runners.back()->take_turn(pace.turn_seconds);
        runners.back()->check();
        keep_fastest(runners, candidates, 0.35);
    }
    while (runners.size() > 1 && is_running(runners[0])) {
        take_turns(runners, 0, pace);
        keep_fastest(runners, (runners.size() + 1) / 2, 0.7);
    }
    return std::move(runners[0]);
}

void run_round(const Runners &runners, uint32_t round, const Pace &pace,
               kb_peer_comparison &comparison) {
    std::vector<double> build_seconds(runners.size());
    for (size_t i = 0; i < runners.size(); i++)
        if (is_running(runners[i]))
            build_seconds[i] = runners[i]->time_build(pace.turn_seconds);
    take_turns(runners, round, pace);
    for (size_t i = 0; i < runners.size(); i++) {
        kb_engine_result &engine = comparison.engines[i];
        engine.rounds = is_running(runners[i]) ? round + 1 : 0;
        if (engine.rounds > 0) {
            engine.samples[round] = runners[i]->sample;
            if (pace.parts_differ)
                engine.samples[round].parts /= comparison.setup.capture->frame_count;
            engine.samples[round].build_seconds = build_seconds[i];
        }
    }
}

} // namespace

void run_comparison(const std::vector<Entry> &entries, uint32_t parts,
                    kb_peer_comparison &comparison) {
    Pace pace(comparison);
    Runners runners(entries.size());
    comparison.count = uint32_t(entries.size());
    for (size_t i = 0; i < entries.size(); i++) {
        kb_engine_result &engine = comparison.engines[i] = {};
        engine.name = entries[i].name;
        engine.missing = entries[i].modes.empty();
        engine.is_aside = entries[i].is_aside;
        engine.is_guest = entries[i].is_guest;
        engine.isa = entries[i].build.isa;
        std::snprintf(engine.built_with, sizeof engine.built_with, "%s",
                      entries[i].build.description.c_str());
        if (!engine.missing)
            runners[i] = choose(entries[i].modes, parts, pace);
    }
    for (uint32_t round = 0; round < comparison.rounds; round++)
        run_round(runners, round, pace, comparison);
    for (size_t i = 0; i < runners.size(); i++) {
        if (!runners[i])
            continue;
        kb_engine_result &engine = comparison.engines[i];
        std::vector<kb_flaw> flaws = runners[i]->flaws();
        engine.flaw_count = uint32_t(std::min<size_t>(flaws.size(), KB_MAX_FLAWS));
        std::copy_n(flaws.begin(), engine.flaw_count, engine.flaws);
        engine.checksum = runners[i]->checksum();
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
