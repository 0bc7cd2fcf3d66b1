// Our engine is the workload itself, exactly as `kinebench run` times it. Its answers are checked
// against the same workload on the scalar ISA and one thread.
#include "programs/peers/peers.hpp"

#include "variants/variant.h"

#include <map>

namespace peers {
namespace {

class Workload : public Engine {
  public:
    Workload(const kb_workload &workload, const kb_workload_setup &setup,
             std::vector<kb_flaw> flaws = {})
        : workload_(workload), setup_(setup), flaws_(std::move(flaws)),
          state_(own(workload.create, setup, workload.destroy)) {
        Workload::build();
    }

    bool build() override {
        if (workload_.build)
            require(workload_.build(state_.get()));
        return workload_.build != nullptr;
    }

    void prepare(uint32_t part) override {
        if (workload_.prepare)
            require(workload_.prepare(state_.get(), part));
    }

    void run(uint32_t part) override {
        require(workload_.run(state_.get(), part));
    }

    uint64_t count(uint32_t part) override {
        result_ = {};
        return digest(part);
    }

    std::string check(uint32_t part) override {
        if (result_.fault)
            return result_.fault;
        return result_.checksum == expected(part) ? "" : "its checksum is not the scalar code's";
    }

    uint64_t checksum() override {
        require(kb_workload_iterate(&workload_, state_.get(), &result_));
        return result_.checksum;
    }

    std::vector<kb_flaw> flaws() override {
        return flaws_;
    }

  protected:
    // Adds to the result, and returns the part's items.
    uint64_t digest(uint32_t part) {
        uint64_t before = result_.items;
        require(workload_.digest(state_.get(), part, &result_));
        return result_.items - before;
    }

    kb_workload_setup scalar_setup() const {
        kb_workload_setup scalar = setup_;
        scalar.runtime = {KB_ISA_SCALAR, {}, {}};
        return scalar;
    }

    const kb_workload &workload_;
    kb_workload_result result_{};

  private:
    // This runs one part alone, which holds for every workload whose `prepare` sets its whole
    // state.
    virtual uint64_t expected(uint32_t part) {
        if (!reference_)
            reference_ = std::make_unique<Workload>(workload_, scalar_setup());
        if (checksums_.count(part) == 0) {
            reference_->prepare(part);
            reference_->run(part);
            reference_->count(part);
            checksums_[part] = reference_->result_.checksum;
        }
        return checksums_[part];
    }

    kb_workload_setup setup_;
    std::vector<kb_flaw> flaws_;
    Owned<void> state_;
    std::unique_ptr<Workload> reference_;
    std::map<uint32_t, uint64_t> checksums_;
};

// A workload whose parts are the steps of one world. It is timed and checked in whole iterations.
class Simulation final : public Workload {
  public:
    Simulation(const kb_workload &workload, const kb_workload_setup &setup, Judge *judge)
        : Workload(workload, setup), judge_(*judge) {}

    uint64_t count(uint32_t part) override {
        return part == 0 ? Workload::count(part) : digest(part);
    }

    std::string check(uint32_t part) override {
        std::string fault = Workload::check(part);
        return fault.empty() ? judge_.check(result_.poses) : fault;
    }

    std::vector<kb_flaw> flaws() override {
        return judge_.flaws(result_.poses);
    }

    uint32_t period() const override {
        return workload_.parts;
    }

  private:
    uint64_t expected(uint32_t /*part*/) override {
        if (expected_ == 0)
            expected_ = Workload(workload_, scalar_setup()).checksum();
        return expected_;
    }

    Judge &judge_;
    uint64_t expected_ = 0;
};

// Its host checks every answer against ours, and the first fault is kept.
class Guest final : public Workload {
  public:
    using Workload::Workload;

    uint64_t count(uint32_t part) override {
        uint64_t items = Workload::count(part);
        if (result_.fault && fault_.empty())
            fault_ = result_.fault;
        return items;
    }

    std::string check(uint32_t /*part*/) override {
        return fault_;
    }

    uint64_t checksum() override {
        return 0;
    }

  private:
    std::string fault_;
};

} // namespace

Entry guest_kernel(const kb_variant &guest, const kb_workload &tuned, kb_workload_setup setup) {
    auto host = std::make_shared<kb_workload>(*guest.workload);
    host->parts = tuned.parts;
    host->frames = tuned.frames;
    host->build = tuned.build ? host->build : nullptr;
    setup.tuned = &tuned;
    setup.kernel = guest.kernel;
    Entry entry = {guest.name, {{"", [=] { return std::make_unique<Guest>(*host, setup); }}}};
    entry.build.description = guest.why;
    entry.is_aside = entry.is_guest = true;
    return entry;
}

Entry kinebench_workload(const kb_workload &workload, const kb_workload_setup &setup, Judge *judge,
                         const std::vector<kb_flaw> &flaws) {
    Build build = {workload.has_kernels ? kb_isa_meant(setup.runtime.isa) : KB_ISA_BEST,
                   "no fused multiply-add in any result, so the same bits everywhere"};
    return {"kinebench",
            {judge ? mode<Simulation>("", std::cref(workload), setup, judge)
                   : mode<Workload>("", std::cref(workload), setup, flaws)},
            build};
}

} // namespace peers
