/* sin, cos, tan, atan and atan2. */

#ifndef FG_LIMB
/* Words hold half as many bits each, so that their products fit. */
#define FG_LIMB (FG_WIDTH / 2)
#define FG_LIMB_MASK ((FG_ONE << FG_LIMB) - 1)

/* Angles below this are reduced with three parts of pi / 2. */
#define FG_MODEST ((FG_REAL)(FG_ONE << 2 * FG_FRACTION / 3))
#endif

/* The angle quarters * pi / 2 + rest. Only the two lowest bits of `quarters` count. */
typedef struct {
    FG_WORD quarters;
    FG_PAIR rest;
} FG_OF(fg_angle);

FG_MATH FG_OF(fg_angle) FG_OF(fg_reduce_modest)(FG_REAL a)
{
    const FG_REAL shifted = FG_FMA(a, FG_OF(FG_TWO_OVER_PI_0), FG_SHIFTER),
                  k = FG_SHIFTER - shifted;
    const FG_PAIR second = FG_OF(fg_whole_product)(k, FG_OF(FG_HALF_PI_1));
    FG_OF(fg_angle) angle;
    angle.quarters = FG_OF(fg_word_of)(shifted);
    angle.rest = FG_OF(fg_whole_sum)(FG_FMA(k, FG_OF(FG_HALF_PI_0), a), second.high);
    angle.rest.low += FG_FMA(k, FG_OF(FG_HALF_PI_2), second.low);
    return angle;
}

/* A word of the bits of 2 / pi, from this one on. */
FG_MATH FG_WORD FG_OF(fg_two_over_pi_from)(FG_WORD bit)
{
    const FG_WORD k = bit / FG_WIDTH, shift = bit % FG_WIDTH;
    return FG_OF(fg_two_over_pi_word)(k) << shift |
           FG_OF(fg_two_over_pi_word)(k + 1) >> 1 >> (FG_WIDTH - 1 - shift);
}

/* A product of two limbs and a longer number, found a limb at a time from the lowest. */
typedef struct {
    FG_WORD low, high;       /* the two */
    FG_WORD previous;        /* limb of the longer number */
    FG_WORD of_low, of_high; /* what each carries */
} FG_OF(fg_long_product);

FG_MATH FG_WORD FG_OF(fg_next_limb)(FG_OF(fg_long_product) * product, FG_WORD limb)
{
    const FG_WORD first = product->low * (limb & FG_LIMB_MASK) + product->of_low;
    const FG_WORD both =
        product->high * product->previous + product->of_high + (first & FG_LIMB_MASK);
    product->previous = limb & FG_LIMB_MASK;
    product->of_low = first >> FG_LIMB;
    product->of_high = both >> FG_LIMB;
    return both & FG_LIMB_MASK;
}

/* Payne and Hanek's way. The significand is multiplied by three words of 2 / pi: those before them
 * give whole turns, and those after are too small to matter even next to a multiple of pi / 2. */
FG_MATH FG_OF(fg_angle) FG_OF(fg_reduce_vast)(FG_REAL a)
{
    const FG_WORD word = FG_OF(fg_word_of)(a), exponent = word >> FG_FRACTION;
    const FG_WORD significand = (word & ((FG_ONE << FG_FRACTION) - 1)) | FG_ONE << FG_FRACTION;
    const FG_WORD least = FG_BIAS + FG_FRACTION + 2 - FG_WIDTH;
    const FG_WORD bit = (exponent < least ? least : exponent) - least;
    const FG_WORD top = FG_OF(fg_two_over_pi_from)(bit),
                  middle = FG_OF(fg_two_over_pi_from)(bit + FG_WIDTH);
    const FG_WORD bottom = FG_OF(fg_two_over_pi_from)(bit + FG_WIDTH + FG_WIDTH);

    FG_OF(fg_long_product) product = {significand & FG_LIMB_MASK, significand >> FG_LIMB, 0, 0, 0};
    (void)FG_OF(fg_next_limb)(&product, bottom);
    (void)FG_OF(fg_next_limb)(&product, bottom >> FG_LIMB);
    const FG_REAL fourth = FG_OF(fg_counted)(FG_OF(fg_next_limb)(&product, middle));
    const FG_REAL third = FG_OF(fg_counted)(FG_OF(fg_next_limb)(&product, middle >> FG_LIMB));
    const FG_REAL second = FG_OF(fg_counted)(FG_OF(fg_next_limb)(&product, top));

    /* The first limb has two bits before the point. Half a quarter is added, to round it. */
    const FG_WORD quarter = FG_ONE << (FG_LIMB - 2);
    const FG_WORD first = FG_OF(fg_next_limb)(&product, top >> FG_LIMB) + quarter / 2;
    const FG_REAL unit = 1 / (FG_REAL)quarter, limb = 1 / (FG_REAL)(FG_ONE << FG_LIMB);
    const FG_PAIR coarse = FG_OF(fg_ordered_sum)(
        FG_OF(fg_counted)(first % quarter) * unit - FG_HALF, second * (unit * limb));
    FG_PAIR part = FG_OF(fg_ordered_sum)(coarse.high, third * (unit * limb * limb));
    part.low += FG_FMA(fourth, unit * limb * limb * limb, coarse.low);
    FG_OF(fg_angle) angle;
    angle.quarters = first / quarter;
    angle.rest = FG_OF(fg_pair_product)(part, FG_OF(FG_HALF_PI_0), FG_OF(FG_HALF_PI_1));
    return angle;
}

FG_MATH FG_REAL FG_OF(fg_blended)(FG_WORD mask, FG_REAL set, FG_REAL clear)
{
    return FG_OF(fg_real_of)((FG_OF(fg_word_of)(set) & mask) | (FG_OF(fg_word_of)(clear) & ~mask));
}

/* An angle's quarters, and the sine and cosine of its rest. */
typedef struct {
    FG_WORD quarters;
    FG_PAIR sine, cosine;
} FG_OF(fg_turned);

FG_MATH FG_OF(fg_turned) FG_OF(fg_turn)(FG_REAL a)
{
    FG_OF(fg_angle) angle = FG_OF(fg_reduce_modest)(a);
    const bool vast = (a >= FG_MODEST) & (a < FG_INFINITY);
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    if (vast)
        angle = FG_OF(fg_reduce_vast)(a);
#else /* A branch would keep the table's loads from vectorising. */
    const FG_OF(fg_angle) other = FG_OF(fg_reduce_vast)(a);
    const FG_WORD mask = 0 - (FG_WORD)vast;
    angle.quarters ^= (angle.quarters ^ other.quarters) & mask;
    angle.rest.high = FG_OF(fg_blended)(mask, other.rest.high, angle.rest.high);
    angle.rest.low = FG_OF(fg_blended)(mask, other.rest.low, angle.rest.low);
#endif
    const FG_PAIR r = FG_OF(fg_tidied)(angle.rest),
                  square = FG_OF(fg_whole_product)(r.high, r.high);
    const FG_REAL z = square.high;
    FG_OF(fg_turned) turned;
    turned.quarters = angle.quarters;
    turned.cosine.high = FG_FMA(z, -FG_HALF, 1);
    const FG_REAL lost =
        FG_FMA(z, -FG_HALF, 1 - turned.cosine.high) - FG_FMA(square.low, FG_HALF, r.high * r.low);
    turned.cosine.low = FG_FMA(z * z, FG_OF(fg_cos_polynomial)(z), lost);
    turned.sine.high = r.high;
    turned.sine.low = FG_FMA(r.high * z, FG_OF(fg_sin_polynomial)(z), r.low * turned.cosine.high);
    return turned;
}

FG_MATH FG_REAL FG_OF(fg_sine_after)(FG_REAL a, FG_WORD more_quarters)
{
    const FG_OF(fg_turned) turned = FG_OF(fg_turn)(a);
    const FG_WORD quarters = turned.quarters + more_quarters;
    const FG_REAL sine = FG_OF(fg_nearest)(turned.sine), cosine = FG_OF(fg_nearest)(turned.cosine);
    return FG_OF(fg_flipped)(quarters & 1 ? cosine : sine, quarters >> 1 << (FG_WIDTH - 1));
}

FG_MATH FG_REAL FG_OF(fg_sin)(FG_REAL x)
{
    return FG_OF(fg_flipped)(FG_OF(fg_sine_after)(FG_ABS(x), 0), FG_OF(fg_sign_of)(x));
}

FG_MATH FG_REAL FG_OF(fg_cos)(FG_REAL x)
{
    return FG_OF(fg_sine_after)(FG_ABS(x), 1);
}

FG_MATH FG_REAL FG_OF(fg_tan)(FG_REAL x)
{
    const FG_OF(fg_turned) turned = FG_OF(fg_turn)(FG_ABS(x));
    const FG_PAIR sine = FG_OF(fg_tidied)(turned.sine), cosine = FG_OF(fg_tidied)(turned.cosine);
    const bool odd = turned.quarters & 1;
    const FG_PAIR above = {odd ? cosine.high : sine.high, odd ? cosine.low : sine.low};
    const FG_PAIR below = {odd ? sine.high : cosine.high, odd ? sine.low : cosine.low};
    const FG_WORD sign = FG_OF(fg_sign_of)(x) ^ turned.quarters << (FG_WIDTH - 1);
    return FG_OF(fg_flipped)(FG_OF(fg_nearest)(FG_OF(fg_pair_quotient)(above, below)), sign);
}

/* The result is some quarters, plus or minus the angle of a ratio below 1. */
FG_MATH FG_REAL FG_OF(fg_atan2)(FG_REAL y, FG_REAL x)
{
    const FG_REAL a = FG_ABS(y), b = FG_ABS(x), side = FG_OF(fg_signed_as)(1, x);
    const bool steep = a > b, diagonal = (a == b) & (a > 0);
    const FG_REAL ratio = (steep ? b : a) / (steep ? a : b);
    const FG_REAL q = FG_OF(fg_signed_as)(a == b ? 0 : ratio, steep ? -side : side);
    const FG_REAL quarters = steep ? 1 : FG_FMA(side, diagonal ? -FG_HALF : -1, 1);
    const FG_PAIR start = FG_OF(fg_whole_product)(quarters, FG_OF(FG_HALF_PI_0));
    const FG_PAIR sum = FG_OF(fg_ordered_sum)(start.high, q);
    const FG_REAL low = FG_FMA(quarters, FG_OF(FG_HALF_PI_1), start.low + sum.low);
    return FG_OF(fg_signed_as)(sum.high + FG_FMA(q * q * q, FG_OF(fg_atan_polynomial)(q * q), low),
                               y);
}

FG_MATH FG_REAL FG_OF(fg_atan)(FG_REAL x)
{
    return FG_OF(fg_atan2)(x, 1);
}
