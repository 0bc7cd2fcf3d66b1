#include "scene/shapes.h"

#include "common/text.h"
#include "geometry/geometry.h"

#include <string.h>

typedef KB_ARRAY(char) text_array;
typedef KB_ARRAY(kb_vec3) point_array;

const char *const kb_convex_words[] = {"", "sphere", "box", "", "capsule", "hull", NULL};
const char *const kb_first_shape_words[] = {"sphere", "box", "mesh", "pairs", NULL};

const kb_key kb_convex_keys[] = {
    {"shape", kb_read_word, KB_SHAPE_FIELD(0, convex.shape), .required = true,
     .words = kb_convex_words},
    KB_SIZE_KEYS("shape", 0, NULL),
    KB_HULL_FILE_KEY("shape", 0),
    {"position", kb_read_vector, KB_SHAPE_FIELD(0, convex.position), .limit = KB_MAX_COORDINATE},
    {"rotation", kb_read_rotation, KB_SHAPE_FIELD(0, convex.rotation)},
    {0},
};

void kb_set_body_shape(kb_body_def *def, const kb_convex *convex) {
    def->shape = convex->shape;
    def->radius = convex->radius;
    def->half_height = convex->half_height;
    def->half_extents = convex->half_extents;
    def->geometry = convex->hull;
}

kb_convex kb_shape_of_body(const kb_body_def *def) {
    return (kb_convex){def->shape,        def->radius,   def->half_height,
                       def->half_extents, def->geometry, .rotation = kb_no_rotation()};
}

kb_vec3 kb_local_centre(const kb_geometry *geometry) {
    kb_geometry_info info = {0};
    if (geometry)
        kb_geometry_get_info(geometry, &info);
    return info.centre_of_mass;
}

kb_vec3 kb_centre_of_body(const kb_reader *reader, kb_body_id drafted) {
    return kb_local_centre(reader->draft->bodies.at[drafted.index].geometry);
}

bool kb_check_centre(const kb_reader *reader, const kb_convex *convex) {
    if (!convex->hull)
        return true;
    kb_vec3 arm = kb_rotate(kb_quat_normalize(convex->rotation), kb_local_centre(convex->hull));
    return kb_magnitude(kb_add(convex->position, arm)) <= KB_MAX_COORDINATE ||
           kb_refuse(reader, "position",
                     "puts the centre of mass past the coordinate limit of 1,000,000");
}

// A geometry is looked up by a signature: a letter for its source, and then the bytes that define
// it, spelt in letters too.
static bool sign(const kb_reader *reader, text_array *signature, char source, const void *bytes,
                 size_t size) {
    size_t start = signature->count > 0 ? signature->count - 1 : 0;
    if (!kb_check_memory(reader, KB_RESIZE(&reader->draft->scene->memory, *signature,
                                           start + 2 * size + 2) == KB_OK))
        return false;
    char *letter = signature->at + start;
    *letter++ = source;
    for (const uint8_t *byte = bytes; size > 0; size--, byte++) {
        *letter++ = (char)('a' + (*byte >> 4));
        *letter++ = (char)('a' + (*byte & 15));
    }
    *letter = '\0';
    return true;
}

static bool find_geometry(const kb_reader *reader, const text_array *signature,
                          const kb_geometry **geometry) {
    uint32_t index = kb_names_find(&reader->draft->geometry_signatures, signature->at);
    if (index != KB_NO_NAME)
        *geometry = reader->draft->scene->geometries.at[index].geometry;
    return index != KB_NO_NAME;
}

// Hands a new geometry to the scene, or releases it.
static bool keep_geometry(const kb_reader *reader, const text_array *signature, kb_geometry *made,
                          const kb_geometry **geometry) {
    kb_scene *scene = reader->draft->scene;
    uint32_t index = (uint32_t)scene->geometries.count;
    if (!KB_ADD_ITEM(reader, scene->geometries, &(kb_owned_geometry){made})) {
        kb_geometry_release(made);
        return false;
    }
    *geometry = made;
    return kb_check_memory(reader, kb_names_add(&scene->memory, &reader->draft->geometry_signatures,
                                                index, signature->at));
}

// `file` is NULL for points that the scene lists.
static bool refuse_hull(const kb_reader *reader, const char *file, size_t count, kb_status status) {
    kb_error cause;
    if (status == KB_OUT_OF_MEMORY)
        return kb_check_memory(reader, false);
    if (count < 4)
        kb_describe_error(&cause, "a hull needs at least 4 points, and this has %zu", count);
    else if (count > KB_MAX_ITEMS)
        kb_describe_error(&cause, "past the limit of %s points", kb_count_text(KB_MAX_ITEMS).text);
    else if (status == KB_OVER_LIMIT)
        kb_describe_error(&cause, "the hull of these %s points is past the limit of %u vertices",
                          kb_count_text(count).text, KB_MAX_HULL_VERTICES);
    else
        kb_describe_error(&cause, "the points are flat: they lie in one plane, or too nearly so, "
                                  "and a hull needs a volume");
    return file ? kb_refuse(reader, "file", "%s: %s", file, cause.text)
                : kb_refuse(reader, "points", "%s", cause.text);
}

static bool make_hull(const kb_reader *reader, const text_array *signature, const char *file,
                      const kb_vec3 *points, size_t count, const kb_geometry **hull) {
    kb_geometry *made = NULL;
    kb_status status = count > KB_MAX_ITEMS ? KB_OVER_LIMIT
                                            : kb_hull_create(&reader->draft->scene->memory, points,
                                                             (uint32_t)count, &made);
    return status == KB_OK ? keep_geometry(reader, signature, made, hull)
                           : refuse_hull(reader, file, count, status);
}

static bool read_points(kb_reader *reader, const json_t *list, point_array *points) {
    static const kb_key point = {.limit = KB_MAX_COORDINATE};
    bool fine = kb_check_memory(
        reader, KB_RESIZE(&reader->draft->scene->memory, *points, json_array_size(list)) == KB_OK);
    kb_enter_key(reader, "points");
    for (size_t i = 0; fine && i < points->count; i++) {
        kb_enter_index(reader, i);
        fine = kb_read_vector(reader, &point, json_array_get(list, i), &points->at[i]);
        kb_leave(reader);
    }
    kb_leave(reader);
    return fine;
}

static bool hull_of_points(kb_reader *reader, kb_shape_entry *entry, text_array *signature) {
    point_array points = {0};
    bool fine = read_points(reader, entry->points, &points) &&
                sign(reader, signature, 'P', points.at, points.count * sizeof(kb_vec3)) &&
                (find_geometry(reader, signature, &entry->convex.hull) ||
                 make_hull(reader, signature, NULL, points.at, points.count, &entry->convex.hull));
    KB_FREE_ARRAY(&reader->draft->scene->memory, points);
    return fine;
}

static bool hull_of_file(const kb_reader *reader, kb_shape_entry *entry, text_array *signature) {
    char path[PATH_MAX];
    if (!kb_resolve_file(reader, entry->file, path) ||
        !sign(reader, signature, 'F', entry->file, strlen(entry->file)))
        return false;
    if (find_geometry(reader, signature, &entry->convex.hull))
        return true;
    const kb_runtime *memory = &reader->draft->scene->memory;
    kb_triangles points;
    if (!kb_load_vertices(path, memory, &points, reader->error))
        return kb_refuse(reader, "file", "%s", reader->error->text);
    bool made = make_hull(reader, signature, path, points.vertices.at, points.vertices.count,
                          &entry->convex.hull);
    kb_free_triangles(memory, &points);
    return made;
}

static bool complete_hull(kb_reader *reader, kb_shape_entry *entry) {
    if (!entry->points && !entry->file)
        return kb_refuse(reader, "points", "this key is required without \"file\"");
    if (entry->points && entry->file)
        return kb_refuse(reader, "file", "a hull takes \"points\" or \"file\", not both");
    text_array signature = {0};
    bool fine = entry->file ? hull_of_file(reader, entry, &signature)
                            : hull_of_points(reader, entry, &signature);
    KB_FREE_ARRAY(&reader->draft->scene->memory, signature);
    return fine;
}

static bool check_size(const kb_reader *reader, const kb_convex *convex, const char *key) {
    kb_form form;
    return kb_make_form(convex, &form) == KB_OK ||
           kb_refuse(reader, key, "the shape reaches past the limit of 1,000,000 from its centre");
}

static bool complete_convex(kb_reader *reader, kb_shape_entry *entry) {
    if (entry->convex.shape == KB_SHAPE_HULL)
        return complete_hull(reader, entry) &&
               check_size(reader, &entry->convex, entry->file ? "file" : "points");
    return entry->convex.shape != KB_SHAPE_CAPSULE ||
           check_size(reader, &entry->convex, "half_height");
}

// Equal hulls are one geometry by now, so a part's signature can hold its hull's address.
static bool read_part(kb_reader *reader, json_t *object, kb_convex *part, text_array *signature) {
    kb_shape_entry entry = {.convex = kb_default_convex()};
    if (!kb_read_object(reader, object, kb_convex_keys, &entry) ||
        !complete_convex(reader, &entry) || !kb_check_centre(reader, &entry.convex))
        return false;
    *part = entry.convex;
    size_t without_padding = offsetof(kb_convex, rotation) + sizeof(kb_quat);
    return sign(reader, signature, 'C', part, without_padding);
}

static bool make_compound(const kb_reader *reader, const text_array *signature,
                          const kb_convex *parts, uint32_t count, const kb_geometry **compound) {
    kb_geometry *made = NULL;
    kb_status status = kb_compound_create(&reader->draft->scene->memory, parts, count, &made);
    if (status == KB_OK)
        return keep_geometry(reader, signature, made, compound);
    if (status == KB_OUT_OF_MEMORY)
        return kb_check_memory(reader, false);
    return kb_refuse(reader, "parts", "%s", kb_status_text(status));
}

static bool complete_compound(kb_reader *reader, kb_shape_entry *entry) {
    size_t count = json_array_size(entry->parts);
    if (count == 0)
        return kb_refuse(reader, "parts", "must not be empty");
    if (count > KB_MAX_PARTS)
        return kb_refuse(reader, "parts", "%s are past the limit of %u", kb_count_text(count).text,
                         KB_MAX_PARTS);
    kb_convex parts[KB_MAX_PARTS];
    text_array signature = {0};
    bool fine = true;
    kb_enter_key(reader, "parts");
    for (size_t i = 0; fine && i < count; i++) {
        kb_enter_index(reader, i);
        fine = read_part(reader, json_array_get(entry->parts, i), &parts[i], &signature);
        kb_leave(reader);
    }
    kb_leave(reader);
    fine = fine && (find_geometry(reader, &signature, &entry->convex.hull) ||
                    make_compound(reader, &signature, parts, (uint32_t)count, &entry->convex.hull));
    KB_FREE_ARRAY(&reader->draft->scene->memory, signature);
    return fine && check_size(reader, &entry->convex, "parts");
}

bool kb_complete_shape(kb_reader *reader, kb_shape_entry *entry) {
    return entry->convex.shape == KB_SHAPE_COMPOUND ? complete_compound(reader, entry)
                                                    : complete_convex(reader, entry);
}
