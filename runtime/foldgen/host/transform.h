/* Transforms on the CPU. Each thread sweeps one share of the items. */
#ifndef FOLDGEN_HOST_TRANSFORM_H
#define FOLDGEN_HOST_TRANSFORM_H

#include "foldgen/core/heads.h"
#include "foldgen/core/overlaps.h"
#include "foldgen/host/threads.h"

typedef struct fg_host_transform {
    size_t item_bytes;
    void (*sweep)(const void *args, size_t begin, size_t end);
} fg_host_transform;

enum { FG_HEADED_BYTES = 16 << 10 }; /* the least that repays a head */

typedef struct fg_host_shares {
    const fg_host_transform *unit;
    const void *args;
    size_t n, head, share;
} fg_host_shares;

static inline void fg_host_share(const void *job, size_t task, char *room)
{
    (void)room;
    const fg_host_shares *shares = (const fg_host_shares *)job;
    const size_t begin = shares->head + task * shares->share;
    if (task == 0 && begin > 0)
        shares->unit->sweep(shares->args, 0, begin);
    shares->unit->sweep(shares->args, begin, fg_least(begin + shares->share, shares->n));
}

/* Shares are multiples of 64 items, so that threads do not write the same cache line. */
static inline void fg_host_sweep(const fg_policy *policy, const fg_host_transform *unit,
                                 const void *args, size_t n, size_t head)
{
    const size_t threads = fg_host_threads(policy, n, unit->item_bytes);
    fg_host_shares shares = {unit, args, n, head, n};
    fg_host_tasks tasks = {fg_host_share, &shares, 1, 0, false};
    if (threads > 1) {
        shares.share = 64 * fg_divide_up(n - head, 64 * threads);
        tasks.count = fg_divide_up(n - head, shares.share);
    }
    fg_host_for(policy, threads, tasks);
}

static inline fg_status fg_run_transform(fg_policy *policy, const fg_call *call,
                                         const fg_host_transform *unit, fg_launcher *launch)
{
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_transform(policy, call));
    if (call->n == 0)
        return FG_OK;
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);
    const bool is_long = call->n * unit->item_bytes >= FG_HEADED_BYTES;
    fg_host_sweep(policy, unit, call->args, call->n,
                  is_long ? fg_choose_head(call, 64, 64, call->n) : 0);
    return FG_OK;
}

#endif
