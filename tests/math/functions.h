/* The portable functions, each with the most ulps that it may be out as a float and as a double. */
#ifndef TESTS_MATH_FUNCTIONS_H
#define TESTS_MATH_FUNCTIONS_H

#include "foldgen/math.h"

/* clang-format off */
#define EACH_UNARY(X) \
    X(exp, 1, 1) X(exp2, 2, 1) X(expm1, 1, 1) X(log, 1, 1) X(log2, 1, 1) X(log10, 2, 1) \
    X(log1p, 1, 1) X(sin, 2, 2) X(cos, 2, 2) X(tan, 4, 2) X(atan, 2, 2) X(tanh, 2, 1) \
    X(erf, 2, 2) X(cbrt, 1, 1)
#define EACH_BINARY(X) X(pow, 4, 2) X(atan2, 3, 2) X(hypot, 3, 2) X(fmin, 0, 0) X(fmax, 0, 0)
/* clang-format on */

#endif
