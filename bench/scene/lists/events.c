#include "scene/draft.h"

#include <stdlib.h>

typedef struct event_entry {
    kb_scene_event event;
    json_t *target; // a jumper or a body, as the button decides
} event_entry;

#define FIELD(member) .offset = offsetof(event_entry, member)
#define FOR(...) .only = {"action", {__VA_ARGS__}}

static const char *const actions[] = {"blast", "tap",  "press", "release", "aim",
                                      "steer", "hype", "beat",  NULL};
static const char *const buttons[] = {"hook", "retract", "detach", "cancel", "fire", "jump", NULL};

static const kb_key keys[] = {
    {"step", kb_read_count, FIELD(event.step), .required = true},
    {"action", kb_read_word, FIELD(event.action), .required = true, .words = actions},
    {"position", kb_read_vector, FIELD(event.blast.position), .required = true,
     .limit = KB_MAX_COORDINATE, FOR("blast", "tap")},
    {"radius", kb_read_float, FIELD(event.blast.radius), .required = true, .sign = KB_POSITIVE,
     .limit = KB_MAX_COORDINATE, FOR("blast")},
    {"impulse", kb_read_float, FIELD(event.blast.impulse), .required = true,
     .sign = KB_NOT_NEGATIVE, FOR("blast")},
    {"damage_per_impulse", kb_read_float, FIELD(event.blast.damage), .sign = KB_NOT_NEGATIVE,
     FOR("blast")},
    {"falloff", kb_read_flag, FIELD(event.blast.falloff), FOR("blast")},
    {"layers", kb_read_layers, FIELD(event.blast.layers), FOR("blast")},
    {"target", kb_keep_value, FIELD(target), .required = true,
     FOR("press", "release", "aim", "steer")},
    {"button", kb_read_word, FIELD(event.button), .required = true, .words = buttons,
     FOR("press", "release")},
    {"direction", kb_read_vector, FIELD(event.direction), .limit = KB_MAX_COORDINATE,
     FOR("aim", "steer")},
    {"at", kb_read_vector, FIELD(event.direction), .limit = KB_MAX_COORDINATE, FOR("aim")},
    {"level", kb_read_count, FIELD(event.hype), .required = true, .limit = KB_MAX_HYPE,
     FOR("hype")},
    {0},
};

typedef struct need {
    uint8_t roles; // any of them
    const char *words;
} need;

static need need_of(const kb_scene_event *event) {
    static const need by_button[KB_BUTTON_COUNT] = {
        [KB_BUTTON_HOOK] = {KB_ROLE_HOOK, "a grappler"},
        [KB_BUTTON_RETRACT] = {KB_ROLE_INSTANT_HOOK, "an instant or playable grappler"},
        [KB_BUTTON_DETACH] = {KB_ROLE_AIMED_HOOK, "an aimed grappler"},
        [KB_BUTTON_CANCEL] = {KB_ROLE_AIMED_HOOK, "an aimed grappler"},
        [KB_BUTTON_FIRE] = {KB_ROLE_LASER, "a laser; a grappler's button is \"hook\""}};
    if (event->action == KB_ACTION_AIM)
        return (need){KB_ROLE_HOOK | KB_ROLE_LASER, "a grappler or a laser"};
    return by_button[event->action == KB_ACTION_STEER ? KB_BUTTON_DETACH : event->button];
}

static bool read_target(kb_reader *reader, json_t *target, kb_scene_event *event) {
    if (event->button == KB_JUMP_BUTTON)
        return kb_read_reference(reader, KB_JUMPERS, "jumper", target, &event->target);
    need needed = need_of(event);
    return kb_read_reference(reader, KB_BODIES, "body", target, &event->target) &&
           ((*kb_roles_of(reader, kb_draft_body(event->target)) & needed.roles) ||
            kb_refuse(reader, NULL, "this event needs a body that has %s", needed.words));
}

static bool check_action(const kb_reader *reader, const json_t *object,
                         const kb_scene_event *event) {
    bool level = reader->draft->level_path[0] != '\0';
    bool directed = json_object_get(object, "direction") != NULL;
    if (event->action == KB_ACTION_AIM && directed == event->at_point)
        return kb_refuse(reader, NULL, "an aim needs one of \"direction\" and \"at\"");
    if (event->action == KB_ACTION_STEER && !directed)
        return kb_refuse(reader, "direction", "this key is required");
    if (event->action == KB_ACTION_HYPE && level)
        return kb_refuse(reader, "action", "in a \"level\", only donations raise the hype");
    if (event->action == KB_ACTION_BEAT && !level)
        return kb_refuse(reader, "action", "a beat needs the rhythm lane of a \"level\"");
    return true;
}

bool kb_read_scene_event(kb_reader *reader, json_t *object, uint32_t index) {
    event_entry entry = {.event = {.order = index, .blast = kb_default_blast()}};
    if (!kb_read_object(reader, object, keys, &entry))
        return false;
    entry.event.at_point = json_object_get(object, "at") != NULL;
    kb_enter_key(reader, "target");
    bool found = !entry.target || read_target(reader, entry.target, &entry.event);
    kb_leave(reader);
    return found && check_action(reader, object, &entry.event) &&
           KB_ADD_ITEM(reader, reader->draft->scene->events, &entry.event);
}

static int compare_events(const void *first, const void *second) {
    const kb_scene_event *a = first, *b = second;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool check_game_inputs(const kb_reader *reader, const kb_scene_event *events, size_t count) {
    for (size_t i = 0, inputs = 0; i < count; i++) {
        if (i > 0 && events[i].step != events[i - 1].step)
            inputs = 0;
        inputs += events[i].action == KB_ACTION_TAP || events[i].action == KB_ACTION_BEAT;
        if (inputs > KB_MAX_GAME_INPUTS)
            return kb_refuse(reader, "events", "step %u is past the limit of %d taps and beats",
                             events[i].step, KB_MAX_GAME_INPUTS);
    }
    return true;
}

bool kb_order_events(kb_reader *reader) {
    kb_scene *scene = reader->draft->scene;
    if (scene->events.count == 0)
        return true;
    qsort(scene->events.at, scene->events.count, sizeof *scene->events.at, compare_events);
    return !reader->draft->level_path[0] ||
           check_game_inputs(reader, scene->events.at, scene->events.count);
}
