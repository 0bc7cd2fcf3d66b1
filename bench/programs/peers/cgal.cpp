// CGAL's box_self_intersection_d: sweep-and-prune inside a streamed segment tree. Like our search,
// it starts afresh in every frame and keeps nothing.
#include "programs/peers/peers.hpp"

#include <CGAL/box_intersection_d.h>
#include <CGAL/version.h>

namespace peers {
namespace {

// CGAL's concept of a box.
struct Aabb {
    using NT = float;
    using ID = uint32_t;

    static constexpr int dimension() {
        return 3;
    }
    ID id() const {
        return body;
    }
    NT min_coord(int axis) const {
        return low[axis];
    }
    NT max_coord(int axis) const {
        return high[axis];
    }

    float low[3], high[3];
    uint32_t body;
};

// Below `cutoff` boxes, CGAL stops dividing and sweeps.
void find_pairs(std::vector<Aabb> &aabbs, std::ptrdiff_t cutoff, std::vector<kb_pair> &pairs) {
    CGAL::box_self_intersection_d(
        aabbs.begin(), aabbs.end(),
        [&pairs](const Aabb &a, const Aabb &b) {
            pairs.push_back({a.body, b.body});
        },
        cutoff);
}

class Pairs final : public Engine {
  public:
    Pairs(PairProblem &problem, std::ptrdiff_t cutoff)
        : problem_(problem), cutoff_(cutoff), aabbs_(problem.field.count), finds_(1) {}

    void prepare(uint32_t frame) override {
        kb_move_field(&problem_.field, frame);
        finds_[0].pairs.clear();
    }

    void run(uint32_t /*frame*/) override {
        for (uint32_t i = 0; i < aabbs_.size(); i++)
            aabbs_[i] = aabb_of(i);
        find_pairs(aabbs_, cutoff_, finds_[0].pairs);
    }

    uint64_t count(uint32_t /*frame*/) override {
        return aabbs_.size();
    }

    std::string check(uint32_t /*frame*/) override {
        return problem_.check(finds_);
    }

  private:
    // A sphere has no rotation and equal half extents, so this serves both shapes with no branch.
    Aabb aabb_of(uint32_t i) const {
        const kb_field &field = problem_.field;
        float *const *rotation = field.rotation;
        kb_axes axes =
            kb_quat_axes({rotation[0][i], rotation[1][i], rotation[2][i], rotation[3][i]});
        kb_vec3 reach = kb_to_world({kb_abs(axes.x), kb_abs(axes.y), kb_abs(axes.z)},
                                    {field.size[0][i], field.size[1][i], field.size[2][i]});
        kb_vec3 centre = {field.position[0][i], field.position[1][i], field.position[2][i]};
        kb_vec3 low = kb_sub(centre, reach), high = kb_add(centre, reach);
        return {{low.x, low.y, low.z}, {high.x, high.y, high.z}, i};
    }

    PairProblem &problem_;
    std::ptrdiff_t cutoff_;
    std::vector<Aabb> aabbs_;
    std::vector<Finds> finds_;
};

// The search reorders its boxes, so they are copied for it, outside the rate.
class CapturedPairs final : public Engine {
  public:
    CapturedPairs(CapturedProblem &problem, std::ptrdiff_t cutoff)
        : problem_(problem), cutoff_(cutoff), finds_(1) {}

    void prepare(uint32_t frame) override {
        const kb_boxes &boxes = problem_.capture.frames[frame].boxes;
        aabbs_.resize(boxes.count);
        for (uint32_t i = 0; i < boxes.count; i++) {
            auto [low, high] = corners_of(boxes, i);
            aabbs_[i] = {{low.x, low.y, low.z}, {high.x, high.y, high.z}, i};
        }
        finds_[0].pairs.clear();
    }

    void run(uint32_t /*frame*/) override {
        find_pairs(aabbs_, cutoff_, finds_[0].pairs);
    }

    uint64_t count(uint32_t /*frame*/) override {
        return aabbs_.size();
    }

    std::string check(uint32_t frame) override {
        return problem_.check(frame, finds_, true);
    }

  private:
    CapturedProblem &problem_;
    std::ptrdiff_t cutoff_;
    std::vector<Aabb> aabbs_;
    std::vector<Finds> finds_;
};

template <class Kind, class Problem>
Modes modes_of(Problem &problem) {
    Modes modes;
    for (std::ptrdiff_t cutoff : {100, 300, 1000, 3000, 10000})
        modes.push_back(mode<Kind>("cutoff " + std::to_string(cutoff), std::ref(problem), cutoff));
    return modes;
}

} // namespace

Build cgal_build(const kb_workload_setup & /*setup*/) {
    return {KB_ISA_BEST, CGAL_VERSION_STR ", single precision, -O3 -march=native"};
}

Modes cgal_pairs(PairProblem &problem) {
    return modes_of<Pairs>(problem);
}

Modes cgal_captured(CapturedProblem &problem) {
    return modes_of<CapturedPairs>(problem);
}

} // namespace peers
