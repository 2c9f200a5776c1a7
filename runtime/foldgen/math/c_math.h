/* C's meaning for <math.h>, the same on every compiler.
 *
 * GPU compilers read snippets and helpers as C++, where fabs(x) of a float is a float. So generated
 * code defines each such name as FG_C(name), which has C's one type. */
#ifndef FOLDGEN_C_MATH_H
#define FOLDGEN_C_MATH_H

#include "foldgen/platform/extremes.h"

#ifndef __cplusplus

/* C promises only that these are not zero. */
#undef isinf
#undef signbit
#define isinf(x) __builtin_isinf_sign(x)
#define signbit(x) (__builtin_signbit(x) != 0)

#else

#include <float.h>

#include <cmath>

/* Once a header has included <tgmath.h>, whose guard is then 1, C has the overloads too. */
#define FG_C(name) FG_C_AFTER(_GLIBCXX_TGMATH_H, name)
#define FG_C_AFTER(guard, name) FG_C_PICK(guard, name)
#define FG_C_PICK(guard, name) FG_C_##guard(name)
#define FG_C_1(name) fg_generic_##name
#define FG_C__GLIBCXX_TGMATH_H(name) fg_c_##name

/* A header that spells std::name is C++, and keeps C++'s meaning. */
#define FG_C_AND_STD(name, generic)                                                            \
    template <class... Any>                                                                    \
    FG_FUNCTION auto fg_generic_##name(Any... any)->decltype(generic(any...))                  \
    {                                                                                          \
        return generic(any...);                                                                \
    }                                                                                          \
    namespace std                                                                              \
    {                                                                                          \
    using ::fg_generic_##name;                                                                 \
    template <class... Any> FG_FUNCTION auto fg_c_##name(Any... any) -> decltype(name(any...)) \
    {                                                                                          \
        return name(any...);                                                                   \
    }                                                                                          \
    }

#define FG_C_UNARY(name)                                                            \
    template <class X> FG_FUNCTION auto fg_c_##name(X x)->decltype(name((double)x)) \
    {                                                                               \
        return name((double)x);                                                     \
    }                                                                               \
    FG_C_AND_STD(name, name)

#define FG_C_BINARY(name, second)                                                \
    template <class X, class Y>                                                  \
    FG_FUNCTION auto fg_c_##name(X x, Y y)->decltype(name((double)x, (second)y)) \
    {                                                                            \
        return name((double)x, (second)y);                                       \
    }                                                                            \
    FG_C_AND_STD(name, name)

#define FG_C_TERNARY(name, third)                                                      \
    template <class X, class Y, class Z> FG_FUNCTION double fg_c_##name(X x, Y y, Z z) \
    {                                                                                  \
        return name((double)x, (double)y, (third)z);                                   \
    }                                                                                  \
    FG_C_AND_STD(name, name)

/* C's macros take any floating type, and give an int. */
#define FG_C_CLASS(name, value)                         \
    template <class X> FG_FUNCTION int fg_c_##name(X x) \
    {                                                   \
        return value;                                   \
    }                                                   \
    FG_C_AND_STD(name, fg_c_##name)

#define FG_C_ORDER(name, value)                                       \
    template <class X, class Y> FG_FUNCTION int fg_c_##name(X x, Y y) \
    {                                                                 \
        return value;                                                 \
    }                                                                 \
    FG_C_AND_STD(name, fg_c_##name)

/* clang-format off */
FG_C_UNARY(acos) FG_C_UNARY(acosh) FG_C_UNARY(asin) FG_C_UNARY(asinh) FG_C_UNARY(atan)
FG_C_UNARY(atanh) FG_C_UNARY(cbrt) FG_C_UNARY(ceil) FG_C_UNARY(cos) FG_C_UNARY(cosh) FG_C_UNARY(erf)
FG_C_UNARY(erfc) FG_C_UNARY(exp) FG_C_UNARY(exp2) FG_C_UNARY(expm1) FG_C_UNARY(fabs)
FG_C_UNARY(floor) FG_C_UNARY(ilogb) FG_C_UNARY(lgamma) FG_C_UNARY(llrint) FG_C_UNARY(llround)
FG_C_UNARY(log) FG_C_UNARY(log10) FG_C_UNARY(log1p) FG_C_UNARY(log2) FG_C_UNARY(logb)
FG_C_UNARY(lrint) FG_C_UNARY(lround) FG_C_UNARY(nearbyint) FG_C_UNARY(rint) FG_C_UNARY(round)
FG_C_UNARY(sin) FG_C_UNARY(sinh) FG_C_UNARY(sqrt) FG_C_UNARY(tan) FG_C_UNARY(tanh)
FG_C_UNARY(tgamma) FG_C_UNARY(trunc)
FG_C_BINARY(atan2, double) FG_C_BINARY(copysign, double) FG_C_BINARY(fdim, double)
FG_C_BINARY(fmax, double) FG_C_BINARY(fmin, double) FG_C_BINARY(fmod, double)
FG_C_BINARY(hypot, double) FG_C_BINARY(nextafter, double) FG_C_BINARY(pow, double)
FG_C_BINARY(remainder, double) FG_C_BINARY(frexp, int *) FG_C_BINARY(modf, double *)
FG_C_BINARY(ldexp, int) FG_C_BINARY(scalbn, int) FG_C_BINARY(scalbln, long)
FG_C_TERNARY(fma, double) FG_C_TERNARY(remquo, int *)

template <class X> FG_FUNCTION auto fg_c_abs(X x) -> decltype(abs((int)x)) { return abs((int)x); }
FG_C_AND_STD(abs, fg_c_abs)

FG_C_CLASS(isnan, x != x)
FG_C_CLASS(isinf, (x == INFINITY) - (x == -INFINITY))
FG_C_CLASS(isfinite, fabs(x) < INFINITY)
FG_C_CLASS(signbit, (int)((sizeof x == 4 ? fg_float_bits((float)x) >> 31 : fg_double_bits((double)x) >> 63)))
FG_C_CLASS(isnormal, fg_c_isfinite(x) && fabs(x) >= (sizeof x == 4 ? FLT_MIN : DBL_MIN))
FG_C_CLASS(fpclassify, x != x ? FP_NAN : fg_c_isinf(x) ? FP_INFINITE : x == 0 ? FP_ZERO
                       : fg_c_isnormal(x) ? FP_NORMAL : FP_SUBNORMAL)
FG_C_ORDER(isgreater, x > y) FG_C_ORDER(isgreaterequal, x >= y) FG_C_ORDER(isless, x < y)
FG_C_ORDER(islessequal, x <= y) FG_C_ORDER(islessgreater, x < y || x > y)
FG_C_ORDER(isunordered, x != x || y != y)
/* clang-format on */

#endif
#endif
