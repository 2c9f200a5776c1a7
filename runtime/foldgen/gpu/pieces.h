/* A piece on the GPU: one launch, in which each of its subtrees is a reduction of its own. */
#ifndef FOLDGEN_LAUNCH_PIECES_H
#define FOLDGEN_LAUNCH_PIECES_H

#include "foldgen/core/pieces.h"
#include "foldgen/gpu/meetings.h"

typedef struct fg_pieces_plan {
    const fg_fold_plan *fold;
    const fg_kernel *subtrees;
} fg_pieces_plan;

typedef struct fg_piece_job {
    fg_state_header header;
    size_t before, after;       /* items on each side of the pivot */
    unsigned shift, tile_shift; /* items for each thread, and for each block */
    fg_meeting meeting;
    void *state;
    fg_foresight sight;
} fg_piece_job;

/* A block's work: tile `tile` of the `size` items at `at`, which are the state's subtree `node`. */
typedef struct fg_piece_part {
    size_t at, size;
    unsigned node, tile;
    unsigned place; /* the number of the subtree's first tile */
} fg_piece_part;

/* The first blocks take the subtrees that are smaller than a tile, one each if it exists. The rest
 * take whole tiles, counted outwards from the pivot on each side. False if there is no work. */
FG_INLINE bool fg_find_part(const fg_piece_job *job, unsigned block, fg_piece_part *part)
{
    const unsigned small = 2 * job->tile_shift, before = (unsigned)(job->before >> job->tile_shift);
    const bool left = block < small ? block % 2 == 0 : block - small < before;
    const size_t side = left ? job->before : job->after;
    unsigned level = block / 2;
    part->tile = 0;
    part->place = 0;
    if (block >= small) {
        const unsigned outwards = block - small - (left ? 0 : before);
        const unsigned bit = fg_top_bit(outwards ^ (side >> job->tile_shift));
        level = job->tile_shift + bit;
        part->tile = outwards & ((1U << bit) - 1);
        part->place = block - small - part->tile;
    }
    part->size = (size_t)1 << level;
    const size_t nearer = side & ~(2 * part->size - 1); /* items between it and the pivot */
    part->at = left ? side & (part->size - 1) : job->before + nearer;
    part->node = left ? fg_bits_set(part->at) : fg_bits_set(job->before) + fg_bits_set(nearer);
    return side & part->size;
}

/* One block writes the header and clears the room that no subtree takes. */
FG_INLINE void fg_start_state(const fg_piece_job *job, size_t state_bytes, size_t node_bytes,
                              unsigned block)
{
    const size_t nodes = fg_bits_set(job->before) + fg_bits_set(job->after);
    const size_t used = sizeof job->header + nodes * node_bytes;
    if (fg_thread() == 0)
        *(fg_state_header *)job->state = job->header;
    for (size_t k = used + fg_thread(); k < state_bytes; k += block)
        ((char *)job->state)[k] = 0;
}

static inline fg_status fg_enqueue_piece(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_pieces_call *piece = (const fg_pieces_call *)work->call;
    const fg_pieces_plan *plan = (const fg_pieces_plan *)work->plan;
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->fold->tunings, plan->subtrees, &kernel));
    const size_t n = piece->call.n;
    fg_piece_job job;
    job.header = piece->header;
    job.before = (size_t)fg_before_pivot(piece->header.first, n);
    job.after = n - job.before;
    job.shift =
        fg_choose_shift(policy, plan->fold, n, kernel->threads, fg_shared_room(policy, plan->fold));
    FG_TRY(fg_lengthen(policy, work->call, plan->fold, kernel, &job.shift));
    job.tile_shift = job.shift + fg_log2_up(kernel->threads);
    job.meeting = fg_policy_meeting(policy);
    job.state = work->result;
    const size_t blocks =
        2 * (size_t)job.tile_shift + (job.before >> job.tile_shift) + (job.after >> job.tile_shift);
    job.sight = fg_share_out(policy, fg_inputs_of(work->call), blocks, kernel->threads, false);
    return fg_launch(policy, work->call, kernel, blocks, 0, &job);
}

static inline fg_status fg_launch_pieces(fg_policy *policy, const fg_call *call,
                                         const fg_pieces_plan *plan)
{
    return fg_submit_for_result(policy, call, plan, fg_enqueue_piece);
}

#endif
