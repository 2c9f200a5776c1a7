/* Segments, axes and pieces against the reference of the plain function. */
#include <stdlib.h>
#include <string.h>

#include "units.h"

/* ---- Segments ---- */

static void *place_offsets(const unit *u, const int64_t *offsets, size_t count)
{
    int32_t *narrow = host_memory(count * sizeof *narrow);
    for (size_t k = 0; k < count; k++)
        narrow[k] = (int32_t)offsets[k];
    void *copy =
        placed(u->offset_size == 4 ? (const void *)narrow : offsets, count * u->offset_size);
    free(narrow);
    return copy;
}

/* Lengths are up to `longest`, either evenly or with each octave as likely. Segments start
 * anywhere, so they overlap, leave gaps and are out of order. */
void try_segments(const unit *u, size_t n, size_t count, size_t longest, bool skewed)
{
    trial t;
    start_trial(&t, u, n);
    const results r = draw_results(u, count);
    int64_t *begins = host_memory(count * sizeof *begins);
    int64_t *ends = host_memory(count * sizeof *ends);
    longest = longest < n ? longest : n;
    for (size_t k = 0; k < count; k++) {
        size_t length = random_below(4) ? random_below(longest + 1) : longest;
        length = skewed && k != count / 2 ? length >> random_below(24) : length;
        begins[k] =
            (int64_t)(random_below(n - length + 1) & (random_below(2) ? ~(size_t)15 : ~(size_t)0));
        ends[k] = begins[k] + (int64_t)length;
        expect(&t, (size_t)begins[k], 1, length, r.wanted + k * r.type->size);
    }
    void *placed_begins = place_offsets(u, begins, count);
    void *placed_ends = place_offsets(u, ends, count);
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, %zu segments of up to %zu among %zu, policy %zu", u->name, count, longest, n,
               k);
        OK(u->segments(policy, n, count, placed_begins, placed_ends, t.placed, r.placed));
        check_results(&r, policy);
    }
    release(placed_begins);
    release(placed_ends);
    free(begins);
    free(ends);
    free_results(&r);
    end_trial(&t);
}

static bool segments(const unit *u)
{
    if (!u->segments)
        return false;
    const size_t n = affordable(u, small ? 60000 : 1000000);
    try_segments(u, 0, 0, 0, false);
    try_segments(u, 0, 5, 0, false);
    try_segments(u, n, 1, n, false);
    try_segments(u, n, 3, n, false);
    try_segments(u, affordable(u, 3000), 5, 900, true); /* These have a block for each. */
    try_segments(u, affordable(u, 5000), small ? 12 : 700, 900, true);
    try_segments(u, n, small ? 70 : 100, n, true);
    for (size_t longest = 3; longest < n / 2; longest = longest * 3 + random_below(4)) {
        const size_t count = affordable(u, (small ? 1 : 2) * n / (longest + 20));
        try_segments(u, n, count + 1, longest, false);
        try_segments(u, n / 8, affordable(u, small ? 1100 : 80000) / (1 + longest / 1000), longest,
                     true);
    }
    /* More long segments than the queue of the least workspace has room for. */
    if (affordable(u, 100000) == 100000 && strstr(u->name, "chain"))
        try_segments(u, small ? 1 << 12 : 1 << 13, small ? 700 : 14000, 1 << 13, false);
    return true;
}

TEST(segments)
{
    for_each_unit(segments);
}

/* ---- Axes ---- */

void try_whole_axis(const unit *u, size_t outer, size_t length, size_t inner)
{
    const size_t count = outer * inner;
    trial t;
    start_trial(&t, u, count * length);
    const results r = draw_results(u, count);
    for (size_t k = 0; k < count; k++)
        expect(&t, k / inner * length * inner + k % inner, inner, length,
               r.wanted + k * r.type->size);
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, axis %zu x %zu x %zu, policy %zu", u->name, outer, length, inner, k);
        OK(u->axis(policy, outer, length, inner, t.placed, r.placed));
        check_results(&r, policy);
    }
    free_results(&r);
    end_trial(&t);
}

void try_axis(const unit *u, size_t outer, size_t length, size_t inner)
{
    const size_t items = outer * inner * (length + 1);
    if (affordable(u, items) == items)
        try_whole_axis(u, outer, length, inner);
}

static bool axes(const unit *u)
{
    static const size_t lengths[] = {0,   1,   2,   3,   4,   7,    16,   17,   32,   100,
                                     128, 129, 256, 500, 512, 1025, 4096, 4097, 20000};
    static const size_t inners[] = {2, 3, 4, 5, 9, 16, 17, 32, 33, 64, 100, 600, 1001};
    if (!u->axis)
        return false;
    const size_t n = affordable(u, small ? 8000 : 200000);
    try_axis(u, 0, 5, 3);
    try_axis(u, 3, 5, 0);
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
        const size_t length = lengths[k];
        try_axis(u, 2 + n / (length + 2), length, 1);
        for (int round = 0; round < 2; round++) {
            const size_t inner = inners[random_below(sizeof inners / sizeof *inners)];
            if (length * inner < 8 * n)
                try_axis(u, 1 + random_below(n / (length + 1) / inner + 2), length, inner);
        }
    }
    for (size_t k = 0; k < sizeof inners / sizeof *inners; k++) { /* short lengths, odd ones too */
        const size_t length = 2 + random_below(k % 2 ? 69 : 14);
        try_axis(u, 1 + random_below(n / 2 / length / inners[k] + 1), length, inners[k]);
    }
    const size_t tall = affordable(u, small ? 100000 : 3000000);
    try_axis(u, 1, tall / 3 - 1, 3);
    try_axis(u, 1, tall / 40 - 1, 40);
    try_axis(u, 2, tall / 2 - 1, 1);
    return true;
}

TEST(axes)
{
    for_each_unit(axes);
}

/* ---- Pieces ---- */

/* The state of some items, from random pieces made under random policies and merged as a tree. */
static void make_state(const trial *t, size_t first, size_t n, int depth, void *state)
{
    const unit *u = t->unit;
    if (depth > 0 && random_below(5)) {
        const size_t cut = random_below(n + 1) >> (random_below(4) ? 0 : random_below(16));
        void *right = host_memory(u->state_size);
        make_state(t, first, cut, depth - 1, state);
        make_state(t, first + cut, n - cut, depth - 1, right);
        OK(u->merge(state, right));
        free(right);
        return;
    }
    skipped moved;
    skip_items(t, first, &moved);
    size_t policies = 1;
    while (nth_policy(u, policies))
        policies++;
    const size_t k = random_below(policies);
    trying("%s, piece of %zu at %zu of %zu, policy %zu", u->name, n, first, t->n, k);
    void *target = k == 0 ? placed(NULL, u->state_size) : state;
    OK(u->piece(nth_policy(u, k), first, n, moved.placed, target));
    OK(fg_sync(nth_policy(u, k)));
    OK(fg_copy(par, state, target, u->state_size));
    if (k == 0)
        release(target);
}

void try_pieces(const unit *u, size_t n)
{
    _Alignas(16) char wanted[MOST_BYTES], got[MOST_BYTES];
    void *state = host_memory(u->state_size);
    trial t;
    start_trial(&t, u, n);
    u->result->draw(got);
    expect(&t, 0, 1, n, memcpy(wanted, got, u->result->size));
    make_state(&t, 0, n, small ? 2 : 3, state);
    OK(u->conclude(state, t.host, got));
    CHECK(same(u->result, got, wanted, 1));
    free(state);
    end_trial(&t);
}

static bool pieces(const unit *u)
{
    if (!u->piece)
        return false;
    for (size_t most = 1; most < affordable(u, small ? 200000 : 4000000); most *= 3)
        try_pieces(u, most - 1);
    return true;
}

TEST(pieces)
{
    for_each_unit(pieces);
}
