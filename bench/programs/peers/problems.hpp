// A problem is a workload's input, from the workload's own generators, and the check of a peer's
// answer against ours. Each `check` returns what is wrong, or an empty string.
#pragma once

#include "programs/peers/engine.hpp"
#include "workloads/building.h"
#include "workloads/inputs.h"
#include "workloads/mesh_rays.h"

#include <kinebench/index.h>
#include <map>
#include <set>

namespace peers {

struct Field : kb_field {
    Field() : kb_field{} {}
    Field(kb_field_kind kind, const kb_workload_setup &setup) : kb_field{} {
        require(kb_generate_field(this, kind, setup.size, setup.seed));
    }
    Field(const Field &) = delete;
    Field &operator=(const Field &) = delete;
    ~Field() {
        kb_free_field(this);
    }
};

// What one worker found, in any order: two bodies, or a query and a body.
struct alignas(64) Finds {
    std::vector<kb_pair> pairs;
};

inline uint64_t key(uint32_t high, uint32_t low) {
    return uint64_t(high) << 32 | low;
}

// With `either_order`, a key has the lesser of its pair first.
std::vector<uint64_t> sorted_keys(const std::vector<Finds> &finds, bool either_order);

class PairProblem {
  public:
    PairProblem(const kb_workload_setup &given, kb_field_kind kind);
    // Against our pairs of the field as it stands.
    std::string check(const std::vector<Finds> &finds);

    kb_workload_setup setup;
    Field field;

  private:
    Owned<kb_broadphase> broadphase_;
};

class QueryProblem {
  public:
    explicit QueryProblem(const kb_workload_setup &given);
    std::string check(const std::vector<Finds> &finds) const;

    kb_workload_setup setup;
    Field field;
    std::vector<kb_query> queries;

  private:
    Owned<kb_index> index_;
    kb_overlaps ours_{};
};

// The hits of one member of a beam's pattern.
struct Path {
    static constexpr uint32_t most_hits = 5;
    uint32_t hits, rays;
    kb_vec3 points[most_hits];
};

class BeamProblem {
  public:
    enum class Kind {
        reflect,
        fan,
        mesh
    };

    BeamProblem(const kb_workload_setup &given, Kind kind);
    ~BeamProblem();
    std::string check(const std::vector<Path> &paths) const;

    kb_workload_setup setup;
    Field field;    // empty for Kind::mesh
    kb_mesh mesh{}; // empty for the others
    std::vector<kb_beam> beams;
    uint32_t members = 1; // of each beam's pattern
    float scale = 1; // of every tolerance: the size of a file's mesh over the generated level's

  private:
    kb_level level_{};
    Owned<kb_index> index_;
    kb_paths ours_{};
};

// Plain rays on the generated building, on the setup's mesh, or of its capture. A capture's sight
// rays are KB_RAYS_BETWEEN_POINTS.
class RayProblem {
  public:
    RayProblem(const kb_workload_setup &given, kb_ray_kind ray_kind);
    ~RayProblem();
    // Makes `rays` those of a capture's frame. Rays that hit nothing pad them to whole packets.
    void select(uint32_t frame);
    // `distances` are infinite for a miss. For rays between points, a hit may have any other.
    std::string check(const std::vector<float> &distances);

    kb_workload_setup setup;
    kb_ray_kind kind;
    kb_mesh mesh{};
    kb_mesh_rays rays{};
    uint32_t room = 0; // the most rays of a part, with the padding

  private:
    void open_capture();
    void cast_ours();
    bool agrees_with_ours(uint32_t ray, float distance) const;
    bool is_possible(uint32_t ray, float distance);

    kb_building building_{};
    Owned<kb_index> index_;
    std::vector<float> ours_;
    std::vector<float> columns_; // of a capture's `rays`
    uint32_t frame_ = 0;
    // By frame and ray.
    std::map<uint64_t, kb_hit_interval> proven_;
    std::set<uint64_t> leaks_;
    size_t allowed_leaks_ = 0;
};

class TetherProblem {
  public:
    explicit TetherProblem(const kb_workload_setup &given);
    // `positions` are the bodies' after an iteration.
    std::string check(const std::vector<kb_vec3> &positions) const;

    kb_workload_setup setup;
    kb_world_def world;
    std::vector<kb_tether> tethers;

  private:
    std::vector<kb_vec3> ours_;
};

class JobProblem {
  public:
    explicit JobProblem(const kb_workload_setup &given);

    kb_workload_setup setup;
    std::vector<uint16_t> rounds;
    std::vector<uint32_t> answers;
};

// The part of an overlap.query peer that does not depend on its BVH.
class QueryEngine : public Engine {
  public:
    explicit QueryEngine(const QueryProblem &problem);
    void prepare(uint32_t part) override;
    void run(uint32_t part) override;
    uint64_t count(uint32_t part) override;
    std::string check(uint32_t part) override;

  protected:
    // Answers the queries [begin, end). Many threads call it at once.
    virtual void ask(uint32_t begin, uint32_t end, Finds &finds) = 0;

    const QueryProblem &problem_;

  private:
    std::vector<Finds> finds_;
};

// The part of a jobs.dispatch peer that does not depend on its loop.
class JobEngine : public Engine {
  public:
    explicit JobEngine(const JobProblem &problem);
    void prepare(uint32_t part) override;
    uint64_t count(uint32_t part) override;
    std::string check(uint32_t part) override;

  protected:
    const JobProblem &problem_;
    std::vector<uint32_t> results_;
};

} // namespace peers
