/* Groups on the GPU, in one launch. The host never reads where one starts.
 *
 * A thread folds a *piece* of one group, for a chunk of columns. Its *turn* is of one of three
 * kinds.
 *
 * 1. A long group has pieces of 2^shift rows. To find them, the sorted rows are cut into windows of
 *    that length. A window has the start of at most one long group, and of one later piece, and a
 *    *slot* for each. The pieces' trees wait in the scratch memory, and the last of some to arrive
 *    joins them. That has room for too few pieces to fill the GPU, so four lanes *share* each.
 * 2. They also share a whole group that one would be slow to finish, which is *middling*. Each of
 * the four looks for one in a short window of its own.
 * 3. A short group is found by its key. */
#ifndef FOLDGEN_GPU_GROUPS_H
#define FOLDGEN_GPU_GROUPS_H

#include "foldgen/core/levels.h"
#include "foldgen/gpu/foresight.h"
#include "foldgen/gpu/sorting.h"
#include "foldgen/gpu/stores.h"

enum {
    FG_SHORTEST_PIECE = 64,
    FG_MIDDLING = 32, /* a group of more rows is, and windows of so many find it */
    FG_SHARERS = 4,
    FG_SHARER_GAP = 8 /* lanes, so that neighbours read a whole cache line */
};

typedef struct fg_groups_plan {
    unsigned chunk;
    size_t partial_bytes; /* of a tree, with any limbs */
    bool shares;
    const fg_kernel *slender, *broad; /* a thread takes one column, or a chunk of them */
} fg_groups_plan;

typedef struct fg_groups_job {
    const uint32_t *rows, *starts, *keys;
    uint32_t count;
    uint32_t most_short; /* rows */
    size_t width;
    fg_level across;  /* the chunks of a row */
    fg_level abreast; /* the threads among which those of a short group are dealt */
    size_t slots;
    unsigned windows; /* in a turn that looks for middling groups */
    size_t long_turns, shared_turns,
        turns;      /* where each kind ends. The first two fill whole warps */
    size_t threads; /* in the launch */
    unsigned shift;
    void *partials;    /* a row for each slot */
    uint32_t *tickets; /* for each window, one for each chunk */
    void *results;
    fg_foresight sight;
} fg_groups_job;

typedef struct fg_group_piece {
    uint32_t key, start, rows; /* of its group */
    uint32_t first, count;     /* among the sorted rows. With a count of 0 it was not found */
} fg_group_piece;

FG_INLINE fg_group_piece fg_whole_group(const fg_groups_job *job, uint32_t key)
{
    const uint32_t start = job->starts[key], rows = job->starts[key + (size_t)1] - start;
    return fg_group_piece{key, start, rows, start, rows};
}

/* The piece of a slot, or the middling group that starts in a window. */
FG_INLINE fg_group_piece fg_find_shared(const fg_groups_job *job, size_t number, bool is_long)
{
    const size_t length = (size_t)1 << job->shift, span = is_long ? length : (size_t)FG_MIDDLING;
    const size_t window = (is_long ? number / 2 : number) * span;
    const bool leads = !is_long || number % 2 != 0;
    /* A longer group that starts here has the last row, and one that goes on here the first. */
    const size_t row = leads ? window + span - 1 : window;
    if (row >= job->starts[job->count] || (is_long && number >= job->slots))
        return fg_group_piece{0, 0, 0, 0, 0};
    fg_group_piece piece = fg_whole_group(job, job->keys[row]);
    const size_t end = (size_t)piece.start + piece.rows;
    const size_t first = leads ? piece.start : window + (piece.start & (length - 1));
    const bool fits = piece.rows > span && (is_long || piece.rows <= length);
    const bool found = fits && leads == (piece.start >= window) && first < end;
    piece.first = (uint32_t)first;
    piece.count = found ? (uint32_t)fg_least(end - first, length) : 0;
    return piece;
}

/* Where the tree from this piece of a long group waits. */
FG_INLINE size_t fg_slot_of(const fg_groups_job *job, const fg_group_piece *group, size_t piece)
{
    return 2 * ((size_t)(group->start >> job->shift) + piece) + (piece == 0);
}

/* Which of those that share a piece a lane is. */
FG_INLINE unsigned fg_sharer(void)
{
    return fg_thread() / FG_SHARER_GAP % FG_SHARERS;
}

/* Gives a turn's chunk. Leaves in `turn` its slot, its set of windows or its key. */
FG_INLINE size_t fg_place_turn(const fg_groups_job *job, size_t *turn, const bool shares)
{
    if (*turn >= job->shared_turns) {
        *turn -= job->shared_turns;
        return fg_take_digit(turn, &job->abreast, job->abreast.narrow);
    }
    *turn -= *turn < job->long_turns ? 0 : job->long_turns;
    if (shares)
        *turn = *turn / FG_SHARERS / FG_SHARER_GAP * FG_SHARER_GAP + *turn % FG_SHARER_GAP;
    return fg_take_digit(turn, &job->across, job->across.narrow);
}

static inline size_t fg_slots_for(size_t rows, unsigned shift)
{
    return rows > (size_t)1 << shift ? 2 * fg_shift_up(rows, shift) : 0;
}

static inline fg_status fg_enqueue_groups(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_groups_plan *plan = (const fg_groups_plan *)work->plan;
    const fg_groups *groups = ((const fg_groups_call *)work->call)->groups;
    fg_groups_job job = FG_ZERO;
    job.rows = groups->rows;
    job.starts = groups->starts;
    job.keys = groups->keys;
    job.count = (uint32_t)groups->count;
    job.width = ((const fg_groups_call *)work->call)->width;
    job.partials = policy->scratch;
    job.tickets = policy->tickets;
    job.results = work->result;

    /* Pieces are as short as there is room for, but need not be more than keep the GPU busy. */
    const bool is_broad = plan->broad && job.width % plan->chunk == 0;
    const size_t across = is_broad ? job.width / plan->chunk : job.width;
    const size_t room = fg_least(fg_least(policy->scratch_bytes / plan->partial_bytes / job.width,
                                          2 * (policy->ticket_count / across)),
                                 (size_t)policy->processors * 1024 / across + 4);
    job.shift = fg_log2_up(FG_SHORTEST_PIECE);
    while (fg_slots_for(groups->n, job.shift) > room)
        job.shift++;
    job.slots = fg_slots_for(groups->n, job.shift);
    job.most_short =
        (uint32_t)fg_least(plan->shares ? (size_t)FG_MIDDLING : (size_t)1 << job.shift, UINT32_MAX);

    /* Where most groups are all but empty, and they are many, a thread takes several chunks. */
    const size_t rows = groups->n / FG_MAX(groups->count, 1),
                 sharers = plan->shares ? FG_SHARERS : 1;
    const size_t each = fg_least(fg_least(8 / (rows + 1), across / 32),
                                 groups->count * across / policy->processors / 4096);
    const size_t abreast = fg_divide_up(across, FG_MAX(each, 1));
    const size_t windows = plan->shares ? groups->n / FG_MIDDLING : 0;
    job.windows = windows * across > (size_t)policy->processors * 512 ? FG_SHARERS : 1;
    const size_t sets = fg_divide_up(windows, job.windows);
    job.long_turns = fg_divide_up(job.slots * across * sharers, 64) * 64;
    job.shared_turns = job.long_turns + fg_divide_up(sets * across * sharers, 64) * 64;
    job.turns = job.shared_turns + groups->count * abreast;
    job.across = fg_level_of(across, job.shared_turns);
    job.abreast = fg_level_of(abreast, job.turns);

    const fg_kernel *kernel = is_broad ? plan->broad : plan->slender;
    const size_t blocks = fg_least(fg_divide_up(job.turns, kernel->threads), FG_MAX_BLOCKS);
    job.threads = blocks * kernel->threads;
    if (blocks == 0)
        return FG_OK;
    job.sight = fg_share_out(policy, fg_inputs_of(work->call), blocks, kernel->threads, false);
    return fg_launch(policy, work->call, kernel, blocks, 0, &job);
}

static inline fg_status fg_launch_groups(fg_policy *policy, const fg_call *call,
                                         const fg_groups_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_groups);
}

#endif
