#include "measuring/sweeps/features/forms.h"
