#include "variants/tethers/substep.h"
