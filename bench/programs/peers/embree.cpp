// Beams on Embree. A block of paths advances a segment at a time, so that packets stay full as
// paths end. Two savings that our kernels could make are made here too: a ray reaches no further
// than its beam's nearest hit so far, and a ring start behind the face just left needs no
// visibility ray.
#include "programs/peers/embree_tracer.hpp"
#include "programs/peers/peers.hpp"

#include <algorithm>

namespace peers {
namespace {

constexpr uint32_t block_paths = 64;
constexpr float surface_epsilon = 2e-4F; // keeps a reflected ray off the face that it leaves
constexpr float tie_margin = 1e-5F;      // by which a later ray must be nearer to win

// The state of a path that is being traced.
struct Walker {
    Path *path;
    kb_vec3 origin, direction;
    kb_vec3 face; // the unit normal just left, toward the beam; zero on the first segment
    float range;
    kb_vec3 right, up;
    uint64_t visible; // a bit for each ring ray
    bool has_hit;
    float nearest;
    kb_vec3 hit_start, hit_normal;
};

template <int width>
class Packet {
  public:
    // True when the packet is then full. `tag` comes back as the ray's id.
    bool add(kb_vec3 origin, kb_vec3 direction, float t_min, float reach, uint32_t tag) {
        auto &ray = rays.ray;
        ray.org_x[count] = origin.x;
        ray.org_y[count] = origin.y;
        ray.org_z[count] = origin.z;
        ray.dir_x[count] = direction.x;
        ray.dir_y[count] = direction.y;
        ray.dir_z[count] = direction.z;
        ray.tnear[count] = t_min;
        ray.tfar[count] = reach;
        ray.mask[count] = ~0U;
        ray.id[count] = tag;
        rays.hit.geomID[count] = RTC_INVALID_GEOMETRY_ID;
        return ++count == width;
    }

    const int *valid() {
        for (int lane = 0; lane < width; lane++)
            lanes[lane] = lane < count ? -1 : 0;
        return lanes;
    }

    alignas(64) RTCRayHitNt<width> rays{};
    alignas(64) int lanes[width] = {};
    int count = 0;
};

kb_vec3 unit(kb_vec3 v) {
    return kb_scale(v, 1 / kb_length(v));
}

// What a workload's beams have in common, with the trigonometry done once.
struct Rules {
    explicit Rules(const BeamProblem &problem)
        : beam(problem.beams[0]), t_min(surface_epsilon * problem.scale) {
        uint32_t members = problem.members;
        for (uint32_t i = 0; i + 1 < beam.rays; i++)
            ring.push_back(turn(360.0F * float(i) / float(beam.rays - 1)));
        for (uint32_t i = 0; i < members; i++)
            fan.push_back(turn((float(i + 1) / float(members + 1) - 0.5F) * beam.spread));
    }

    struct Turn {
        float cosine, sine;
    };

    static Turn turn(float degrees) {
        return {kb_cos_degrees(degrees), kb_sin_degrees(degrees)};
    }

    kb_beam beam;
    float t_min; // of a ray that may start on a surface
    std::vector<Turn> ring, fan;
};

template <int width>
class Block {
  public:
    // With `coherent`, each thick beam's parallel rays have a packet to themselves.
    Block(RTCScene scene, const Rules &rules, bool coherent)
        : tracer_(scene, coherent), visibility_(scene, false), rules_(rules), coherent_(coherent) {}

    void cast(const kb_beam *beams, Path *paths, uint32_t begin, uint32_t end) {
        auto members = uint32_t(rules_.fan.size());
        for (uint32_t i = begin; i < end; i++)
            start(beams[i / members], rules_.fan[i % members], paths[i]);
        while (live_ > 0) {
            if (!rules_.ring.empty())
                find_visible_starts();
            find_nearest_hits();
            reflect();
        }
    }

  private:
    void start(const kb_beam &beam, Rules::Turn turn, Path &path) {
        kb_vec3 d = beam.direction;
        Walker &walker = walkers_[live_++];
        walker.path = &path;
        walker.origin = beam.origin;
        walker.direction = {d.x * turn.cosine + d.z * turn.sine, d.y,
                            d.z * turn.cosine - d.x * turn.sine};
        walker.face = {0, 0, 0};
        walker.range = beam.range;
        walker.visible = 0;
        path.hits = path.rays = 0;
    }

    kb_vec3 toward_ring(const Walker &walker, uint32_t ray) const {
        Rules::Turn turn = rules_.ring[ray];
        return kb_add_scaled(kb_scale(walker.right, turn.cosine), walker.up, turn.sine);
    }

    void find_visible_starts() {
        for (uint32_t i = 0; i < live_; i++) {
            Walker &walker = walkers_[i];
            kb_vec3 right = kb_cross(kb_v3(0, 1, 0), walker.direction);
            walker.right = kb_dot(right, right) > 0 ? unit(right) : kb_v3(1, 0, 0);
            walker.up = kb_cross(walker.direction, walker.right);
            walker.visible = 0;
            for (uint32_t ray = 0; ray < rules_.ring.size(); ray++) {
                kb_vec3 toward = toward_ring(walker, ray);
                if (kb_dot(toward, walker.face) > -tie_margin &&
                    packet_.add(walker.origin, toward, rules_.t_min, rules_.beam.radius,
                                i * KB_MAX_RAYS + ray))
                    trace_visibility();
            }
        }
        trace_visibility();
    }

    void trace_visibility() {
        if (packet_.count == 0)
            return;
        auto &ray = packet_.rays.ray;
        visibility_.occlude(width, packet_.valid(), &ray);
        for (int lane = 0; lane < packet_.count; lane++)
            walkers_[ray.id[lane] / KB_MAX_RAYS].visible |= uint64_t(ray.tfar[lane] >= 0)
                                                            << ray.id[lane] % KB_MAX_RAYS;
        packet_.count = 0;
    }

    void find_nearest_hits() {
        for (uint32_t i = 0; i < live_; i++) {
            Walker &walker = walkers_[i];
            walker.has_hit = false;
            walker.nearest = walker.range;
            add_ray(i, walker.origin);
            for (uint64_t left = walker.visible; left != 0; left &= left - 1) {
                kb_vec3 toward = toward_ring(walker, uint32_t(__builtin_ctzll(left)));
                add_ray(i, kb_add_scaled(walker.origin, toward, rules_.beam.radius));
            }
            if (coherent_)
                trace_rays();
        }
        trace_rays();
    }

    void add_ray(uint32_t owner, kb_vec3 origin) {
        Walker &walker = walkers_[owner];
        walker.path->rays++;
        float t_min = walker.path->hits > 0 ? rules_.t_min : 0;
        if (packet_.add(origin, walker.direction, t_min, walker.nearest, owner))
            trace_rays();
    }

    void trace_rays() {
        if (packet_.count == 0)
            return;
        tracer_.intersect(width, packet_.valid(), &packet_.rays);
        const auto &[ray, hit] = packet_.rays;
        for (int lane = 0; lane < packet_.count; lane++) {
            Walker &walker = walkers_[ray.id[lane]];
            if (hit.geomID[lane] == RTC_INVALID_GEOMETRY_ID ||
                (walker.has_hit && ray.tfar[lane] > walker.nearest - tie_margin))
                continue;
            walker.has_hit = true;
            walker.nearest = ray.tfar[lane];
            walker.hit_start = {ray.org_x[lane], ray.org_y[lane], ray.org_z[lane]};
            walker.hit_normal = {hit.Ng_x[lane], hit.Ng_y[lane], hit.Ng_z[lane]};
        }
        packet_.count = 0;
    }

    void reflect() {
        for (uint32_t i = live_; i-- > 0;) {
            Walker &walker = walkers_[i];
            Path &path = *walker.path;
            if (walker.has_hit) {
                walker.origin = kb_add_scaled(walker.hit_start, walker.direction, walker.nearest);
                path.points[path.hits++] = walker.origin;
            }
            if (!walker.has_hit || path.hits > rules_.beam.reflections) {
                walker = walkers_[--live_];
                continue;
            }
            kb_vec3 normal = unit(walker.hit_normal);
            float along = kb_dot(walker.direction, normal);
            walker.direction = kb_add_scaled(walker.direction, normal, -2 * along);
            walker.face = kb_scale(normal, -std::copysign(1.0F, along));
            walker.range -= walker.nearest;
        }
    }

    Packet<width> packet_;
    Tracer tracer_, visibility_;
    const Rules &rules_;
    bool coherent_;
    uint32_t live_ = 0;
    Walker walkers_[block_paths];
};

template <int width>
class Beams final : public Engine {
  public:
    Beams(const BeamProblem &problem, std::shared_ptr<EmbreeScene> scene, bool coherent)
        : problem_(problem), scene_(std::move(scene)), coherent_(coherent), rules_(problem),
          paths_(problem.beams.size() * problem.members) {}

    bool build() override {
        scene_->build();
        return true;
    }

    void run(uint32_t /*part*/) override {
        spread(problem_.setup, uint32_t(paths_.size()), block_paths,
               [this](uint32_t begin, uint32_t end, uint32_t) {
                   Block<width> block(scene_->handle(), rules_, coherent_);
                   for (; begin < end; begin += block_paths)
                       block.cast(problem_.beams.data(), paths_.data(), begin,
                                  std::min(begin + block_paths, end));
               });
    }

    uint64_t count(uint32_t /*part*/) override {
        uint64_t rays = 0;
        for (const Path &path : paths_)
            rays += path.rays;
        return rays;
    }

    std::string check(uint32_t /*part*/) override {
        return problem_.check(paths_);
    }

  private:
    const BeamProblem &problem_;
    std::shared_ptr<EmbreeScene> scene_;
    bool coherent_;
    Rules rules_;
    std::vector<Path> paths_;
};

} // namespace

Modes embree_beams(BeamProblem &problem) {
    Modes modes;
    auto add = [&](Geometry geometry, const char *description) {
        auto scene =
            std::make_shared<EmbreeScene>(problem.setup, problem.mesh, problem.field, geometry);
        std::string name = std::string(description) + ", ";
        auto given = std::cref(problem);
        modes.push_back(mode<Beams<1>>(name + "1 ray", given, scene, false));
        modes.push_back(mode<Beams<4>>(name + "4 rays", given, scene, false));
        modes.push_back(mode<Beams<8>>(name + "8 rays", given, scene, false));
        modes.push_back(mode<Beams<16>>(name + "16 rays", given, scene, false));
        if (problem.beams[0].rays > 1)
            modes.push_back(mode<Beams<8>>(name + "coherent", given, scene, true));
    };
    if (problem.field.count > 0) {
        add(Geometry::user_shapes, "user shapes");
        add(Geometry::user_boxes, "user boxes");
    }
    add(Geometry::quads, "quads");
    add(Geometry::triangles, "triangles");
    return modes;
}

} // namespace peers
