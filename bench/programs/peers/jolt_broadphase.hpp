// What the files that use Jolt's broadphase on its own share.
#pragma once

#include "programs/peers/jolt.hpp"

#include <Jolt/Physics/Body/BodyManager.h>
#include <Jolt/Physics/Body/BodyPair.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseQuadTree.h>

namespace peers {

struct JoltOneLayer final : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override {
        return 1;
    }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer /*layer*/) const override {
        return JPH::BroadPhaseLayer(0);
    }
};

struct JoltPairCollector final : JPH::BodyPairCollector {
    explicit JoltPairCollector(Finds &into) : finds(into) {}
    void AddHit(const JPH::BodyPair &pair) override {
        finds.pairs.push_back({pair.mBodyA.GetIndex(), pair.mBodyB.GetIndex()});
    }
    Finds &finds;
};

struct JoltQueryCollector final : JPH::CollideShapeBodyCollector {
    explicit JoltQueryCollector(Finds &into) : finds(into) {}
    void AddHit(const JPH::BodyID &body) override {
        finds.pairs.push_back({query, body.GetIndex()});
    }
    Finds &finds;
    uint32_t query = 0;
};

// Between rebuilds the BVH's nodes only grow.
inline void rebuild_jolt_tree(JPH::BroadPhaseQuadTree &tree) {
    tree.FrameSync();
    tree.LockModifications();
    tree.UpdateFinalize(tree.UpdatePrepare());
    tree.UnlockModifications();
}

} // namespace peers
