// Assertions on the contracts between drivers and kernels. They are on in a build with tests, and
// compile to nothing in any other. They stay out of inner loops, so that both builds time alike.
#pragma once

#include <stdint.h>

#if defined(KB_ASSERTIONS)
// Prints the condition and aborts.
_Noreturn void kb_assertion_failed(const char *condition, const char *file, int line);
#define KB_ASSERT(condition)                                                                       \
    ((condition) ? (void)0 : kb_assertion_failed(#condition, __FILE__, __LINE__))
#else
#define KB_ASSERT(condition) ((void)(0 && (condition)))
#endif

#define KB_ASSERT_ALIGNED(pointer, bytes) KB_ASSERT((uintptr_t)(pointer) % (bytes) == 0)
