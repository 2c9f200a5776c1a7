/* Mathematics that gives the same bits on every CPU and GPU, under any contraction flag.
 *
 *     fg_exp  fg_exp2  fg_expm1  fg_log  fg_log2  fg_log10  fg_log1p  fg_pow
 *     fg_sin  fg_cos  fg_tan  fg_atan  fg_atan2  fg_tanh  fg_erf  fg_cbrt  fg_hypot
 *     fg_fmin  fg_fmax
 *
 * Each takes and gives doubles, as <math.h> does, and has a twin for floats, such as fg_expf. They
 * need the default rounding and no fast math. They leave errno alone, and may raise any flag. */
#ifndef FOLDGEN_MATH_H
#define FOLDGEN_MATH_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "foldgen/qualifiers.h"

/* A loop vectorises only if all that it calls is inlined. */
#define FG_MATH FG_FUNCTION __attribute__((always_inline, unused))

#include "foldgen/math/portable/coefficients.h"

/* The functions are written once, for a real of either size. */

#define FG_REAL float
#define FG_WORD uint32_t
#define FG_FRACTION 23
#define FG_BIAS 127
#define FG_OF(name) name##f
#include "foldgen/math/portable/functions.h"

#define FG_REAL double
#define FG_WORD uint64_t
#define FG_FRACTION 52
#define FG_BIAS 1023
#define FG_OF(name) name
#include "foldgen/math/portable/functions.h"

#endif
