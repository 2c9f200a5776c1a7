/* Segments on the GPU. The host never reads an offset.
 *
 * In the first kernel each warp takes a batch of segments and gives each a lane, a team of lanes or
 * all of them, as its length needs; or, if the mean length fills a block, each block takes one.
 * Long ones are left in a queue, whose tiles the blocks of the second kernel share out. */
#ifndef FOLDGEN_LAUNCH_SEGMENTS_H
#define FOLDGEN_LAUNCH_SEGMENTS_H

#include "foldgen/core/shapes.h"
#include "foldgen/gpu/lanes.h"
#include "foldgen/gpu/meetings.h"

/* The queue's counter has its entries above this bit and their tiles below, so one addition claims
 * both, and entries are in the order of their tiles. */
#define FG_QUEUE_BIT 40

typedef struct fg_segments_plan {
    const fg_fold_plan *fold;
    const fg_kernel *batches; /* of one size, whatever the policy's */
    const fg_kernel *singles;
    const fg_kernel *queued;
} fg_segments_plan;

typedef struct fg_queued {
    uint64_t segment;
    uint64_t first_tile;
} fg_queued;

typedef struct fg_segments_job {
    size_t n, count;
    const void *begins, *ends;
    void *results;
    unsigned blocks, threads;
    bool thins;          /* the call is brief, so a thread takes few items if they are slow */
    unsigned batch;      /* segments for each warp */
    size_t longest;      /* that the first kernel takes itself */
    unsigned shift;      /* in a tile, each thread folds at least 2^shift items */
    unsigned tile_block; /* threads in a tile */
    unsigned most_tiles; /* of one segment */
    unsigned room;       /* for tiles, and so for entries */
    fg_queued *queue;
    uint64_t *counter;  /* zero between calls */
    uint32_t *finished; /* the ticket of the second kernel's blocks */
    uint64_t *bad_segment;
    fg_meeting meeting;
    fg_foresight sight;
} fg_segments_job;

FG_INLINE unsigned fg_queued_shift(const fg_segments_job *job, size_t length)
{
    const unsigned shift =
        fg_log2_up(fg_shift_up(length, fg_log2_up((size_t)job->most_tiles * job->tile_block)));
    return FG_MAX(shift, job->shift);
}

FG_INLINE size_t fg_queued_tiles(const fg_segments_job *job, size_t length)
{
    return fg_shift_up(length, fg_queued_shift(job, length) + fg_log2_up(job->tile_block));
}

/* False if the queue is full, which only overlapping segments can make it. */
FG_INLINE bool fg_queue_segment(const fg_segments_job *job, size_t segment, size_t length)
{
    /* Looking first keeps the counter from overflowing, however many are turned away. */
    if (job->count > job->room && fg_count(job->counter, 0ULL) >> FG_QUEUE_BIT >= job->room)
        return false;
    const uint64_t tiles = fg_queued_tiles(job, length);
    const uint64_t before = fg_count(job->counter, (1ULL << FG_QUEUE_BIT) + tiles);
    const fg_queued entry = {segment, before & ((1ULL << FG_QUEUE_BIT) - 1)};
    if (before >> FG_QUEUE_BIT < job->room)
        job->queue[before >> FG_QUEUE_BIT] = entry;
    return entry.first_tile + tiles <= job->room;
}

/* The last of the entries whose first tile is not past `tile`. */
FG_INLINE fg_queued fg_find_queued(const fg_segments_job *job, unsigned entries, unsigned tile)
{
    unsigned low = 0;
    for (; entries > 1; entries -= entries / 2)
        if (job->queue[low + entries / 2].first_tile <= tile)
            low += entries / 2;
    return job->queue[low];
}

/* The last block to finish empties the queue for the next call. */
FG_INLINE void fg_leave_queue(const fg_segments_job *job)
{
    fg_barrier();
    if (fg_warp() == 0 && fg_last_to_arrive(job->finished, job->blocks) && fg_lane() == 0)
        *job->counter = 0;
}

/* The lane that is the `rank`th of a set, from 0; if there are too few, the last lane. */
FG_INLINE unsigned fg_ranked_lane(fg_lanes lanes, unsigned rank)
{
    unsigned lane = 0;
    FG_UNROLL
    for (unsigned step = FG_WARP / 2; step > 0; step /= 2)
        if (fg_lanes_below(lanes, lane + step) <= rank)
            lane += step;
    return lane;
}

static inline fg_status fg_enqueue_segments(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_segments_plan *kernels = (const fg_segments_plan *)work->plan;
    const fg_fold_plan *plan = kernels->fold;
    const fg_segments_call *segments = (const fg_segments_call *)work->call;
    fg_kernel sorter = *kernels->batches;
    const fg_kernel *tiler, *single;
    FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, kernels->queued, &tiler));

    fg_segments_job job;
    job.n = segments->call.n;
    job.count = segments->count;
    job.begins = segments->begins.start;
    job.ends = segments->ends.start;
    job.results = work->result;
    job.bad_segment = &policy->mailbox->bad_segment;
    job.counter = (uint64_t *)(policy->tickets + policy->ticket_count);
    job.finished = (uint32_t *)(job.counter + 1);

    /* The mean length is only a guide, as segments may overlap or leave gaps. */
    const size_t run = (size_t)plan->items * policy->warp, mean = job.n / job.count;
    const size_t filling = (size_t)policy->processors * 512 / policy->warp;
    job.batch = policy->warp;
    while (job.batch > 1 && (mean > 4 * run / job.batch || job.count / job.batch < filling))
        job.batch /= 2;

    /* Segments that do not overlap take at most half the room for whole tiles, and half for ends.
     */
    const size_t room = fg_least(
        fg_shared_room(policy, plan),
        policy->scratch_bytes / (2 * sizeof(uint32_t) * plan->partial_words + sizeof(fg_queued)));
    job.room = (unsigned)room;
    job.tile_block = tiler->threads;
    job.longest = FG_MAX(fg_least(FG_MAX(2 * run, 2 * fg_least(mean, SIZE_MAX / 2)), 16 * run),
                         job.n / (room / 2));
    const size_t runs = job.n / run > 16 * filling ? 4 : 1;
    job.shift =
        fg_log2_up(FG_MAX(plan->items * runs, fg_divide_up(job.n, room / 2 * tiler->threads)));
    job.most_tiles = 1U << fg_top_bit(FG_MAX(room / 2 / job.count, fg_least(2048, room / 16)) | 1);
    job.queue = (fg_queued *)policy->scratch;
    job.meeting.partials = (uint32_t *)(job.queue + room);
    job.meeting.tickets = policy->tickets;

    /* A GPU starts blocks no faster than they finish short batches, so a warp takes several. */
    const size_t batches = fg_divide_up(job.count, job.batch);
    const size_t warps = FG_MAX(fg_least(batches, 16 * filling), batches / 4);
    job.blocks =
        (unsigned)fg_least(fg_divide_up(warps, sorter.threads / policy->warp), FG_MAX_BLOCKS);
    /* The more runs a warp would take in turn, the more segments it takes to keep the GPU busy. */
    const bool few = job.count <= policy->processors * FG_MAX(3 * fg_least(mean / run, 16), 8);
    /* A second launch takes longer than a block needs for a few tiles. */
    const size_t tile = (size_t)plan->items * tiler->threads;
    const bool brief = few && job.n <= 16 * tile && job.n > job.longest;
    if ((brief || mean >= (few ? run / 2 : tile)) && job.count <= FG_MAX_BLOCKS) {
        FG_TRY(fg_choose_kernel(policy, work->call, plan->tunings, kernels->singles, &single));
        sorter = *single;
        job.blocks = (unsigned)job.count;
        const bool fill = job.count >= (size_t)policy->processors * 4;
        /* Twice as many blocks run at once if each has half the warps, which is enough. */
        if (fill && mean <= tile / 2 && plan->ticket_words == 1)
            sorter.threads = FG_MAX(sorter.threads / 2, policy->warp);
        const size_t usual = fill ? 2 * fg_least(mean, 8 * tile) : 0;
        job.longest = FG_MAX(job.longest, brief ? job.n : FG_MAX(usual, 4 * tile));
    }
    job.threads = sorter.threads;
    job.thins = few && fg_allows_brief(policy);
    fg_foresight sight = fg_inputs_of(work->call);
    fg_foresee(&sight, job.begins, job.count * segments->begins.size);
    job.sight = fg_share_out(policy, sight, job.blocks, sorter.threads, false);
    FG_TRY(fg_launch(policy, work->call, &sorter, job.blocks, 0, &job));
    if (job.n <= job.longest)
        return FG_OK;
    job.blocks = policy->processors * (1024 / tiler->threads);
    return fg_launch(policy, work->call, tiler, job.blocks, 0, &job);
}

static inline fg_status fg_launch_segments(fg_policy *policy, const fg_call *call,
                                           const fg_segments_plan *plan)
{
    return fg_submit(policy, call, plan, fg_enqueue_segments);
}

#endif
