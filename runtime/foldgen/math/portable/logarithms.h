/* log, log2, log10, log1p and pow, all from a natural logarithm that is a pair. */

/* The number 2^k (1 + f), where 1 + f is within a factor of sqrt(2) of 1. */
typedef struct {
    FG_REAL k, f;
} FG_OF(fg_factors);

/* For a finite x above 0. */
FG_MATH FG_OF(fg_factors) FG_OF(fg_factor)(FG_REAL x)
{
    const bool subnormal = x < FG_OF(fg_power_of_two)(1);
    const FG_WORD least = FG_OF(fg_word_of)((FG_REAL)0.70710678), one = FG_OF(fg_word_of)(1);
    const FG_WORD word = FG_OF(fg_word_of)(x * (subnormal ? FG_WHOLE : 1)) + (one - least);
    const FG_OF(fg_factors) factors = {
        FG_OF(fg_counted)(word >> FG_FRACTION) -
            (subnormal ? (FG_REAL)(FG_BIAS + FG_FRACTION) : (FG_REAL)FG_BIAS),
        FG_OF(fg_real_of)((word & ((FG_ONE << FG_FRACTION) - 1)) + least) - 1,
    };
    return factors;
}

/* If it is `fine`, it is tidy, and has the ten more bits that pow needs. */
FG_MATH FG_PAIR FG_OF(fg_logarithm)(FG_OF(fg_factors) x, const bool fine)
{
    /* 1 + f = (2 + s) / (2 - s) */
    const FG_REAL divisor = FG_FMA(x.f, FG_HALF, 1);
    const FG_PAIR above = {x.f, 0}, below = {divisor, FG_FMA(x.f, FG_HALF, 1 - divisor)};
    const FG_PAIR s = FG_OF(fg_pair_quotient)(above, below);
    FG_PAIR square = FG_OF(fg_whole_product)(s.high, s.high);
    const FG_REAL p = FG_OF(fg_log_polynomial)(square.high);
    FG_PAIR sum = FG_OF(fg_ordered_sum)(x.k * FG_OF(FG_LN2_0), s.high);
    sum.low += FG_FMA(x.k, FG_OF(FG_LN2_1), s.low);
    if (!fine) {
        sum.low =
            FG_FMA(square.high * s.high, FG_FMA(square.high, p, FG_OF(FG_TWELFTH_0)), sum.low);
        return sum;
    }
    square.low = FG_FMA(2 * s.high, s.low, square.low);
    const FG_PAIR factor =
        FG_OF(fg_ordered_sum)(FG_OF(FG_TWELFTH_0), FG_FMA(square.high, p, FG_OF(FG_TWELFTH_1)));
    const FG_PAIR cube = FG_OF(fg_pair_product)(square, s.high, s.low);
    const FG_PAIR tail = FG_OF(fg_pair_product)(cube, factor.high, factor.low);
    FG_PAIR whole = FG_OF(fg_ordered_sum)(sum.high, tail.high);
    whole.low += sum.low + tail.low;
    return FG_OF(fg_tidied)(whole);
}

/* `usual`, if x has a finite logarithm. */
FG_MATH FG_REAL FG_OF(fg_log_or)(FG_REAL x, FG_REAL usual)
{
    const FG_REAL unusual = x == 0 ? -FG_INFINITY : x > 0 ? FG_INFINITY : (FG_REAL)NAN;
    return ((x > 0) & (x < FG_INFINITY)) ? usual : unusual;
}

FG_MATH FG_REAL FG_OF(fg_log)(FG_REAL x)
{
    return FG_OF(fg_log_or)(x, FG_OF(fg_nearest)(FG_OF(fg_logarithm)(FG_OF(fg_factor)(x), false)));
}

FG_MATH FG_REAL FG_OF(fg_log_times)(FG_REAL x, FG_REAL high, FG_REAL low)
{
    const FG_PAIR natural = FG_OF(fg_logarithm)(FG_OF(fg_factor)(x), false);
    return FG_OF(fg_log_or)(
        x, FG_FMA(natural.high, high, FG_FMA(natural.low, high, natural.high * low)));
}

FG_MATH FG_REAL FG_OF(fg_log2)(FG_REAL x)
{
    return FG_OF(fg_log_times)(x, FG_OF(FG_LOG2E_0), FG_OF(FG_LOG2E_1));
}

FG_MATH FG_REAL FG_OF(fg_log10)(FG_REAL x)
{
    return FG_OF(fg_log_times)(x, FG_OF(FG_LOG10E_0), FG_OF(FG_LOG10E_1));
}

FG_MATH FG_REAL FG_OF(fg_log1p)(FG_REAL x)
{
    const FG_REAL rounded = x + 0; /* whether or not that is fused with a product */
    const FG_PAIR sum = FG_OF(fg_whole_sum)(1, rounded);
    FG_OF(fg_factors) factors = FG_OF(fg_factor)(sum.high);
    const bool near = factors.k == 0;
    factors.f = near ? rounded : factors.f;
    FG_PAIR natural = FG_OF(fg_logarithm)(factors, false);
    natural.low += (near ? 0 : sum.low) / sum.high;
    return FG_OF(fg_signed_as)(FG_OF(fg_log_or)(sum.high, FG_OF(fg_nearest)(natural)), x);
}

/* For a magnitude. */
FG_MATH bool FG_OF(fg_is_whole)(FG_REAL a)
{
    return (a >= FG_WHOLE) | ((a + FG_WHOLE) - FG_WHOLE == a);
}

FG_MATH FG_REAL FG_OF(fg_pow)(FG_REAL x, FG_REAL y)
{
    const FG_REAL a = FG_ABS(x), b = FG_ABS(y);
    const FG_PAIR natural = FG_OF(fg_logarithm)(FG_OF(fg_factor)(a), true);
    const FG_PAIR exponent = FG_OF(fg_whole_product)(y, FG_OF(fg_log_or)(a, natural.high));
    const FG_REAL low =
        FG_ABS(exponent.high) < FG_EXP_REACH ? FG_FMA(y, natural.low, exponent.low) : 0;
    const FG_OF(fg_grown) grown =
        FG_OF(fg_grow)(FG_OF(fg_within)(exponent.high, FG_EXP_REACH), low, false);
    FG_REAL power = FG_OF(fg_scaled)(FG_OF(fg_nearest)(grown.rest), grown.shifted);

    const bool whole = FG_OF(fg_is_whole)(b), odd = whole & !FG_OF(fg_is_whole)(b * FG_HALF);
    power = ((y == 0) | (x == 1) | ((a == 1) & whole)) ? 1 : power;
    power = ((x < 0) & (a < FG_INFINITY) & !whole) ? (FG_REAL)NAN : power;
    return FG_OF(fg_signed_as)(power, odd ? x : 1);
}
