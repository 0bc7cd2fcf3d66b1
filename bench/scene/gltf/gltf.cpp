// Flattens a glTF scene: every primitive of every node, placed in the world, in depth-first order.
// The scene is walked twice, so that one which is past the limits is refused before any work.
#include "scene/gltf/model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

namespace gltf {
namespace {

using Vector = std::array<double, 4>;

// An affine transform: the images of x, y and z, and then of the origin.
struct Transform {
    Vector columns[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};

    // `w` is 1 for a point, and 0 for a direction.
    Vector apply(const Vector &v, double w) const {
        Vector image{};
        for (int i = 0; i < 3; i++)
            image[i] = columns[0][i] * v[0] + columns[1][i] * v[1] + columns[2][i] * v[2] +
                       columns[3][i] * w;
        return image;
    }

    Transform operator*(const Transform &inner) const {
        return {{apply(inner.columns[0], 0), apply(inner.columns[1], 0), apply(inner.columns[2], 0),
                 apply(inner.columns[3], 1)}};
    }

    bool mirrors() const {
        const Vector &x = columns[0], &y = columns[1], &z = columns[2];
        return x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2]) +
                   x[2] * (y[0] * z[1] - y[1] * z[0]) <
               0;
    }
};

constexpr Vector no_translation = {0, 0, 0}, no_rotation = {0, 0, 0, 1}, no_scale = {1, 1, 1};

// The quaternion need not have length 1.
Transform compose(const Vector &translation, const Vector &rotation, const Vector &scale) {
    auto [x, y, z, w] = rotation;
    double s = 2 / (x * x + y * y + z * z + w * w);
    Transform turn = {{{1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
                       {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
                       {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)},
                       translation}};
    for (int axis = 0; axis < 3; axis++)
        for (double &value : turn.columns[axis])
            value *= scale[axis];
    return turn;
}

Transform transform_of(const tinygltf::Node &node, int index) {
    auto read = [index](const std::vector<double> &values, size_t size, const char *key,
                        Vector otherwise) {
        if (!values.empty() && values.size() != size)
            refuse(place_in("nodes", index) + "." + key,
                   "must have " + std::to_string(size) + " numbers");
        std::copy_n(values.begin(), std::min<size_t>(values.size(), 4), otherwise.begin());
        return otherwise;
    };
    if (node.matrix.empty())
        return compose(read(node.translation, 3, "translation", no_translation),
                       read(node.rotation, 4, "rotation", no_rotation),
                       read(node.scale, 3, "scale", no_scale));
    read(node.matrix, 16, "matrix", {});
    Transform transform;
    for (size_t column = 0; column < 4; column++)
        std::copy_n(&node.matrix[4 * column], 3, transform.columns[column].begin());
    return transform;
}

// A file without scenes shows every node that has no parent.
std::vector<int> roots_of(const tinygltf::Model &model) {
    if (!model.scenes.empty() || model.defaultScene >= 0)
        return item_of(model.scenes, "scenes", std::max(model.defaultScene, 0)).nodes;
    std::vector<bool> is_child(model.nodes.size());
    for (const tinygltf::Node &node : model.nodes)
        for (int child : node.children)
            if (size_t(child) < is_child.size())
                is_child[size_t(child)] = true;
    std::vector<int> roots;
    for (size_t i = 0; i < is_child.size(); i++)
        if (!is_child[i])
            roots.push_back(int(i));
    return roots;
}

class Walk {
  public:
    using Visit = std::function<void(const tinygltf::Primitive &primitive, int node,
                                     const Transform &to_world)>;

    Walk(const tinygltf::Model &model, Visit visit) : model_(model), visit_(std::move(visit)) {}

    // With a stack of its own, as a chain of nodes may be of any length.
    void run() {
        struct Level {
            const std::vector<int> *children;
            size_t next;
            Transform to_world;
        };
        std::vector<int> roots = roots_of(model_);
        std::vector<Level> path = {{&roots, 0, {}}};
        while (!path.empty()) {
            Level &parent = path.back();
            if (parent.next == parent.children->size()) {
                path.pop_back();
                continue;
            }
            int index = (*parent.children)[parent.next++];
            const tinygltf::Node &node = item_of(model_.nodes, "nodes", index);
            if (path.size() > model_.nodes.size())
                refuse(place_in("nodes", index), "its ancestors form a cycle");
            count_step();
            Transform to_world = parent.to_world * transform_of(node, index);
            // glTF leaves the node of a skinned mesh out of its place.
            if (node.mesh >= 0)
                visit_instances(node, index, node.skin >= 0 ? Transform() : to_world);
            path.push_back({&node.children, 0, to_world});
        }
    }

  private:
    void count_step() {
        if (++steps_ > KB_MAX_ITEMS)
            refuse("", "the scene shows more nodes and primitives than the limit of 16,777,216");
    }

    void visit_mesh(int mesh, int node, const Transform &to_world) {
        count_step();
        for (const tinygltf::Primitive &primitive :
             item_of(model_.meshes, "meshes", mesh).primitives) {
            count_step();
            visit_(primitive, node, to_world);
        }
    }

    void visit_instances(const tinygltf::Node &node, int index, const Transform &to_world) {
        auto extension = node.extensions.find("EXT_mesh_gpu_instancing");
        if (extension == node.extensions.end())
            return visit_mesh(node.mesh, index, to_world);
        const tinygltf::Value none, &value = extension->second;
        const tinygltf::Value &attributes =
            value.Has("attributes") ? value.Get("attributes") : none;
        std::optional<size_t> count;
        auto open = [&](const char *name, int type) -> std::optional<Accessor> {
            if (!attributes.Has(name))
                return std::nullopt;
            const tinygltf::Value &given = attributes.Get(name);
            Accessor accessor(model_, given.IsInt() ? given.GetNumberAsInt() : -1, type);
            if (count && *count != accessor.size())
                refuse(place_in("nodes", index), "its instances' accessors differ in count");
            count = accessor.size();
            return accessor;
        };
        std::optional<Accessor> translation = open("TRANSLATION", TINYGLTF_TYPE_VEC3);
        std::optional<Accessor> rotation = open("ROTATION", TINYGLTF_TYPE_VEC4);
        std::optional<Accessor> scale = open("SCALE", TINYGLTF_TYPE_VEC3);
        for (size_t i = 0; i < count.value_or(1); i++)
            visit_mesh(node.mesh, index,
                       to_world * compose(translation ? (*translation)[i] : no_translation,
                                          rotation ? (*rotation)[i] : no_rotation,
                                          scale ? (*scale)[i] : no_scale));
    }

    const tinygltf::Model &model_;
    Visit visit_;
    size_t steps_ = 0;
};

// The vertices of a primitive, in the order in which it draws them. Each use of one is a corner.
struct Corners {
    Corners(const tinygltf::Model &model, const tinygltf::Primitive &primitive)
        : mode(primitive.mode), index_accessor(primitive.indices),
          positions(model, primitive.attributes.at("POSITION"), TINYGLTF_TYPE_VEC3) {
        if (index_accessor >= 0)
            indices.emplace(model, index_accessor, TINYGLTF_TYPE_SCALAR);
        count = indices ? indices->size() : positions.size();
    }

    size_t vertex(size_t corner) const {
        double index = indices ? (*indices)[corner][0] : double(corner);
        if (!(index >= 0 && index < double(positions.size())))
            refuse(place_in("accessors", index_accessor),
                   "element " + std::to_string(corner) + " is not the index of a vertex");
        return size_t(index);
    }

    size_t triangle_count() const {
        return mode == TINYGLTF_MODE_TRIANGLES ? count / 3 : std::max<size_t>(count, 2) - 2;
    }

    // As the specification numbers them, so that all of a strip faces one way.
    std::array<size_t, 3> triangle(size_t i) const {
        if (mode == TINYGLTF_MODE_TRIANGLE_STRIP)
            return {i, i + 1 + i % 2, i + 2 - i % 2};
        if (mode == TINYGLTF_MODE_TRIANGLE_FAN)
            return {i + 1, i + 2, 0};
        return {3 * i, 3 * i + 1, 3 * i + 2};
    }

    int mode, index_accessor;
    Accessor positions;
    std::optional<Accessor> indices;
    size_t count;
};

class Flattener {
  public:
    explicit Flattener(const kb_gltf_request &request)
        : request_(request), model_(load_model(request)) {}

    kb_mesh flatten() {
        Walk(model_, [this](const auto &primitive, int node, const Transform &) {
            if (is_wanted(primitive, node))
                count(Corners(model_, primitive));
        }).run();
        Walk(model_, [this](const auto &primitive, int node, const Transform &to_world) {
            if (is_wanted(primitive, node))
                add(Corners(model_, primitive), node, to_world);
        }).run();
        if (!request_.vertices_only && !has_area_)
            refuse("", "the scene shows no triangle that has an area");
        return {vertices_.data(), uint32_t(vertices_.size()), indices_.data(),
                uint32_t(indices_.size() / 3)};
    }

  private:
    bool is_wanted(const tinygltf::Primitive &primitive, int node) const {
        if (primitive.mode > TINYGLTF_MODE_TRIANGLE_FAN)
            refuse(place_in("meshes", model_.nodes[size_t(node)].mesh),
                   "glTF has no primitive mode " + std::to_string(primitive.mode));
        return primitive.attributes.count("POSITION") > 0 &&
               (request_.vertices_only || primitive.mode >= TINYGLTF_MODE_TRIANGLES);
    }

    // Each array is there twice at the end: here, and with the caller.
    void count(const Corners &corners) {
        size_t triangles = request_.vertices_only ? 0 : corners.triangle_count();
        items_ += request_.vertices_only ? corners.count : triangles;
        if (items_ > KB_MAX_ITEMS)
            refuse("", std::string("the scene is past the limit of 16,777,216 ") +
                           (request_.vertices_only ? "points" : "triangles"));
        bytes_ +=
            3 * sizeof(kb_vec3) * (triangles + std::min(corners.count, corners.positions.size()));
        if (bytes_ + sizeof(uint32_t) * corners.positions.size() > request_.memory_limit)
            throw std::bad_alloc();
    }

    // Only the vertices in use are kept, since many primitives may share one long accessor.
    uint32_t place_vertex(const Corners &corners, size_t vertex, int node,
                          const Transform &to_world, size_t first) {
        if (placed_[vertex] > first)
            return placed_[vertex] - 1;
        Vector point = to_world.apply(corners.positions[vertex], 1);
        for (double value : point)
            if (!(std::fabs(value) <= KB_MAX_COORDINATE))
                refuse(place_in("nodes", node), "it puts vertex " + std::to_string(vertex) +
                                                    " past the limit of 1,000,000, or at NaN");
        vertices_.push_back({float(point[0]), float(point[1]), float(point[2])});
        placed_[vertex] = uint32_t(vertices_.size());
        return placed_[vertex] - 1;
    }

    void add(const Corners &corners, int node, const Transform &to_world) {
        size_t first = vertices_.size();
        placed_.resize(std::max(placed_.size(), corners.positions.size()));
        for (size_t i = 0; request_.vertices_only && i < corners.count; i++)
            place_vertex(corners, corners.vertex(i), node, to_world, first);
        bool mirrors = to_world.mirrors();
        for (size_t i = 0; !request_.vertices_only && i < corners.triangle_count(); i++) {
            std::array<size_t, 3> triangle = corners.triangle(i);
            for (size_t &corner : triangle)
                corner = corners.vertex(corner);
            if (mirrors) // which would turn it inside out
                std::swap(triangle[1], triangle[2]);
            auto [a, b, c] = triangle;
            if (a == b || b == c || c == a) // as where two strips are joined
                continue;
            for (size_t vertex : triangle)
                indices_.push_back(place_vertex(corners, vertex, node, to_world, first));
            has_area_ = has_area_ || last_triangle_has_area();
        }
    }

    bool last_triangle_has_area() const {
        const uint32_t *corners = &indices_[indices_.size() - 3];
        kb_vec3 a = vertices_[corners[0]], b = vertices_[corners[1]], c = vertices_[corners[2]];
        return kb_magnitude(kb_cross(kb_sub(b, a), kb_sub(c, a))) > 0;
    }

    const kb_gltf_request &request_;
    tinygltf::Model model_;
    size_t items_ = 0, bytes_ = 0;
    std::vector<kb_vec3> vertices_;
    std::vector<uint32_t> indices_;
    // By a primitive's vertex: its index in `vertices_`, plus 1. An entry from an earlier primitive
    // is known by being too low, so none is ever cleared.
    std::vector<uint32_t> placed_;
    bool has_area_ = false;
};

} // namespace
} // namespace gltf

bool kb_read_gltf(const kb_gltf_request *request, kb_error *error) {
    try {
        gltf::Flattener flattener(*request);
        return request->take(request->self, flattener.flatten()) || kb_fail(error, "out of memory");
    } catch (const std::bad_alloc &) {
        return kb_fail(error, "out of memory");
    } catch (const std::exception &failure) {
        return kb_fail(error, "%s", failure.what());
    }
}
