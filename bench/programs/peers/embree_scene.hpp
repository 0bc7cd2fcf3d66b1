// A mesh and a field as an Embree scene, for Embree 3 or 4.
#pragma once

#include "programs/peers/problems.hpp"

#if KB_EMBREE_MAJOR >= 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

namespace peers {

// How a field's bodies, or a level's faces, are given to Embree. In all but the first, spheres are
// its own.
enum class Geometry {
    user_shapes,
    user_boxes,
    quads,
    triangles
};

class EmbreeScene {
  public:
    using Float4 = float __attribute__((vector_size(16)));

    struct alignas(16) Shape {
        Float4 to_local[3]; // the columns of the inverse rotation
        kb_vec3 centre;
        bool is_box;
        Float4 half_extents;
    };

    // Either may be empty. Embree uses no wider ISA than the setup's.
    EmbreeScene(const kb_workload_setup &setup, const kb_mesh &mesh, const kb_field &field,
                Geometry geometry);

    // Only Embree's own work: the arrays that it reads are filled beforehand.
    void build();

    RTCScene handle() const {
        return scene_.get();
    }

  private:
    void add_mesh(const kb_mesh &mesh);
    bool add_as_quad(const uint32_t *first, const uint32_t *second);
    void add_body(const kb_body_def &body);
    void add_box_faces(const kb_body_def &box);
    void add_quad(uint32_t a, uint32_t b, uint32_t c, uint32_t d);
    void attach(RTCGeometry geometry);

    Geometry geometry_;
    std::vector<Shape> shapes_;
    std::vector<Float4> spheres_;
    std::vector<kb_vec3> vertices_;
    std::vector<uint32_t> indices_;
    Owned<RTCDeviceTy> device_;
    Owned<RTCSceneTy> scene_;
};

} // namespace peers
