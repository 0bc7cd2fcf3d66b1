// The modes of each engine, on each problem that it can solve.
#pragma once

#include "programs/peers/captured.hpp"
#include "programs/peers/simulations.hpp"
#include "programs/peers/sweep_problem.hpp"

namespace peers {

// `judge` is for a workload that steps a blueprint's world, and may be null. Any other workload
// gives the same answer each time, and `flaws` are those of that answer.
Entry kinebench_workload(const kb_workload &workload, const kb_workload_setup &setup, Judge *judge,
                         const std::vector<kb_flaw> &flaws);

// A user's kernel, on the work of `tuned`.
Entry guest_kernel(const kb_variant &guest, const kb_workload &tuned, kb_workload_setup setup);

Build plain_build(const kb_workload_setup &setup);
Build jolt_build(const kb_workload_setup &setup);
Build bullet_build(const kb_workload_setup &setup);
Build cgal_build(const kb_workload_setup &setup);
Build embree_build(const kb_workload_setup &setup);
Build openmp_build(const kb_workload_setup &setup);
Build onetbb_build(const kb_workload_setup &setup);

Modes plain_tethers(TetherProblem &problem);
Modes jolt_pairs(PairProblem &problem);
Modes jolt_queries(QueryProblem &problem);
Modes jolt_captured(CapturedProblem &problem);
Modes jolt_sweeps(SweepProblem &problem);
Modes jolt_contacts(ContactProblem &problem);
Modes jolt_fewer_iterations(ContactProblem &problem);
Modes jolt_open_world(OpenProblem &problem);
Modes bullet_pairs(PairProblem &problem);
Modes bullet_queries(QueryProblem &problem);
Modes bullet_captured(CapturedProblem &problem);
Modes cgal_pairs(PairProblem &problem);
Modes cgal_captured(CapturedProblem &problem);
Modes embree_beams(BeamProblem &problem);
Modes embree_rays(RayProblem &problem); // all of the next two
Modes embree_single_rays(RayProblem &problem);
Modes embree_packets(RayProblem &problem);
Modes openmp_jobs(JobProblem &problem);
Modes onetbb_jobs(JobProblem &problem);

} // namespace peers
