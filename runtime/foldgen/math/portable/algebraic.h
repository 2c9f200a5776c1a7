/* cbrt, hypot, fmin and fmax. A root comes from Newton's method for its inverse, which needs no
 * division, and then from one step that knows its own error exactly. */

FG_MATH FG_REAL FG_OF(fg_better_inverse_cbrt)(FG_REAL v, FG_REAL y)
{
    return FG_FMA(y * (FG_REAL)(1.0 / 3), FG_FMA(-v * y, y * y, 1), y);
}

FG_MATH FG_REAL FG_OF(fg_cbrt)(FG_REAL x)
{
    const FG_REAL a = FG_ABS(x), third = (FG_REAL)(1.0 / 3);
    const FG_OF(fg_factors) factors = FG_OF(fg_factor)(a);
    const FG_REAL k = FG_FMA(factors.k, third, FG_SHIFTER) - FG_SHIFTER,
                  left = FG_FMA(k, -3, factors.k);
    const FG_REAL v = (1 + factors.f) * FG_OF(fg_two_to)(left);
    const FG_REAL of_left = left < 0 ? (FG_REAL)1.259921 : left > 0 ? (FG_REAL)0.7937005 : 1;
    FG_REAL y = FG_OF(fg_better_inverse_cbrt)(v, FG_OF(fg_cbrt_polynomial)(factors.f) * of_left);
    if (FG_FRACTION > 23)
        y = FG_OF(fg_better_inverse_cbrt)(v, y);
    const FG_REAL root = v * (y * y);
    const FG_PAIR square = FG_OF(fg_whole_product)(root, root);
    const FG_REAL error = FG_FMA(-square.low, root, FG_FMA(-square.high, root, v));
    const FG_REAL usual = FG_FMA(error, y * y * third, root) * FG_OF(fg_two_to)(k);
    return FG_OF(fg_signed_as)(((a > 0) & (a < FG_INFINITY)) ? usual : a, x);
}

FG_MATH FG_REAL FG_OF(fg_better_inverse_sqrt)(FG_REAL v, FG_REAL y)
{
    return FG_FMA(y * FG_HALF, FG_FMA(-v * y, y, 1), y);
}

/* It does not call sqrt, which vectorises only where errno is turned off. */
FG_MATH FG_REAL FG_OF(fg_hypot)(FG_REAL x, FG_REAL y)
{
    const FG_REAL a = FG_ABS(x), b = FG_ABS(y), large = a > b ? a : b, small = a > b ? b : a;

    /* A power of two that keeps the squares in range. */
    const FG_REAL up = FG_OF(fg_power_of_two)(FG_BIAS + FG_BIAS * 3 / 4), down = 1 / up;
    const FG_REAL limit = FG_OF(fg_power_of_two)(FG_BIAS + FG_BIAS * 3 / 8);
    const FG_REAL scale = large > limit ? down : large < 1 / limit ? up : 1;
    const FG_REAL back = large > limit ? up : large < 1 / limit ? down : 1;
    const FG_REAL p = large * scale, q = small * scale, v = FG_FMA(p, p, q * q);

    /* Halving the exponent gives a start that is within 9%. */
    FG_REAL inverse = FG_OF(fg_real_of)(FG_OF(fg_word_of)(1) / 2 * 3 - FG_OF(fg_word_of)(v) / 2);
    inverse = FG_OF(fg_better_inverse_sqrt)(v, FG_OF(fg_better_inverse_sqrt)(v, inverse));
    inverse = FG_OF(fg_better_inverse_sqrt)(v, inverse);
    if (FG_FRACTION > 23)
        inverse = FG_OF(fg_better_inverse_sqrt)(v, inverse);
    const FG_REAL root = v * inverse;
    const FG_PAIR square = FG_OF(fg_whole_product)(root, root);
    const FG_REAL error = FG_FMA(q, q, FG_FMA(p, p, -square.high)) - square.low;
    const FG_REAL usual = FG_OF(fg_times)(FG_FMA(error, inverse * FG_HALF, root), back);
    const bool infinite = (a == FG_INFINITY) | (b == FG_INFINITY);
    return infinite ? FG_INFINITY : small == 0 ? large : usual;
}

/* A NaN is passed over, and -0 is below +0. Equal values differ only in the sign of a zero. */
FG_MATH FG_REAL FG_OF(fg_fmin)(FG_REAL x, FG_REAL y)
{
    const FG_WORD lesser = FG_OF(fg_word_of)(((x < y) | (y != y)) ? x : y);
    return FG_OF(fg_real_of)(lesser | FG_OF(fg_word_of)(x == y ? x : 0));
}

FG_MATH FG_REAL FG_OF(fg_fmax)(FG_REAL x, FG_REAL y)
{
    return -FG_OF(fg_fmin)(-x, -y);
}
