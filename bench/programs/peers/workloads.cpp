// The table of which peers are compared on which workload. CMake sets each KB_HAVE_* to true or
// false.
#include "programs/peers/peers.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace peers {
namespace {

// A discarded branch needs no definition, so a missing peer's file is simply left out of the build.
#define PEER(name, present, modes)                                                                 \
    [&] {                                                                                          \
        if constexpr (present)                                                                     \
            return Entry{#name, modes(problem), name##_build(problem.setup)};                      \
        else                                                                                       \
            return Entry{#name, {}};                                                               \
    }()

// Like is compared with like: unless the user has chosen an ISA, we use no wider one than a peer's
// SIMD code was built for.
void match_isa(const std::vector<Entry> &peers, kb_runtime &runtime) {
    if (runtime.isa != KB_ISA_BEST)
        return;
    runtime.isa = kb_best_isa();
    for (const Entry &peer : peers)
        if (peer.build.isa != KB_ISA_BEST && kb_isa_usable(peer.build.isa))
            runtime.isa = std::min(runtime.isa, peer.build.isa);
}

void add_guest(std::vector<Entry> &entries, Entry guest) {
    for (const Entry &entry : entries)
        if (std::strcmp(entry.name, guest.name) == 0)
            throw std::runtime_error(std::string("--kernel: its name \"") + guest.name +
                                     "\" is taken by an engine; choose another");
    entries.push_back(std::move(guest));
}

void compare_with(std::vector<Entry> entries, kb_peer_comparison &comparison,
                  Judge *judge = nullptr, const std::vector<kb_flaw> &flaws = {}) {
    const kb_capture *capture = comparison.setup.capture;
    const kb_workload workload =
        capture ? kb_fit_to_capture(kb_captured_workload(comparison.name), capture)
                : *kb_find_workload(comparison.name);
    match_isa(entries, comparison.setup.runtime);
    entries.insert(entries.begin(), kinebench_workload(workload, comparison.setup, judge, flaws));
    if (comparison.guest)
        add_guest(entries, guest_kernel(*comparison.guest, workload, comparison.setup));
    run_comparison(entries, workload.parts, comparison);
}

void compare_tethers(kb_peer_comparison &comparison) {
    TetherProblem problem(comparison.setup);
    compare_with({PEER(plain, true, plain_tethers)}, comparison);
}

template <kb_field_kind kind>
void compare_pairs(kb_peer_comparison &comparison) {
    PairProblem problem(comparison.setup, kind);
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_pairs), PEER(bullet, KB_HAVE_BULLET, bullet_pairs),
                  PEER(cgal, KB_HAVE_CGAL, cgal_pairs)},
                 comparison);
}

void compare_queries(kb_peer_comparison &comparison) {
    QueryProblem problem(comparison.setup);
    compare_with(
        {PEER(jolt, KB_HAVE_JOLT, jolt_queries), PEER(bullet, KB_HAVE_BULLET, bullet_queries)},
        comparison);
}

void compare_captured_pairs(kb_peer_comparison &comparison) {
    CapturedProblem problem(comparison.setup, kb_captured_pairs);
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_captured),
                  PEER(bullet, KB_HAVE_BULLET, bullet_captured),
                  PEER(cgal, KB_HAVE_CGAL, cgal_captured)},
                 comparison);
}

void compare_captured_queries(kb_peer_comparison &comparison) {
    CapturedProblem problem(comparison.setup, kb_captured_queries);
    compare_with(
        {PEER(jolt, KB_HAVE_JOLT, jolt_captured), PEER(bullet, KB_HAVE_BULLET, bullet_captured)},
        comparison);
}

void compare_sweeps(kb_peer_comparison &comparison) {
    SweepProblem problem(comparison.setup);
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_sweeps)}, comparison, nullptr,
                 problem.flaws(problem.ours));
}

template <BeamProblem::Kind kind>
void compare_beams(kb_peer_comparison &comparison) {
    BeamProblem problem(comparison.setup, kind);
    compare_with({PEER(embree, KB_HAVE_EMBREE, embree_beams)}, comparison);
}

template <kb_ray_kind kind>
void compare_rays(kb_peer_comparison &comparison) {
    RayProblem problem(comparison.setup, kind);
    compare_with({PEER(embree, KB_HAVE_EMBREE, embree_rays)}, comparison);
}

void compare_single_rays(kb_peer_comparison &comparison) {
    RayProblem problem(comparison.setup, KB_RAYS_FROM_SURFACES);
    compare_with({PEER(embree, KB_HAVE_EMBREE, embree_single_rays)}, comparison);
}

void compare_camera_rays(kb_peer_comparison &comparison) {
    RayProblem problem(comparison.setup, KB_RAYS_FROM_CAMERAS);
    Entry packets = PEER(embree, KB_HAVE_EMBREE, embree_packets);
    packets.name = "packets";
    packets.is_aside = true;
    compare_with({PEER(embree, KB_HAVE_EMBREE, embree_single_rays), packets}, comparison);
}

template <kb_blueprint_fn *generate>
void compare_contacts(kb_peer_comparison &comparison) {
    ContactProblem problem(comparison.setup, generate, kb_find_workload(comparison.name)->parts);
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_contacts)}, comparison, &problem.judge);
}

void compare_terrain(kb_peer_comparison &comparison) {
    ContactProblem problem(comparison.setup, kb_generate_terrain,
                           kb_find_workload(comparison.name)->parts);
    Entry fewer = PEER(jolt, KB_HAVE_JOLT, jolt_fewer_iterations);
    fewer.name = "fewer";
    fewer.is_aside = true;
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_contacts), fewer}, comparison, &problem.judge);
}

void compare_open_world(kb_peer_comparison &comparison) {
    OpenProblem problem(comparison.setup);
    compare_with({PEER(jolt, KB_HAVE_JOLT, jolt_open_world)}, comparison, &problem.judge);
}

void compare_jobs(kb_peer_comparison &comparison) {
    JobProblem problem(comparison.setup);
    compare_with(
        {PEER(openmp, KB_HAVE_OPENMP, openmp_jobs), PEER(onetbb, KB_HAVE_ONETBB, onetbb_jobs)},
        comparison);
}

struct PeerWorkload {
    kb_peer_workload info;
    void (*compare)(kb_peer_comparison &comparison);
};

const char pairs_differ[] =
    "Jolt and Bullet keep a tree up to date, which also serves rays and queries.\n"
    "We keep none, and nor does CGAL. Only our pairs are sorted.";
const char rays_differ[] =
    "Embree starts a reflected ray a fixed gap away, with no rule for corners,\n"
    "seams or ties; ours never leak. Both build their index outside the rate.";

const char moving_differs[] =
    "Jolt takes one step of 10 velocity and 2 position iterations, and has no\n"
    "continuous collision. We take 4 substeps of 2 passes, and nothing tunnels.";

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
    {{"overlap.sweep", 1,
      "Jolt casts straight on its mesh shape, with no broadphase, and its shapes are\n"
      "made outside the rate. The error is from a stopped shape to its triangle."},
     compare_sweeps},
    {{"beams.reflect", 1, rays_differ}, compare_beams<BeamProblem::Kind::reflect>},
    {{"beams.fan", 1, rays_differ}, compare_beams<BeamProblem::Kind::fan>},
    {{"beams.mesh", 1,
      "Embree runs without its robust flag, so a ray may slip through an edge; ours\n"
      "are watertight. Both build their index outside the rate."},
     compare_beams<BeamProblem::Kind::mesh>},
    {{"beams.level", 1, "As beams.mesh. Our normals also have length 1, and face the ray."},
     compare_rays<KB_RAYS_FROM_SURFACES>},
    {{"beams.sight", 1, "As beams.mesh. Both stop at the first hit that they find."},
     compare_rays<KB_RAYS_BETWEEN_POINTS>},
    {{"beams.camera", 1,
      "Our own ratio is against Embree's single rays. The line \"packets\" is its best\n"
      "packet mode, which gains from the order of the pixels."},
     compare_camera_rays},
    {{"beams.single", 1, "Both cast one ray a call, so Embree's packets are not tried."},
     compare_single_rays},
    {{"contacts.pile", 1,
      "The boxes rest, so both engines reuse their contacts: this times the solver,\n"
      "and almost no collision detection. Jolt takes one step of 10 velocity and 2\n"
      "position iterations; we take 4 substeps of 2 passes."},
     compare_contacts<kb_generate_pile>},
    {{"contacts.pyramid", 1, "As contacts.pile, in one island."},
     compare_contacts<kb_generate_pyramid>},
    {{"contacts.tumble", 1, moving_differs}, compare_contacts<kb_generate_tumble>},
    {{"contacts.terrain", 1,
      "As contacts.tumble. The line \"fewer\" is Jolt with 4 and 1 iterations, as in\n"
      "its own benchmark of bodies on a mesh. Our own ratio is not against it."},
     compare_terrain},
    {{"contacts.ragdolls", 1, moving_differs}, compare_contacts<kb_generate_ragdolls>},
    {{"world.open", 1,
      "Jolt has no continuous collision, and gives no normals for its rays. Its\n"
      "queries find a penetration depth, which we do not."},
     compare_open_world},
    {{"jobs.dispatch", 2,
      "OpenMP and oneTBB get their best schedule for these jobs, a fixed split\n"
      "included; we get a grain of 1 and no hint."},
     compare_jobs},
};

const PeerWorkload captured_workloads[] = {
    {{"overlap.pairs", 1,
      "Jolt and Bullet keep a tree, and are told which boxes changed. Bullet keeps\n"
      "its pairs too, with a margin. We and CGAL start afresh in each frame."},
     compare_captured_pairs},
    {{"overlap.query", 1,
      "The rate includes the index: Jolt and Bullet update theirs in every frame, and\n"
      "we build ours in each that has a query. They may list a box that is only near."},
     compare_captured_queries},
    {{"beams.level", 1,
      "Embree runs without its robust flag, so a ray may slip through an edge; ours\n"
      "are watertight. Both build their index outside the rate."},
     compare_rays<KB_RAYS_FROM_SURFACES>},
    {{"beams.sight", 1, "As beams.level. Both stop at the first hit that they find."},
     compare_rays<KB_RAYS_BETWEEN_POINTS>},
};

// NULL past the end of the table.
const PeerWorkload *workload_at(bool on_capture, uint32_t index) {
    if (on_capture)
        return index < std::size(captured_workloads) ? &captured_workloads[index] : nullptr;
    return index < std::size(workloads) ? &workloads[index] : nullptr;
}

} // namespace
} // namespace peers

kb_peer_workload kb_peer_workload_at(bool on_capture, uint32_t index) {
    const peers::PeerWorkload *workload = peers::workload_at(on_capture, index);
    return workload ? workload->info : kb_peer_workload{};
}

bool kb_compare_peers(kb_peer_comparison *comparison) {
    return peers::guard(*comparison, [comparison] {
        bool on_capture = comparison->setup.capture != nullptr;
        for (uint32_t i = 0; const auto *workload = peers::workload_at(on_capture, i); i++)
            if (std::strcmp(workload->info.name, comparison->name) == 0)
                return workload->compare(*comparison);
        throw std::runtime_error("has no peers");
    });
}
