// The table of which peers are compared on which workload. CMake sets each KB_HAVE_* to true or
// false.
#include "programs/peers/peers.hpp"

#include <cstring>
#include <iterator>

namespace peers {
namespace {

// A discarded branch needs no definition, so a missing peer's file is simply left out of the build.
#define PEER(name, present, modes)                                                                 \
    Entry {                                                                                        \
        name, [&] {                                                                                \
            if constexpr (present)                                                                 \
                return modes(problem);                                                             \
            else                                                                                   \
                return Modes{};                                                                    \
        }()                                                                                        \
    }

void compare_with(std::vector<Entry> entries, const kb_workload &workload,
                  kb_peer_comparison &comparison) {
    entries.insert(entries.begin(), {"kinebench", kinebench_workload(workload, comparison.setup)});
    run_comparison(entries, workload.parts, comparison);
}

void compare_with(std::vector<Entry> entries, kb_peer_comparison &comparison) {
    compare_with(std::move(entries), *kb_find_workload(comparison.name), comparison);
}

void compare_tethers(kb_peer_comparison &comparison) {
    TetherProblem problem(comparison.setup);
    compare_with({PEER("plain", true, plain_tethers)}, comparison);
}

template <kb_field_kind kind>
void compare_pairs(kb_peer_comparison &comparison) {
    PairProblem problem(comparison.setup, kind);
    compare_with(
        {PEER("jolt", KB_HAVE_JOLT, jolt_pairs), PEER("bullet", KB_HAVE_BULLET, bullet_pairs)},
        comparison);
}

void compare_queries(kb_peer_comparison &comparison) {
    QueryProblem problem(comparison.setup);
    compare_with(
        {PEER("jolt", KB_HAVE_JOLT, jolt_queries), PEER("bullet", KB_HAVE_BULLET, bullet_queries)},
        comparison);
}

template <BeamProblem::Kind kind>
void compare_beams(kb_peer_comparison &comparison) {
    BeamProblem problem(comparison.setup, kind);
    compare_with({PEER("embree", KB_HAVE_EMBREE, embree_beams)}, comparison);
}

// A comparison runs and checks each part alone, so the pile's steps are joined into one part.
void compare_pile(kb_peer_comparison &comparison) {
    static const kb_workload &stepwise = *kb_find_workload(comparison.name);
    kb_workload whole = stepwise;
    whole.parts = 1;
    whole.run = [](void *state, uint32_t) {
        kb_status status = KB_OK;
        for (uint32_t part = 0; part < stepwise.parts && status == KB_OK; part++)
            status = stepwise.run(state, part);
        return status;
    };
    whole.digest = [](void *state, uint32_t, kb_workload_result *result) {
        return stepwise.digest(state, stepwise.parts - 1, result);
    };
    PileProblem problem(comparison.setup);
    compare_with({PEER("jolt", KB_HAVE_JOLT, jolt_pile)}, whole, comparison);
}

void compare_jobs(kb_peer_comparison &comparison) {
    JobProblem problem(comparison.setup);
    compare_with(
        {PEER("openmp", KB_HAVE_OPENMP, openmp_jobs), PEER("onetbb", KB_HAVE_ONETBB, onetbb_jobs)},
        comparison);
}

struct PeerWorkload {
    kb_peer_workload info;
    void (*compare)(kb_peer_comparison &comparison);
};

const char pairs_differ[] =
    "Jolt and Bullet keep trees that also serve rays and queries; we keep nothing.\n"
    "Their pairs are unsorted, and Bullet's include near misses; ours are sorted.";
const char rays_differ[] =
    "Embree starts a reflected ray a fixed gap away, with no rule for corners,\n"
    "seams or ties; ours never leak. Both build their index outside the rate.";

const PeerWorkload workloads[] = {
    {{"springs.tether", 1,
      "The plain loop fuses multiply-adds, and has only the rope features in use;\n"
      "we step a whole world, to the same bits on every CPU."},
     compare_tethers},
    {{"overlap.pairs", 1, pairs_differ}, compare_pairs<KB_FIELD_EVEN>},
    {{"overlap.clustered", 1, pairs_differ}, compare_pairs<KB_FIELD_CLUSTERED>},
    {{"overlap.query", 1,
      "Jolt and Bullet test bounds only and list bodies in any order; we also test\n"
      "the shapes, and sort each list."},
     compare_queries},
    {{"beams.reflect", 1, rays_differ}, compare_beams<BeamProblem::Kind::reflect>},
    {{"beams.fan", 1, rays_differ}, compare_beams<BeamProblem::Kind::fan>},
    {{"beams.mesh", 1,
      "Embree runs without its robust flag, so a ray may slip through an edge; ours\n"
      "are watertight. Both build their index outside the rate."},
     compare_beams<BeamProblem::Kind::mesh>},
    {{"contacts.pile", 1,
      "Jolt takes one step of 10 velocity and 2 position iterations; we take 4\n"
      "substeps of 2 passes. Sinking and drift are the worst box's, after 20 steps."},
     compare_pile},
    {{"jobs.dispatch", 2,
      "OpenMP and oneTBB get their best schedule for these jobs, a fixed split\n"
      "included; we get a grain of 1 and no hint."},
     compare_jobs},
};

} // namespace
} // namespace peers

kb_peer_workload kb_peer_workload_at(uint32_t index) {
    return index < std::size(peers::workloads) ? peers::workloads[index].info : kb_peer_workload{};
}

bool kb_compare_peers(kb_peer_comparison *comparison) {
    return peers::guard(*comparison, [comparison] {
        for (const peers::PeerWorkload &workload : peers::workloads)
            if (std::strcmp(workload.info.name, comparison->name) == 0)
                return workload.compare(*comparison);
        throw std::runtime_error("has no peers");
    });
}
