/* The prefixes of a float sum over one stretch, in AVX vectors. Where a level of the tree leaves
 * a value as it is, -0 is added to it. */
#ifndef FOLDGEN_HOST_SCANS_H
#define FOLDGEN_HOST_SCANS_H

#include "foldgen/core/levels.h"
#include "foldgen/host/sums_f64.h"

#ifdef FG_PICK

FG_INLINE void fg_scan_vector_f32(fg_f32x8 *values)
{
    const fg_f32x8 none = -(fg_f32x8){0};
    *values += FG_PICK(*values, none, 8, 0, 10, 2, 12, 4, 14, 6);
    *values += FG_PICK(*values, none, 8, 9, 1, 1, 12, 13, 5, 5);
    *values += FG_PICK(*values, none, 8, 9, 10, 11, 3, 3, 3, 3);
}

FG_INLINE void fg_scan_vector_f64(fg_f64x4 *values)
{
    const fg_f64x4 none = -(fg_f64x4){0};
    *values += FG_PICK(*values, none, 4, 0, 6, 2);
    *values += FG_PICK(*values, none, 4, 5, 1, 1);
}

/* Gives the stretch's own tree. Each prefix then takes up the subtrees on the stack. */
#define FG_SCAN_STRETCH(scalar, type, vector, lanes)                                       \
    FG_INLINE type fg_scan_stretch_##scalar(type *values, const void *stack, size_t depth) \
    {                                                                                      \
        enum { COUNT = FG_STRETCH / (lanes) };                                             \
        vector held[COUNT];                                                                \
        FG_IN_FULL                                                                         \
        for (size_t k = 0; k < COUNT; k++) {                                               \
            held[k] = ((const vector *)values)[k];                                         \
            fg_scan_vector_##scalar(&held[k]);                                             \
        }                                                                                  \
        FG_IN_FULL                                                                         \
        for (size_t half = 1; half < COUNT; half *= 2) {                                   \
            FG_IN_FULL                                                                     \
            for (size_t k = 0; k < COUNT; k++)                                             \
                if (k & half)                                                              \
                    held[k] += held[k / half * half - 1][(lanes)-1];                       \
        }                                                                                  \
        const type tree = held[COUNT - 1][(lanes)-1];                                      \
        while (depth-- > 0) {                                                              \
            type left;                                                                     \
            memcpy(&left, (const char *)stack + depth * sizeof left, sizeof left);         \
            FG_IN_FULL                                                                     \
            for (size_t k = 0; k < COUNT; k++)                                             \
                held[k] += left;                                                           \
        }                                                                                  \
        FG_IN_FULL                                                                         \
        for (size_t k = 0; k < COUNT; k++)                                                 \
            ((vector *)values)[k] = held[k];                                               \
        return tree;                                                                       \
    }
FG_SCAN_STRETCH(f32, float, fg_f32x8, 8)
FG_SCAN_STRETCH(f64, double, fg_f64x4, 4)

#endif
#endif
