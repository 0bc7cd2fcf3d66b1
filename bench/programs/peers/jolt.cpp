// Jolt's broadphase on its own, without the locks and the solver of a PhysicsSystem around it.
#include "programs/peers/jolt_broadphase.hpp"

#include <Jolt/Core/Factory.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/RegisterTypes.h>

namespace peers {

void start_jolt(const kb_workload_setup &setup) {
    if (setup.size >= JPH::BodyID::cMaxBodyIndex)
        throw std::runtime_error("more bodies than Jolt's limit of 8,388,607");
    if (JPH::Factory::sInstance)
        return;
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
}

// These are the definitions that the library itself was compiled with.
Build jolt_build(const kb_workload_setup & /*setup*/) {
    Build build = {KB_ISA_SSE4,
                   std::to_string(JPH_VERSION_MAJOR) + "." + std::to_string(JPH_VERSION_MINOR)};
#if defined(JPH_USE_AVX512)
    build.isa = KB_ISA_AVX512;
#elif defined(JPH_USE_AVX2)
    build.isa = KB_ISA_AVX2;
#elif defined(JPH_USE_NEON)
    build.isa = KB_ISA_NEON;
#endif
#ifndef JPH_USE_FMADD
    build.description += ", no fused multiply-add";
#endif
#ifdef JPH_CROSS_PLATFORM_DETERMINISTIC
    build.description += ", in its slower cross-platform deterministic mode";
#endif
    return build;
}

namespace {

// A body's index in the field is also its index in Jolt.
struct Bodies {
    Bodies(const kb_field &field, JPH::EMotionType motion) {
        manager.Init(field.count, 1, layers);
        for (uint32_t i = 0; i < field.count; i++) {
            kb_body_def def = kb_field_body(&field, i);
            const JPH::Shape *shape = nullptr; // the body takes a reference to it
            if (def.shape == KB_SHAPE_BOX)
                shape = new JPH::BoxShape(vector_of(def.half_extents), 0);
            else
                shape = new JPH::SphereShape(def.radius);
            JPH::Quat rotation(def.rotation.x, def.rotation.y, def.rotation.z, def.rotation.w);
            JPH::Body *body =
                manager.AllocateBody({shape, vector_of(def.position), rotation, motion, 0});
            manager.AddBody(body);
            ids.push_back(body->GetID());
        }
        build_tree();
    }

    // Adding all at once builds the same BVH as Optimize does.
    void build_tree() {
        tree = std::make_unique<JPH::BroadPhaseQuadTree>();
        tree->Init(&manager, layers);
        auto *added = tree->AddBodiesPrepare(ids.data(), int(ids.size()));
        tree->AddBodiesFinalize(ids.data(), int(ids.size()), added);
    }

    JoltOneLayer layers;
    JPH::BodyManager manager;
    std::unique_ptr<JPH::BroadPhaseQuadTree> tree;
    std::vector<JPH::BodyID> ids; // in the BVH's order, which keeps its traversals in the cache
};

class Pairs final : public Engine {
  public:
    Pairs(PairProblem &problem, uint32_t period)
        : problem_(problem), period_(period), bodies_(problem.field, JPH::EMotionType::Dynamic),
          finds_(problem.setup.runtime.scheduler.workers) {
        bodies_.manager.ActivateBodies(bodies_.ids.data(), int(bodies_.ids.size()));
    }

    void prepare(uint32_t frame) override {
        kb_move_field(&problem_.field, frame);
        for (Finds &finds : finds_)
            finds.pairs.clear();
    }

    void run(uint32_t frame) override {
        uint32_t count = problem_.field.count;
        spread(problem_.setup, count, 256,
               [this](uint32_t begin, uint32_t end, uint32_t) { move(begin, end); });
        spread(problem_.setup, count, 256, [this](uint32_t begin, uint32_t end, uint32_t) {
            bodies_.tree->NotifyBodiesAABBChanged(&bodies_.ids[begin], int(end - begin), false);
        });
        if (frame % period_ == 0)
            rebuild_jolt_tree(*bodies_.tree);
        spread(problem_.setup, count, 256, [this](uint32_t begin, uint32_t end, uint32_t worker) {
            JoltPairCollector collector(finds_[worker]);
            bodies_.tree->FindCollidingPairs(&bodies_.ids[begin], int(end - begin), 0, {}, {},
                                             collector);
        });
    }

    uint64_t count(uint32_t /*frame*/) override {
        return problem_.field.count;
    }

    std::string check(uint32_t /*frame*/) override {
        return problem_.check(finds_);
    }

    uint32_t period() const override {
        return period_;
    }

  private:
    // This also computes their AABBs.
    void move(uint32_t begin, uint32_t end) {
        float *const *position = problem_.field.position;
        for (uint32_t i = begin; i < end; i++) {
            JPH::Body &body = *bodies_.manager.GetBodies()[i];
            body.SetPositionAndRotationInternal({position[0][i], position[1][i], position[2][i]},
                                                body.GetRotation(), false);
        }
    }

    PairProblem &problem_;
    uint32_t period_;
    Bodies bodies_;
    std::vector<Finds> finds_;
};

class Queries final : public QueryEngine {
  public:
    Queries(const QueryProblem &problem, bool as_boxes)
        : QueryEngine(problem), as_boxes_(as_boxes),
          bodies_(problem.field, JPH::EMotionType::Static) {}

    bool build() override {
        bodies_.build_tree();
        return true;
    }

  private:
    void ask(uint32_t begin, uint32_t end, Finds &finds) override {
        JoltQueryCollector collector(finds);
        for (collector.query = begin; collector.query < end; collector.query++) {
            const kb_query &query = problem_.queries[collector.query];
            JPH::Vec3 centre = vector_of(query.position);
            if (as_boxes_)
                bodies_.tree->CollideAABox({centre, query.radius}, collector, {}, {});
            else
                bodies_.tree->CollideSphere(centre, query.radius, collector, {}, {});
        }
    }

    bool as_boxes_;
    Bodies bodies_;
};

} // namespace

Modes jolt_pairs(PairProblem &problem) {
    start_jolt(problem.setup);
    // A sample spans a whole period, which at 16 frames of a large field takes many seconds.
    uint32_t longest = problem.setup.size < 100000 ? 16 : 8;
    Modes modes;
    for (uint32_t period = 1; period <= longest; period *= 2)
        modes.push_back(
            mode<Pairs>("rebuilt 1 frame in " + std::to_string(period), std::ref(problem), period));
    return modes;
}

Modes jolt_queries(QueryProblem &problem) {
    start_jolt(problem.setup);
    return {mode<Queries>("CollideSphere", std::cref(problem), false),
            mode<Queries>("CollideAABox", std::cref(problem), true)};
}

} // namespace peers
