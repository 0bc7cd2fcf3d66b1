#include "programs/peers/simulations.hpp"

namespace peers {

// Jolt lets each contact overlap by 2 cm, and a fast limb by much more. So these limits only tell a
// simulation that has failed. Our workloads also check themselves, more strictly.
std::string Judge::check(const kb_pose *poses) {
    kb_quality limits = kb_quality_limits(&blueprint_);
    limits.escape = 1; // a leg may hang through the ground
    limits.sinking = limits.drift = 2.5F * limits.sinking;
    limits.joint_gap *= 5;
    limits.overshoot *= 2;
    if (const char *fault = kb_quality_fault(kb_measure_quality(&blueprint_, poses), limits))
        return fault;
    return penetration(poses).mean > 0.1F ? "bodies are deep inside each other" : "";
}

std::vector<kb_flaw> Judge::flaws(const kb_pose *poses) {
    kb_quality quality = kb_measure_quality(&blueprint_, poses);
    if (!std::isfinite(quality.escape))
        return {};
    kb_penetration depths = penetration(poses);
    std::vector<kb_flaw> flaws = {{"penetration", depths.deepest, false},
                                  {"mean penetration", depths.mean, false}};
    if (blueprint_.stands)
        flaws.insert(flaws.end(),
                     {{"sinking", quality.sinking, false}, {"drift", quality.drift, false}});
    if (blueprint_.joint_count > 0)
        flaws.insert(flaws.end(), {{"joint gap", quality.joint_gap, false},
                                   {"overshoot", quality.overshoot, true}});
    return flaws;
}

// It is slow to measure, and most iterations end on the same poses.
kb_penetration Judge::penetration(const kb_pose *poses) {
    uint64_t key = kb_checksum(0, poses, sizeof *poses * blueprint_.body_count);
    if (measured_.count(key) == 0)
        require(kb_measure_penetration(&blueprint_, poses, &measured_[key]));
    return measured_[key];
}

ContactProblem::ContactProblem(const kb_workload_setup &given, kb_blueprint_fn *generate,
                               uint32_t parts)
    : setup(given), steps(parts) {
    require(generate(&blueprint, &setup));
}

OpenProblem::OpenProblem(const kb_workload_setup &given) : setup(given) {
    require(kb_generate_landscape(&land, setup.size, setup.seed, setup.mesh));
}

} // namespace peers
