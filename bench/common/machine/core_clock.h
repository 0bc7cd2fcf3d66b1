// The clock of the core that the calling thread is on, as it is now: what the system reports is
// often the nominal one, and in a virtual machine it always is.
#pragma once

// Hertz, from the time of a chain of additions that each take one cycle. It is the best of so many
// trials, of about 10 microseconds each, since an interruption can only lengthen one.
double kb_measure_core_clock(int trials);
