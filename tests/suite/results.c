/* The results of a call that has several. */
#include <stdlib.h>
#include <string.h>

#include "units.h"

results draw_results(const unit *u, size_t count)
{
    results r = {u->result, count + 1, (count + 1) * u->result->size, NULL, NULL, NULL};
    r.before = host_memory(r.bytes);
    for (size_t k = 0; k < r.count; k++)
        r.type->draw(r.before + k * r.type->size);
    r.wanted = memcpy(host_memory(r.bytes), r.before, r.bytes);
    r.placed = placed(r.before, r.bytes);
    return r;
}

void check_results(const results *r, fg_policy *policy)
{
    char *got = host_memory(r->bytes);
    OK(fg_sync(policy));
    OK(fg_copy(par, got, r->placed, r->bytes));
    CHECK(same(r->type, got, r->wanted, r->count));
    OK(fg_copy(par, r->placed, r->before, r->bytes));
    free(got);
}

void free_results(const results *r)
{
    free(r->before);
    free(r->wanted);
    release(r->placed);
}
