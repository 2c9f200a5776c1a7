/* Extremes of floats order every kind of value, and keep a NaN of either sign and any payload, both
 * in a leaf's lanes and at its end. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "extremes.h"

enum { LONG = 1100, KINDS = 16, NUMBERS = 12 };

/* 0, the least subnormal, the greatest, 1, the greatest number, infinity, and two NaNs. */
static const uint32_t sizes_f32[] = {0,          1,          0x7fffff,   0x3f800000,
                                     0x7f7fffff, 0x7f800000, 0x7f800001, INT32_MAX};
static const uint64_t sizes_f64[] = {0,
                                     1,
                                     0xfffffffffffff,
                                     0x3ff0000000000000,
                                     0x7fefffffffffffff,
                                     0x7ff0000000000000,
                                     0x7ff0000000000001,
                                     INT64_MAX};

/* Numbers come in rising order, and then NaNs. */
static size_t size_of(size_t kind)
{
    if (kind >= NUMBERS)
        return NUMBERS / 2 + kind % 2;
    return kind < NUMBERS / 2 ? NUMBERS / 2 - 1 - kind : kind - NUMBERS / 2;
}

#define TRY_PAIR(name, type, word)                                                              \
    static void try_##name(fg_policy *policy, size_t n, size_t place, size_t usual, size_t odd) \
    {                                                                                           \
        type kinds[KINDS];                                                                      \
        type x[LONG];                                                                           \
        for (size_t k = 0; k < KINDS; k++) {                                                    \
            const word sign = k < NUMBERS / 2 || k >= KINDS - 2;                                \
            const word bits = sign << (8 * sizeof sign - 1) | sizes_##name[size_of(k)];         \
            memcpy(&kinds[k], &bits, sizeof bits);                                              \
        }                                                                                       \
        for (size_t k = 0; k < n; k++)                                                          \
            x[k] = kinds[k == place ? odd : usual];                                             \
        extremes_ends_##name##_values found;                                                    \
        CHECK(extremes_ends_##name(policy, n, x, &found) == FG_OK);                             \
        CHECK(is_same(found.least, kinds[odd >= NUMBERS || odd < usual ? odd : usual]));        \
        CHECK(is_same(found.most, kinds[odd > usual ? odd : usual]));                           \
    }

static bool is_same(double a, double b)
{
    return isnan(b) ? isnan(a) != 0 : a == b && !signbit(a) == !signbit(b);
}

TRY_PAIR(f32, float, uint32_t)
TRY_PAIR(f64, double, uint64_t)

int main(void)
{
    static const size_t shapes[][2] = {{2, 0}, {70, 3}, {70, 69}, {LONG, 3}, {LONG, LONG - 1}};
    fg_policy *policy = policy_of(1, 0);
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        for (size_t pair = 0; pair < (size_t)NUMBERS * KINDS; pair++) {
            try_f32(policy, shapes[k][0], shapes[k][1], pair / KINDS, pair % KINDS);
            try_f64(policy, shapes[k][0], shapes[k][1], pair / KINDS, pair % KINDS);
        }
    }
    fg_policy_destroy(policy);
    return 0;
}
