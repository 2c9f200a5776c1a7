/* The prefixes of a float sum over one stretch, in AVX vectors. Where a level of the tree leaves
 * a value as it is, -0 is added to it. */
#ifndef FOLDGEN_HOST_SCANS_H
#define FOLDGEN_HOST_SCANS_H

#include "foldgen/core/levels.h"
#include "foldgen/host/wide_sums.h"

#ifdef FG_PICK

FG_INLINE void fg_scan_f32x8(fg_f32x8 *values)
{
    const fg_f32x8 none = -(fg_f32x8){0};
    *values += FG_PICK(*values, none, 8, 0, 10, 2, 12, 4, 14, 6);
    *values += FG_PICK(*values, none, 8, 9, 1, 1, 12, 13, 5, 5);
    *values += FG_PICK(*values, none, 8, 9, 10, 11, 3, 3, 3, 3);
}

FG_INLINE void fg_scan_f64x4(fg_f64x4 *values)
{
    const fg_f64x4 none = -(fg_f64x4){0};
    *values += FG_PICK(*values, none, 4, 0, 6, 2);
    *values += FG_PICK(*values, none, 4, 5, 1, 1);
}

/* Gives the stretch's own tree. Each prefix then takes up the subtrees on the stack. */
#define FG_SCAN_STRETCH(name, vector, type, lanes)                                 \
    FG_INLINE type name(type *values, const void *stack, size_t depth)             \
    {                                                                              \
        enum { COUNT = FG_STRETCH / (lanes) };                                     \
        fg_##vector held[COUNT];                                                   \
        FG_IN_FULL                                                                 \
        for (size_t k = 0; k < COUNT; k++) {                                       \
            held[k] = ((const fg_##vector *)values)[k];                            \
            fg_scan_##vector(&held[k]);                                            \
        }                                                                          \
        FG_IN_FULL                                                                 \
        for (size_t half = 1; half < COUNT; half *= 2) {                           \
            FG_IN_FULL                                                             \
            for (size_t k = 0; k < COUNT; k++)                                     \
                if (k & half)                                                      \
                    held[k] += held[k / half * half - 1][(lanes)-1];               \
        }                                                                          \
        const type tree = held[COUNT - 1][(lanes)-1];                              \
        while (depth-- > 0) {                                                      \
            type left;                                                             \
            memcpy(&left, (const char *)stack + depth * sizeof left, sizeof left); \
            FG_IN_FULL                                                             \
            for (size_t k = 0; k < COUNT; k++)                                     \
                held[k] += left;                                                   \
        }                                                                          \
        FG_IN_FULL                                                                 \
        for (size_t k = 0; k < COUNT; k++)                                         \
            ((fg_##vector *)values)[k] = held[k];                                  \
        return tree;                                                               \
    }
FG_SCAN_STRETCH(fg_scan_stretch_f32, f32x8, float, 8)
FG_SCAN_STRETCH(fg_scan_stretch_f64, f64x4, double, 4)

#ifdef FG_MAY_BE_WIDE

FG_INLINE void fg_scan_f32x16(fg_f32x16 *values)
{
    const fg_f32x16 none = -(fg_f32x16){0};
    *values += FG_PICK(*values, none, 16, 0, 18, 2, 20, 4, 22, 6, 24, 8, 26, 10, 28, 12, 30, 14);
    *values += FG_PICK(*values, none, 16, 17, 1, 1, 20, 21, 5, 5, 24, 25, 9, 9, 28, 29, 13, 13);
    *values += FG_PICK(*values, none, 16, 17, 18, 19, 3, 3, 3, 3, 24, 25, 26, 27, 11, 11, 11, 11);
    *values += FG_PICK(*values, none, 16, 17, 18, 19, 20, 21, 22, 23, 7, 7, 7, 7, 7, 7, 7, 7);
}

FG_INLINE void fg_scan_f64x8(fg_f64x8 *values)
{
    const fg_f64x8 none = -(fg_f64x8){0};
    *values += FG_PICK(*values, none, 8, 0, 10, 2, 12, 4, 14, 6);
    *values += FG_PICK(*values, none, 8, 9, 1, 1, 12, 13, 5, 5);
    *values += FG_PICK(*values, none, 8, 9, 10, 11, 3, 3, 3, 3);
}

FG_SCAN_STRETCH(fg_scan_stretch_f32_wide, f32x16, float, 16)
FG_SCAN_STRETCH(fg_scan_stretch_f64_wide, f64x8, double, 8)

#endif
#endif
#endif
