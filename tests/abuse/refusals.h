// Checks that a bad call gets a status and changes nothing. A miss is printed and the test goes on,
// so that one run names them all; the tear-down then fails.
#pragma once

#include "rig.h"

// The rig under test, in the middle of a level.
extern rig live;

// Each list is a live id and then a bad one: removed, never issued, or of a later generation.
enum {
    BAD_IDS = 3
};
extern kb_body_id bad_bodies[BAD_IDS][2];
extern kb_rope_id bad_ropes[BAD_IDS][2];
extern kb_joint_id bad_joints[BAD_IDS][2];
extern kb_beam_id bad_beams[BAD_IDS][2];

int start_refusals(void **state);
// Also plays on beside an untouched twin, which shows any input that a refused call has queued.
int stop_refusals(void **state);
#define REFUSAL_TEST(test) cmocka_unit_test_setup_teardown(test, start_refusals, stop_refusals)

// `allowed` has a bit for each status.
void check_refusal(kb_status status, unsigned allowed, const char *call);
#define INVALID(call) check_refusal(call, 1U << KB_INVALID_ARGUMENT, #call)
#define STALE(call) check_refusal(call, 1U << KB_STALE_ID, #call)
#define OVER(call) check_refusal(call, 1U << KB_OVER_LIMIT, #call)
#define BAD(call) check_refusal(call, 1U << KB_INVALID_ARGUMENT | 1U << KB_OVER_LIMIT, #call)

typedef struct float_field {
    const char *name;
    void *floats;
    size_t size;
    bool unlimited; // INFINITY is a valid value
} float_field;

// A float, or a struct or array of them.
#define F(field)                                                                                   \
    { #field, &(field), sizeof(field), false }
#define UNLIMITED(field)                                                                           \
    { #field, &(field), sizeof(field), true }

// Puts back what it last spoiled, and writes the next of NaN, -INFINITY and INFINITY to the next
// float. False after the last. The list ends with an empty entry.
bool spoil_next(const float_field *fields);

#define EACH_BAD_FLOAT(call, ...)                                                                  \
    for (const float_field fields[] = {__VA_ARGS__, {0}}; spoil_next(fields);)                     \
    BAD(call)

// Makes the check while `field` has `value`.
#define WITH(field, value, check)                                                                  \
    do {                                                                                           \
        __typeof__(field) kept = (field);                                                          \
        (field) = (value);                                                                         \
        describe_spoiling(#field " = " #value);                                                    \
        check;                                                                                     \
        describe_spoiling("");                                                                     \
        (field) = kept;                                                                            \
    } while (0)
void describe_spoiling(const char *text);

// For call(owner, ids, count, ...): no owner, no ids, and each kind of bad id after a good one.
#define BAD_BATCHES(call, owner, bad, ...)                                                         \
    INVALID(call(NULL, (bad)[0], 1, __VA_ARGS__));                                                 \
    INVALID(call(owner, NULL, 1, __VA_ARGS__));                                                    \
    for (int kind = 0; kind < BAD_IDS; kind++)                                                     \
    STALE(call(owner, (bad)[kind], 2, __VA_ARGS__))

// The same with one array of two values, which is also left out.
#define BAD_ARRAYS(call, owner, bad, values)                                                       \
    INVALID(call(owner, (bad)[0], 1, NULL));                                                       \
    BAD_BATCHES(call, owner, bad, values)

#define BAD_BODY_IN(field, call)                                                                   \
    for (int kind = 0; kind < BAD_IDS; kind++)                                                     \
    WITH(field, bad_bodies[kind][1], STALE(call))

#define BAD_BEAMS(beam, call)                                                                      \
    EACH_BAD_FLOAT(call, F((beam).origin), F((beam).direction), F((beam).range), F((beam).radius), \
                   F((beam).spread), F((beam).width));                                             \
    WITH((beam).pattern, (kb_pattern)99, INVALID(call));                                           \
    WITH((beam).reflections, KB_MAX_REFLECTIONS + 1, OVER(call));                                  \
    WITH((beam).rays, KB_MAX_RAYS + 1, OVER(call));                                                \
    WITH((beam).count, KB_MAX_RAYS + 1, OVER(call));                                               \
    WITH((beam).rewind, KB_MAX_REWIND + 1, OVER(call))

#define BAD_BODIES(body, call)                                                                     \
    EACH_BAD_FLOAT(call, F((body).half_extents), F((body).mass), F((body).gravity_scale),          \
                   F((body).friction), F((body).restitution));                                     \
    WITH((body).shape, (kb_shape)99, INVALID(call));                                               \
    WITH((body).type, (kb_body_type)99, INVALID(call));                                            \
    WITH((body).layer, 32, BAD(call))

// A fan of thick beams, to which nearly every field matters.
kb_beam full_beam(void);
