#include "sweeps/ceilings/loops.h"
