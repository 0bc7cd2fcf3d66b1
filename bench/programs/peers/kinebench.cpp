// Our engine is the workload itself, exactly as `kinebench run` times it. Its answers are checked
// against the same workload on the scalar ISA and one thread.
#include "programs/peers/peers.hpp"

#include <map>

namespace peers {
namespace {

class Workload final : public Engine {
  public:
    Workload(const kb_workload &workload, const kb_workload_setup &setup)
        : workload_(workload), setup_(setup),
          state_(own(workload.create, setup, workload.destroy)) {
        build();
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
        require(workload_.digest(state_.get(), part, &result_));
        return result_.items;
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
        if (result_.sag.sinking == 0)
            return {};
        return {{"sinking", result_.sag.sinking, false}, {"drift", result_.sag.drift, false}};
    }

  private:
    // This runs one part alone, which holds for every workload whose `prepare` sets its whole
    // state.
    uint64_t expected(uint32_t part) {
        if (!reference_) {
            kb_workload_setup scalar = setup_;
            scalar.runtime = {KB_ISA_SCALAR, {}, {}};
            reference_ = std::make_unique<Workload>(workload_, scalar);
        }
        if (checksums_.count(part) == 0) {
            reference_->prepare(part);
            reference_->run(part);
            reference_->count(part);
            checksums_[part] = reference_->result_.checksum;
        }
        return checksums_[part];
    }

    const kb_workload &workload_;
    kb_workload_setup setup_;
    Owned<void> state_;
    kb_workload_result result_{};
    std::unique_ptr<Workload> reference_;
    std::map<uint32_t, uint64_t> checksums_;
};

} // namespace

Entry kinebench_workload(const kb_workload &workload, const kb_workload_setup &setup) {
    Build build = {workload.has_kernels ? kb_isa_meant(setup.runtime.isa) : KB_ISA_BEST,
                   "no fused multiply-add in any result, so the same bits everywhere"};
    return {"kinebench", {mode<Workload>("", std::cref(workload), setup)}, build};
}

} // namespace peers
