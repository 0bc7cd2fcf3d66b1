#include "measuring/sweeps/ceilings/loops.h"
