/* Whatever is refused leaves the states and the result as they were. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "saved.h"

#define CHECK(condition) check(condition, __LINE__, #condition)

enum { ITEMS = 100, UNTOUCHED = -7 };

static fg_policy *policy;
static double x[ITEMS];

static void check(bool holds, int line, const char *condition)
{
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, condition);
        _Exit(1);
    }
}

static saved_sum_state piece(uint64_t first, size_t n)
{
    saved_sum_state state;
    CHECK(saved_sum_piece(policy, first, n, x, &state) == FG_OK);
    return state;
}

static fg_status refused_merge(saved_sum_state left, saved_sum_state right)
{
    const saved_sum_state before = left;
    const fg_status status = saved_sum_merge(&left, &right);
    CHECK(memcmp(&left, &before, sizeof left) == 0);
    return status;
}

static fg_status refused_result(saved_sum_state state)
{
    double result = UNTOUCHED;
    const fg_status status = saved_sum_result(&state, &result);
    CHECK(result == UNTOUCHED);
    return status;
}

static void check_neighbours(void)
{
    saved_sum_state left = piece(0, 13);
    const saved_sum_state right = piece(13, 20);
    CHECK(refused_merge(left, piece(14, 20)) == FG_ERROR_ARGUMENT); /* a gap */
    CHECK(refused_merge(left, piece(14, 0)) == FG_ERROR_ARGUMENT);
    CHECK(refused_merge(left, piece(12, 20)) == FG_ERROR_ARGUMENT); /* an overlap */
    CHECK(refused_merge(piece(13, 20), left) == FG_ERROR_ARGUMENT); /* the wrong order */
    CHECK(saved_sum_merge(&left, &left) == FG_ERROR_ARGUMENT);
    CHECK(refused_merge(left, piece(13, 0)) == FG_OK); /* nothing to add, so no change */
    CHECK(refused_result(right) == FG_ERROR_ARGUMENT); /* the start is missing */

    double sum = 0;
    CHECK(saved_sum_merge(&left, &right) == FG_OK);
    CHECK(refused_merge(left, right) == FG_ERROR_ARGUMENT); /* the same piece again */
    CHECK(saved_sum_result(&left, &sum) == FG_OK && sum == 33);
}

static void check_other_unit(void)
{
    const uint64_t items[4] = {0};
    saved_shape_state other;
    saved_sum_state disguised;
    _Static_assert(sizeof other == sizeof disguised, "only the identity tells them apart");
    CHECK(saved_shape_piece(policy, 0, 4, items, &other) == FG_OK);
    memcpy(&disguised, &other, sizeof other);
    CHECK(refused_merge(disguised, piece(4, 4)) == FG_ERROR_ARGUMENT);
    CHECK(refused_merge(piece(0, 0), disguised) == FG_ERROR_ARGUMENT);
    CHECK(refused_result(disguised) == FG_ERROR_ARGUMENT);
}

static saved_sum_state flipped(saved_sum_state state, size_t bit)
{
    ((unsigned char *)&state)[bit / 8] ^= 1U << bit % 8;
    return state;
}

static void check_damage(void)
{
    const saved_sum_state left = piece(0, 13);
    const saved_sum_state right = piece(13, 20);
    for (size_t bit = 0; bit < 8 * sizeof(fg_state_header); bit++) {
        const bool newer = flipped(left, bit).header.version > FG_STATE_VERSION;
        const fg_status expected = newer ? FG_ERROR_UNSUPPORTED : FG_ERROR_ARGUMENT;
        CHECK(refused_merge(flipped(left, bit), right) == expected);
        CHECK(refused_merge(left, flipped(right, bit)) == expected);
        CHECK(refused_result(flipped(left, bit)) == expected);
    }
    saved_sum_state next = left;
    next.header.version++;
    CHECK(refused_result(next) == FG_ERROR_UNSUPPORTED);
    for (int filler = 0; filler <= 0xff; filler += 0xff) {
        memset(&next, filler, sizeof next);
        CHECK(refused_merge(next, left) == FG_ERROR_ARGUMENT);
        CHECK(refused_result(next) == FG_ERROR_ARGUMENT);
    }
}

static void check_arguments(void)
{
    const saved_sum_state before = piece(0, 13);
    saved_sum_state state = before;
    double sum = UNTOUCHED;
    CHECK(saved_sum_merge(NULL, &state) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_merge(&state, NULL) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_result(NULL, &sum) == FG_ERROR_ARGUMENT && sum == UNTOUCHED);
    CHECK(saved_sum_result(&state, NULL) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(NULL, 0, 1, x, &state) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(policy, 0, 1, NULL, &state) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(policy, 0, 1, x, NULL) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(policy, FG_STATE_LIMIT - 4, 5, x, &state) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(policy, FG_STATE_LIMIT + 1, 0, x, &state) == FG_ERROR_ARGUMENT);
    CHECK(saved_sum_piece(policy, UINT64_MAX, 2, x, &state) == FG_ERROR_ARGUMENT);
    CHECK(strstr(fg_policy_message(policy), "2^62") != NULL);
    CHECK(memcmp(&state, &before, sizeof state) == 0);
    CHECK(piece(FG_STATE_LIMIT - 4, 4).header.count == 4);
}

/* A result may replace its state, but two states may not share bytes. */
static void check_overlap(void)
{
    saved_sum_state both[2] = {piece(0, 13)};
    const saved_sum_state right = piece(13, 20);
    saved_sum_state *inside = memcpy(&both[0].nodes[3], &right, sizeof right);
    saved_sum_state before[2];
    memcpy(before, both, sizeof both);
    CHECK(saved_sum_merge(both, inside) == FG_ERROR_ARGUMENT);
    CHECK(memcmp(both, before, sizeof both) == 0);

    const saved_sum_state left = piece(0, 13);
    both[0] = right;
    memcpy(inside, &left, sizeof left);
    CHECK(saved_sum_merge(inside, both) == FG_ERROR_ARGUMENT);
    CHECK(memcmp(inside, &left, sizeof left) == 0);

    both[0] = piece(5, 0);
    CHECK(saved_sum_merge(both, both) == FG_OK);
    both[0] = left;
    both[1] = right;
    double sum;
    CHECK(saved_sum_merge(&both[0], &both[1]) == FG_OK);
    CHECK(saved_sum_result(both, (double *)both->nodes) == FG_OK);
    memcpy(&sum, both->nodes, sizeof sum);
    CHECK(sum == 33);
}

int main(void)
{
    for (size_t k = 0; k < ITEMS; k++)
        x[k] = 1;
    CHECK(fg_policy_create(&policy, &(fg_policy_options){.system = FG_HOST}) == FG_OK);
    check_neighbours();
    check_other_unit();
    check_damage();
    check_arguments();
    check_overlap();
    fg_policy_destroy(policy);
    return puts("passed") < 0;
}
