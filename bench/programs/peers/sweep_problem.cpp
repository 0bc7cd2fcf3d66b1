#include "programs/peers/sweep_problem.hpp"

#include <algorithm>
#include <cmath>

namespace peers {
namespace {

// A peer's search may stop this far from the surface, in metres.
constexpr double peer_tolerance = 1e-3;

double distance_of(const kb_sweep_hit &hit) {
    return hit.triangle == KB_NO_TRIANGLE ? HUGE_VAL : hit.distance;
}

} // namespace

SweepProblem::SweepProblem(const kb_workload_setup &given)
    : setup(given), sweeps(KB_WORKLOAD_SWEEPS), ours(KB_WORKLOAD_SWEEPS) {
    if (!setup.mesh)
        require(kb_generate_building(&building_, setup.size, setup.seed));
    mesh = setup.mesh ? *setup.mesh : kb_building_mesh(&building_);
    require(kb_generate_mesh_sweeps(sweeps.data(), &mesh, setup.seed, &epsilon_));
    Owned<kb_index> index = own(kb_index_create, given.runtime, kb_index_destroy);
    const kb_placed_mesh placed = {mesh, {}, kb_no_rotation(), 0, 0};
    require(kb_index_set_meshes(index.get(), &placed, 1));
    require(kb_index_sweep(index.get(), sweeps.data(), KB_WORKLOAD_SWEEPS, ours.data()));
}

SweepProblem::~SweepProblem() {
    kb_free_building(&building_);
}

bool SweepProblem::is_possible(uint32_t sweep, double distance, double tolerance) {
    auto first_touch = [&](double growth) {
        auto [entry, is_new] = proven_.try_emplace({sweep, growth});
        if (is_new)
            entry->second = kb_brute_force_sweep(&mesh, &sweeps[sweep], growth);
        return entry->second;
    };
    return distance >= first_touch(tolerance) && distance <= first_touch(-tolerance);
}

// Where the two answers differ, brute force decides: a shape that grazes an edge may stop or go on.
// Our answer must always be possible. A few of a peer's may be wrong.
std::string SweepProblem::check(const std::vector<kb_sweep_hit> &hits) {
    const double tolerance = peer_tolerance + epsilon_;
    size_t wrong = 0, allowed = sweeps.size() / 500;
    for (uint32_t i = 0; i < sweeps.size() && wrong <= allowed; i++) {
        const double own = distance_of(ours[i]), theirs = distance_of(hits[i]);
        if (own == theirs || std::fabs(own - theirs) <= tolerance)
            continue;
        if (!is_possible(i, own, epsilon_))
            return "differs on sweep " + std::to_string(i) +
                   ", where brute force says ours is wrong";
        wrong += !is_possible(i, theirs, tolerance);
    }
    return wrong > allowed ? "more than " + std::to_string(allowed) + " of its hits are wrong" : "";
}

std::vector<kb_flaw> SweepProblem::flaws(const std::vector<kb_sweep_hit> &hits) const {
    double sum = 0, worst = 0, count = 0;
    for (size_t i = 0; i < hits.size(); i++) {
        if (hits[i].triangle == KB_NO_TRIANGLE || hits[i].distance == 0)
            continue;
        const double error =
            std::fabs(kb_sweep_separation(&mesh, hits[i].triangle, &sweeps[i], hits[i].distance));
        sum += error;
        worst = std::max(worst, error);
        count++;
    }
    return {{"mean error", sum / std::max(count, 1.0), false}, {"worst error", worst, false}};
}

} // namespace peers
