// Bullet's dynamic BVH on a capture: through its broadphase for pairs, and bare for queries.
#include "programs/peers/peers.hpp"

#include <BulletCollision/BroadphaseCollision/btDbvtBroadphase.h>

namespace peers {
namespace {

btDbvtVolume volume_of(Corners box) {
    return btDbvtVolume::FromMM({box.low.x, box.low.y, box.low.z},
                                {box.high.x, box.high.y, box.high.z});
}

class Pairs final : public TreeEngine {
  public:
    Pairs(CapturedProblem &problem, bool deferred)
        : TreeEngine(problem, false), deferred_(deferred), proxies_(problem.slot_count) {}

    ~Pairs() override {
        free_proxies();
    }

    void run(uint32_t /*frame*/) override {
        for (uint32_t slot : removed_) {
            broadphase_->destroyProxy(proxies_[slot], nullptr);
            proxies_[slot] = nullptr;
        }
        for (uint32_t slot : moved_) {
            btDbvtVolume bounds = volume_of(corners_[slot]);
            broadphase_->setAabb(proxies_[slot], bounds.Mins(), bounds.Maxs(), nullptr);
        }
        add_proxies();
        broadphase_->calculateOverlappingPairs(nullptr);
    }

    std::string check(uint32_t frame) override {
        finds_[0].pairs.clear();
        const auto &pairs = broadphase_->getOverlappingPairCache()->getOverlappingPairArray();
        for (int i = 0; i < pairs.size(); i++)
            finds_[0].pairs.push_back({slot_of(*pairs[i].m_pProxy0), slot_of(*pairs[i].m_pProxy1)});
        return TreeEngine::check(frame);
    }

  private:
    void restart() override {
        free_proxies();
        broadphase_ = std::make_unique<btDbvtBroadphase>();
        broadphase_->m_deferedcollide = true;
        add_proxies();
        broadphase_->optimize();
        broadphase_->calculateOverlappingPairs(nullptr);
        broadphase_->m_deferedcollide = deferred_;
    }

    void add_proxies() {
        for (uint32_t slot : added_) {
            btDbvtVolume bounds = volume_of(corners_[slot]);
            proxies_[slot] = broadphase_->createProxy(
                bounds.Mins(), bounds.Maxs(), BOX_SHAPE_PROXYTYPE, &corners_[slot], 1, 1, nullptr);
        }
    }

    // destroyProxy would search the whole pair list for each box.
    void free_proxies() {
        for (btBroadphaseProxy *&proxy : proxies_) {
            btAlignedFree(proxy);
            proxy = nullptr;
        }
    }

    uint32_t slot_of(const btBroadphaseProxy &proxy) const {
        return uint32_t(static_cast<const Corners *>(proxy.m_clientObject) - corners_.data());
    }

    bool deferred_;
    std::vector<btBroadphaseProxy *> proxies_; // by slot
    std::unique_ptr<btDbvtBroadphase> broadphase_;
};

class Queries final : public TreeEngine {
  public:
    // A leaf is enlarged by `margin`, and stays where it is until its box leaves it.
    Queries(CapturedProblem &problem, float margin)
        : TreeEngine(problem, false), margin_(margin), leaves_(problem.slot_count) {}

    void run(uint32_t frame) override {
        for (uint32_t slot : removed_)
            tree_.remove(leaves_[slot]);
        for (uint32_t slot : moved_) {
            btDbvtVolume bounds = volume_of(corners_[slot]);
            tree_.update(leaves_[slot], bounds, margin_);
        }
        add_leaves();
        tree_.optimizeIncremental(1); // as the broadphase does
        const kb_capture_frame &input = problem_.capture.frames[frame];
        spread(problem_.setup, input.query_count, 64,
               [&](uint32_t begin, uint32_t end, uint32_t worker) {
                   ask(input.queries, begin, end, finds_[worker]);
               });
    }

  private:
    struct Collector final : btDbvt::ICollide {
        Collector(Finds &into, const Corners *first) : finds(into), corners(first) {}
        using btDbvt::ICollide::Process;
        void Process(const btDbvtNode *leaf) override {
            finds.pairs.push_back(
                {query, uint32_t(static_cast<const Corners *>(leaf->data) - corners)});
        }
        Finds &finds;
        const Corners *corners;
        uint32_t query = 0;
    };

    void restart() override {
        tree_.clear();
        add_leaves();
        tree_.optimizeTopDown();
    }

    void add_leaves() {
        for (uint32_t slot : added_)
            leaves_[slot] = tree_.insert(volume_of(corners_[slot]), &corners_[slot]);
    }

    void ask(const kb_query *queries, uint32_t begin, uint32_t end, Finds &finds) const {
        Collector collector(finds, corners_.data());
        btNodeStack stack;
        for (collector.query = begin; collector.query < end; collector.query++)
            tree_.collideTVNoStackAlloc(
                tree_.m_root, volume_of(corners_of(queries[collector.query])), stack, collector);
    }

    float margin_;
    std::vector<btDbvtNode *> leaves_; // by slot
    btDbvt tree_;
};

} // namespace

Modes bullet_captured(CapturedProblem &problem) {
    if (problem.has_queries)
        return {mode<Queries>("margin 0.05", std::ref(problem), 0.05F),
                mode<Queries>("margin 0.5", std::ref(problem), 0.5F)};
    return {mode<Pairs>("deferred collide", std::ref(problem), true),
            mode<Pairs>("immediate collide", std::ref(problem), false)};
}

} // namespace peers
