// Warnings for keys that were ignored, and for bodies that are accepted but that the solver is not
// made for. docs/mechanics.md states the range. Each kind of fault gives one warning, which names
// the first place that has it.
#include "common/text.h"
#include "geometry/geometry.h"
#include "scene/generator.h"
#include "scene/shapes.h"

_Static_assert(KB_MAX_SCENE_WARNINGS >= KB_MAX_IGNORED_KEYS + 2,
               "with one of size and one of mass");

#define LEAST_SIZE 0.01F // metres, of the longest side or the diameter
#define MOST_SIZE 200.0F
#define MOST_SIDE_RATIO 1000.0F
#define LEAST_MASS 1e-6F
#define MOST_MASS 1e10F
#define MOST_MASS_RATIO 1e4F

typedef struct fault {
    uint32_t first, count;
} fault;

static void note(fault *found, bool present, uint32_t body) {
    if (present && found->count++ == 0)
        found->first = body;
}

// Of a hull or a compound, those of a box about its centre of mass.
static kb_vec3 sides_of(const kb_body_def *def) {
    kb_convex convex = kb_shape_of_body(def);
    kb_form form = {0};
    (void)kb_make_form(&convex, &form); // the reader has checked it
    return kb_scale(form.size, 2);
}

static bool has_useful_size(const kb_body_def *def) {
    kb_vec3 sides = sides_of(def);
    float longest = kb_magnitude(sides), shortest = kb_min(sides.x, kb_min(sides.y, sides.z));
    return longest >= LEAST_SIZE && longest <= MOST_SIZE && longest / shortest <= MOST_SIDE_RATIO;
}

// The key that gives a body its mass or its size.
static kb_text key_of(const kb_draft *draft, uint32_t body, bool mass) {
    kb_shape shape = draft->bodies.at[body].shape;
    const char *size = shape == KB_SHAPE_SPHERE ? "radius" : "shape";
    if (shape == KB_SHAPE_BOX)
        size = "half_extents";
    const char *name = mass ? "mass" : size;
    kb_text key;
    snprintf(key.text, sizeof key.text, "bodies[%u].%s", body, name);
    for (uint32_t i = 0; i < draft->generators.count; i++) {
        const kb_generator *generator = &draft->generators.at[i];
        if (body >= generator->first[KB_BODIES] && generator->made[KB_BODIES] > 0)
            snprintf(key.text, sizeof key.text, "generators[%u].%s%s", i,
                     mass || generator->body.has_shape ? "body." : "", name);
    }
    return key;
}

static void warn(const kb_draft *draft, fault found, bool mass, const char *cause) {
    kb_scene *scene = draft->scene;
    kb_error *warning = &scene->warnings.lines[scene->warnings.count++];
    kb_describe_error(warning, "warning: %s: %s: %s", scene->path,
                      key_of(draft, found.first, mass).text, cause);
    if (found.count > 1)
        kb_describe_error(warning, "%s (%s bodies in all)", warning->text,
                          kb_count_text(found.count).text);
}

static void check_useful_range(const kb_draft *draft) {
    const kb_body_def *bodies = draft->bodies.at;
    fault size = {0}, mass = {0};
    uint32_t lightest = UINT32_MAX, heaviest = UINT32_MAX;
    for (uint32_t i = 0; i < draft->bodies.count; i++) {
        if (!kb_can_be_dynamic(draft, i))
            continue;
        note(&size, !has_useful_size(&bodies[i]), i);
        note(&mass, bodies[i].mass < LEAST_MASS || bodies[i].mass > MOST_MASS, i);
        if (lightest == UINT32_MAX || bodies[i].mass < bodies[lightest].mass)
            lightest = i;
        if (heaviest == UINT32_MAX || bodies[i].mass > bodies[heaviest].mass)
            heaviest = i;
    }
    kb_error cause;
    if (size.count > 0) {
        kb_vec3 sides = sides_of(&bodies[size.first]);
        kb_describe_error(&cause,
                          "a dynamic body of %g x %g x %g m is outside the useful range: 1 cm to "
                          "200 m long, and at most 1,000 times as long as it is thick",
                          (double)sides.x, (double)sides.y, (double)sides.z);
        warn(draft, size, false, cause.text);
    }
    if (mass.count > 0) {
        kb_describe_error(&cause, "%g kg is outside the useful range of 1e-06 to 1e+10 kg",
                          (double)bodies[mass.first].mass);
        warn(draft, mass, true, cause.text);
    } else if (draft->world.contacts && heaviest != UINT32_MAX &&
               bodies[heaviest].mass > MOST_MASS_RATIO * bodies[lightest].mass) {
        kb_describe_error(&cause,
                          "%g kg against the %g kg of %s is outside the useful range of mass "
                          "ratios, which ends at 10,000",
                          (double)bodies[heaviest].mass, (double)bodies[lightest].mass,
                          key_of(draft, lightest, true).text);
        warn(draft, (fault){heaviest, 1}, true, cause.text);
    }
}

void kb_collect_warnings(const kb_draft *draft) {
    kb_scene_warnings *warnings = &draft->scene->warnings;
    for (uint32_t i = 0; i < draft->ignored.count; i++) {
        kb_error *warning = &warnings->lines[warnings->count++];
        kb_describe_error(warning, "warning: %s, so it is ignored",
                          draft->ignored.rows[i].first.text);
        if (draft->ignored.rows[i].places > 1)
            kb_describe_error(warning, "%s (%s places in all)", warning->text,
                              kb_count_text(draft->ignored.rows[i].places).text);
    }
    check_useful_range(draft);
}

const kb_scene_warnings *kb_warnings_of_scene(const kb_scene *scene) {
    return &scene->warnings;
}

void kb_print_scene_warnings(const kb_scene_warnings *warnings) {
    for (uint32_t i = 0; i < warnings->count; i++)
        kb_print_error(&warnings->lines[i]);
}
