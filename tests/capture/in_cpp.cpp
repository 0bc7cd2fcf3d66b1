// The writer's header is C++ too.
#include "promises/frozen/recorder.h"

extern "C" bool record_game_in_cpp(FILE *stream) {
    return record_game_on(stream);
}
