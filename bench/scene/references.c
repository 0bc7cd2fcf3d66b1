// How one part of a scene names another, or a file.
#include "common/text.h"
#include "scene/draft.h"

#include <inttypes.h>
#include <string.h>

#define MAX_SUGGESTED 100000 // names compared with an unknown one

static bool refuse_unknown(const kb_reader *reader, const kb_names *names, const char *what,
                           const char *name) {
    const char *candidates[2] = {NULL};
    for (uint32_t i = 0; i < names->starts.count && i < MAX_SUGGESTED; i++) {
        candidates[1] = kb_names_at(names, i);
        candidates[0] = kb_nearest_word(name, candidates, 2);
    }
    return kb_refuse(reader, NULL, "no %s is named \"%.60s\"%s", what, name,
                     kb_suggestion(candidates[0], "\"", "").text);
}

bool kb_read_reference(kb_reader *reader, kb_scene_list list, const char *what, json_t *value,
                       uint32_t *index) {
    const kb_names *names = &reader->draft->scene->names[list];
    if (json_is_string(value)) {
        *index = kb_names_find(names, json_string_value(value));
        return *index != KB_NO_NAME ||
               refuse_unknown(reader, names, what, json_string_value(value));
    }
    if (!json_is_number(value)) {
        kb_text wanted;
        snprintf(wanted.text, sizeof wanted.text, "a %s's name or index", what);
        return kb_refuse_type(reader, value, wanted.text);
    }
    uint64_t count = reader->draft->totals[list];
    return kb_read_count(reader, &(kb_key){0}, value, index) &&
           (*index < count ||
            kb_refuse(reader, NULL,
                      "no %s has the index %u: the scene has %" PRIu64 ", counted from 0", what,
                      *index, count));
}

bool kb_read_body_reference(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)key;
    uint32_t index = 0;
    if (!kb_read_reference(reader, KB_BODIES, "body", value, &index))
        return false;
    *(kb_body_id *)field = kb_draft_body(index);
    return true;
}

bool kb_resolve_file(const kb_reader *reader, const char *file, char path[PATH_MAX]) {
    if (!file[0])
        return kb_refuse(reader, "file", "must not be empty");
    const char *slash = strrchr(reader->path, '/');
    int folder = slash && file[0] != '/' ? (int)(slash + 1 - reader->path) : 0;
    return snprintf(path, PATH_MAX, "%.*s%s", folder, reader->path, file) < PATH_MAX ||
           kb_refuse(reader, "file", "the path is past the limit of %s bytes",
                     kb_count_text(PATH_MAX - 1).text);
}
