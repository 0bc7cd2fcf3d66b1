// Jolt's broadphase on a capture. Each box is a body, whose AABB is set outside the rate.
#include "programs/peers/jolt_broadphase.hpp"

#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <algorithm>

namespace peers {
namespace {

// Jolt sizes its pool of nodes by the most bodies, and aborts if additions between two rebuilds use
// it up. So it gets room for more bodies than there are.
uint32_t room_for(const CapturedProblem &problem) {
    uint64_t room = uint64_t(3) * problem.slot_count + 1024;
    if (room > JPH::BodyID::cMaxBodyIndex)
        throw std::runtime_error("more boxes than Jolt has room for");
    return uint32_t(room);
}

// A slot is also the index of its body in Jolt.
class Tree final : public TreeEngine {
  public:
    Tree(CapturedProblem &problem, uint32_t period)
        : TreeEngine(problem, !problem.has_queries), period_(period) {
        manager_.Init(room_for(problem), 1, layers_);
        JPH::BodyCreationSettings settings(new JPH::BoxShape(JPH::Vec3::sReplicate(1), 0),
                                           JPH::Vec3::sZero(), JPH::Quat::sIdentity(),
                                           JPH::EMotionType::Dynamic, 0);
        for (uint32_t slot = 0; slot < problem.slot_count; slot++)
            manager_.AddBody(manager_.AllocateBody(settings));
    }

    void prepare(uint32_t frame) override {
        TreeEngine::prepare(frame);
        added_ids_ = place_bodies(added_);
        moved_ids_ = place_bodies(moved_);
        removed_ids_ = ids_of(removed_);
        manager_.DeactivateBodies(removed_ids_.data(), int(removed_ids_.size()));
        manager_.ActivateBodies(added_ids_.data(), int(added_ids_.size()));
        auto is_gone = [this](JPH::BodyID id) { return !manager_.GetBody(id).IsActive(); };
        if (!removed_.empty())
            ids_.erase(std::remove_if(ids_.begin(), ids_.end(), is_gone), ids_.end());
        ids_.insert(ids_.end(), added_ids_.begin(), added_ids_.end());
    }

    void run(uint32_t frame) override {
        update(frame);
        const kb_capture_frame &input = problem_.capture.frames[frame];
        if (problem_.has_queries)
            spread(problem_.setup, input.query_count, 64,
                   [&](uint32_t begin, uint32_t end, uint32_t worker) {
                       ask(input.queries, begin, end, finds_[worker]);
                   });
        else
            spread(problem_.setup, uint32_t(ids_.size()), 256,
                   [this](uint32_t begin, uint32_t end, uint32_t worker) {
                       JoltPairCollector collector(finds_[worker]);
                       tree_->FindCollidingPairs(&ids_[begin], int(end - begin), 0, {}, {},
                                                 collector);
                   });
    }

  private:
    void restart() override {
        if (tree_) {
            manager_.DeactivateBodies(ids_.data(), int(ids_.size()));
            remove(ids_);
        }
        tree_ = std::make_unique<JPH::BroadPhaseQuadTree>();
        tree_->Init(&manager_, layers_);
        ids_ = place_bodies(added_);
        add(ids_);
        manager_.ActivateBodies(ids_.data(), int(ids_.size()));
        added_since_rebuild_ = 0;
    }

    std::vector<JPH::BodyID> ids_of(const std::vector<uint32_t> &slots) const {
        std::vector<JPH::BodyID> ids;
        ids.reserve(slots.size());
        for (uint32_t slot : slots)
            ids.push_back(manager_.GetBodies()[slot]->GetID());
        return ids;
    }

    std::vector<JPH::BodyID> place_bodies(const std::vector<uint32_t> &slots) {
        for (uint32_t slot : slots) {
            JPH::AABox box(vector_of(corners_[slot].low), vector_of(corners_[slot].high));
            JPH::Body &body = *manager_.GetBodies()[slot];
            body.SetShapeInternal(new JPH::BoxShape(box.GetExtent(), 0), false);
            body.SetPositionAndRotationInternal(box.GetCenter(), JPH::Quat::sIdentity(), false);
        }
        return ids_of(slots);
    }

    void add(std::vector<JPH::BodyID> &ids) const {
        if (!ids.empty())
            tree_->AddBodiesFinalize(ids.data(), int(ids.size()),
                                     tree_->AddBodiesPrepare(ids.data(), int(ids.size())));
    }

    void remove(std::vector<JPH::BodyID> &ids) const {
        if (!ids.empty())
            tree_->RemoveBodies(ids.data(), int(ids.size()));
    }

    void update(uint32_t frame) {
        remove(removed_ids_);
        spread(problem_.setup, uint32_t(moved_ids_.size()), 256,
               [this](uint32_t begin, uint32_t end, uint32_t) {
                   tree_->NotifyBodiesAABBChanged(&moved_ids_[begin], int(end - begin), false);
               });
        add(added_ids_);
        added_since_rebuild_ += added_ids_.size();
        if (frame % period_ == 0 || added_since_rebuild_ > problem_.slot_count / 2) {
            rebuild_jolt_tree(*tree_);
            added_since_rebuild_ = 0;
        }
    }

    void ask(const kb_query *queries, uint32_t begin, uint32_t end, Finds &finds) const {
        JoltQueryCollector collector(finds);
        for (collector.query = begin; collector.query < end; collector.query++) {
            const kb_query &query = queries[collector.query];
            Corners box = corners_of(query);
            if (query.shape == KB_SHAPE_SPHERE)
                tree_->CollideSphere(vector_of(query.position), query.radius, collector, {}, {});
            else
                tree_->CollideAABox({vector_of(box.low), vector_of(box.high)}, collector, {}, {});
        }
    }

    uint32_t period_; // of the rebuilds, in frames
    size_t added_since_rebuild_ = 0;
    JoltOneLayer layers_;
    JPH::BodyManager manager_;
    std::unique_ptr<JPH::BroadPhaseQuadTree> tree_;
    std::vector<JPH::BodyID> ids_, added_ids_, moved_ids_, removed_ids_;
};

} // namespace

Modes jolt_captured(CapturedProblem &problem) {
    start_jolt(problem.setup);
    Modes modes;
    for (uint32_t period = 1; period <= 16; period *= 2)
        modes.push_back(
            mode<Tree>("rebuilt 1 frame in " + std::to_string(period), std::ref(problem), period));
    return modes;
}

} // namespace peers
