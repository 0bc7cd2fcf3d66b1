#define _GNU_SOURCE // for asprintf
#include "scenes.h"

#include <stdlib.h>
#include <string.h>

static char *requote(char *text) {
    assert_non_null(text);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

kb_scene *try_scene(const char *members, kb_budget *budget, kb_error *error) {
    char *text = NULL;
    int size = asprintf(&text, "{'version': 1%s%s}", *members ? ", " : "", members);
    kb_scene *scene = NULL;
    bool parsed = kb_scene_parse(SCENE_PATH, requote(text), (size_t)size, &(kb_runtime){0}, budget,
                                 &scene, error);
    free(text);
    assert_int_equal(parsed, scene != NULL);
    return scene;
}

json_t *state_of(const kb_scene *scene) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    kb_error error;
    assert_true(kb_scene_write_state(scene, stream, &error));
    fclose(stream);
    json_t *state = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
    free(text);
    assert_non_null(state);
    return state;
}

json_t *simulate(const char *members, uint32_t steps) {
    kb_budget budget = {.limit = PLENTY};
    kb_error error;
    kb_scene *scene = try_scene(members, &budget, &error);
    if (!scene)
        fail_msg("%s", error.text);
    for (uint32_t i = 0; i < steps; i++)
        assert_true(kb_scene_step(scene, &error));
    assert_true(kb_scene_observe(scene, &error));
    json_t *state = state_of(scene);
    kb_scene_destroy(scene);
    assert_int_equal(budget.used, 0);
    return state;
}

json_t *value_at(json_t *state, const char *path) {
    char keys[128];
    snprintf(keys, sizeof keys, "%s", path);
    for (char *rest = keys, *key; (key = strsep(&rest, "."));)
        state = json_is_array(state) ? json_array_get(state, strtoul(key, NULL, 10))
                                     : json_object_get(state, key);
    if (!state)
        fail_msg("the state has no %s", path);
    return state;
}

double number_at(json_t *state, const char *path) {
    assert_true(json_is_number(value_at(state, path)));
    return json_number_value(value_at(state, path));
}

void assert_json(json_t *state, const char *path, const char *expected) {
    char *text = requote(strdup(expected));
    json_t *wanted = json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    free(text);
    json_t *value = value_at(state, path);
    if (!json_equal(value, wanted))
        fail_msg("%s is %s, not %s", path, json_dumps(value, JSON_ENCODE_ANY), expected);
    json_decref(wanted);
}

void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" does not hold \"%s\"", text, part);
}
