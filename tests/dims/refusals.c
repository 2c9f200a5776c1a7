/* Which calls of units with dims are refused. A refused call says why, and writes nothing. */
#include <stdio.h>
#include <string.h>

#include "views.h"

enum { ROOM = 128 };

static const size_t big = (size_t)1 << 32;
static const size_t past = (size_t)PTRDIFF_MAX + 1;

static fg_policy *cpu;
static _Alignas(double) float room[ROOM]; /* each item is its own index before a call */
static float *const x = room;
static float *const y = room + 32;
static float *const sums = room + 64;
static float *const a = room + 96;
static int failures;

static void expect(int line, bool holds)
{
    if (!holds)
        printf("line %d: %s\n", line, fg_policy_message(cpu));
    failures += !holds;
    for (int k = 0; k < ROOM; k++)
        room[k] = (float)k;
}

static bool untouched(void)
{
    for (int k = 0; k < ROOM; k++)
        if (room[k] != (float)k)
            return false;
    return true;
}

static bool refused(fg_status status, const char *why)
{
    return untouched() && status == FG_ERROR_ARGUMENT && strstr(fg_policy_message(cpu), why);
}

#define EXPECT(holds) expect(__LINE__, holds)

static void extents_that_overflow(void)
{
    EXPECT(refused(views_bias(cpu, past, 1, x, a, y), "overflow"));
    EXPECT(refused(views_bias(cpu, 1, SIZE_MAX, x, a, y), "overflow"));
    EXPECT(refused(views_bias(cpu, 0, past, x, a, y), "overflow"));
    EXPECT(refused(views_bias(cpu, big, big, x, a, y), "overflow")); /* wraps to 0 */
    EXPECT(refused(views_bias(cpu, big + 1, big, x, a, y), "overflow"));
    EXPECT(refused(views_interior(cpu, big, 2, big, x, 0, 0, 0, sums), "overflow"));
    EXPECT(refused(views_interior(cpu, big, big / 2, 1, x, 0, 0, 0, sums), "overflow"));
    EXPECT(refused(views_middle(cpu, 2, past, 1, x, 0, 0, 0, sums), "overflow"));

    /* No items, but too many results. */
    EXPECT(refused(views_middle(cpu, big, 0, big, x, 0, 0, 0, sums), "overflow"));

    /* The items can be counted, but not their bytes. */
    EXPECT(refused(views_bias(cpu, big, big / 4, x, a, y), "x would be larger"));
    EXPECT(
        refused(views_middle(cpu, big, 1, big / 4, x, 0, 0, 0, sums), "results would be larger"));
}

static void strides_that_overflow(void)
{
    const ptrdiff_t half = PTRDIFF_MAX / 2 / (ptrdiff_t)sizeof *x + 1;
    EXPECT(refused(views_twice(cpu, 3, 2, x, PTRDIFF_MAX, 1, y, 2, 1), "x would be larger"));
    EXPECT(refused(views_twice(cpu, 2, 2, x, 2, 1, y, 2, PTRDIFF_MIN), "y would be larger"));
    EXPECT(refused(views_twice(cpu, 5, 1, x, (ptrdiff_t)1 << 62, 1, y, 1, 1), "x would be larger"));
    EXPECT(refused(views_interior(cpu, 1, 1, 2, x, 0, 0, 2 * half, sums), "t would be larger"));
    EXPECT(
        refused(views_interior(cpu, 1, 1, 2, x, 0, 0, -4 * (half - 1), sums), "t would be larger"));

    /* Each dim's reach fits, but not their sum. */
    EXPECT(refused(views_interior(cpu, 2, 1, 2, x, half, 0, half, sums), "t would be larger"));
    EXPECT(refused(views_middle(cpu, 2, 2, 1, x, half, -half, 0, sums), "t would be larger"));

    /* The stride of a single item reaches nowhere. */
    EXPECT(!views_twice(cpu, 1, 2, x, PTRDIFF_MIN, 1, y, PTRDIFF_MAX, 1) && y[1] == 2);
}

static void outputs_that_overlap_themselves(void)
{
    EXPECT(refused(views_twice(cpu, 2, 3, x, 3, 1, y, 0, 1), "y is written"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 3, 1, y, 3, 0), "y is written"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 0, 1, x, 0, 1), "y is written"));
    EXPECT(refused(views_step(cpu, 2, 3, a, y, 0, 1, sums), "v is written"));
    EXPECT(refused(views_step_all(cpu, 2, 3, y, 1, 0, sums), "v is written"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 3, 1, y, 2, 1), "y is written"));

    EXPECT(!views_twice(cpu, 1, 3, x, 3, 1, y, 0, 1) && y[2] == 4);
    EXPECT(!views_twice(cpu, 2, 3, x + 5, 0, 0, y, 3, 1) && y[0] == 10 && y[5] == 10);
}

static void operands_that_overlap(void)
{
    EXPECT(refused(views_bias(cpu, 2, 3, x, a, x + 1), "y overlaps x"));
    EXPECT(refused(views_bias(cpu, 2, 3, x + 5, a, x), "y overlaps x"));
    EXPECT(refused(views_bias(cpu, 2, 3, x, y + 5, y), "y overlaps b"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 8, 1, x + 10, 8, 1), "y overlaps x"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 8, 1, x + 18, -8, -1), "y overlaps x"));
    EXPECT(refused(views_step(cpu, 2, 3, y + 9, y, 8, 1, sums), "v overlaps a"));

    /* The same start is not enough. */
    EXPECT(refused(views_bias(cpu, 2, 3, x, y, y), "y overlaps b"));
    EXPECT(refused(views_turn(cpu, 3, 3, x, x), "y overlaps x"));
    EXPECT(refused(views_twice(cpu, 3, 3, x, 3, 1, x, 1, 3), "y overlaps x"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 3, 1, x, 4, 1), "y overlaps x"));

    /* Two outputs, of which one has the other's second half. */
    double *const counts = (double *)(void *)room;
    EXPECT(refused(views_number(cpu, 2, 2, x + 1, 8, 4, counts, 4, 2), "places overlaps counts"));
    EXPECT(!views_number(cpu, 2, 2, x + 2, 8, 4, counts, 4, 2) && x[14] == 112);

    EXPECT(!views_bias(cpu, 2, 3, x, a, x) && x[5] == 5 + 98);
    EXPECT(!views_bias(cpu, 2, 3, x, x + 3, x + 6) && x[11] == 5 + 5);
    EXPECT(!views_bias(cpu, 2, 3, x, y - 3, y) && y[5] == 5 + 31);
    EXPECT(!views_twice(cpu, 2, 3, x + 8, -8, 2, x + 8, -8, 2) && x[4] == 8 && x[3] == 3);
}

static void results_that_overlap(void)
{
    EXPECT(refused(views_middle(cpu, 2, 3, 1, x, 3, 1, 0, x), "results overlaps t"));
    EXPECT(refused(views_middle(cpu, 2, 1, 1, x, 1, 1, 1, x), "results overlaps t"));
    EXPECT(refused(views_middle(cpu, 2, 3, 1, x, 8, 1, 0, x + 10), "results overlaps t"));
    EXPECT(refused(views_middle(cpu, 2, 3, 2, y, 6, 2, 1, y - 3), "results overlaps t"));
    EXPECT(refused(views_middle(cpu, 2, 3, 1, y, -8, 1, 0, y - 9), "results overlaps t"));
    EXPECT(refused(views_step(cpu, 2, 3, a, y, 3, 1, y + 5), "results overlaps v"));
    EXPECT(refused(views_step(cpu, 2, 3, a, y, 3, 1, a), "results overlaps a"));
    EXPECT(!views_middle(cpu, 2, 3, 1, x, 8, 1, 0, x + 11) && x[11] == 3 && x[12] == 27);
    EXPECT(!views_middle(cpu, 2, 3, 2, y, 6, 2, 1, y - 4) && y[-1] == 39 + 41 + 43);

    /* One result is written last, so it may lie in an input, but not in a written array. */
    EXPECT(!views_interior(cpu, 1, 2, 3, x, 0, 8, 1, x + 1) && x[1] == 30);
    EXPECT(refused(views_step_all(cpu, 2, 3, y, 8, 1, y + 10), "result overlaps v"));
    EXPECT(!views_step_all(cpu, 2, 3, x, 8, 1, x + 11) && x[11] == 36 && x[10] == 11);
}

static void null_pointers(void)
{
    EXPECT(refused(views_bias(cpu, 2, 3, x, NULL, y), "b is null"));
    EXPECT(refused(views_twice(cpu, 2, 3, NULL, 0, 0, y, 3, 1), "x is null"));
    EXPECT(refused(views_twice(cpu, 2, 3, x, 3, 1, NULL, 3, 1), "y is null"));
    EXPECT(refused(views_middle(cpu, 2, 0, 3, x, 0, 0, 0, NULL), "results is null"));
    EXPECT(refused(views_interior(cpu, 2, 0, 3, x, 0, 0, 0, NULL), "result is null"));

    EXPECT(!views_twice(cpu, 0, 3, NULL, 3, 1, NULL, 3, 1));
    EXPECT(!views_bias(cpu, 0, 3, NULL, NULL, NULL));
    EXPECT(!views_middle(cpu, 2, 3, 0, NULL, 0, 0, 0, NULL));
    EXPECT(!views_middle(cpu, 2, 0, 1, NULL, 0, 0, 0, sums) && sums[1] == 0 && sums[2] == 66);
}

int main(void)
{
    EXPECT(fg_policy_create(&cpu, &(fg_policy_options){.system = FG_HOST}) == FG_OK);
    extents_that_overflow();
    strides_that_overflow();
    outputs_that_overlap_themselves();
    operands_that_overlap();
    results_that_overlap();
    null_pointers();
    fg_policy_destroy(cpu);
    return failures;
}
