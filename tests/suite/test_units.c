/* Every unit against its reference, at sizes around every tile boundary. */
#include <stdlib.h>
#include <string.h>

#include "units.h"

static void try_reduction(const unit *u, size_t n)
{
    const size_t size = u->result->size;
    _Alignas(16) char before[MOST_BYTES], wanted[MOST_BYTES], got[MOST_BYTES];
    trial t;
    start_trial(&t, u, n);
    u->result->draw(before);
    expect(&t, 0, 1, n, memcpy(wanted, before, size));
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, n = %zu, policy %zu", u->name, n, k);
        memcpy(got, before, size);
        if (k == 0) { /* the result in the system's own memory */
            void *result = placed(before, size);
            OK(u->call(policy, n, t.placed, result));
            OK(fg_sync(policy));
            OK(fg_copy(par, got, result, size));
            release(result);
        } else {
            OK(u->call(policy, n, t.placed, got));
        }
        CHECK(same(u->result, got, wanted, 1));
    }
    end_trial(&t);
}

/* Every array is compared whole, margins and inputs too. */
static void try_transform(const unit *u, size_t n)
{
    trial t;
    char *before[MOST_ARGUMENTS] = {0};
    start_trial(&t, u, n);
    for (size_t a = 0; a < u->count; a++)
        before[a] = memcpy(host_memory(t.bytes[a]), t.blocks[a], t.bytes[a]);
    for (size_t i = 0; i < n; i++)
        u->apply(t.host, i);
    fg_policy *policy;
    for (size_t k = 0; (policy = nth_policy(u, k)); k++) {
        trying("%s, n = %zu, policy %zu", u->name, n, k);
        OK(u->call(policy, n, t.placed, NULL));
        OK(fg_sync(policy));
        for (size_t a = 0; a < u->count; a++) {
            const datatype *type = u->arguments[a].type;
            if (u->arguments[a].kind != ARRAY)
                continue;
            char *got = host_memory(t.bytes[a]);
            OK(fg_copy(par, got, t.copies[a], t.bytes[a]));
            CHECK(same(type, got, t.blocks[a], t.bytes[a] / type->size));
            OK(fg_copy(par, t.copies[a], before[a], t.bytes[a]));
            free(got);
        }
    }
    for (size_t a = 0; a < u->count; a++)
        free(before[a]);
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
