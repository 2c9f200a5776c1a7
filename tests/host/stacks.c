/* Calls every shape of one unit on a thread with a small stack. The arguments are the unit, and the
 * stack's size in KiB. */
#define _POSIX_C_SOURCE 200809L
#include <string.h>

#include "check.h"
#include "large.h"

enum { DOUBLES = 1 << 22, COLUMNS = 4 };

static double x[DOUBLES]; /* all ones */
static double results[COLUMNS * 512];
static fg_policy *policy;

/* Whether the first `count` doubles of the results are all `wanted`. Clears them. */
static bool all(size_t count, size_t wanted)
{
    bool right = true;
    for (size_t k = 0; k < count; k++)
        right &= results[k] == (double)wanted;
    memset(results, 0, sizeof results);
    return right;
}

#define EVERY_SHAPE(unit, item)                                                                \
    static void unit(void)                                                                     \
    {                                                                                          \
        enum { WIDTH = sizeof(item) / sizeof(double), N = DOUBLES / WIDTH - COLUMNS };         \
        static large_##unit##_state left, right;                                               \
        const int64_t begins[] = {0, 1}, ends[] = {N - 1, N};                                  \
        const item *items = (const item *)x;                                                   \
        item *out = (item *)results;                                                           \
        CHECK(!large_##unit(policy, N, items, out) && all(WIDTH, N));                          \
        OK(large_##unit##_segments(policy, N, 2, begins, ends, items, out));                   \
        CHECK(all(2 * WIDTH, N - 1));                                                          \
        CHECK(!large_##unit##_axis(policy, 2, N / 2, 1, items, out) && all(2 * WIDTH, N / 2)); \
        OK(large_##unit##_axis(policy, 1, N / COLUMNS, COLUMNS, items, out));                  \
        CHECK(all(COLUMNS *WIDTH, N / COLUMNS));                                               \
        OK(large_##unit##_piece(policy, 0, 77, items, &left));                                 \
        OK(large_##unit##_piece(policy, 77, N - 77, items, &right));                           \
        OK(large_##unit##_merge(&left, &right));                                               \
        CHECK(!large_##unit##_result(&left, out) && all(WIDTH, N));                            \
    }

EVERY_SHAPE(scalars, double)
EVERY_SHAPE(vectors, large_vector)
EVERY_SHAPE(pages, large_page)

static void *call(void *unit)
{
    if (strcmp(unit, "scalars") == 0) {
        scalars();
    } else if (strcmp(unit, "vectors") == 0) {
        vectors();
    } else if (strcmp(unit, "stored") == 0) {
        static uint8_t valid[DOUBLES / 8];
        static double y[DOUBLES];
        float sum;
        memset(valid, 0x11, sizeof valid);
        CHECK(!large_stored(policy, DOUBLES, x, valid, 0, y, &sum) && sum == DOUBLES * 0.5F);
    } else if (strcmp(unit, "folded") == 0) {
        large_folded_values found;
        CHECK(!large_folded(policy, DOUBLES, x, &found) && found.total == DOUBLES);
    } else {
        pages();
        OK(large_turn(policy, DOUBLES / 512, (large_page *)x, (large_page *)x));
    }
    return NULL;
}

int main(int count, char **words)
{
    CHECK(count == 3);
    for (size_t k = 0; k < DOUBLES; k++)
        x[k] = 1;

    /* The last has more threads than its workspace has room for. */
    fg_policy *policies[] = {policy_of(1, 0), policy_of(3, 0), policy_of(40, 256 << 10)};
    for (size_t k = 0; k < sizeof policies / sizeof *policies; k++) {
        policy = policies[k];
        run_on_stack(strtoul(words[2], NULL, 10) << 10, call, words[1]);
        fg_policy_destroy(policy);
    }
    return 0;
}
