/* Tests that an operator's identity is neutral, and that it is associative. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fg_check.h"

enum { A, B, C, AB, BC, LEFT, RIGHT, SCRATCH, VALUES };
enum { LONGEST_RUN = 4, TRIAL_ITEMS = 3 * LONGEST_RUN };

typedef struct {
    const fg_check_operator *op;
    const void *given;
    void *values[VALUES];
    size_t next; /* the first item that is not yet used */
    size_t trials;
    size_t doubts;
} experiment;

/* Combines the next few items, so the value is one that a reduction can meet. */
static void take(experiment *test, int into, size_t trial)
{
    const size_t count = trial < test->trials / 2 ? 1 : 1 + (fg_check_bits() % LONGEST_RUN);
    void *value = test->values[into];
    test->op->sample(test->given, test->next++, value);
    for (size_t k = 1; k < count; k++) {
        test->op->sample(test->given, test->next++, test->values[SCRATCH]);
        test->op->combine(value, test->values[SCRATCH], value);
    }
}

static void combine(const experiment *test, int a, int b, int into)
{
    test->op->combine(test->values[a], test->values[b], test->values[into]);
}

static void note(const experiment *test, const char *label, int value)
{
    fg_check_note(label, test->op->type, test->values[value]);
}

static bool agree(experiment *test, int left, int right, double scale)
{
    const fg_check_distance distance =
        fg_check_compare(test->op->type, test->values[left], test->values[right], scale);
    test->doubts += distance == FG_CHECK_DOUBTFUL;
    return distance != FG_CHECK_DIFFERENT && test->doubts <= test->trials / 100;
}

static bool is_neutral(experiment *test)
{
    test->next = test->doubts = 0;
    test->op->identity(test->values[B]);
    for (size_t trial = 0; trial < test->trials; trial++) {
        take(test, A, trial);
        combine(test, B, A, LEFT);
        combine(test, A, B, RIGHT);
        const double scale = fg_check_scale(test->op->type, test->values[A]);
        if (agree(test, A, LEFT, scale) && agree(test, A, RIGHT, scale))
            continue;
        printf(FG_CHECK_EVENT "fail %d the identity of '%s' is not neutral\n",
               test->op->identity_line, test->op->name);
        note(test, "identity", B);
        note(test, "a", A);
        note(test, "combine(identity, a)", LEFT);
        note(test, "combine(a, identity)", RIGHT);
        return false;
    }
    return true;
}

static bool is_associative(experiment *test)
{
    test->next = test->doubts = 0;
    for (size_t trial = 0; trial < test->trials; trial++) {
        for (int value = A; value <= C; value++)
            take(test, value, trial);
        combine(test, A, B, AB);
        combine(test, B, C, BC);
        combine(test, AB, C, LEFT);
        combine(test, A, BC, RIGHT);
        double scale = 0;
        for (int value = A; value <= RIGHT; value++)
            scale = fmax(scale, fg_check_scale(test->op->type, test->values[value]));
        if (agree(test, LEFT, RIGHT, scale))
            continue;
        printf(FG_CHECK_EVENT "fail %d operator '%s' is not associative\n", test->op->combine_line,
               test->op->name);
        note(test, "a", A);
        note(test, "b", B);
        note(test, "c", C);
        note(test, "combine(combine(a, b), c)", LEFT);
        note(test, "combine(a, combine(b, c))", RIGHT);
        return false;
    }
    return true;
}

bool fg_check_laws(const fg_check_operator *op, const void *given, size_t n)
{
    experiment test = {.op = op, .given = given, .trials = n / TRIAL_ITEMS};
    for (int value = 0; value < VALUES; value++)
        test.values[value] = fg_check_allocate(op->type->size);
    const bool associative = is_associative(&test);
    const bool neutral = is_neutral(&test);
    if (!associative || !neutral)
        printf(FG_CHECK_EVENT "note if these values cannot occur, say which can with 'draw'\n");
    for (int value = 0; value < VALUES; value++)
        free(test.values[value]);
    return associative && neutral;
}
