/* Segments and rows on the CPU. Threads share out the short ones, then all take each long one. */
#ifndef FOLDGEN_HOST_SEGMENTS_H
#define FOLDGEN_HOST_SEGMENTS_H

#include "foldgen/core/shapes.h"
#include "foldgen/host/reduce.h"

enum { FG_HANDFUL = 16 };

/* Writes the results of segments from k on, up to one of more items. Gives its number. */
typedef size_t fg_host_handfuls(const fg_segments_call *call, size_t k, size_t end);

typedef struct fg_host_segments {
    const fg_host_reduction *unit;
    const fg_call *call;
    const fg_segments_call *offsets; /* null for rows */
    size_t count;
    size_t pitch, row_length; /* row k is at k * pitch */
    size_t longest;           /* that one thread takes alone */
    size_t batch;
    fg_host_handfuls *handfuls; /* or null */
} fg_host_segments;

static inline int64_t fg_host_offset(const fg_array *offsets, size_t k)
{
    if (offsets->size == sizeof(int32_t))
        return ((const int32_t *)offsets->start)[k];
    return ((const int64_t *)offsets->start)[k];
}

static inline fg_host_range fg_host_segment(const fg_host_segments *job, size_t k)
{
    fg_host_range range = {job->unit, job->call->args, k * job->pitch, 0, job->row_length};
    if (job->offsets) {
        range.at = (size_t)fg_host_offset(&job->offsets->begins, k);
        range.count = (size_t)fg_host_offset(&job->offsets->ends, k) - range.at;
    }
    return range;
}

static inline void *fg_host_result(const fg_call *call, size_t k)
{
    return (char *)call->result.start + k * call->result.size;
}

static inline void fg_host_short_segments(const void *opaque, size_t task, char *room)
{
    const fg_host_segments *job = (const fg_host_segments *)opaque;
    const size_t end = fg_least((task + 1) * job->batch, job->count);
    for (size_t k = task * job->batch; k < end; k++) {
        if (job->handfuls && fg_host_segment(job, k).count <= FG_HANDFUL)
            k = job->handfuls(job->offsets, k, end);
        if (k == end)
            return;
        const fg_host_range range = fg_host_segment(job, k);
        if (range.count > job->longest)
            continue;
        if (range.count > 0)
            fg_host_tree(&range, room);
        job->unit->deliver(range.args, range.count > 0 ? room : NULL, range.count,
                           fg_host_result(job->call, k));
    }
}

/* `items` is the sum of the lengths, and `greatest` the greatest. */
static inline void fg_host_all_segments(fg_policy *policy, fg_host_segments job, size_t items,
                                        size_t greatest)
{
    const size_t threads = fg_host_threads(policy, items + 16 * job.count, job.unit->item_bytes);
    const size_t tasks = threads * FG_TASKS_PER_THREAD;
    job.longest = FG_MAX(items / tasks, threads * FG_BYTES_PER_THREAD / job.unit->item_bytes);
    job.longest = FG_MAX(job.longest, FG_HANDFUL);
    /* Even a batch of the longest is a small part of the work, wherever those are. */
    const size_t fitting = job.longest / FG_MAX(fg_least(greatest, job.longest / 64), 1);
    job.batch = FG_MAX(fg_least(job.count / tasks, fitting), 1);
    const fg_host_tasks batches = {fg_host_short_segments, &job, fg_divide_up(job.count, job.batch),
                                   fg_host_tree_bytes(job.unit, greatest), true};
    fg_host_for(policy, threads, batches);

    for (size_t k = 0; greatest > job.longest && k < job.count; k++) {
        const fg_host_range range = fg_host_segment(&job, k);
        if (range.count > job.longest)
            (void)fg_host_reduce(policy, &range, fg_host_result(job.call, k));
    }
}

static inline fg_status fg_run_segments(fg_policy *policy, const fg_segments_call *segments,
                                        const fg_host_reduction *unit, fg_host_handfuls *handfuls,
                                        fg_launcher *launch)
{
    const fg_call *call = &segments->call;
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_segments(policy, segments));
    if (segments->count == 0)
        return FG_OK;
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);

    size_t items = 0;
    size_t greatest = 0;
    for (size_t k = 0; k < segments->count; k++) {
        const int64_t begin = fg_host_offset(&segments->begins, k);
        const int64_t end = fg_host_offset(&segments->ends, k);
        if (!fg_is_segment(begin, end, call->n))
            return fg_fail(policy, FG_ERROR_ARGUMENT,
                           "%s: segment %zu, from %lld to %lld, is not within the %zu items",
                           call->name, k, (long long)begin, (long long)end, call->n);
        items = fg_least(items + (size_t)(end - begin), SIZE_MAX / 4);
        greatest = FG_MAX(greatest, (size_t)(end - begin));
    }
    const fg_host_segments job = {unit, call, segments, segments->count, 0, 0, 0, 0, handfuls};
    fg_host_all_segments(policy, job, items, greatest);
    return FG_OK;
}

#endif
