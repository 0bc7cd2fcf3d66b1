#include "scene/gltf/model.hpp"

#include <algorithm>
#include <cstring>

namespace gltf {
namespace {

size_t bytes_of(int component_type, const std::string &place) {
    switch (component_type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
        return 1;
    case TINYGLTF_COMPONENT_TYPE_SHORT:
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
        return 2;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
        return 4;
    default:
        refuse(place, "glTF has no component type " + std::to_string(component_type));
    }
}

uint32_t read_unsigned(const unsigned char *bytes, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= uint32_t(bytes[i]) << (8 * i);
    return value;
}

double read_component(const unsigned char *bytes, size_t size, int type, bool normalised) {
    uint32_t bits = read_unsigned(bytes, size);
    if (type == TINYGLTF_COMPONENT_TYPE_FLOAT) {
        float value;
        std::memcpy(&value, &bits, sizeof value);
        return value;
    }
    auto range = double(uint64_t(1) << (8 * size));
    if (type != TINYGLTF_COMPONENT_TYPE_BYTE && type != TINYGLTF_COMPONENT_TYPE_SHORT)
        return normalised ? bits / (range - 1) : bits;
    double value = bits < range / 2 ? bits : bits - range;
    return normalised ? std::max(value / (range / 2 - 1), -1.0) : value;
}

// Where `count` items start in a buffer view, having checked that they are all within it.
const unsigned char *locate(const tinygltf::Model &model, int view_index, size_t offset,
                            size_t count, size_t stride, size_t item_bytes,
                            const std::string &place) {
    const tinygltf::BufferView &view = item_of(model.bufferViews, "bufferViews", view_index);
    const std::vector<unsigned char> &data = item_of(model.buffers, "buffers", view.buffer).data;
    if (view.byteOffset > data.size() || view.byteLength > data.size() - view.byteOffset)
        refuse(place_in("bufferViews", view_index), "it reaches past the end of its buffer");
    if (offset > view.byteLength ||
        (count > 0 && (item_bytes > view.byteLength - offset ||
                       count - 1 > (view.byteLength - offset - item_bytes) / stride)))
        refuse(place, "it reaches past the end of its buffer view");
    return data.data() + view.byteOffset + offset;
}

} // namespace

Accessor::Accessor(const tinygltf::Model &model, int index, int type)
    : accessor_(item_of(model.accessors, "accessors", index)),
      components_(size_t(tinygltf::GetNumComponentsInType(uint32_t(type)))),
      component_bytes_(bytes_of(accessor_.componentType, place_in("accessors", index))) {
    std::string place = place_in("accessors", index);
    if (accessor_.type != type)
        refuse(place,
               "its type must be " + (components_ == 1 ? std::string("SCALAR")
                                                       : "VEC" + std::to_string(components_)));
    if (size() > size_t(3) * KB_MAX_ITEMS)
        refuse(place, "its count is past the limit of 50,331,648");
    size_t element_bytes = components_ * component_bytes_;
    if (accessor_.bufferView != -1) {
        stride_ = item_of(model.bufferViews, "bufferViews", accessor_.bufferView).byteStride;
        stride_ = stride_ ? stride_ : element_bytes;
        elements_ = locate(model, accessor_.bufferView, accessor_.byteOffset, size(), stride_,
                           element_bytes, place);
    }
    const auto &sparse = accessor_.sparse;
    if (!sparse.isSparse)
        return;
    size_t index_bytes = bytes_of(sparse.indices.componentType, place);
    sparse_indices_ = locate(model, sparse.indices.bufferView, size_t(sparse.indices.byteOffset),
                             size_t(sparse.count), index_bytes, index_bytes, place);
    sparse_elements_ = locate(model, sparse.values.bufferView, size_t(sparse.values.byteOffset),
                              size_t(sparse.count), element_bytes, element_bytes, place);
}

// The sparse indices are in ascending order.
const unsigned char *Accessor::find_element(size_t element) const {
    size_t low = 0, high = sparse_indices_ ? size_t(accessor_.sparse.count) : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        size_t index_bytes = bytes_of(accessor_.sparse.indices.componentType, "");
        size_t index = read_unsigned(sparse_indices_ + middle * index_bytes, index_bytes);
        if (index == element)
            return sparse_elements_ + middle * components_ * component_bytes_;
        if (index < element)
            low = middle + 1;
        else
            high = middle;
    }
    return elements_ ? elements_ + element * stride_ : nullptr;
}

std::array<double, 4> Accessor::operator[](size_t element) const {
    std::array<double, 4> values{};
    const unsigned char *bytes = find_element(element);
    for (size_t i = 0; bytes && i < components_; i++)
        values[i] = read_component(bytes + i * component_bytes_, component_bytes_,
                                   accessor_.componentType, accessor_.normalized);
    return values;
}

} // namespace gltf
