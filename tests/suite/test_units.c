/* Every unit against its reference, at sizes around every tile boundary. */
#include <stdlib.h>
#include <string.h>

#include "units.h"

/* What a unit's arrays held before it ran, if it writes any. */
typedef struct snapshot {
    char *arrays[MOST_ARGUMENTS];
} snapshot;

static snapshot take_snapshot(const trial *t)
{
    snapshot before = {0};
    bool writes = false;
    for (size_t a = 0; a < t->unit->count; a++)
        writes |= t->unit->arguments[a].written;
    for (size_t a = 0; writes && a < t->unit->count; a++)
        if (t->unit->arguments[a].kind == ARRAY)
            before.arrays[a] = memcpy(host_memory(t->bytes[a]), t->blocks[a], t->bytes[a]);
    return before;
}

/* Every array is compared whole, margins and inputs too, and then put back as it was. */
static void check_arrays(const trial *t, const snapshot *before)
{
    for (size_t a = 0; a < t->unit->count; a++) {
        const datatype *type = t->unit->arguments[a].type;
        if (!before->arrays[a])
            continue;
        char *got = host_memory(t->bytes[a]);
        OK(fg_copy(par, got, t->copies[a], t->bytes[a]));
        CHECK(same(type, got, t->blocks[a], t->bytes[a] / type->size));
        OK(fg_copy(par, t->copies[a], before->arrays[a], t->bytes[a]));
        free(got);
    }
}

static void free_snapshot(const snapshot *before)
{
    for (size_t a = 0; a < MOST_ARGUMENTS; a++)
        free(before->arrays[a]);
}

/* Now and then, a pointer param that the result can replace. Otherwise the count of arguments. */
static size_t draw_replaced(const unit *u)
{
    for (size_t k = 0; k < u->count; k++) {
        const argument *a = &u->arguments[k];
        if (a->kind == POINTER && a->per_item == 1 && a->type == u->result && random_below(2))
            return k;
    }
    return u->count;
}

static void try_reduction(const unit *u, size_t n)
{
    const size_t size = u->result->size, replaced = draw_replaced(u);
    _Alignas(16) char old[MOST_BYTES], wanted[MOST_BYTES], got[MOST_BYTES];
    trial t;
    start_trial(&t, u, n);
    const snapshot before = take_snapshot(&t);
    u->result->draw(old);
    if (replaced < u->count)
        memcpy(old, t.host[replaced], size);
    expect(&t, 0, 1, n, memcpy(wanted, old, size));
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, n = %zu, policy %zu", u->name, n, k);
        memcpy(got, old, size);
        if (k == 0 || replaced < u->count) { /* the result in the system's own memory */
            void *result = placed(old, size);
            if (replaced < u->count)
                t.placed[replaced] = result;
            OK(u->call(policy, n, t.placed, result));
            OK(fg_sync(policy));
            OK(fg_copy(par, got, result, size));
            release(result);
        } else {
            OK(u->call(policy, n, t.placed, got));
        }
        check_arrays(&t, &before);
        CHECK(same(u->result, got, wanted, 1));
    }
    free_snapshot(&before);
    end_trial(&t);
}

static void try_transform(const unit *u, size_t n)
{
    trial t;
    start_trial(&t, u, n);
    const snapshot before = take_snapshot(&t);
    for (size_t i = 0; i < n; i++)
        u->apply(t.host, i);
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, n = %zu, policy %zu", u->name, n, k);
        OK(u->call(policy, n, t.placed, NULL));
        OK(fg_sync(policy));
        check_arrays(&t, &before);
    }
    free_snapshot(&before);
    end_trial(&t);
}

void try_size(const unit *u, size_t n)
{
    (u->apply ? try_transform : try_reduction)(u, n);
}

static bool try_sizes(const unit *u)
{
    if (!u->call)
        return false;
    const size_t edges = affordable(u, small ? 1 << 13 : 1 << 17);
    try_size(u, 0);
    for (size_t edge = 2; edge <= edges; edge *= 2) {
        try_size(u, edge - 1);
        try_size(u, edge);
        try_size(u, edge + 1);
        try_size(u, edge + random_below(edge));
    }
    try_size(u, edges / 32 * 7); /* whole tiles, but not a power of two of them */
    const size_t large = affordable(u, small ? 70000 : 3000000);
    try_size(u, large - random_below(large / 4));
    return true;
}

TEST(units)
{
    for_each_unit(try_sizes);
}

/* Every short size, and then a tail of every length up to 64 at steps through several tiles. */
static bool try_ragged_sizes(const unit *u)
{
    const size_t every = small ? 130 : 2100, step = small ? 129 : 257;
    for (size_t n = 0; n <= every + 64 * step; n += n < every ? 1 : step)
        try_size(u, n);
    return true;
}

TEST(ragged)
{
    for_each_unit(try_ragged_sizes);
}
