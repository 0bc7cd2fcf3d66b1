#include "programs/peers/embree_scene.hpp"

#include "programs/peers/peers.hpp"

#include <algorithm>

namespace peers {
namespace {

using Float4 = EmbreeScene::Float4;
using Shape = EmbreeScene::Shape;

Float4 to_local(const Shape &shape, kb_vec3 v) {
    return shape.to_local[0] * v.x + shape.to_local[1] * v.y + shape.to_local[2] * v.z;
}

kb_vec3 axis_of(const Shape &shape, int axis) {
    return kb_v3(shape.to_local[0][axis], shape.to_local[1][axis], shape.to_local[2][axis]);
}

void bound_shape(const RTCBoundsFunctionArguments *arguments) {
    const Shape &shape = static_cast<const Shape *>(arguments->geometryUserPtr)[arguments->primID];
    kb_vec3 reach = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        reach = kb_add_scaled(reach, kb_abs(axis_of(shape, axis)), shape.half_extents[axis]);
    kb_vec3 low = kb_sub(shape.centre, reach), high = kb_add(shape.centre, reach);
    *arguments->bounds_o = {low.x, low.y, low.z, 0, high.x, high.y, high.z, 0};
}

struct Crossing {
    float distance; // negative for a miss
    kb_vec3 normal;
};

// In both tests `origin` is relative to the centre.
inline Crossing enter_box(const Shape &box, kb_vec3 origin, kb_vec3 direction) {
    Float4 inverse = 1 / (to_local(box, direction) + Float4{0, 0, 0, 1});
    Float4 start = to_local(box, origin);
    Float4 a = (-box.half_extents - start) * inverse, b = (box.half_extents - start) * inverse;
    Float4 near = a < b ? a : b, far = a < b ? b : a;
    float distance = std::max({near[0], near[1], near[2]});
    if (!(distance <= std::min({far[0], far[1], far[2]})))
        return {-1, {}};
    return {distance, axis_of(box, int(distance != near[0]) << int(distance != near[1]))};
}

inline Crossing enter_sphere(const Shape &sphere, kb_vec3 origin, kb_vec3 direction) {
    float closest = -kb_dot(origin, direction);
    kb_vec3 offset = kb_add_scaled(origin, direction, closest);
    float squared = sphere.half_extents[0] * sphere.half_extents[0] - kb_dot(offset, offset);
    if (squared < 0)
        return {-1, {}};
    float distance = closest - std::sqrt(squared);
    return {distance, kb_add_scaled(origin, direction, distance)};
}

// Calls `hit(lane, crossing)` for each ray of the packet that enters the shape within its range.
template <class Arguments, class Hit>
inline void test_rays(const Arguments &arguments, RTCRayN *rays, unsigned width, Hit hit) {
    const Shape &shape = static_cast<const Shape *>(arguments.geometryUserPtr)[arguments.primID];
    for (unsigned lane = 0; lane < width; lane++) {
        if (!arguments.valid[lane])
            continue;
        kb_vec3 origin = {RTCRayN_org_x(rays, width, lane), RTCRayN_org_y(rays, width, lane),
                          RTCRayN_org_z(rays, width, lane)};
        kb_vec3 direction = {RTCRayN_dir_x(rays, width, lane), RTCRayN_dir_y(rays, width, lane),
                             RTCRayN_dir_z(rays, width, lane)};
        origin = kb_sub(origin, shape.centre);
        Crossing crossing = shape.is_box ? enter_box(shape, origin, direction)
                                         : enter_sphere(shape, origin, direction);
        if (crossing.distance >= RTCRayN_tnear(rays, width, lane) &&
            crossing.distance < RTCRayN_tfar(rays, width, lane))
            hit(lane, crossing);
    }
}

inline void intersect_rays(const RTCIntersectFunctionNArguments &arguments, unsigned width) {
    RTCRayN *rays = RTCRayHitN_RayN(arguments.rayhit, width);
    RTCHitN *hits = RTCRayHitN_HitN(arguments.rayhit, width);
    test_rays(arguments, rays, width, [&](unsigned lane, Crossing crossing) {
        RTCRayN_tfar(rays, width, lane) = crossing.distance;
        RTCHitN_Ng_x(hits, width, lane) = crossing.normal.x;
        RTCHitN_Ng_y(hits, width, lane) = crossing.normal.y;
        RTCHitN_Ng_z(hits, width, lane) = crossing.normal.z;
        RTCHitN_geomID(hits, width, lane) = arguments.geomID;
        RTCHitN_primID(hits, width, lane) = arguments.primID;
    });
}

// The single ray gets a copy of its own, with constant offsets and no loop.
__attribute__((flatten)) void intersect_shape(const RTCIntersectFunctionNArguments *arguments) {
    if (arguments->N == 1)
        intersect_rays(*arguments, 1);
    else
        intersect_rays(*arguments, arguments->N);
}

__attribute__((flatten)) void occlude_shape(const RTCOccludedFunctionNArguments *arguments) {
    test_rays(*arguments, arguments->ray, arguments->N, [&](unsigned lane, Crossing) {
        RTCRayN_tfar(arguments->ray, arguments->N, lane) = -INFINITY;
    });
}

// Left alone, Embree avoids 512-bit instructions on some CPUs that have them.
RTCDevice open_device(kb_isa isa, uint32_t threads) {
    std::string settings = "frequency_level=simd512,threads=" + std::to_string(threads);
    if (isa == KB_ISA_SCALAR)
        settings += ",max_isa=sse2";
    else if (isa == KB_ISA_SSE4)
        settings += ",max_isa=sse4.2";
    else if (isa == KB_ISA_AVX2)
        settings += ",max_isa=avx2";
    RTCDevice device = rtcNewDevice(settings.c_str());
    if (!device)
        throw std::runtime_error("Embree cannot start");
    return device;
}

bool same_point(kb_vec3 a, kb_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

} // namespace

// The packet widths that Embree runs natively show which ISA it has chosen.
Build embree_build(const kb_workload_setup &setup) {
    kb_isa ours = kb_isa_meant(setup.runtime.isa), isa = KB_ISA_SSE4;
    Owned<RTCDeviceTy> device(open_device(ours, 1), rtcReleaseDevice);
    if (kb_isa_usable(KB_ISA_NEON) && !kb_isa_usable(KB_ISA_SSE4))
        isa = KB_ISA_NEON;
    else if (rtcGetDeviceProperty(device.get(), RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED))
        isa = KB_ISA_AVX512;
    else if (rtcGetDeviceProperty(device.get(), RTC_DEVICE_PROPERTY_NATIVE_RAY8_SUPPORTED))
        isa = KB_ISA_AVX2;
    bool is_lowest = ours == KB_ISA_SCALAR && isa == KB_ISA_SSE4;
    return {isa, std::string(RTC_VERSION_STRING ", high build quality, not robust") +
                     (is_lowest ? ", held to SSE2" : "")};
}

EmbreeScene::EmbreeScene(const kb_workload_setup &setup, const kb_mesh &mesh, const kb_field &field,
                         Geometry geometry)
    : geometry_(geometry),
      device_(open_device(kb_isa_meant(setup.runtime.isa), setup.runtime.scheduler.workers),
              rtcReleaseDevice),
      scene_(nullptr, rtcReleaseScene) {
    add_mesh(mesh);
    for (uint32_t i = 0; i < field.count; i++)
        add_body(kb_field_body(&field, i));
    vertices_.push_back({}); // Embree reads each vertex as 16 bytes
    indices_.reserve(indices_.size() + 1);
    build();
}

// For quads, two triangles in a row that share an edge become one. Any other triangle becomes a
// quad whose last two corners are the same.
void EmbreeScene::add_mesh(const kb_mesh &mesh) {
    vertices_.assign(mesh.vertices, mesh.vertices + mesh.vertex_count);
    const uint32_t *end = mesh.indices + size_t(mesh.triangle_count) * 3;
    if (geometry_ != Geometry::quads) {
        indices_.assign(mesh.indices, end);
        return;
    }
    for (const uint32_t *triangle = mesh.indices; triangle < end; triangle += 3) {
        if (triangle + 3 < end && add_as_quad(triangle, triangle + 3))
            triangle += 3;
        else
            indices_.insert(indices_.end(), {triangle[0], triangle[1], triangle[2], triangle[2]});
    }
}

// False when the triangles share no edge.
bool EmbreeScene::add_as_quad(const uint32_t *first, const uint32_t *second) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            uint32_t a = first[i], b = first[(i + 1) % 3], c = first[(i + 2) % 3];
            if (same_point(vertices_[a], vertices_[second[j]]) &&
                same_point(vertices_[c], vertices_[second[(j + 1) % 3]])) {
                add_quad(a, b, c, second[(j + 2) % 3]);
                return true;
            }
        }
    return false;
}

void EmbreeScene::add_body(const kb_body_def &body) {
    bool is_box = body.shape == KB_SHAPE_BOX;
    if (geometry_ == Geometry::user_shapes || (is_box && geometry_ == Geometry::user_boxes)) {
        kb_axes axes = kb_quat_axes(body.rotation);
        kb_vec3 half = body.half_extents;
        shapes_.push_back(
            {{Float4{axes.x.x, axes.y.x, axes.z.x, 0}, Float4{axes.x.y, axes.y.y, axes.z.y, 0},
              Float4{axes.x.z, axes.y.z, axes.z.z, 0}},
             body.position,
             is_box,
             Float4{half.x, half.y, half.z, 0}});
    } else if (is_box) {
        add_box_faces(body);
    } else {
        spheres_.push_back(Float4{body.position.x, body.position.y, body.position.z, body.radius});
    }
}

// Bit i of a corner's number is its side along axis i.
void EmbreeScene::add_box_faces(const kb_body_def &box) {
    auto first = uint32_t(vertices_.size());
    kb_vec3 half = box.half_extents;
    for (int corner = 0; corner < 8; corner++) {
        kb_vec3 local = {corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y,
                         corner & 4 ? half.z : -half.z};
        vertices_.push_back(kb_add(box.position, kb_rotate(box.rotation, local)));
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t u = 1U << (axis + 1) % 3, v = 1U << (axis + 2) % 3;
        for (uint32_t base : {first, first + (1U << axis)})
            add_quad(base, base + u, base + u + v, base + v);
    }
}

// Embree splits a quad between its second and fourth corners. Both forms here split from a to c.
void EmbreeScene::add_quad(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    if (geometry_ == Geometry::quads)
        indices_.insert(indices_.end(), {b, c, d, a});
    else
        indices_.insert(indices_.end(), {a, b, c, a, c, d});
}

void EmbreeScene::attach(RTCGeometry geometry) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene_.get(), geometry);
    rtcReleaseGeometry(geometry);
}

void EmbreeScene::build() {
    scene_.reset(rtcNewScene(device_.get()));
    rtcSetSceneBuildQuality(scene_.get(), RTC_BUILD_QUALITY_HIGH);
    if (!shapes_.empty()) {
        RTCGeometry user = rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_USER);
        rtcSetGeometryUserPrimitiveCount(user, unsigned(shapes_.size()));
        rtcSetGeometryUserData(user, shapes_.data());
        rtcSetGeometryBoundsFunction(user, bound_shape, nullptr);
        rtcSetGeometryIntersectFunction(user, intersect_shape);
        rtcSetGeometryOccludedFunction(user, occlude_shape);
        attach(user);
    }
    if (!spheres_.empty()) {
        RTCGeometry points = rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_SPHERE_POINT);
        rtcSetSharedGeometryBuffer(points, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT4,
                                   spheres_.data(), 0, sizeof(Float4), spheres_.size());
        attach(points);
    }
    if (!indices_.empty()) {
        bool quads = geometry_ == Geometry::quads;
        size_t corners = quads ? 4 : 3;
        RTCGeometry faces = rtcNewGeometry(device_.get(), quads ? RTC_GEOMETRY_TYPE_QUAD
                                                                : RTC_GEOMETRY_TYPE_TRIANGLE);
        rtcSetSharedGeometryBuffer(faces, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                   vertices_.data(), 0, sizeof(kb_vec3), vertices_.size() - 1);
        rtcSetSharedGeometryBuffer(faces, RTC_BUFFER_TYPE_INDEX, 0,
                                   quads ? RTC_FORMAT_UINT4 : RTC_FORMAT_UINT3, indices_.data(), 0,
                                   corners * sizeof(uint32_t), indices_.size() / corners);
        attach(faces);
    }
    rtcCommitScene(scene_.get());
    if (RTCError error = rtcGetDeviceError(device_.get()); error != RTC_ERROR_NONE)
        throw std::runtime_error("Embree's build failed with error " + std::to_string(error));
}

} // namespace peers
