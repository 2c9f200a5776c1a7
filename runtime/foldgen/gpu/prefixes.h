/* Prefixes on the GPU, in one pass. Each item takes up the whole subtrees to its left, smallest
 * first: within its thread, its warp and its block, and then one for each set bit of its tile's
 * number.
 *
 * Tiles post their trees on a *board*, as the nodes of its first level. The last of each warp's
 * worth posts theirs as one node of the next. A block draws its tile's number from a counter, so
 * all that it waits for have started. The board is among the tickets, and the last block to read it
 * clears it. More tiles than it has room for take several launches, whose subtrees wait in the
 * scratch memory. */
#ifndef FOLDGEN_GPU_PREFIXES_H
#define FOLDGEN_GPU_PREFIXES_H

#include "foldgen/core/prefixes.h"
#include "foldgen/gpu/dealing.h"
#include "foldgen/gpu/reduce.h"
#include "foldgen/gpu/stores.h"
#include "foldgen/platform/scheduling.h"

enum {
    FG_BOARD_BITS = 15,         /* so that it has three levels at most, and a warp can take each */
    FG_PREFIX_AHEAD = 16 << 20, /* the bytes, read and written, by which requests for memory lead */
    FG_LONG_FROM = 512          /* the threads a processor would have, if tiles were short */
};

typedef struct fg_prefixes_plan {
    const fg_fold_plan *fold;
    unsigned short_items, long_items;          /* for each thread */
    bool costly;                               /* a thread takes long over each */
    const fg_kernel *short_tiles, *long_tiles; /* of one size, whatever the policy's */
} fg_prefixes_plan;

typedef struct fg_prefixes_job {
    size_t n;
    size_t first;         /* this launch's first tile */
    unsigned tiles, bits; /* it has so many, of at most 2^bits */
    bool more;            /* launches follow */
    unsigned ahead;       /* tiles */
    void *results;        /* that of the first item */
    void *none;           /* and that of no items, if it is wanted */
    uint64_t *board;
    unsigned board_words;
    uint32_t *started, *left; /* they count blocks, and those that are done with the board */
    uint32_t *earlier;        /* a subtree for each set bit of `first`, in that bit's place */
} fg_prefixes_job;

/* A tile's place in one level of the board. */
typedef struct fg_rung {
    uint64_t *siblings; /* the first of its node's group */
    unsigned digit;     /* its node's place in that */
    uint64_t *above;    /* the group's node, if this tile must post it */
} fg_rung;

FG_INLINE fg_rung fg_find_rung(const fg_prefixes_job *job, unsigned tile, unsigned level,
                               const size_t words)
{
    uint64_t *first = job->board;
    unsigned node = tile, next = tile + 1, nodes = job->tiles;
    bool ends = next < nodes;
    for (; level > 0; level--) {
        first += nodes * words;
        ends &= next % FG_WARP == 0;
        node /= FG_WARP, next /= FG_WARP, nodes /= FG_WARP;
    }
    const fg_rung rung = {first + node / FG_WARP * FG_WARP * words, node % FG_WARP,
                          ends && next % FG_WARP == 0 ? first + (nodes + node / FG_WARP) * words
                                                      : NULL};
    return rung;
}

/* After the barrier that follows a block's last look at the board, a warp calls this and, at its
 * leisure, fg_clear_board. Some tile reads each node that is posted, so none arrives after that. */
FG_INLINE unsigned fg_leave_board(const fg_prefixes_job *job)
{
    return job->tiles > 1 && fg_lane() == 0 ? fg_take_number(job->left, job->tiles) + 1 : 0;
}

FG_INLINE void fg_clear_board(const fg_prefixes_job *job, unsigned left)
{
    if (!fg_ballot(left == job->tiles))
        return;
    for (unsigned k = fg_lane(); k < job->board_words; k += FG_WARP)
        fg_post(&job->board[k], 0);
}

static inline size_t fg_board_nodes(size_t tiles, size_t warp)
{
    return tiles + tiles / warp + tiles / warp / warp;
}

static inline fg_status fg_enqueue_prefixes(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_prefixes_plan *plan = (const fg_prefixes_plan *)work->plan;
    const fg_call *call = work->call;
    const bool before = ((const fg_prefixes_call *)call)->before;

    /* Long tiles wait least for each other, and short ones keep more of the GPU busy. */
    const size_t threads = plan->long_tiles->threads;
    const size_t filling = (size_t)policy->processors * FG_LONG_FROM * (plan->costly ? 2 : 1);
    const bool is_long = !plan->costly && call->n <= threads * plan->long_items
                             ? call->n > threads * plan->short_items
                             : call->n / plan->short_items >= filling;
    const fg_kernel *kernel = is_long ? plan->long_tiles : plan->short_tiles;
    const size_t tile = threads * (is_long ? plan->long_items : plan->short_items);
    const size_t tiles = FG_MAX(fg_divide_up(call->n, tile), 1), words = plan->fold->partial_words;

    fg_prefixes_job job = FG_ZERO;
    job.n = call->n;
    job.bits = FG_BOARD_BITS;
    while (fg_board_nodes(fg_least(tiles, (size_t)1 << job.bits), policy->warp) * words >
               policy->ticket_count / 2 ||
           (size_t)1 << job.bits > FG_MAX_BLOCKS)
        job.bits--;
    job.ahead =
        is_long ? (unsigned)(FG_PREFIX_AHEAD / tile / (plan->fold->item_bytes + call->result.size))
                : 0;
    job.results = (char *)work->result + before * call->result.size;
    job.none = before ? work->result : NULL;
    job.board = (uint64_t *)policy->tickets;
    job.left = policy->tickets + policy->ticket_count;
    job.started = fg_start_counter(policy);
    job.earlier = (uint32_t *)policy->scratch;
    for (; job.first < tiles; job.first += job.tiles) {
        job.tiles = (unsigned)fg_least(tiles - job.first, (size_t)1 << job.bits);
        job.more = job.first + job.tiles < tiles;
        job.board_words = (unsigned)(fg_board_nodes(job.tiles, policy->warp) * words);
        FG_TRY(fg_launch(policy, call, kernel, job.tiles, 0, &job));
    }
    return FG_OK;
}

static inline fg_status fg_launch_prefixes(fg_policy *policy, const fg_call *call,
                                           const fg_prefixes_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_prefixes);
}

#endif
