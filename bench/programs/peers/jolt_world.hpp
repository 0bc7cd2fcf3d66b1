// A whole PhysicsSystem, built from a blueprint.
#pragma once

#include "programs/peers/jolt.hpp"

#include <Jolt/Core/JobSystem.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/StateRecorderImpl.h>

namespace peers {

// The settings that can make Jolt faster or slower. All others are its defaults.
struct JoltTuning {
    bool rounds_corners; // of boxes and hulls, by its default convex radius
    bool splits_islands;
    bool iterates_less; // 4 velocity iterations and 1 for positions, in place of 10 and 2
};

class JoltWorld {
  public:
    JoltWorld(const kb_blueprint &blueprint, const kb_workload_setup &setup, JoltTuning tuning);

    // One collision step.
    void step();
    // The state includes the cache of manifolds and their impulses.
    void save();
    void restore();

    std::vector<kb_pose> poses() const;

    JPH::PhysicsSystem &system() {
        return system_;
    }
    // A body's index in the blueprint is also its index in Jolt.
    JPH::Body &body(uint32_t index) const {
        return *bodies_[index];
    }
    bool dropped_contacts() const {
        return dropped_;
    }

  private:
    // Static bodies have a BVH of their own, as Jolt advises.
    struct TwoLayers final : JPH::BroadPhaseLayerInterface {
        JPH::uint GetNumBroadPhaseLayers() const override {
            return 2;
        }
        JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override {
            return JPH::BroadPhaseLayer(JPH::uint8(layer));
        }
    };

    void add_bodies(const kb_blueprint &blueprint, float rounding);
    void add_joints(const kb_blueprint &blueprint);

    const float dt_ = kb_default_world_def().dt;
    TwoLayers layers_;
    JPH::ObjectVsBroadPhaseLayerFilter any_tree_;
    JPH::ObjectLayerPairFilter any_pair_;
    JPH::TempAllocatorImpl scratch_;
    std::unique_ptr<JPH::JobSystem> jobs_;
    JPH::PhysicsSystem system_;
    JPH::StateRecorderImpl saved_;
    std::vector<JPH::Body *> bodies_;
    bool dropped_ = false;
};

// A mode for each choice of corners and islands. `Kind` is constructed from the problem and the
// tuning.
template <class Kind, class Problem>
Modes jolt_tunings(Problem &problem, bool iterates_less = false) {
    start_jolt(problem.setup);
    Modes modes;
    for (bool rounds : {true, false})
        for (bool splits : {true, false})
            modes.push_back(mode<Kind>(std::string(rounds ? "rounded" : "sharp") +
                                           (splits ? ", islands split" : ", islands whole"),
                                       std::ref(problem),
                                       JoltTuning{rounds, splits, iterates_less}));
    return modes;
}

} // namespace peers
