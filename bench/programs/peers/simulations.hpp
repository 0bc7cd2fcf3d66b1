// The problems in which whole worlds are stepped, and the judge of every engine's poses.
#pragma once

#include "programs/peers/engine.hpp"
#include "workloads/contacts.h"
#include "workloads/landscape.h"
#include "workloads/quality.h"

#include <map>

namespace peers {

// `poses` are those of all the blueprint's bodies, after an iteration.
class Judge {
  public:
    explicit Judge(const kb_blueprint &blueprint) : blueprint_(blueprint) {}

    std::string check(const kb_pose *poses);
    std::vector<kb_flaw> flaws(const kb_pose *poses);

  private:
    kb_penetration penetration(const kb_pose *poses);

    const kb_blueprint &blueprint_;
    std::map<uint64_t, kb_penetration> measured_; // by the checksum of the poses
};

struct ContactProblem {
    ContactProblem(const kb_workload_setup &given, kb_blueprint_fn *generate, uint32_t parts);

    kb_workload_setup setup;
    uint32_t steps; // of an iteration
    kb_blueprint blueprint{};
    Owned<kb_blueprint> owner{&blueprint, kb_free_blueprint};
    Judge judge{blueprint};
};

struct OpenProblem {
    explicit OpenProblem(const kb_workload_setup &given);

    kb_workload_setup setup;
    kb_landscape land{};
    Owned<kb_landscape> owner{&land, kb_free_landscape};
    Judge judge{land.blueprint};
};

} // namespace peers
