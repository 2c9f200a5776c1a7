/* Reductions with several results and so few items that their time is one warp's path. That is
 * shortest if every thread has only a few items, and finds each by its number.
 *
 * A *crew* of threads takes a line. A longer line is cut into parts, whose trees meet on a board,
 * where a crew of the last block to start takes them as it would items. */
#ifndef FOLDGEN_GPU_BRIEF_H
#define FOLDGEN_GPU_BRIEF_H

#include "foldgen/gpu/columns.h"

enum { FG_BRIEF_THREADS = 256 }; /* for each processor, or twice that if they have the most items */

typedef struct fg_brief_job {
    unsigned lines, length;
    unsigned shift;               /* a thread takes 2^shift items */
    unsigned crew_bits, own_bits; /* a block has 2^own_bits crews of 2^crew_bits threads */
    bool crosswise;               /* neighbouring threads load neighbouring lines */
    unsigned parts, part_bits;    /* the board has 2^part_bits places for each line */
    unsigned blocks;              /* if they meet, and otherwise 0 */
    fg_level sets;                /* of lines, which each have their own blocks */
    uint64_t *board;
    uint32_t *started;
    fg_foresight sight;
} fg_brief_job;

/* Shares a call out among blocks of at most `most` threads, which take at most `few` items each.
 * False if it is too large. */
static inline bool fg_plan_brief(const fg_policy *policy, const fg_view *view,
                                 const fg_fold_plan *plan, unsigned few, unsigned most,
                                 fg_brief_job *job)
{
    const size_t n = view->call.n, threads = (size_t)policy->processors * FG_BRIEF_THREADS;
    if (n == 0 || n > 2 * threads * few)
        return false;
    const unsigned most_bits = fg_top_bit(most), few_bits = fg_top_bit(few);
    const unsigned length_bits = fg_log2_up(view->length);
    /* A block takes enough columns to use whole sectors. */
    const size_t abreast = view->crosswise ? view->levels[view->shape->inner].extent : 1;
    const unsigned side_bits =
        fg_log2_up(fg_least(abreast, fg_divide_up(32, FG_MAX(plan->item_bytes, 4))));
    const unsigned widest = most_bits - side_bits;
    job->lines = (unsigned)view->lines;
    job->length = (unsigned)view->length;
    job->crosswise = view->crosswise;
    job->shift = FG_MIN(FG_MIN(fg_log2_up(fg_divide_up(n, threads)), few_bits), length_bits);
    /* Threads take more items if that spares a meeting, or else if one block could not take all the
     * parts. */
    const unsigned places = most_bits - FG_MIN(fg_log2_up(view->lines), most_bits);
    const unsigned reach = widest + (length_bits > widest + few_bits ? places : 0);
    job->shift = FG_MAX(job->shift + reach, length_bits) - reach;
    job->crew_bits = FG_MIN(length_bits - job->shift, widest);
    job->part_bits = length_bits - job->shift - job->crew_bits;
    job->parts = (unsigned)fg_shift_up(view->length, job->shift + job->crew_bits);
    const unsigned block_bits = FG_MAX(job->crew_bits + side_bits, 7U);
    job->own_bits = block_bits - job->crew_bits;
    job->sets = fg_level_of(fg_shift_up(view->lines, job->own_bits), 0);
    job->blocks = job->parts > 1 ? (unsigned)job->sets.extent * job->parts : 0;
    job->board = (uint64_t *)policy->tickets;
    job->started = fg_start_counter(policy);
    const size_t words = (view->lines << job->part_bits) * plan->partial_words;
    return job->shift <= few_bits && job->sets.extent * job->parts <= FG_MAX_BLOCKS &&
           (job->parts == 1 || words <= policy->ticket_count / 2);
}

static inline fg_status fg_launch_brief(fg_policy *policy, const fg_view *view, fg_kernel kernel,
                                        fg_brief_job *job)
{
    const size_t blocks = job->sets.extent * job->parts;
    kernel.threads = 1U << (job->crew_bits + job->own_bits);
    job->sight = fg_share_out(policy, fg_view_inputs(view), blocks, kernel.threads, false);
    return fg_launch(policy, &view->call, &kernel, blocks, 0, job);
}

#endif
