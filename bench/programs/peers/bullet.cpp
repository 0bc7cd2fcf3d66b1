// Bullet's dynamic BVH: through its broadphase for pairs, and bare for queries.
#include "programs/peers/peers.hpp"

#include <BulletCollision/BroadphaseCollision/btDbvtBroadphase.h>
#include <LinearMath/btAabbUtil2.h>

namespace peers {
namespace {

btVector3 vector_of(kb_vec3 v) {
    return {v.x, v.y, v.z};
}

struct Body {
    explicit Body(uint32_t body_index, const kb_body_def &def)
        : transform(btQuaternion(def.rotation.x, def.rotation.y, def.rotation.z, def.rotation.w),
                    vector_of(def.position)),
          half_extents(vector_of(def.half_extents)), index(body_index) {}

    // A sphere has no rotation and equal half extents, so this serves both shapes with no branch.
    btDbvtVolume bounds() const {
        btVector3 low, high;
        btTransformAabb(half_extents, 0, transform, low, high);
        return btDbvtVolume::FromMM(low, high);
    }

    btTransform transform;
    btVector3 half_extents;
    uint32_t index;
    btBroadphaseProxy *proxy = nullptr;
};

std::vector<Body> bodies_of(const kb_field &field) {
    std::vector<Body> bodies;
    bodies.reserve(field.count);
    for (uint32_t i = 0; i < field.count; i++)
        bodies.emplace_back(i, kb_field_body(&field, i));
    return bodies;
}

uint32_t index_of(const void *body) {
    return static_cast<const Body *>(body)->index;
}

class Pairs final : public Engine {
  public:
    Pairs(PairProblem &problem, bool deferred)
        : problem_(problem), bodies_(bodies_of(problem.field)) {
        broadphase_.m_deferedcollide = true;
        for (Body &body : bodies_) {
            btDbvtVolume bounds = body.bounds();
            body.proxy = broadphase_.createProxy(bounds.Mins(), bounds.Maxs(), BOX_SHAPE_PROXYTYPE,
                                                 &body, 1, 1, nullptr);
        }
        broadphase_.optimize();
        broadphase_.calculateOverlappingPairs(nullptr);
        broadphase_.m_deferedcollide = deferred;
    }

    // destroyProxy would search the whole pair list for each body.
    ~Pairs() override {
        for (Body &body : bodies_)
            btAlignedFree(body.proxy);
    }

    void prepare(uint32_t frame) override {
        kb_move_field(&problem_.field, frame);
    }

    void run(uint32_t /*frame*/) override {
        float *const *position = problem_.field.position;
        for (Body &body : bodies_) {
            uint32_t i = body.index;
            body.transform.setOrigin({position[0][i], position[1][i], position[2][i]});
            btDbvtVolume bounds = body.bounds();
            broadphase_.setAabb(body.proxy, bounds.Mins(), bounds.Maxs(), nullptr);
        }
        broadphase_.calculateOverlappingPairs(nullptr);
    }

    uint64_t count(uint32_t /*frame*/) override {
        return bodies_.size();
    }

    std::string check(uint32_t /*frame*/) override {
        std::vector<Finds> finds(1);
        const auto &pairs = broadphase_.getOverlappingPairCache()->getOverlappingPairArray();
        for (int i = 0; i < pairs.size(); i++)
            finds[0].pairs.push_back({index_of(pairs[i].m_pProxy0->m_clientObject),
                                      index_of(pairs[i].m_pProxy1->m_clientObject)});
        return problem_.check(finds);
    }

  private:
    PairProblem &problem_;
    std::vector<Body> bodies_;
    btDbvtBroadphase broadphase_;
};

class Queries final : public QueryEngine {
  public:
    Queries(const QueryProblem &problem, int bottom_up_leaves)
        : QueryEngine(problem), bottom_up_leaves_(bottom_up_leaves),
          bodies_(bodies_of(problem.field)) {
        build();
    }

    bool build() override {
        tree_.clear();
        for (Body &body : bodies_)
            tree_.insert(body.bounds(), &body);
        tree_.optimizeTopDown(bottom_up_leaves_);
        return true;
    }

  private:
    struct Collector final : btDbvt::ICollide {
        Collector(Finds &into, const Body *first) : finds(into), bodies(first) {}
        using btDbvt::ICollide::Process;
        void Process(const btDbvtNode *leaf) override {
            finds.pairs.push_back(
                {query, uint32_t(static_cast<const Body *>(leaf->data) - bodies)});
        }
        Finds &finds;
        const Body *bodies;
        uint32_t query = 0;
    };

    void ask(uint32_t begin, uint32_t end, Finds &finds) override {
        Collector collector(finds, bodies_.data());
        btNodeStack stack;
        for (collector.query = begin; collector.query < end; collector.query++) {
            const kb_query &query = problem_.queries[collector.query];
            btDbvtVolume bounds = btDbvtVolume::FromCR(vector_of(query.position), query.radius);
            tree_.collideTVNoStackAlloc(tree_.m_root, bounds, stack, collector);
        }
    }

    int bottom_up_leaves_;
    std::vector<Body> bodies_;
    btDbvt tree_;
};

} // namespace

Build bullet_build(const kb_workload_setup & /*setup*/) {
    return {KB_ISA_BEST, std::to_string(BT_BULLET_VERSION / 100) + "." +
                             std::to_string(BT_BULLET_VERSION % 100) + ", single precision"};
}

Modes bullet_pairs(PairProblem &problem) {
    return {mode<Pairs>("deferred collide", std::ref(problem), true),
            mode<Pairs>("immediate collide", std::ref(problem), false)};
}

Modes bullet_queries(QueryProblem &problem) {
    return {mode<Queries>("top down to 128 leaves", std::cref(problem), 128),
            mode<Queries>("top down to 16 leaves", std::cref(problem), 16)};
}

} // namespace peers
