// Plain rays on Embree: each ray alone, or each 4, 8 or 16 in line as a packet. Embree reads the
// same columns as we do, and writes the same kinds of output. Its normals keep their length and
// side, which saves it some work.
#include "programs/peers/embree_tracer.hpp"
#include "programs/peers/peers.hpp"

#include <algorithm>

namespace peers {
namespace {

constexpr uint32_t rays_per_job = 128;

template <int width>
class Rays final : public Engine {
  public:
    Rays(RayProblem &problem, std::shared_ptr<EmbreeScene> scene, bool coherent)
        : problem_(problem), scene_(std::move(scene)), coherent_(coherent),
          distances_(problem.room), primitives_(problem.room) {
        for (std::vector<float> &column : normals_)
            column.resize(problem.room);
    }

    bool build() override {
        scene_->build();
        return true;
    }

    void prepare(uint32_t part) override {
        problem_.select(part);
        std::fill(distances_.begin(), distances_.end(), 0);
    }

    // The rays are padded to a multiple of every width.
    void run(uint32_t /*part*/) override {
        spread(problem_.setup, (problem_.rays.count + width - 1) / width, rays_per_job / width,
               [this](uint32_t begin, uint32_t end, uint32_t) {
                   if (problem_.kind == KB_RAYS_BETWEEN_POINTS)
                       find_any_hits(begin * width, end * width);
                   else
                       find_closest_hits(begin * width, end * width);
               });
    }

    uint64_t count(uint32_t /*part*/) override {
        return problem_.rays.count;
    }

    std::string check(uint32_t /*part*/) override {
        return problem_.check(distances_);
    }

  private:
    struct Packet {
        Packet() {
            std::fill_n(valid, width, -1);
            std::fill_n(rays.ray.mask, width, ~0U);
        }

        void load(const kb_mesh_rays &columns, uint32_t first) {
            std::copy_n(columns.origin[0] + first, width, rays.ray.org_x);
            std::copy_n(columns.origin[1] + first, width, rays.ray.org_y);
            std::copy_n(columns.origin[2] + first, width, rays.ray.org_z);
            std::copy_n(columns.direction[0] + first, width, rays.ray.dir_x);
            std::copy_n(columns.direction[1] + first, width, rays.ray.dir_y);
            std::copy_n(columns.direction[2] + first, width, rays.ray.dir_z);
            std::copy_n(columns.range + first, width, rays.ray.tfar);
        }

        alignas(64) RTCRayHitNt<width> rays{};
        alignas(64) int valid[width] = {};
    };

    void find_closest_hits(uint32_t begin, uint32_t end) {
        Tracer tracer(scene_->handle(), coherent_);
        Packet packet;
        auto &[ray, hit] = packet.rays;
        for (uint32_t first = begin; first < end; first += width) {
            packet.load(problem_.rays, first);
            std::fill_n(hit.geomID, width, RTC_INVALID_GEOMETRY_ID);
            tracer.intersect(width, packet.valid, &packet.rays);
            for (int lane = 0; lane < width; lane++)
                distances_[first + lane] =
                    hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID ? INFINITY : ray.tfar[lane];
            std::copy_n(hit.Ng_x, width, &normals_[0][first]);
            std::copy_n(hit.Ng_y, width, &normals_[1][first]);
            std::copy_n(hit.Ng_z, width, &normals_[2][first]);
            std::copy_n(hit.primID, width, &primitives_[first]);
        }
    }

    // Embree marks a blocked ray by a negative range.
    void find_any_hits(uint32_t begin, uint32_t end) {
        Tracer tracer(scene_->handle(), coherent_);
        Packet packet;
        for (uint32_t first = begin; first < end; first += width) {
            packet.load(problem_.rays, first);
            tracer.occlude(width, packet.valid, &packet.rays.ray);
            for (int lane = 0; lane < width; lane++)
                distances_[first + lane] = packet.rays.ray.tfar[lane] < 0 ? 0 : INFINITY;
        }
    }

    RayProblem &problem_;
    std::shared_ptr<EmbreeScene> scene_;
    bool coherent_;
    std::vector<float> distances_, normals_[3];
    std::vector<uint32_t> primitives_;
};

Modes modes_of(RayProblem &problem, bool single_rays, bool packets) {
    Modes modes;
    for (Geometry geometry : {Geometry::triangles, Geometry::quads}) {
        auto scene =
            std::make_shared<EmbreeScene>(problem.setup, problem.mesh, kb_field{}, geometry);
        std::string name = geometry == Geometry::quads ? "quads, " : "triangles, ";
        auto given = std::ref(problem);
        auto add_packets = [&](const char *suffix, bool coherent) {
            modes.push_back(mode<Rays<4>>(name + "4 rays" + suffix, given, scene, coherent));
            modes.push_back(mode<Rays<8>>(name + "8 rays" + suffix, given, scene, coherent));
            modes.push_back(mode<Rays<16>>(name + "16 rays" + suffix, given, scene, coherent));
        };
        if (single_rays)
            modes.push_back(mode<Rays<1>>(name + "1 ray", given, scene, false));
        if (packets)
            add_packets("", false);
        if (packets && (problem.kind == KB_RAYS_FROM_CAMERAS || problem.setup.capture))
            add_packets(", coherent", true);
    }
    return modes;
}

} // namespace

Modes embree_rays(RayProblem &problem) {
    return modes_of(problem, true, true);
}

Modes embree_single_rays(RayProblem &problem) {
    return modes_of(problem, true, false);
}

Modes embree_packets(RayProblem &problem) {
    return modes_of(problem, false, true);
}

} // namespace peers
