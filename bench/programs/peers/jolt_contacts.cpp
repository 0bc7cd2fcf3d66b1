// The family `contacts`, and world.open, in a whole PhysicsSystem.
#include "programs/peers/jolt_world.hpp"

#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollideShape.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <algorithm>

namespace peers {
namespace {

class Contacts final : public Engine {
  public:
    Contacts(ContactProblem &problem, JoltTuning tuning)
        : problem_(problem), world_(problem.blueprint, problem.setup, tuning) {
        for (uint32_t step = 0; step < problem.blueprint.lead_in; step++)
            world_.step();
        world_.save();
    }

    void prepare(uint32_t step) override {
        if (step == 0)
            world_.restore();
    }

    void run(uint32_t /*step*/) override {
        world_.step();
    }

    uint64_t count(uint32_t /*step*/) override {
        return problem_.blueprint.dynamic_count;
    }

    std::string check(uint32_t /*step*/) override {
        return world_.dropped_contacts() ? "it dropped contacts"
                                         : problem_.judge.check(world_.poses().data());
    }

    std::vector<kb_flaw> flaws() override {
        return problem_.judge.flaws(world_.poses().data());
    }

    uint32_t period() const override {
        return problem_.steps;
    }

  private:
    ContactProblem &problem_;
    JoltWorld world_;
};

// Lists each body once, and leaves a mesh at its first triangle. Jolt has no cheaper exact test.
class BodyLister final : public JPH::CollideShapeCollector {
  public:
    explicit BodyLister(std::vector<uint32_t> &bodies) : bodies_(bodies) {}

    void AddHit(const JPH::CollideShapeResult &hit) override {
        bodies_.push_back(hit.mBodyID2.GetIndex());
        ForceEarlyOut();
    }

    void OnBodyEnd() override {
        ResetEarlyOutFraction();
    }

  private:
    std::vector<uint32_t> &bodies_;
};

class OpenWorld final : public Engine {
  public:
    OpenWorld(OpenProblem &problem, JoltTuning tuning)
        : problem_(problem), world_(problem.land.blueprint, problem.setup, tuning) {
        while (step_ < KB_MAX_SETTLING_STEPS && awake_bodies() > KB_MOVERS)
            run_untimed();
        first_step_ = step_;
        // The crates have stopped moving since the BVHs were built.
        world_.system().OptimizeBroadPhase();
        world_.save();
    }

    void prepare(uint32_t frame) override {
        if (frame == 0) {
            world_.restore();
            step_ = first_step_;
            for (int i = 0; i < KB_WARM_UP_FRAMES; i++)
                run_untimed();
        }
        generate_input();
    }

    void run(uint32_t /*frame*/) override {
        JPH::BodyInterface &bodies = world_.system().GetBodyInterfaceNoLock();
        for (uint32_t i = 0; i < KB_MOVERS; i++)
            bodies.AddForce(world_.body(KB_FIRST_MOVER + i).GetID(), vector_of(input_.forces[i]));
        world_.step();
        step_++;
        spread(problem_.setup, KB_MOVER_QUERIES + KB_MOVERS, 16,
               [this](uint32_t begin, uint32_t end, uint32_t) {
                   for (uint32_t i = begin; i < end; i++)
                       i < KB_MOVER_QUERIES ? query(i) : cast(i - KB_MOVER_QUERIES);
               });
    }

    uint64_t count(uint32_t frame) override {
        if (frame == 0 || !fault_)
            fault_ = fault_of_frame();
        return 1;
    }

    std::string check(uint32_t /*frame*/) override {
        if (world_.dropped_contacts())
            return "it dropped contacts";
        return fault_ ? fault_ : problem_.judge.check(world_.poses().data());
    }

    std::vector<kb_flaw> flaws() override {
        return problem_.judge.flaws(world_.poses().data());
    }

    uint32_t period() const override {
        return KB_OPEN_FRAMES;
    }

  private:
    uint32_t awake_bodies() {
        return world_.system().GetNumActiveBodies(JPH::EBodyType::RigidBody);
    }

    void generate_input() {
        kb_mover movers[KB_MOVERS];
        for (uint32_t i = 0; i < KB_MOVERS; i++) {
            const JPH::Body &body = world_.body(KB_FIRST_MOVER + i);
            movers[i] = {point_of(body.GetPosition()), point_of(body.GetLinearVelocity())};
        }
        kb_steer_movers(&input_, &problem_.land, step_, movers);
    }

    void run_untimed() {
        generate_input();
        run(0);
    }

    void cast(uint32_t ray) {
        const kb_beam &beam = input_.rays[ray].beam;
        JPH::RayCastResult hit;
        hits_[ray] = world_.system().GetNarrowPhaseQueryNoLock().CastRay(
            {vector_of(beam.origin), vector_of(beam.direction).Normalized() * beam.range}, hit);
    }

    void query(uint32_t index) {
        const kb_query &query = input_.queries[index];
        if (query.shape == KB_SHAPE_BOX)
            collide(JPH::BoxShape(vector_of(query.half_extents)), index);
        else
            collide(JPH::SphereShape(query.radius), index);
    }

    void collide(const JPH::Shape &shape, uint32_t index) {
        const kb_query &query = input_.queries[index];
        shape.SetEmbedded();
        found_[index].clear();
        BodyLister lister(found_[index]);
        JPH::CollideShapeSettings settings;
        settings.mActiveEdgeMode = JPH::EActiveEdgeMode::CollideWithAll; // spares it a test
        settings.mBackFaceMode = JPH::EBackFaceMode::CollideWithBackFaces;
        JPH::Vec3 centre = vector_of(query.position);
        world_.system().GetNarrowPhaseQueryNoLock().CollideShape(
            &shape, JPH::Vec3::sOne(),
            JPH::Mat44::sRotationTranslation(rotation_of(query.rotation), centre), settings, centre,
            lister);
    }

    const char *fault_of_frame() {
        uint32_t found = 0;
        for (uint32_t i = 0; i < KB_MOVER_QUERIES; i++)
            found += std::count(found_[i].begin(), found_[i].end(), kb_queried_mover(i));
        return kb_fault_of_frame(&problem_.land, KB_MOVERS + KB_CRATES - awake_bodies(), found,
                                 std::count(hits_, hits_ + KB_MOVERS, true));
    }

    OpenProblem &problem_;
    JoltWorld world_;
    uint32_t step_ = 0, first_step_ = 0;
    kb_landscape_input input_{};
    bool hits_[KB_MOVERS]{};
    std::vector<uint32_t> found_[KB_MOVER_QUERIES];
    const char *fault_ = nullptr; // the first of this iteration
};

} // namespace

Modes jolt_contacts(ContactProblem &problem) {
    return jolt_tunings<Contacts>(problem);
}

Modes jolt_fewer_iterations(ContactProblem &problem) {
    return jolt_tunings<Contacts>(problem, true);
}

Modes jolt_open_world(OpenProblem &problem) {
    return jolt_tunings<OpenWorld>(problem);
}

} // namespace peers
