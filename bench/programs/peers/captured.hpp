// The pairs and the queries of a capture, as problems. Its rays are a RayProblem.
#pragma once

#include "programs/peers/problems.hpp"
#include "workloads/capture.h"

namespace peers {

struct Corners {
    kb_vec3 low, high;
};

inline Corners corners_of(const kb_boxes &boxes, uint32_t i) {
    return {{boxes.low[0][i], boxes.low[1][i], boxes.low[2][i]},
            {boxes.high[0][i], boxes.high[1][i], boxes.high[2][i]}};
}

inline Corners corners_of(const kb_query &query) {
    kb_vec3 reach = query.shape == KB_SHAPE_BOX ? query.half_extents
                                                : kb_v3(query.radius, query.radius, query.radius);
    return {kb_sub(query.position, reach), kb_add(query.position, reach)};
}

class CapturedProblem {
  public:
    // `workload` is kb_captured_pairs or kb_captured_queries.
    CapturedProblem(const kb_workload_setup &given, const kb_workload &workload);

    // `finds` name boxes by their index in the frame. A tree of enlarged boxes may find more than
    // we do, and any other code is `exact`.
    std::string check(uint32_t frame, const std::vector<Finds> &finds, bool exact);

    uint64_t items(uint32_t frame) const {
        return has_queries ? capture.frames[frame].query_count : capture.frames[frame].boxes.count;
    }

    kb_workload_setup setup;
    const kb_capture &capture;
    bool has_queries; // and otherwise pairs
    // A box keeps its slot for as long as its id is in every frame. A free slot is taken again one
    // frame later, so no frame both removes and adds the same one.
    std::vector<std::vector<uint32_t>> slots; // by frame and box
    uint32_t slot_count = 0;

  private:
    void assign_slots();
    std::vector<uint64_t> our_answer(uint32_t frame);

    const kb_workload &workload_;
    Owned<void> ours_;
};

// The part of a peer that keeps a tree from frame to frame. A game knows which bodies have changed,
// so the peer is told that outside the rate. So is the jump back to the first frame.
class TreeEngine : public Engine {
  public:
    TreeEngine(CapturedProblem &problem, bool exact);
    void prepare(uint32_t frame) override;
    uint64_t count(uint32_t frame) override;
    std::string check(uint32_t frame) override;

  protected:
    // Makes a new tree of the `added_` slots.
    virtual void restart() = 0;

    CapturedProblem &problem_;
    std::vector<uint32_t> added_, moved_, removed_; // slots, since the frame before
    std::vector<Corners> corners_;                  // by slot
    std::vector<Finds> finds_;                      // for each worker; they name boxes by slot

  private:
    bool exact_;
    std::vector<uint32_t> boxes_; // by slot: the index in the frame, or KB_NO_BODY
};

} // namespace peers
