/* Exact sums on the CPU, in loops that vectorise.
 *
 * Adding a large enough number to each item of a batch rounds them all to one grid, and leaves that
 * multiple of the grid in the sum's low bits. Those are added as integers. What rounding left over
 * is exact, and goes to a finer grid, until nothing is left. */
#ifndef FOLDGEN_HOST_LIMBS_H
#define FOLDGEN_HOST_LIMBS_H

#include "foldgen/core/call.h"
#include "foldgen/math/limbs.h"

enum {
    FG_MOST_GRIDS = 16,
    FG_SHORT_BATCH = 8,
    FG_LONG_BATCH = 256 /* so that the integers' sum fits their word */
};

/* Defines fg_add_all_<name>, which adds values that it may overwrite, and their shadows to
 * `shadow`. A grid is known by the exponent `field` of the numbers that are that far apart. Batches
 * that are near overflow, or would take too many grids, are added one by one. */
#define FG_ADD_ALL(name, type, width, fraction, bits_of, from_bits)                              \
    FG_INLINE void fg_add_on_grids_##name(fg_limbs *sum, type *values, size_t count, int field,  \
                                          const int grids, const bool last)                      \
    {                                                                                            \
        uint##width##_t large[3], totals[3] = {0};                                               \
        for (int grid = 0; grid < grids; grid++)                                                 \
            large[grid] = (uint##width##_t)(2 * FG_MAX(field - grid * (fraction), 1) + 1)        \
                          << ((fraction)-1);                                                     \
        FG_BY_FOURS                                                                              \
        for (size_t k = 0; k < count; k++) {                                                     \
            type value = values[k];                                                              \
            FG_BY_FOURS                                                                          \
            for (int grid = 0; grid < grids; grid++) {                                           \
                const type rounded = value + from_bits(large[grid]);                             \
                totals[grid] += bits_of(rounded);                                                \
                value -= rounded - from_bits(large[grid]);                                       \
            }                                                                                    \
            if (!last)                                                                           \
                values[k] = value;                                                               \
        }                                                                                        \
        FG_BY_FOURS                                                                              \
        for (int grid = 0; grid < grids; grid++) {                                               \
            const fg_addend addend = {(int##width##_t)(totals[grid] - count * large[grid]),      \
                                      (unsigned)(large[grid] >> (fraction)) + FG_PLACES_##name}; \
            fg_add_to_limbs(sum, addend);                                                        \
        }                                                                                        \
    }                                                                                            \
    FG_INLINE type fg_add_batch_##name(fg_limbs *sum, type *values, size_t count)                \
    {                                                                                            \
        const int shift = (fraction) + 33 - (width), infinite = (1 << (32 - shift)) - 1;         \
        uint32_t greatest = 0, least = UINT32_MAX;                                               \
        FG_BY_FOURS                                                                              \
        for (size_t k = 0; k < count; k++) {                                                     \
            const uint##width##_t magnitude = bits_of(values[k]) << 1;                           \
            greatest = FG_MAX(greatest, (uint32_t)(magnitude >> ((width)-32)));                  \
            least = FG_MIN(least, (uint32_t)((magnitude - 1) >> ((width)-32)));                  \
        }                                                                                        \
        int field = (int)(greatest >> shift) + 2;                                                \
        const int finest = (int)(least >> shift);                                                \
        type shadow = -(type)0;                                                                  \
        if (least == UINT32_MAX && greatest == 0) {                                              \
            uint##width##_t sign = bits_of(shadow);                                              \
            for (size_t k = 0; k < count; k++)                                                   \
                sign &= bits_of(values[k]);                                                      \
            return from_bits(sign);                                                              \
        }                                                                                        \
        if (count < FG_SHORT_BATCH || field + 1 >= infinite ||                                   \
            field - finest >= FG_MOST_GRIDS * (fraction)) {                                      \
            for (size_t k = 0; k < count; k++) {                                                 \
                /* A branch on the sign would often be mispredicted. */                          \
                const uint##width##_t bits = bits_of(values[k]);                                 \
                const int64_t sign = -(int64_t)(bits >> ((width)-1));                            \
                fg_addend addend = fg_addend_of(from_bits(bits << 1 >> 1));                      \
                addend.units = (addend.units ^ sign) - sign;                                     \
                fg_add_to_limbs(sum, addend);                                                    \
                shadow += fg_is_finite(values[k]) ? 0 : values[k];                               \
            }                                                                                    \
            return shadow;                                                                       \
        }                                                                                        \
        for (; field - finest > 2 * (fraction); field -= 2 * (fraction))                         \
            fg_add_on_grids_##name(sum, values, count, field, 2, false);                         \
        if (field - finest > (fraction))                                                         \
            fg_add_on_grids_##name(sum, values, count, field, 3, true);                          \
        else                                                                                     \
            fg_add_on_grids_##name(sum, values, count, field, 2, true);                          \
        return 0;                                                                                \
    }                                                                                            \
    FG_INLINE type fg_add_all_##name(fg_limbs *sum, type *values, size_t count, type shadow)     \
    {                                                                                            \
        for (size_t done = 0; done < count; done += FG_LONG_BATCH)                               \
            shadow +=                                                                            \
                fg_add_batch_##name(sum, values + done, fg_least(count - done, FG_LONG_BATCH));  \
        return shadow;                                                                           \
    }

FG_ADD_ALL(f32, float, 32, 23, fg_float_bits, fg_bits_float)
FG_ADD_ALL(f64, double, 64, 52, fg_double_bits, fg_bits_double)

/* Half of the workspace must hold the subtrees that wait in the deepest tree. */
static inline fg_status fg_check_limbs(fg_policy *policy, const fg_call *call, size_t bytes)
{
    const size_t needed = 128 * (bytes + 64);
    if (policy && policy->runtime_version == FG_RUNTIME_VERSION &&
        policy->options.system == FG_HOST && policy->options.workspace_bytes < needed)
        return fg_fail(policy, FG_ERROR_MEMORY, "%s: its exact sums need a workspace_bytes of %zu",
                       call->name, needed);
    return FG_OK;
}

#endif
