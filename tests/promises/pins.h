// Macros that hold the public headers to what was released.
//
// A list is written (a, b) (c, d), and walked by two macros that each take one pair and then name
// the other. END pastes _END to the name that is left over, which makes it vanish.
#pragma once

#include <kinebench/demolition.h>
#include <kinebench/kinebench.h>
#include <kinebench/play.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists
// clang-format off
#define END(...) PASTE_END(__VA_ARGS__)
#define PASTE_END(...) __VA_ARGS__##_END

#define HAS_TYPE(object, type) _Generic(&(object), __typeof__(type) *: 1, default: 0)

#define FUNCTION(name, result, ...) \
    _Static_assert(HAS_TYPE(name, result(__VA_ARGS__)), #name " changed its type");
#define CALLBACK(name, result, ...) \
    _Static_assert(HAS_TYPE(*(name *)0, result(__VA_ARGS__)), #name " changed its type");

#define VALUE(name, value) _Static_assert((name) == (value), #name " changed its value");
#define AT_LEAST(name, value) _Static_assert((name) >= (value), #name " fell");
#define VALUES_A(name, value) VALUE(name, value) VALUES_B
#define VALUES_B(name, value) VALUE(name, value) VALUES_A
#define VALUES_A_END
#define VALUES_B_END
#define ENUM(name, list) typedef enum name name; END(VALUES_A list)

#define MEMBER(owner, type, name) \
    _Static_assert(HAS_TYPE(((owner *)0)->name, type), #name " changed its type");

// The released fields make a struct of their own, which the present one must start with.
#define DECLARE_A(type, name) __typeof__(type) name; DECLARE_B
#define DECLARE_B(type, name) __typeof__(type) name; DECLARE_A
#define DECLARE_A_END
#define DECLARE_B_END
#define COMPARE(type, name) MEMBER(present, type, name) \
    _Static_assert(offsetof(present, name) == offsetof(struct released, name), #name " moved");
#define COMPARE_A(type, name) COMPARE(type, name) COMPARE_B
#define COMPARE_B(type, name) COMPARE(type, name) COMPARE_A
#define COMPARE_A_END
#define COMPARE_B_END
#define STRUCT(name, list) \
    void pin_##name(void) { \
        typedef name present; \
        struct released { END(DECLARE_A list) }; \
        END(COMPARE_A list) \
    }

#define EXPECT(field, value) assert_true(made.field == (__typeof__(made.field))(value));
#define EXPECT_A(field, value) EXPECT(field, value) EXPECT_B
#define EXPECT_B(field, value) EXPECT(field, value) EXPECT_A
#define EXPECT_A_END
#define EXPECT_B_END
#define DEFAULTS(call, list) { __typeof__(call) made = call; END(EXPECT_A list) }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
