#include "common/machine/raw_events.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define LONGEST_SPELLING 200
#define LABEL_TERM "name="

typedef struct raw_event {
    char text[LONGEST_SPELLING + 1];
    const char *unit, *label; // in `text`, or NULL
    char terms[LONGEST_SPELLING + 16];
} raw_event;

static bool is_raw_code(const char *term) {
    return term[0] == 'r' && term[1] && !term[1 + strspn(term + 1, "0123456789abcdefABCDEF")];
}

static bool parse(const char *spelling, raw_event *event, kb_error *error) {
    if (snprintf(event->text, sizeof event->text, "%s", spelling) > LONGEST_SPELLING)
        return kb_fail(error, "is over the limit of %d characters", LONGEST_SPELLING);
    char *terms = event->text;
    if (strchr(terms, '/')) {
        event->unit = strsep(&terms, "/");
        char *end = strchr(terms, '/');
        if (!end || end[1])
            return kb_fail(error, "is not of the form UNIT/TERMS/");
        *end = '\0';
    }
    while (terms) {
        const char *term = strsep(&terms, ",");
        size_t used = strlen(event->terms);
        bool is_code = is_raw_code(term);
        if (!strncmp(term, LABEL_TERM, strlen(LABEL_TERM)))
            event->label = term + strlen(LABEL_TERM);
        else
            snprintf(event->terms + used, sizeof event->terms - used, "%s%s%s", used ? "," : "",
                     is_code ? "config=0x" : "", term + is_code);
    }
    return true;
}

static bool name_counter(kb_counters *counters, uint32_t place, const char *label,
                         kb_error *error) {
    char *name = counters->at[place].name;
    snprintf(name, sizeof counters->at->name, KB_RAW_PREFIX "%.24s", label);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    for (uint32_t other = KB_FIRST_RAW_EVENT; other < place; other++)
        if (!strcmp(counters->at[other].name, name))
            return kb_fail(error, "has the name of an earlier one; add a term name=WORD");
    return true;
}

static bool open_on_units(kb_counters *counters, const char *root, uint32_t place,
                          const raw_event *event, kb_error *error) {
    kb_counting_unit units[KB_MAX_COUNTING_UNITS];
    uint32_t count = event->unit ? 1 : kb_find_counting_units(root, units);
    if (count == 0)
        return kb_fail(error, "there are no hardware counters; the info command says why");
    int cause = 0;
    for (uint32_t i = 0; i < count; i++) {
        kb_event_code code;
        if (kb_encode_event(root, event->unit ? event->unit : units[i].name, event->terms, &code) &&
            kb_open_counter(counters, place, &code, -1) < 0)
            cause = errno;
    }
    if (counters->at[place].unit_count > 0)
        return true;
    if (cause)
        return kb_fail(error, "cannot open its counters: %s", kb_why_uncounted(cause));
    return kb_fail(error, "/sys/bus/event_source/devices has no such unit, event or field, or a "
                          "value does not fit its field");
}

bool kb_open_raw_event(kb_counters *counters, const char *root, uint32_t index,
                       const char *spelling, kb_error *error) {
    uint32_t place = KB_FIRST_RAW_EVENT + index;
    raw_event event = {0};
    return (parse(spelling, &event, error) &&
            name_counter(counters, place, event.label ? event.label : spelling, error) &&
            open_on_units(counters, root, place, &event, error)) ||
           kb_fail(error, "--event: %.80s: %s", spelling, error->text);
}
