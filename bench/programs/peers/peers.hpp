// The modes of each engine, on each problem that it can solve.
#pragma once

#include "programs/peers/problems.hpp"

namespace peers {

Modes kinebench_workload(const kb_workload &workload, const kb_workload_setup &setup);
Modes plain_tethers(TetherProblem &problem);
Modes jolt_pairs(PairProblem &problem);
Modes jolt_queries(QueryProblem &problem);
Modes jolt_pile(PileProblem &problem);
Modes bullet_pairs(PairProblem &problem);
Modes bullet_queries(QueryProblem &problem);
Modes embree_beams(BeamProblem &problem);
Modes openmp_jobs(JobProblem &problem);
Modes onetbb_jobs(JobProblem &problem);

} // namespace peers
