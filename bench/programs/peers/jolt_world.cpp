#include "programs/peers/jolt_world.hpp"

#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <tuple>

namespace peers {
namespace {

constexpr JPH::ObjectLayer fixed = 0, moving = 1;

std::unique_ptr<JPH::JobSystem> make_jobs(uint32_t threads) {
    if (threads <= 1)
        return std::make_unique<JPH::JobSystemSingleThreaded>(JPH::cMaxPhysicsJobs);
    return std::make_unique<JPH::JobSystemThreadPool>(JPH::cMaxPhysicsJobs,
                                                      JPH::cMaxPhysicsBarriers, int(threads) - 1);
}

JPH::ShapeRefC create(const JPH::ShapeSettings &settings) {
    JPH::ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError())
        throw std::runtime_error(std::string("Jolt: ").append(result.GetError()));
    return result.Get();
}

JPH::ShapeRefC make_hull(const kb_geometry *hull, float rounding) {
    kb_geometry_info info;
    require(kb_geometry_get_info(hull, &info));
    JPH::Array<JPH::Vec3> points;
    for (uint32_t i = 0; i < info.surface.vertex_count; i++)
        points.push_back(vector_of(info.surface.vertices[i]));
    return create(JPH::ConvexHullShapeSettings(points, rounding));
}

// Jolt's bodies collide only with a triangle's anticlockwise side.
JPH::ShapeRefC make_mesh(const kb_mesh &mesh, bool is_clockwise) {
    JPH::VertexList vertices;
    for (uint32_t i = 0; i < mesh.vertex_count; i++)
        vertices.push_back({mesh.vertices[i].x, mesh.vertices[i].y, mesh.vertices[i].z});
    JPH::IndexedTriangleList triangles;
    for (size_t i = 0; i < mesh.triangle_count; i++) {
        const uint32_t *at = mesh.indices + 3 * i;
        triangles.push_back({at[0], at[is_clockwise ? 2 : 1], at[is_clockwise ? 1 : 2], 0});
    }
    JPH::MeshShapeSettings settings(std::move(vertices), std::move(triangles));
    settings.mMaxTrianglesPerLeaf = 4; // its advice for speed
    return create(settings);
}

JPH::ShapeRefC make_shape(const kb_body_def &body, float rounding, bool is_clockwise) {
    switch (body.shape) {
    case KB_SHAPE_SPHERE:
        return create(JPH::SphereShapeSettings(body.radius));
    case KB_SHAPE_BOX:
        return create(JPH::BoxShapeSettings(vector_of(body.half_extents), rounding));
    case KB_SHAPE_CAPSULE:
        return create(JPH::CapsuleShapeSettings(body.half_height, body.radius));
    case KB_SHAPE_HULL:
        return make_hull(body.geometry, rounding);
    case KB_SHAPE_MESH:
        return make_mesh(body.mesh, is_clockwise);
    default:
        throw std::runtime_error("no blueprint has this shape");
    }
}

JPH::BodyCreationSettings settings_of(const kb_body_def &body, const JPH::Shape *shape) {
    const JPH::EMotionType motions[] = {JPH::EMotionType::Dynamic, JPH::EMotionType::Kinematic,
                                        JPH::EMotionType::Static};
    JPH::BodyCreationSettings settings(shape, vector_of(body.position), rotation_of(body.rotation),
                                       motions[body.type],
                                       body.type == KB_BODY_STATIC ? fixed : moving);
    settings.mLinearVelocity = vector_of(body.velocity);
    settings.mAngularVelocity = vector_of(body.angular_velocity);
    settings.mFriction = body.friction;
    settings.mRestitution = body.restitution;
    settings.mLinearDamping = body.linear_damping;
    settings.mAngularDamping = body.angular_damping;
    settings.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
    settings.mMassPropertiesOverride.mMass = body.mass;
    return settings;
}

JPH::Constraint *make_joint(const kb_joint_def &joint, JPH::Body &parent, JPH::Body &child) {
    JPH::Vec3 axis = vector_of(joint.axis).Normalized();
    if (joint.kind == KB_JOINT_HINGE) {
        JPH::HingeConstraintSettings hinge;
        hinge.mPoint1 = hinge.mPoint2 = vector_of(joint.anchor);
        hinge.mHingeAxis1 = hinge.mHingeAxis2 = axis;
        hinge.mNormalAxis1 = hinge.mNormalAxis2 = axis.GetNormalizedPerpendicular();
        hinge.mLimitsMin = JPH::DegreesToRadians(joint.low);
        hinge.mLimitsMax = JPH::DegreesToRadians(joint.high);
        return hinge.Create(parent, child);
    }
    JPH::SwingTwistConstraintSettings ball;
    ball.mPosition1 = ball.mPosition2 = vector_of(joint.anchor);
    ball.mTwistAxis1 = ball.mTwistAxis2 = axis;
    ball.mPlaneAxis1 = ball.mPlaneAxis2 = axis.GetNormalizedPerpendicular();
    ball.mNormalHalfConeAngle = ball.mPlaneHalfConeAngle = JPH::DegreesToRadians(joint.cone);
    ball.mTwistMinAngle = JPH::DegreesToRadians(joint.low);
    ball.mTwistMaxAngle = JPH::DegreesToRadians(joint.high);
    return ball.Create(parent, child);
}

} // namespace

JoltWorld::JoltWorld(const kb_blueprint &blueprint, const kb_workload_setup &setup,
                     JoltTuning tuning)
    : scratch_(size_t(8192) * blueprint.dynamic_count + (16 << 20)),
      jobs_(make_jobs(setup.runtime.scheduler.workers)) {
    JPH::uint count = blueprint.dynamic_count;
    system_.Init(blueprint.body_count, 0, 16 * count + 1024, 6 * count + 1024, layers_, any_tree_,
                 any_pair_);
    system_.SetGravity(vector_of(kb_default_world_def().gravity));
    JPH::PhysicsSettings settings;
    settings.mAllowSleeping = !blueprint.stands;
    settings.mDeterministicSimulation = false; // spares it a sort
    settings.mUseLargeIslandSplitter = tuning.splits_islands;
    if (tuning.iterates_less) {
        settings.mNumVelocitySteps = 4;
        settings.mNumPositionSteps = 1;
    }
    system_.SetPhysicsSettings(settings);
    add_bodies(blueprint, tuning.rounds_corners ? JPH::cDefaultConvexRadius : 0.0F);
    add_joints(blueprint);
    system_.OptimizeBroadPhase();
}

// Bodies of one shape and size share it, and all are added in one batch.
void JoltWorld::add_bodies(const kb_blueprint &blueprint, float rounding) {
    using Key = std::tuple<kb_shape, const kb_geometry *, float, float, float, float, float>;
    std::map<Key, JPH::ShapeRefC> shapes;
    JPH::BodyInterface &interface = system_.GetBodyInterfaceNoLock();
    std::vector<JPH::BodyID> ids;
    for (uint32_t i = 0; i < blueprint.body_count; i++) {
        const kb_body_def &def = blueprint.bodies[i];
        kb_vec3 half = def.half_extents;
        JPH::ShapeRefC &shape =
            shapes[{def.shape, def.geometry, def.radius, def.half_height, half.x, half.y, half.z}];
        if (shape == nullptr)
            shape = make_shape(def, rounding, blueprint.is_clockwise);
        JPH::BodyCreationSettings settings = settings_of(def, shape);
        settings.mAllowSleeping = !blueprint.stands;
        bodies_.push_back(interface.CreateBody(settings));
        ids.push_back(bodies_.back()->GetID());
    }
    auto *added = interface.AddBodiesPrepare(ids.data(), int(ids.size()));
    interface.AddBodiesFinalize(ids.data(), int(ids.size()), added, JPH::EActivation::Activate);
}

// As Jolt's own Ragdoll class does, this gives each ragdoll a collision group, turns off contacts
// between parent and child, and gives the joints near the pelvis the highest priority.
void JoltWorld::add_joints(const kb_blueprint &blueprint) {
    JPH::Ref<JPH::GroupFilterTable> filter = new JPH::GroupFilterTable(KB_RAGDOLL_BODIES);
    std::vector<uint32_t> depths(blueprint.dynamic_count);
    for (uint32_t i = 0; i < blueprint.joint_count; i++) {
        const kb_joint_def &joint = blueprint.joints[i];
        uint32_t child = joint.body.index, parent = joint.other.index;
        for (uint32_t index : {child, parent})
            body(index).SetCollisionGroup(
                {filter, index / KB_RAGDOLL_BODIES, index % KB_RAGDOLL_BODIES});
        filter->DisableCollision(child % KB_RAGDOLL_BODIES, parent % KB_RAGDOLL_BODIES);
        JPH::Constraint *constraint = make_joint(joint, body(parent), body(child));
        depths[child] = depths[parent] + 1;
        constraint->SetConstraintPriority(KB_RAGDOLL_BODIES - depths[child]);
        system_.AddConstraint(constraint);
    }
}

void JoltWorld::step() {
    dropped_ |= system_.Update(dt_, 1, &scratch_, jobs_.get()) != JPH::EPhysicsUpdateError::None;
}

void JoltWorld::save() {
    system_.SaveState(saved_);
}

void JoltWorld::restore() {
    saved_.Rewind();
    if (!system_.RestoreState(saved_))
        throw std::runtime_error("Jolt cannot restore its state");
}

std::vector<kb_pose> JoltWorld::poses() const {
    std::vector<kb_pose> poses;
    for (const JPH::Body *each : bodies_) {
        JPH::Quat q = each->GetRotation();
        poses.push_back({point_of(each->GetPosition()), {q.GetX(), q.GetY(), q.GetZ(), q.GetW()}});
    }
    return poses;
}

} // namespace peers
