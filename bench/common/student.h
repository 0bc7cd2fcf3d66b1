// Student's t distribution, for the intervals of scores and of comparisons.
#pragma once

// The t that |T| exceeds with chance `risk`. The degrees of `freedom` need not be whole.
double kb_student_quantile(double freedom, double risk);
