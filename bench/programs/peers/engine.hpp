// The interface that Kinebench and every peer stand behind.
#pragma once

#include "programs/peers/comparison.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace peers {

// Does the parts of a workload's iteration in order, and then starts again. Only `run` counts
// toward the rate. A new engine has its index built already.
class Engine {
  public:
    Engine() = default;
    Engine(const Engine &) = delete;
    Engine &operator=(const Engine &) = delete;
    virtual ~Engine() = default;

    // Builds the index again, to time that. False when there is none outside the rate.
    virtual bool build() {
        return false;
    }
    virtual void prepare(uint32_t /*part*/) {}
    virtual void run(uint32_t part) = 0;
    // Called once after each run: how many items it did.
    virtual uint64_t count(uint32_t part) = 0;
    // What is wrong with the last run's answer; empty when nothing is.
    virtual std::string check(uint32_t part) = 0;
    // The checksum of our own engine's output; called once, when the comparison is over. A peer has
    // none.
    virtual uint64_t checksum() {
        return 0;
    }
    // The quality of the last run's answer. All engines of a comparison list the same measures.
    virtual std::vector<kb_flaw> flaws() {
        return {};
    }
    // For an engine that does some work only every few parts: samples are multiples of this. When
    // it is all the parts, each goes on from the one before, and only the last is checked.
    virtual uint32_t period() const {
        return 1;
    }
};

// One configuration of an engine. A short trial picks the fastest.
struct Mode {
    std::string name;
    std::function<std::unique_ptr<Engine>()> make;
};
using Modes = std::vector<Mode>;

// The arguments go to the engine's constructor; wrap a reference in std::ref.
template <class Kind, class... Arguments>
Mode mode(std::string name, Arguments... arguments) {
    return {std::move(name), [=] { return std::make_unique<Kind>(arguments...); }};
}

// How an engine is compiled and set up.
struct Build {
    kb_isa isa = KB_ISA_BEST; // of its SIMD code; KB_ISA_BEST when it has none
    std::string description;  // its version, and the options that affect its speed
};

struct Entry {
    const char *name;
    Modes modes; // none when the peer is missing
    Build build{};
    bool is_aside = false; // it is shown, but our own ratio is never against it
    bool is_guest = false; // it is the kernel of --kernel
};

// Picks each entry's mode, then times them all, interleaved.
void run_comparison(const std::vector<Entry> &entries, uint32_t parts,
                    kb_peer_comparison &comparison);

// For the C side: turns an exception from `body` into `comparison.error`.
bool guard(kb_peer_comparison &comparison, const std::function<void()> &body);

inline void require(kb_status status) {
    if (status != KB_OK)
        throw std::runtime_error(kb_status_text(status));
}

// Owns an object of the C API.
template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object *)>;

template <class Object, class Definition>
Owned<Object> own(kb_status (*create)(const Definition *, Object **), const Definition &definition,
                  void (*destroy)(Object *)) {
    Object *object = nullptr;
    require(create(&definition, &object));
    return {object, destroy};
}

// Peers that allow calls from many threads get the same threads as we do.
// `body` takes (begin, end, worker).
template <class Body>
void spread(const kb_workload_setup &setup, uint32_t count, uint32_t grain, Body body) {
    auto call = [](void *context, uint32_t begin, uint32_t end, uint32_t worker) {
        (*static_cast<Body *>(context))(begin, end, worker);
    };
    kb_parallel_for(&setup.runtime.scheduler, count, grain, call, &body);
}

} // namespace peers
