// contacts.pile in a whole PhysicsSystem: one collision step, with the default iterations.
#include "programs/peers/jolt.hpp"

#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/StateRecorderImpl.h>

namespace peers {
namespace {

constexpr JPH::ObjectLayer fixed = 0, moving = 1;
// Jolt lets each contact overlap by 2 cm, so its walls are asked only not to fall.
constexpr float fallen = 0.25F;

// The floor has a BVH of its own, as Jolt advises for what never moves.
struct TwoLayers final : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override {
        return 2;
    }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override {
        return JPH::BroadPhaseLayer(JPH::uint8(layer));
    }
};

std::unique_ptr<JPH::JobSystem> make_jobs(uint32_t threads) {
    if (threads == 1)
        return std::make_unique<JPH::JobSystemSingleThreaded>(JPH::cMaxPhysicsJobs);
    return std::make_unique<JPH::JobSystemThreadPool>(JPH::cMaxPhysicsJobs,
                                                      JPH::cMaxPhysicsBarriers, int(threads) - 1);
}

class Pile final : public Engine {
  public:
    Pile(const PileProblem &problem, float rounding, bool splits_islands)
        : problem_(problem), scratch_(4096 * problem.centres.size() + (16 << 20)),
          jobs_(make_jobs(problem.setup.runtime.scheduler.workers)) {
        JPH::uint count = problem.setup.size;
        system_.Init(count + 1, 0, 4 * count + 1024, 3 * count + 1024, layers_, any_tree_,
                     any_pair_);
        JPH::PhysicsSettings settings;
        settings.mAllowSleeping = false;
        settings.mDeterministicSimulation = false; // spares it a sort
        settings.mUseLargeIslandSplitter = splits_islands;
        system_.SetPhysicsSettings(settings);
        add_bodies(rounding);
        system_.OptimizeBroadPhase();
        run(0);
        system_.SaveState(start_);
    }

    // The saved state includes the cache of manifolds and their impulses.
    void prepare(uint32_t /*part*/) override {
        start_.Rewind();
        if (!system_.RestoreState(start_))
            throw std::runtime_error("Jolt cannot restore its state");
    }

    void run(uint32_t /*part*/) override {
        for (int step = 0; step < KB_PILE_STEPS; step++)
            dropped_ |=
                system_.Update(dt_, 1, &scratch_, jobs_.get()) != JPH::EPhysicsUpdateError::None;
    }

    uint64_t count(uint32_t /*part*/) override {
        return uint64_t(ids_.size()) * KB_PILE_STEPS;
    }

    std::string check(uint32_t /*part*/) override {
        if (dropped_)
            return "it dropped contacts";
        kb_sag now = sag();
        return now.sinking > fallen || now.drift > fallen ? "a wall of boxes did not stand" : "";
    }

    std::vector<kb_flaw> flaws() override {
        kb_sag now = sag();
        return {{"sinking", now.sinking, false}, {"drift", now.drift, false}};
    }

    kb_sag sag() {
        kb_sag worst{};
        for (size_t i = 0; i < ids_.size(); i++) {
            JPH::RVec3 at = system_.GetBodyInterfaceNoLock().GetPosition(ids_[i]);
            kb_add_to_sag(&worst,
                          kb_sub(kb_v3(at.GetX(), at.GetY(), at.GetZ()), problem_.centres[i]));
        }
        return worst;
    }

  private:
    void add_bodies(float rounding) {
        JPH::BodyInterface &bodies = system_.GetBodyInterfaceNoLock();
        const kb_body_def &ground = problem_.floor, ours = kb_default_body_def();
        JPH::BodyCreationSettings floor(new JPH::BoxShape(vector_of(ground.half_extents), rounding),
                                        vector_of(ground.position), JPH::Quat::sIdentity(),
                                        JPH::EMotionType::Static, fixed);
        floor.mFriction = ground.friction;
        bodies.CreateAndAddBody(floor, JPH::EActivation::DontActivate);

        JPH::BodyCreationSettings box(new JPH::BoxShape(vector_of(ours.half_extents), rounding),
                                      JPH::RVec3::sZero(), JPH::Quat::sIdentity(),
                                      JPH::EMotionType::Dynamic, moving);
        box.mFriction = ours.friction;
        box.mLinearDamping = box.mAngularDamping = 0;
        box.mAllowSleeping = false;
        box.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
        box.mMassPropertiesOverride.mMass = ours.mass;
        for (kb_vec3 centre : problem_.centres) {
            box.mPosition = vector_of(centre);
            ids_.push_back(bodies.CreateBody(box)->GetID());
        }
        std::vector<JPH::BodyID> shuffled = ids_;
        auto *added = bodies.AddBodiesPrepare(shuffled.data(), int(shuffled.size()));
        bodies.AddBodiesFinalize(shuffled.data(), int(shuffled.size()), added,
                                 JPH::EActivation::Activate);
    }

    const PileProblem &problem_;
    const float dt_ = kb_default_world_def().dt;
    TwoLayers layers_;
    JPH::ObjectVsBroadPhaseLayerFilter any_tree_;
    JPH::ObjectLayerPairFilter any_pair_;
    JPH::TempAllocatorImpl scratch_;
    std::unique_ptr<JPH::JobSystem> jobs_;
    JPH::PhysicsSystem system_;
    JPH::StateRecorderImpl start_;
    std::vector<JPH::BodyID> ids_;
    bool dropped_ = false;
};

} // namespace

Modes jolt_pile(PileProblem &problem) {
    start_jolt(problem.setup);
    Modes modes;
    for (bool rounded : {true, false})
        for (bool splits : {true, false})
            modes.push_back(mode<Pile>(std::string(rounded ? "rounded" : "sharp") +
                                           (splits ? ", islands split" : ", islands whole"),
                                       std::cref(problem),
                                       rounded ? JPH::cDefaultConvexRadius : 0.0F, splits));
    return modes;
}

} // namespace peers
