#include "user_substep.h"
