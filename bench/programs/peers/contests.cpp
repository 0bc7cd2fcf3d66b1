// The table of who is compared on what. CMake sets each KB_HAVE_* to true or false.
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

void race_against(std::vector<Entry> entries, const kb_workload &workload, kb_race &race) {
    entries.insert(entries.begin(), {"kinebench", kinebench_workload(workload, race.setup)});
    run_race(entries, workload.parts, race);
}

void race_against(std::vector<Entry> entries, kb_race &race) {
    race_against(std::move(entries), *kb_find_workload(race.name), race);
}

void race_tethers(kb_race &race) {
    TetherProblem problem(race.setup);
    race_against({PEER("plain", true, plain_tethers)}, race);
}

template <kb_field_kind kind>
void race_pairs(kb_race &race) {
    PairProblem problem(race.setup, kind);
    race_against(
        {PEER("jolt", KB_HAVE_JOLT, jolt_pairs), PEER("bullet", KB_HAVE_BULLET, bullet_pairs)},
        race);
}

void race_queries(kb_race &race) {
    QueryProblem problem(race.setup);
    race_against(
        {PEER("jolt", KB_HAVE_JOLT, jolt_queries), PEER("bullet", KB_HAVE_BULLET, bullet_queries)},
        race);
}

template <BeamProblem::Kind kind>
void race_beams(kb_race &race) {
    BeamProblem problem(race.setup, kind);
    race_against({PEER("embree", KB_HAVE_EMBREE, embree_beams)}, race);
}

// A race runs and checks each part alone, so the pile's steps are joined into one part.
void race_pile(kb_race &race) {
    static const kb_workload &stepwise = *kb_find_workload(race.name);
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
    PileProblem problem(race.setup);
    race_against({PEER("jolt", KB_HAVE_JOLT, jolt_pile)}, whole, race);
}

void race_jobs(kb_race &race) {
    JobProblem problem(race.setup);
    race_against(
        {PEER("openmp", KB_HAVE_OPENMP, openmp_jobs), PEER("onetbb", KB_HAVE_ONETBB, onetbb_jobs)},
        race);
}

struct Contest {
    kb_contest_info info;
    void (*race)(kb_race &race);
};

const char pairs_differ[] =
    "Jolt and Bullet keep trees that also serve rays and queries; we keep nothing.\n"
    "Their pairs are unsorted, and Bullet's include near misses; ours are sorted.";
const char rays_differ[] =
    "Embree starts a reflected ray a fixed gap away, with no rule for corners,\n"
    "seams or ties; ours never leak. Both build their index outside the rate.";

const Contest contests[] = {
    {{"springs.tether", 1,
      "The plain loop fuses multiply-adds, and has only the rope features in use;\n"
      "we step a whole world, to the same bits on every CPU."},
     race_tethers},
    {{"overlap.pairs", 1, pairs_differ}, race_pairs<KB_FIELD_EVEN>},
    {{"overlap.clustered", 1, pairs_differ}, race_pairs<KB_FIELD_CLUSTERED>},
    {{"overlap.query", 1,
      "Jolt and Bullet test bounds only and list bodies in any order; we also test\n"
      "the shapes, and sort each list."},
     race_queries},
    {{"beams.reflect", 1, rays_differ}, race_beams<BeamProblem::Kind::reflect>},
    {{"beams.fan", 1, rays_differ}, race_beams<BeamProblem::Kind::fan>},
    {{"beams.mesh", 1,
      "Embree runs without its robust flag, so a ray may slip through an edge; ours\n"
      "are watertight. Both build their index outside the rate."},
     race_beams<BeamProblem::Kind::mesh>},
    {{"contacts.pile", 1,
      "Jolt takes one step of 10 velocity and 2 position iterations; we take 4\n"
      "substeps of 2 passes. Sinking and drift are the worst box's, after 20 steps."},
     race_pile},
    {{"jobs.dispatch", 2,
      "OpenMP and oneTBB get their best schedule for these jobs, a fixed split\n"
      "included; we get a grain of 1 and no hint."},
     race_jobs},
};

} // namespace
} // namespace peers

kb_contest_info kb_contest_at(uint32_t place) {
    return place < std::size(peers::contests) ? peers::contests[place].info : kb_contest_info{};
}

bool kb_race_peers(kb_race *race) {
    return peers::guard(*race, [race] {
        for (const peers::Contest &contest : peers::contests)
            if (std::strcmp(contest.info.name, race->name) == 0)
                return contest.race(*race);
        throw std::runtime_error("has no peers");
    });
}
