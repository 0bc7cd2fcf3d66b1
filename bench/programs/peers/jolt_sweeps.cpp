// Jolt's shape casts straight on a MeshShape, without a broadphase, bodies or locks. The shapes and
// their bounds are made outside the rate.
#include "programs/peers/jolt.hpp"

#include <Jolt/Physics/Collision/CollisionDispatch.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>

namespace peers {
namespace {

class Sweeps final : public Engine {
  public:
    Sweeps(SweepProblem &problem, uint32_t leaf_size, bool shrunken)
        : problem_(problem), leaf_size_(leaf_size), results_(problem.sweeps.size()) {
        settings_.mBackFaceModeTriangles = JPH::EBackFaceMode::CollideWithBackFaces;
        settings_.mActiveEdgeMode = JPH::EActiveEdgeMode::CollideWithAll;
        settings_.mUseShrunkenShapeAndConvexRadius = shrunken;
        for (const kb_sweep &sweep : problem.sweeps) {
            const kb_convex &convex = sweep.convex;
            if (convex.shape == KB_SHAPE_CAPSULE)
                shapes_.emplace_back(new JPH::CapsuleShape(convex.half_height, convex.radius));
            else
                shapes_.emplace_back(new JPH::SphereShape(convex.radius));
            casts_.emplace_back(shapes_.back(), JPH::Vec3::sOne(),
                                JPH::Mat44::sTranslation(vector_of(convex.position)),
                                vector_of(sweep.direction) * sweep.range);
        }
        build();
    }

    bool build() override {
        const kb_mesh &given = problem_.mesh;
        JPH::MeshShapeSettings settings;
        for (uint32_t i = 0; i < given.vertex_count; i++)
            settings.mTriangleVertices.emplace_back(given.vertices[i].x, given.vertices[i].y,
                                                    given.vertices[i].z);
        for (uint32_t i = 0; i < given.triangle_count; i++) {
            const uint32_t *corners = given.indices + size_t(3) * i;
            settings.mIndexedTriangles.emplace_back(corners[0], corners[1], corners[2], 0, i);
        }
        settings.Sanitize();
        settings.mMaxTrianglesPerLeaf = leaf_size_;
        settings.mPerTriangleUserData = true;
        settings.mActiveEdgeCosThresholdAngle = -1; // no edge needs to be classified
        JPH::Shape::ShapeResult made = settings.Create();
        if (made.HasError())
            throw std::runtime_error(
                std::string("Jolt refuses the mesh: ").append(made.GetError()));
        mesh_ = static_cast<const JPH::MeshShape *>(made.Get().GetPtr());
        return true;
    }

    void prepare(uint32_t /*part*/) override {
        std::fill(results_.begin(), results_.end(), Result{});
    }

    void run(uint32_t /*part*/) override {
        spread(problem_.setup, uint32_t(casts_.size()), 64,
               [this](uint32_t begin, uint32_t end, uint32_t) {
                   for (uint32_t i = begin; i < end; i++) {
                       Collector collector(results_[i]);
                       JPH::CollisionDispatch::sCastShapeVsShapeLocalSpace(
                           casts_[i], settings_, mesh_, JPH::Vec3::sOne(), {},
                           JPH::Mat44::sIdentity(), {}, {}, collector);
                   }
               });
    }

    uint64_t count(uint32_t /*part*/) override {
        return casts_.size();
    }

    std::string check(uint32_t /*part*/) override {
        return problem_.check(hits());
    }

    std::vector<kb_flaw> flaws() override {
        return problem_.flaws(hits());
    }

  private:
    struct Result {
        float fraction = INFINITY;
        JPH::SubShapeID triangle;
        kb_vec3 point{}, axis{};
    };

    // Jolt's own closest-hit collector copies more of each hit than is needed here.
    struct Collector final : JPH::CastShapeCollector {
        explicit Collector(Result &into) : result(into) {}
        void AddHit(const JPH::ShapeCastResult &hit) override {
            if (hit.mFraction >= GetEarlyOutFraction())
                return;
            UpdateEarlyOutFraction(hit.mFraction);
            result = {hit.mFraction, hit.mSubShapeID2, point_of(hit.mContactPointOn2),
                      point_of(hit.mPenetrationAxis)};
        }
        Result &result;
    };

    std::vector<kb_sweep_hit> hits() const {
        std::vector<kb_sweep_hit> all(results_.size());
        for (size_t i = 0; i < all.size(); i++) {
            all[i].distance = results_[i].fraction * problem_.sweeps[i].range;
            all[i].triangle = results_[i].fraction == INFINITY
                                  ? KB_NO_TRIANGLE
                                  : mesh_->GetTriangleUserData(results_[i].triangle);
        }
        return all;
    }

    SweepProblem &problem_;
    uint32_t leaf_size_;
    JPH::ShapeCastSettings settings_;
    JPH::RefConst<JPH::MeshShape> mesh_;
    std::vector<JPH::RefConst<JPH::Shape>> shapes_;
    std::vector<JPH::ShapeCast> casts_;
    std::vector<Result> results_;
};

} // namespace

Modes jolt_sweeps(SweepProblem &problem) {
    start_jolt(problem.setup);
    Modes modes;
    for (bool shrunken : {true, false})
        for (uint32_t leaf_size : {1U, 2U, 4U, 8U})
            modes.push_back(mode<Sweeps>("leaves of " + std::to_string(leaf_size) +
                                             (shrunken ? ", shrunken shapes" : ""),
                                         std::ref(problem), leaf_size, shrunken));
    return modes;
}

} // namespace peers
