// Scenes that are hard on a grid or a BVH, each made by reshaping the even field. An item is a
// body or a pair found, since no search can cost less than its output.
#include "programs/peers/problems.hpp"

#include <algorithm>

namespace peers {
namespace {

void scale(float *column, uint32_t count, float factor) {
    std::for_each(column, column + count, [factor](float &value) { value *= factor; });
}

void flatten(kb_field &field, int axis) {
    scale(field.start[axis], field.count, 0);
    scale(field.velocity[axis], field.count, 0);
}

void leave_even(kb_field & /*field*/) {}

void grow_one_body(kb_field &field) {
    for (float *size : field.size)
        size[field.count / 2] = field.side;
}

// One body to each 4 square metres.
void make_sheet(kb_field &field) {
    flatten(field, 1);
    for (int axis : {0, 2})
        scale(field.start[axis], field.count, 2 * std::sqrt(float(field.count)) / field.side);
}

// One body to each metre, as far as the limit on coordinates allows.
void make_line(kb_field &field) {
    flatten(field, 1);
    flatten(field, 2);
    float length = std::min(float(field.count), KB_MAX_COORDINATE);
    scale(field.start[0], field.count, length / field.side);
}

// Each is as dense as the even field. They lie on a diagonal, so that every axis is mostly empty.
void make_two_clusters(kb_field &field) {
    for (float *start : field.start) {
        scale(start, field.count, std::cbrt(0.5F));
        for (uint32_t i = field.count / 2; i < field.count; i++)
            start[i] += 10000 / std::sqrt(3.0F);
    }
}

// From 0.01 to 10 times the usual size, with as many bodies in each decade.
void spread_sizes(kb_field &field) {
    for (uint32_t i = 0; i < field.count; i++)
        for (float *size : field.size)
            size[i] *= 0.01F * std::pow(1000.0F, float(i * 617ULL % 1000) / 999);
}

class Search final : public Engine {
  public:
    Search(const kb_workload_setup &setup, void (*reshape)(kb_field &field))
        : field_(KB_FIELD_EVEN, setup),
          broadphase_(own(kb_broadphase_create, setup.runtime, kb_broadphase_destroy)),
          scalar_(own(kb_broadphase_create, kb_runtime{KB_ISA_SCALAR, {}, setup.runtime.allocator},
                      kb_broadphase_destroy)) {
        reshape(field_);
    }

    void prepare(uint32_t frame) override {
        kb_move_field(&field_, frame);
    }

    void run(uint32_t /*frame*/) override {
        found_ = search(broadphase_.get());
    }

    uint64_t count(uint32_t /*frame*/) override {
        return field_.count + found_.count;
    }

    std::string check(uint32_t /*frame*/) override {
        kb_pairs expected = search(scalar_.get());
        bool same = std::equal(found_.pairs, found_.pairs + found_.count, expected.pairs,
                               expected.pairs + expected.count,
                               [](kb_pair x, kb_pair y) { return x.a == y.a && x.b == y.b; });
        return same ? "" : "its pairs are not the scalar code's";
    }

    uint64_t checksum() override {
        prepare(0);
        run(0);
        return kb_checksum(1, found_.pairs, sizeof(kb_pair) * found_.count);
    }

  private:
    kb_pairs search(kb_broadphase *broadphase) const {
        kb_shapes shapes = kb_field_shapes(&field_);
        kb_pairs pairs;
        require(kb_broadphase_find_pairs(broadphase, &shapes, KB_ALL_LAYERS, &pairs));
        return pairs;
    }

    Field field_;
    Owned<kb_broadphase> broadphase_, scalar_;
    kb_pairs found_{};
};

void compare_scenes(kb_peer_comparison &comparison) {
    auto scene = [&](const char *name, const char *description, void (*reshape)(kb_field &)) {
        return Entry{name,
                     {mode<Search>(description, comparison.setup, reshape)},
                     {kb_isa_meant(comparison.setup.runtime.isa), ""}};
    };
    run_comparison({scene("even", "the even field", leave_even),
                    scene("huge", "one body covers all the others", grow_one_body),
                    scene("sheet", "a flat sheet", make_sheet),
                    scene("line", "a long thin line", make_line),
                    scene("apart", "two clusters 10 km apart", make_two_clusters),
                    scene("sizes", "sizes spread over 1,000x", spread_sizes)},
                   KB_FIELD_FRAMES, comparison);
}

} // namespace
} // namespace peers

bool kb_compare_uneven(kb_peer_comparison *comparison) {
    return peers::guard(*comparison, [comparison] { peers::compare_scenes(*comparison); });
}
