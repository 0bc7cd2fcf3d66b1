// TinyGLTF trusts its input: it opens any path that a file names, decodes every image, recurses
// without limit and passes over a value of the wrong type. So it gets a checked copy of the JSON,
// with the geometry alone, and buffers that have been read here.
#include "scene/gltf/model.hpp"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <jansson.h>
#include <memory>
#include <string_view>
#include <sys/stat.h>
#include <unistd.h>

namespace gltf {
namespace {

using Bytes = std::vector<unsigned char>;
using Json = std::unique_ptr<json_t, void (*)(json_t *)>;

constexpr size_t most_json_bytes = size_t(256) << 20, most_buffer_bytes = size_t(2) << 30;
constexpr size_t bytes_per_json_value = 400; // approximate, in both parsers' trees

struct Chunks {
    std::string_view json, binary;
};

bool starts_with(std::string_view text, std::string_view start) {
    return text.substr(0, start.size()) == start;
}

uint32_t word_at(std::string_view bytes, size_t offset) {
    if (bytes.size() < offset + 4)
        refuse("", "the GLB file is truncated");
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word |= uint32_t(static_cast<unsigned char>(bytes[offset + i])) << (8 * i);
    return word;
}

[[noreturn]] void refuse_version(const std::string &version) {
    refuse("", "the file is glTF " + version + ", and only version 2 is supported");
}

// Takes a chunk off the front of `rest`. It is empty when it has another type.
std::string_view take_chunk(std::string_view &rest, std::string_view type) {
    size_t size = word_at(rest, 0);
    if (rest.size() < 8 || size > rest.size() - 8)
        refuse("", "a chunk of the GLB file reaches past its end");
    std::string_view chunk = rest.substr(4, 4) == type ? rest.substr(8, size) : "";
    rest.remove_prefix(8 + size);
    return chunk;
}

Chunks split(std::string_view file) {
    if (!starts_with(file, "glTF"))
        return {file.substr(starts_with(file, "\xEF\xBB\xBF") ? 3 : 0), {}};
    if (word_at(file, 4) != 2)
        refuse_version(std::to_string(word_at(file, 4)));
    if (word_at(file, 8) > file.size() || word_at(file, 8) < 12)
        refuse("", "the GLB file is truncated");
    std::string_view rest = file.substr(12, word_at(file, 8) - 12);
    std::string_view json = take_chunk(rest, "JSON");
    return {json, rest.empty() ? rest : take_chunk(rest, {"BIN\0", 4})};
}

Json parse(std::string_view text, size_t memory_limit) {
    if (text.size() > most_json_bytes)
        refuse("", "the JSON is past the limit of 256 MiB; export it as GLB");
    size_t values = 0;
    for (char c : text)
        values += c == ',' || c == '[' || c == '{';
    if (values * bytes_per_json_value + 4 * text.size() > memory_limit)
        throw std::bad_alloc();
    json_error_t error;
    Json root(json_loadb(text.empty() ? "" : text.data(), text.size(), JSON_ALLOW_NUL, &error),
              json_decref);
    if (!root)
        refuse("line " + std::to_string(error.line), std::string("not glTF: ") + error.text);
    return root;
}

std::string_view text_of(const json_t *value) {
    return json_is_string(value)
               ? std::string_view(json_string_value(value), json_string_length(value))
               : "";
}

void check_version(const json_t *root) {
    const json_t *version = json_object_get(json_object_get(root, "asset"), "version");
    if (!version)
        refuse("", "not glTF 2: the JSON has no asset.version");
    if (!starts_with(text_of(version), "2."))
        refuse_version(json_is_string(version) ? std::string(text_of(version).substr(0, 20)) : "1");
}

void check_extensions(const json_t *root) {
    static constexpr std::string_view harmless[] = {"KHR_mesh_quantization",
                                                    "EXT_mesh_gpu_instancing",
                                                    "KHR_materials_",
                                                    "KHR_technique",
                                                    "KHR_texture_",
                                                    "EXT_texture_",
                                                    "MSFT_texture_",
                                                    "KHR_lights_",
                                                    "EXT_lights_"};
    const json_t *required = json_object_get(root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        std::string_view name = text_of(json_array_get(required, i));
        bool is_harmless = false;
        for (std::string_view start : harmless)
            is_harmless |= starts_with(name, start);
        if (!is_harmless)
            refuse("extensionsRequired", std::string(name.substr(0, 80)) +
                                             " is not supported; export the file without it");
    }
}

bool is_index(const json_t *value) {
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= INT32_MAX;
}

bool is_number(const json_t *value) {
    return json_is_number(value);
}

bool is_object(const json_t *value) {
    return json_is_object(value);
}

template <bool (*is_item)(const json_t *)>
bool is_list(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!is_item(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

struct Rule {
    std::initializer_list<const char *> keys;
    bool (*holds)(const json_t *value);
    const char *need;
};

// No key has two meanings among the objects that are kept.
const Rule rules[] = {
    {{"scene", "mesh", "skin", "mode", "indices", "POSITION", "bufferView", "byteOffset",
      "byteLength", "byteStride"},
     is_index,
     "an integer from 0 to 2,147,483,647"},
    {{"children"}, is_list<is_index>, "a list of indices"},
    {{"matrix", "translation", "rotation", "scale"}, is_list<is_number>, "a list of numbers"},
    {{"primitives"}, is_list<is_object>, "a list of objects"},
};

void check_types(json_t *object, const std::string &place) {
    for (const Rule &rule : rules)
        for (const char *key : rule.keys)
            if (const json_t *value = json_object_get(object, key); value && !rule.holds(value))
                refuse(place + key, std::string("must be ") + rule.need);
    json_object_del(object, "extras");
}

Json keep_geometry(json_t *root) {
    Json kept(json_pack("{s{ss}}", "asset", "version", "2.0"), json_decref);
    check_types(root, "");
    json_object_set(kept.get(), "scene", json_object_get(root, "scene"));
    for (const char *name : {"scenes", "nodes", "meshes", "accessors", "bufferViews", "buffers"}) {
        json_t *list = json_object_get(root, name);
        if (list && !is_list<is_object>(list))
            refuse(name, "must be a list of objects");
        for (size_t i = 0; i < json_array_size(list); i++) {
            json_t *item = json_array_get(list, i);
            std::string place = place_in(name, int64_t(i)) + ".";
            check_types(item, place);
            if (const json_t *nodes = json_object_get(item, "nodes");
                nodes && !is_list<is_index>(nodes))
                refuse(place + "nodes", "must be a list of indices");
            const json_t *primitives = json_object_get(item, "primitives");
            for (size_t j = 0; j < json_array_size(primitives); j++)
                check_types(json_array_get(primitives, j),
                            place + place_in("primitives", int64_t(j)) + ".");
        }
        if (list && json_object_set(kept.get(), name, list) != 0)
            throw std::bad_alloc();
    }
    return kept;
}

// A file may name only what is in its own folder, or below it.
std::string path_of(std::string_view uri, const std::string &place) {
    std::string path;
    for (size_t i = 0; i < uri.size(); i++) {
        std::string digits(uri.substr(i + 1, uri[i] == '%' ? 2 : 0));
        bool is_escape = std::strspn(digits.c_str(), "0123456789abcdefABCDEF") == 2;
        path += is_escape ? char(std::stoi(digits, nullptr, 16)) : uri[i];
        i += is_escape ? 2 : 0;
    }
    if (path.empty() || path[0] == '/' || ("/" + path + "/").find("/../") != std::string::npos ||
        path.find_first_of({":\\\0", 3}) != std::string::npos)
        refuse(place, "\"" + std::string(uri.substr(0, 200)) +
                          "\" is not a relative path within the file's own folder");
    return path;
}

Bytes read_file(const std::string &path, size_t size, const std::string &place) {
    int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a FIFO must not hang
    std::unique_ptr<FILE, int (*)(FILE *)> file(descriptor < 0 ? nullptr : fdopen(descriptor, "rb"),
                                                std::fclose);
    struct stat status {};
    if (!file || fstat(descriptor, &status) != 0)
        refuse(place, "cannot read " + path + ": " + std::strerror(errno));
    if (!S_ISREG(status.st_mode))
        refuse(place, "cannot read " + path + ": not a regular file");
    Bytes bytes(std::min(size, size_t(status.st_size)));
    if (bytes.size() < size || std::fread(bytes.data(), 1, size, file.get()) < size)
        refuse(place, path + " is shorter than the byteLength");
    return bytes;
}

// Reads each buffer that is not embedded as text, and gives it its index as its URI.
std::vector<Bytes> read_buffers(json_t *list, std::string_view binary,
                                const kb_gltf_request &request) {
    std::string folder = request.path;
    folder.erase(folder.find_last_of('/') + 1);
    std::vector<Bytes> buffers(json_array_size(list));
    size_t total = 0;
    for (size_t i = 0; i < buffers.size(); i++) {
        json_t *buffer = json_array_get(list, i), *uri = json_object_get(buffer, "uri");
        std::string place = place_in("buffers", int64_t(i));
        auto size = size_t(json_integer_value(json_object_get(buffer, "byteLength")));
        total += size;
        if (size == 0)
            refuse(place, "it needs a byteLength above 0");
        if (total > most_buffer_bytes)
            refuse(place, "the buffers are past the limit of 2 GiB");
        if (total > request.memory_limit)
            throw std::bad_alloc();
        if (starts_with(text_of(uri), "data:application/octet-stream;base64,") ||
            starts_with(text_of(uri), "data:application/gltf-buffer;base64,"))
            continue;
        if (starts_with(text_of(uri), "data:"))
            refuse(place, "a data URI must be application/octet-stream, in base64");
        if (!uri && (i > 0 || binary.size() < size))
            refuse(place, "it has no URI, and no GLB chunk of its byteLength");
        buffers[i] = uri ? read_file(folder + path_of(text_of(uri), place), size, place)
                         : Bytes(binary.begin(), binary.begin() + size);
        if (json_object_set_new(buffer, "uri", json_string(std::to_string(i).c_str())) != 0)
            throw std::bad_alloc();
    }
    return buffers;
}

Bytes &buffer_named(const std::string &index, void *buffers) {
    return static_cast<std::vector<Bytes> *>(buffers)->at(std::stoul(index));
}

// Later versions of the library also ask for a file's size.
template <class Callbacks>
auto set_size_callback(Callbacks &callbacks, int /*preferred*/)
    -> decltype(void(callbacks.GetFileSizeInBytes)) {
    callbacks.GetFileSizeInBytes = [](size_t *size, std::string *, const std::string &index,
                                      void *buffers) {
        *size = buffer_named(index, buffers).size();
        return true;
    };
}
void set_size_callback(tinygltf::FsCallbacks & /*callbacks*/, long /*fallback*/) {}

tinygltf::FsCallbacks serve(std::vector<Bytes> &all) {
    tinygltf::FsCallbacks callbacks{};
    callbacks.user_data = &all;
    callbacks.FileExists = [](const std::string &, void *) { return true; };
    callbacks.ExpandFilePath = [](const std::string &index, void *) { return index; };
    callbacks.ReadWholeFile = [](Bytes *bytes, std::string *, const std::string &index,
                                 void *buffers) {
        bytes->swap(buffer_named(index, buffers));
        return true;
    };
    callbacks.WriteWholeFile = [](std::string *, const std::string &, const Bytes &, void *) {
        return false;
    };
    set_size_callback(callbacks, 0);
    return callbacks;
}

int append(const char *bytes, size_t size, void *text) noexcept {
    try {
        static_cast<std::string *>(text)->append(bytes, size);
        return 0;
    } catch (const std::bad_alloc &) {
        return -1;
    }
}

} // namespace

tinygltf::Model load_model(const kb_gltf_request &request) {
    Chunks chunks = split({request.bytes, request.size});
    Json root = parse(chunks.json, request.memory_limit);
    check_version(root.get());
    check_extensions(root.get());
    root = keep_geometry(root.get());
    std::vector<Bytes> buffers =
        read_buffers(json_object_get(root.get(), "buffers"), chunks.binary, request);
    std::string text, error, warning;
    if (json_dump_callback(root.get(), append, &text, JSON_COMPACT) != 0)
        throw std::bad_alloc();
    root.reset();

    tinygltf::TinyGLTF loader;
    loader.SetFsCallbacks(serve(buffers));
    tinygltf::Model model;
    // It also reports an error for a part that it has left out.
    if (!loader.LoadASCIIFromString(&model, &error, &warning, text.data(), unsigned(text.size()),
                                    "") ||
        !error.empty())
        refuse("not valid glTF", error.substr(0, std::min<size_t>(error.find('\n'), 120)));
    return model;
}

} // namespace gltf
