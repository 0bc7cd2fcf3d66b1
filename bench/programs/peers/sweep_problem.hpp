// The problem of overlap.sweep: see problems.hpp.
#pragma once

#include "programs/peers/problems.hpp"
#include "workloads/mesh_sweeps.h"

namespace peers {

// Of a hit, only the distance and the triangle are read. A miss has KB_NO_TRIANGLE.
class SweepProblem {
  public:
    explicit SweepProblem(const kb_workload_setup &given);
    SweepProblem(const SweepProblem &) = delete;
    SweepProblem &operator=(const SweepProblem &) = delete;
    ~SweepProblem();
    std::string check(const std::vector<kb_sweep_hit> &hits);
    // How far a shape stops from the triangle that it hit, in front or inside: the mean and the
    // worst.
    std::vector<kb_flaw> flaws(const std::vector<kb_sweep_hit> &hits) const;

    kb_workload_setup setup;
    kb_mesh mesh{};
    std::vector<kb_sweep> sweeps;
    std::vector<kb_sweep_hit> ours;

  private:
    bool is_possible(uint32_t sweep, double distance, double tolerance);

    kb_building building_{};
    float epsilon_ = 0;
    std::map<std::pair<uint32_t, double>, double> proven_; // by sweep and growth
};

} // namespace peers
