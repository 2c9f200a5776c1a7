/* Finds compiler flags that change results, from operations whose answers are known. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "fg_check.h"
#include "foldgen_probe.h"

enum { A, B, C, MULTIPLY_ADD, RESTORED, QUOTIENT, ROOT, ARRAYS };
enum { FUSED, DENORMAL, ABSORBED, FIRST_DRAWN, ITEMS = 1024 };

static float values[ARRAYS][ITEMS];

static void set(int item, float a, float b, float c)
{
    values[A][item] = a;
    values[B][item] = b;
    values[C][item] = c;
}

static void compute(fg_policy *policy)
{
    void *memory = NULL;
    fg_check_must(policy, fg_malloc(policy, &memory, sizeof values));
    float(*on)[ITEMS] = memory;
    fg_check_must(policy, fg_copy(policy, on, values, sizeof values));
    fg_check_must(policy,
                  foldgen_probe_arithmetic(policy, ITEMS, on[A], on[B], on[C], on[MULTIPLY_ADD],
                                           on[RESTORED], on[QUOTIENT], on[ROOT]));
    fg_check_must(policy, fg_copy(policy, values, on, sizeof values));
    fg_check_must(policy, fg_free(policy, memory));
}

static bool expect(bool truth, const char *system, const char *fault, const char *cure)
{
    if (!truth)
        printf("fail 0 the %s build %s\nnote %s\n", system, fault, cure);
    return truth;
}

bool fg_check_arithmetic(fg_policy *policy)
{
    /* Rounded, this product is exactly -c. */
    set(FUSED, 1 + 0x1p-12F, 1 + 0x1p-12F, -1 - 0x1p-11F);
    set(DENORMAL, FLT_MIN, 0.5F, 0);
    set(ABSORBED, 0x1p30F, 1, 0);
    for (int item = FIRST_DRAWN; item < ITEMS; item++)
        set(item, (float)fg_check_uniform(1, 4), (float)fg_check_uniform(1, 4), 0);
    compute(policy);

    bool rounded = true;
    for (int item = FIRST_DRAWN; item < ITEMS; item++)
        rounded = rounded && values[QUOTIENT][item] == values[A][item] / values[B][item] &&
                  values[ROOT][item] == sqrtf(values[A][item]);
    const char *system = fg_policy_system(policy) == FG_HOST ? "CPU" : "GPU";
    const char *fast =
        "build and link without -ffast-math, -Ofast, --use_fast_math and their parts";
    const bool apart = expect(values[MULTIPLY_ADD][FUSED] == 0, system,
                              "contracts a * b + c into one fused multiply-add",
                              "give nvcc --fmad=false, and other compilers -ffp-contract=off");
    const bool gradual = expect(fg_float_bits(values[MULTIPLY_ADD][DENORMAL]) != 0, system,
                                "flushes denormal numbers to zero", fast);
    const bool ordered =
        expect(values[RESTORED][ABSORBED] == 0, system, "regroups or widens its sums", fast);
    rounded = expect(rounded, system, "approximates divisions or square roots", fast);
    return apart && gradual && ordered && rounded;
}
