// The text is read twice, for vertices and then for faces, because a face may come before the
// vertices that it names and cannot be cut into triangles without them.
#include "scene/obj.h"

#include "common/text.h"
#include "scene/polygon.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\v\f"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct obj_reader {
    const char *next, *end;
    size_t lines;             // read so far
    size_t line;              // where the present statement starts
    KB_ARRAY(char) statement; // its lines joined, without comments
    kb_u32_array face;
    const kb_runtime *memory;
    size_t vertices_before;
    kb_triangles *obj;
    kb_error *error;
} obj_reader;

typedef bool statement_fn(obj_reader *reader, char *statement);

static bool out_of_memory(const obj_reader *reader) {
    return kb_fail(reader->error, "out of memory");
}

// Returns the line without its end, which is LF, CR or both.
static const char *take_line(obj_reader *reader, size_t *length) {
    const char *start = reader->next;
    // Files that were joined together have a mark at the start of each.
    if (reader->end - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
        start += 3;
    const char *at = start;
    while (at < reader->end && *at != '\n' && *at != '\r')
        at++;
    *length = (size_t)(at - start);
    if (at < reader->end && *at == '\r')
        at++;
    reader->next = at < reader->end && *at == '\n' ? at + 1 : at;
    reader->lines++;
    return start;
}

static bool add_to_statement(obj_reader *reader, const char *text, size_t length) {
    return KB_APPEND(reader->memory, reader->statement, text, length) == KB_OK ||
           out_of_memory(reader);
}

static bool take_statement(obj_reader *reader) {
    reader->line = reader->lines + 1;
    reader->statement.count = 0;
    for (bool continues = true; continues && reader->next < reader->end;) {
        size_t length = 0;
        const char *line = take_line(reader, &length);
        if (memchr(line, '\0', length))
            return kb_fail(reader->error, "a zero byte: the file is UTF-16 or binary, not UTF-8");
        const char *comment = memchr(line, '#', length);
        if (comment)
            length = (size_t)(comment - line);
        while (length > 0 && strchr(BLANKS, line[length - 1]))
            length--;
        continues = length > 0 && line[length - 1] == '\\';
        if (!add_to_statement(reader, line, continues ? length - 1 : length) ||
            !add_to_statement(reader, continues ? " " : "", 1))
            return false;
    }
    return add_to_statement(reader, "", 1);
}

// A slip such as "v1 2 3" counts, so that it is refused. Skipping it would shift every index.
static bool starts_with(const char *statement, char keyword) {
    if (statement[0] != keyword)
        return false;
    char next = statement[1];
    return !(next >= 'a' && next <= 'z') && !(next >= 'A' && next <= 'Z') && next != '_';
}

static bool check_keyword(const obj_reader *reader, const char *word) {
    return word[1] == '\0' ||
           kb_fail(reader->error, "\"%.40s\" needs a space after its first letter", word);
}

static bool read_number(const obj_reader *reader, const char *word, double *number) {
    char *end = NULL;
    *number = strtod(word, &end);
    // strtod also takes "nan", "inf" and hexadecimal.
    return (*end == '\0' && word[strspn(word, DIGITS "+-.eE")] == '\0') ||
           kb_fail(reader->error, "\"%.40s\" is not a number", word);
}

static bool read_vertex(obj_reader *reader, char *statement) {
    if (!starts_with(statement, 'v'))
        return true;
    char *rest = NULL;
    if (!check_keyword(reader, strtok_r(statement, BLANKS, &rest)))
        return false;
    float position[3] = {0};
    size_t count = 0;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest)); count++) {
        double number = 0;
        if (!read_number(reader, word, &number))
            return false;
        if (count >= 3)
            continue; // a weight or a colour
        if (fabs(number) > KB_MAX_COORDINATE)
            return kb_fail(reader->error, "%.40s is past the coordinate limit of 1,000,000", word);
        position[count] = (float)number;
    }
    if (count < 3)
        return kb_fail(reader->error, "a vertex needs 3 numbers, and this has %zu", count);
    kb_vec3 vertex = {position[0], position[1], position[2]};
    return KB_APPEND(reader->memory, reader->obj->vertices, &vertex, 1) == KB_OK ||
           out_of_memory(reader);
}

static const char *skip_integer(const char *text) {
    const char *digits = *text == '-' || *text == '+' ? text + 1 : text;
    size_t count = strspn(digits, DIGITS);
    return count > 0 ? digits + count : text;
}

// Reads "v", "v/vt", "v//vn" or "v/vt/vn".
static bool read_corner(const obj_reader *reader, const char *word, uint32_t *vertex) {
    const char *end = skip_integer(word);
    for (int part = 0; part < 2 && end != word && *end == '/'; part++)
        end = skip_integer(end + 1);
    if (*end != '\0')
        return kb_fail(reader->error, "\"%.40s\" is not a vertex index", word);
    long long index = strtoll(word, NULL, 10);
    if (index == 0)
        return kb_fail(reader->error, "vertex index 0: indices start at 1");
    long long known =
        (long long)(index > 0 ? reader->obj->vertices.count : reader->vertices_before);
    if (index > known || index < -known)
        return kb_fail(reader->error, "vertex index %.40s is out of range: the file has %s %s",
                       word, kb_count_text((uint64_t)known).text, index > 0 ? "in all" : "so far");
    *vertex = (uint32_t)(index > 0 ? index - 1 : known + index);
    return true;
}

static bool read_face(obj_reader *reader, char *statement) {
    if (starts_with(statement, 'v'))
        reader->vertices_before++;
    if (!starts_with(statement, 'f'))
        return true;
    char *rest = NULL;
    if (!check_keyword(reader, strtok_r(statement, BLANKS, &rest)))
        return false;
    kb_u32_array *face = &reader->face;
    face->count = 0;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest));) {
        uint32_t vertex = 0;
        if (!read_corner(reader, word, &vertex))
            return false;
        if (KB_APPEND(reader->memory, *face, &vertex, 1) != KB_OK)
            return out_of_memory(reader);
    }
    if (face->count == 0)
        return kb_fail(reader->error, "a face needs vertex indices, and this has none");
    if (face->count < 3) // it has no area
        return true;
    kb_triangles *obj = reader->obj;
    bool fits = face->count - 2 <= KB_MAX_ITEMS;
    if (fits && !kb_triangulate(reader->memory, obj->vertices.at, face->at, (uint32_t)face->count,
                                &obj->indices))
        return out_of_memory(reader);
    return (fits && obj->indices.count / 3 <= KB_MAX_ITEMS) ||
           kb_fail(reader->error, "past the limit of %s triangles",
                   kb_count_text(KB_MAX_ITEMS).text);
}

static bool read_pass(obj_reader *reader, const char *text, statement_fn *handle) {
    reader->next = text;
    reader->lines = 0;
    while (reader->next < reader->end) {
        if (!take_statement(reader))
            return false;
        char *statement = reader->statement.at;
        if (!handle(reader, statement + strspn(statement, BLANKS)))
            return false;
    }
    return true;
}

typedef bool text_fn(obj_reader *reader, const char *text);

static bool read_vertices(obj_reader *reader, const char *text) {
    return read_pass(reader, text, read_vertex);
}

static bool read_mesh(obj_reader *reader, const char *text) {
    if (!read_vertices(reader, text) || !read_pass(reader, text, read_face))
        return false;
    return reader->obj->indices.count > 0 ||
           kb_fail(reader->error, "the file ends with no face%s",
                   reader->face.count > 0 ? " that has an area" : "");
}

static bool parse_text(const char *path, const char *text, size_t size, text_fn *read,
                       const kb_runtime *memory, kb_triangles *obj, kb_error *error) {
    *obj = (kb_triangles){0};
    obj_reader reader = {
        .end = text + size, .line = 1, .memory = memory, .obj = obj, .error = error};
    bool done = read(&reader, text);
    KB_FREE_ARRAY(memory, reader.statement);
    KB_FREE_ARRAY(memory, reader.face);
    if (!done)
        kb_free_triangles(memory, obj);
    return done || kb_fail(error, "%s: line %zu: %s", path, reader.line, error->text);
}

bool kb_obj_parse(const char *path, const char *text, size_t size, const kb_runtime *memory,
                  kb_triangles *obj, kb_error *error) {
    return parse_text(path, text, size, read_mesh, memory, obj, error);
}

bool kb_obj_parse_vertices(const char *path, const char *text, size_t size,
                           const kb_runtime *memory, kb_triangles *obj, kb_error *error) {
    return parse_text(path, text, size, read_vertices, memory, obj, error);
}
