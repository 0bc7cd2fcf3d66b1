// What the files of the glTF reader share. They refuse a file by throwing.
#pragma once

#include "scene/gltf/gltf.h"

#include <array>
#include <stdexcept>
#include <tiny_gltf.h>

namespace gltf {

[[noreturn]] inline void refuse(const std::string &place, const std::string &cause) {
    throw std::runtime_error(place.empty() ? cause : place + ": " + cause);
}

// "nodes[2]"
inline std::string place_in(const char *list, int64_t index) {
    return std::string(list) + "[" + std::to_string(index) + "]";
}

template <class Item>
const Item &item_of(const std::vector<Item> &items, const char *list, int index) {
    if (index < 0 || size_t(index) >= items.size())
        refuse(place_in(list, index), "the file refers to this, and does not have it");
    return items[size_t(index)];
}

// With every buffer loaded, and with nothing that is only for drawing or animating.
tinygltf::Model load_model(const kb_gltf_request &request);

// A checked view of an accessor's elements. Sparse and quantised ones read like any other.
class Accessor {
  public:
    // `type` is a TINYGLTF_TYPE_* of up to four components.
    Accessor(const tinygltf::Model &model, int index, int type);

    size_t size() const {
        return accessor_.count;
    }
    std::array<double, 4> operator[](size_t element) const;

  private:
    const unsigned char *find_element(size_t element) const;

    const tinygltf::Accessor &accessor_;
    size_t components_, component_bytes_, stride_ = 0;
    const unsigned char *elements_ = nullptr; // null: all are zeros, unless they are sparse
    const unsigned char *sparse_indices_ = nullptr, *sparse_elements_ = nullptr;
};

} // namespace gltf
