/* Each function over arrays, for Python to call. */
#include <stddef.h>

#include "functions.h"

/* `crowded` puts a product before the function and a sum after it, for a compiler to fuse if it
 * can. */
#define LOOPS(name, real, call)                                                      \
    void each_##name(size_t n, const real *restrict xs, const real *restrict ys,     \
                     real *restrict out)                                             \
    {                                                                                \
        for (size_t k = 0; k < n; k++) {                                             \
            FG_MAYBE_UNUSED const real x = xs[k], y = ys[k];                         \
            out[k] = call;                                                           \
        }                                                                            \
    }                                                                                \
    void crowded_##name(size_t n, const real *restrict xs, const real *restrict ys,  \
                        real *restrict out)                                          \
    {                                                                                \
        for (size_t k = 0; k < n; k++) {                                             \
            FG_MAYBE_UNUSED const real x = xs[k] * (real)0.7, y = ys[k] * (real)0.7; \
            out[k] = call - out[k];                                                  \
        }                                                                            \
    }

#define UNARY(name, ...) LOOPS(name##f, float, fg_##name##f(x)) LOOPS(name, double, fg_##name(x))
#define BINARY(name, ...) \
    LOOPS(name##f, float, fg_##name##f(x, y)) LOOPS(name, double, fg_##name(x, y))

EACH_UNARY(UNARY)
EACH_BINARY(BINARY)
