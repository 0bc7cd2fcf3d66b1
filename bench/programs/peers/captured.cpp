#include "programs/peers/captured.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace peers {
namespace {

// Peers may round a box differently, so what only just touches can go either way.
constexpr float relative_tolerance = 1e-6F;

float magnitude_of(Corners box) {
    return std::max(kb_magnitude(box.low), kb_magnitude(box.high));
}

// Along each axis; negative where they overlap.
kb_vec3 separation_between(Corners a, Corners b) {
    return kb_highest(kb_sub(a.low, b.high), kb_sub(b.low, a.high));
}

bool barely_touch(Corners a, Corners b) {
    kb_vec3 separation = separation_between(a, b);
    return std::fabs(std::max({separation.x, separation.y, separation.z})) <=
           relative_tolerance * (magnitude_of(a) + magnitude_of(b));
}

bool barely_touch(const kb_query &query, Corners box) {
    kb_vec3 centre = query.position;
    if (query.shape == KB_SHAPE_BOX)
        return barely_touch(corners_of(query), box);
    float distance = kb_length(kb_highest(separation_between({centre, centre}, box), {0, 0, 0}));
    return std::fabs(distance - query.radius) <=
           relative_tolerance * (kb_magnitude(centre) + query.radius + magnitude_of(box));
}

bool differ(Corners a, Corners b) {
    return kb_magnitude(kb_sub(a.low, b.low)) > 0 || kb_magnitude(kb_sub(a.high, b.high)) > 0;
}

} // namespace

CapturedProblem::CapturedProblem(const kb_workload_setup &given, const kb_workload &workload)
    : setup(given), capture(*given.capture), has_queries(workload.task_kind == KB_TASK_QUERIES),
      workload_(workload), ours_(own(workload.create, given, workload.destroy)) {
    assign_slots();
}

// Boxes that share an id are told apart by their order.
void CapturedProblem::assign_slots() {
    std::unordered_map<uint64_t, uint32_t> before, present;
    std::unordered_map<uint32_t, uint32_t> repeats;
    std::vector<uint32_t> free_slots;
    for (uint32_t frame = 0; frame < capture.frame_count; frame++) {
        const kb_capture_frame &input = capture.frames[frame];
        std::vector<uint32_t> &taken = slots.emplace_back();
        repeats.clear();
        for (uint32_t i = 0; i < input.boxes.count; i++) {
            uint64_t name = key(repeats[input.ids[i]]++, input.ids[i]);
            if (auto kept = before.extract(name)) {
                taken.push_back(kept.mapped());
            } else if (free_slots.empty()) {
                taken.push_back(slot_count++);
            } else {
                taken.push_back(free_slots.back());
                free_slots.pop_back();
            }
            present[name] = taken.back();
        }
        for (auto [name, slot] : before)
            free_slots.push_back(slot);
        before.swap(present);
        present.clear();
    }
}

std::vector<uint64_t> CapturedProblem::our_answer(uint32_t frame) {
    if (workload_.prepare)
        require(workload_.prepare(ours_.get(), frame));
    require(workload_.run(ours_.get(), frame));
    kb_task task = workload_.get_task(ours_.get(), frame);
    std::vector<uint64_t> keys;
    keys.reserve(task.pairs.count);
    for (size_t i = 0; i < task.pairs.count; i++)
        keys.push_back(key(task.pairs.pairs[i].a, task.pairs.pairs[i].b));
    for (uint32_t query = 0; query < task.overlaps.count; query++)
        for (uint32_t i = task.overlaps.first[query]; i < task.overlaps.first[query + 1]; i++)
            keys.push_back(key(query, task.overlaps.bodies[i]));
    return keys;
}

std::string CapturedProblem::check(uint32_t frame, const std::vector<Finds> &finds, bool exact) {
    const kb_capture_frame &input = capture.frames[frame];
    std::vector<uint64_t> ours = our_answer(frame), theirs = sorted_keys(finds, !has_queries);
    std::vector<uint64_t> differences;
    std::set_symmetric_difference(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                                  std::back_inserter(differences));
    std::string place = "in frame " + std::to_string(frame) + ", ";
    for (uint64_t difference : differences) {
        auto first = uint32_t(difference >> 32), box = uint32_t(difference);
        if (box >= input.boxes.count)
            return place + "finds a box that is gone";
        bool is_ours = std::binary_search(ours.begin(), ours.end(), difference);
        Corners corners = corners_of(input.boxes, box);
        if ((!is_ours && !exact) ||
            (has_queries ? barely_touch(input.queries[first], corners)
                         : barely_touch(corners_of(input.boxes, first), corners)))
            continue;
        place += is_ours ? "lacks the overlap of " : "has a false overlap of ";
        return place + (has_queries ? "query " : "box ") + std::to_string(first) + " and box " +
               std::to_string(box);
    }
    return "";
}

TreeEngine::TreeEngine(CapturedProblem &problem, bool exact)
    : problem_(problem), corners_(problem.slot_count),
      finds_(problem.setup.runtime.scheduler.workers), exact_(exact) {}

void TreeEngine::prepare(uint32_t frame) {
    for (Finds &finds : finds_)
        finds.pairs.clear();
    added_.clear();
    moved_.clear();
    removed_.clear();
    std::vector<uint32_t> boxes(problem_.slot_count, KB_NO_BODY);
    const std::vector<uint32_t> &slots = problem_.slots[frame];
    for (uint32_t i = 0; i < slots.size(); i++) {
        uint32_t slot = slots[i];
        Corners corners = corners_of(problem_.capture.frames[frame].boxes, i);
        if (frame == 0 || boxes_[slot] == KB_NO_BODY)
            added_.push_back(slot);
        else if (differ(corners, corners_[slot]))
            moved_.push_back(slot);
        corners_[slot] = corners;
        boxes[slot] = i;
    }
    boxes_.swap(boxes);
    if (frame == 0) {
        restart();
        added_.clear();
        return;
    }
    for (uint32_t slot : problem_.slots[frame - 1])
        if (boxes_[slot] == KB_NO_BODY)
            removed_.push_back(slot);
}

uint64_t TreeEngine::count(uint32_t frame) {
    return problem_.items(frame);
}

std::string TreeEngine::check(uint32_t frame) {
    std::vector<Finds> by_index = finds_;
    for (Finds &finds : by_index)
        for (kb_pair &pair : finds.pairs)
            pair = {problem_.has_queries ? pair.a : boxes_[pair.a], boxes_[pair.b]};
    return problem_.check(frame, by_index, exact_);
}

} // namespace peers
