#include "scene/draft.h"

#include <stdlib.h>

typedef struct event_entry {
    kb_cue cue;
    json_t *target; // a jumper or a body, as the button decides
} event_entry;

#define FIELD(member) .offset = offsetof(event_entry, member)
#define FOR(...) .only = {"action", {__VA_ARGS__}}

static const char *const actions[] = {"blast", "tap",  "press", "release", "aim",
                                      "steer", "hype", "beat",  NULL};
static const char *const buttons[] = {"hook", "retract", "detach", "cancel", "fire", "jump", NULL};

static bool keep_value(kb_reader *reader, const kb_key *key, json_t *value, void *field) {
    (void)reader;
    (void)key;
    *(json_t **)field = value;
    return true;
}

static const kb_key keys[] = {
    {"step", kb_read_count, FIELD(cue.step), .required = true},
    {"action", kb_read_word, FIELD(cue.action), .required = true, .words = actions},
    {"position", kb_read_vector, FIELD(cue.blast.position), .required = true,
     .limit = KB_MAX_COORDINATE, FOR("blast", "tap")},
    {"radius", kb_read_float, FIELD(cue.blast.radius), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, FOR("blast")},
    {"impulse", kb_read_float, FIELD(cue.blast.impulse), .required = true, .sign = KB_NOT_NEGATIVE,
     FOR("blast")},
    {"damage_per_impulse", kb_read_float, FIELD(cue.blast.damage), .sign = KB_NOT_NEGATIVE,
     FOR("blast")},
    {"falloff", kb_read_flag, FIELD(cue.blast.falloff), FOR("blast")},
    {"layers", kb_read_layers, FIELD(cue.blast.layers), FOR("blast")},
    {"target", keep_value, FIELD(target), .required = true,
     FOR("press", "release", "aim", "steer")},
    {"button", kb_read_word, FIELD(cue.button), .required = true, .words = buttons,
     FOR("press", "release")},
    {"direction", kb_read_vector, FIELD(cue.direction), .limit = KB_MAX_COORDINATE,
     FOR("aim", "steer")},
    {"at", kb_read_vector, FIELD(cue.direction), .limit = KB_MAX_COORDINATE, FOR("aim")},
    {"level", kb_read_count, FIELD(cue.hype), .required = true, .limit = KB_MAX_HYPE, FOR("hype")},
    {0},
};

typedef struct need {
    uint8_t roles; // any of them
    const char *words;
} need;

static need need_of(const kb_cue *cue) {
    static const need by_button[KB_BUTTON_COUNT] = {
        [KB_BUTTON_HOOK] = {KB_ROLE_HOOK, "a grappler"},
        [KB_BUTTON_RETRACT] = {KB_ROLE_INSTANT_HOOK, "an instant or playable grappler"},
        [KB_BUTTON_DETACH] = {KB_ROLE_AIMED_HOOK, "an aimed grappler"},
        [KB_BUTTON_CANCEL] = {KB_ROLE_AIMED_HOOK, "an aimed grappler"},
        [KB_BUTTON_FIRE] = {KB_ROLE_LASER, "a laser; a grappler's button is \"hook\""}};
    if (cue->action == KB_ACTION_AIM)
        return (need){KB_ROLE_HOOK | KB_ROLE_LASER, "a grappler or a laser"};
    return by_button[cue->action == KB_ACTION_STEER ? KB_BUTTON_DETACH : cue->button];
}

static bool read_target(kb_reader *reader, json_t *target, kb_cue *cue) {
    if (cue->button == KB_JUMP_BUTTON)
        return kb_read_reference(reader, KB_JUMPERS, "jumper", target, &cue->target);
    need needed = need_of(cue);
    return kb_read_reference(reader, KB_BODIES, "body", target, &cue->target) &&
           ((*kb_roles_of(reader, kb_draft_body(cue->target)) & needed.roles) ||
            kb_refuse(reader, NULL, "this event needs a body that has %s", needed.words));
}

static bool check_action(const kb_reader *reader, const json_t *object, const kb_cue *cue) {
    bool level = reader->draft->level_path[0] != '\0';
    bool directed = json_object_get(object, "direction") != NULL;
    if (cue->action == KB_ACTION_AIM && directed == cue->at_point)
        return kb_refuse(reader, NULL, "an aim needs one of \"direction\" and \"at\"");
    if (cue->action == KB_ACTION_STEER && !directed)
        return kb_refuse(reader, "direction", "this key is required");
    if (cue->action == KB_ACTION_HYPE && level)
        return kb_refuse(reader, "action", "in a \"level\", only donations raise the hype");
    if (cue->action == KB_ACTION_BEAT && !level)
        return kb_refuse(reader, "action", "a beat needs the rhythm lane of a \"level\"");
    return true;
}

bool kb_read_cue(kb_reader *reader, json_t *object, uint32_t index) {
    event_entry entry = {.cue = {.order = index, .blast = kb_default_blast()}};
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    entry.cue.at_point = json_object_get(object, "at") != NULL;
    kb_enter_key(reader, "target");
    bool found = !entry.target || read_target(reader, entry.target, &entry.cue);
    kb_leave(reader);
    return found && check_action(reader, object, &entry.cue) &&
           KB_ADD_ITEM(reader, reader->draft->scene->cues, &entry.cue);
}

static int compare_cues(const void *first, const void *second) {
    const kb_cue *a = first, *b = second;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool check_game_inputs(const kb_reader *reader, const kb_cue *cues, size_t count) {
    for (size_t i = 0, inputs = 0; i < count; i++) {
        if (i > 0 && cues[i].step != cues[i - 1].step)
            inputs = 0;
        inputs += cues[i].action == KB_ACTION_TAP || cues[i].action == KB_ACTION_BEAT;
        if (inputs > KB_MAX_GAME_INPUTS)
            return kb_refuse(reader, "events", "step %u is past the limit of %d taps and beats",
                             cues[i].step, KB_MAX_GAME_INPUTS);
    }
    return true;
}

bool kb_order_events(kb_reader *reader) {
    kb_scene *scene = reader->draft->scene;
    if (scene->cues.count == 0)
        return true;
    qsort(scene->cues.at, scene->cues.count, sizeof *scene->cues.at, compare_cues);
    return !reader->draft->level_path[0] ||
           check_game_inputs(reader, scene->cues.at, scene->cues.count);
}
