/* Groups on the CPU. The columns of a group's rows are folded side by side, a *strip* at a time.
 * Threads share out the short groups, and then all take each long one, in *slabs*: equal shares of
 * its rows. If rows are so narrow that groups need the same or neighbouring cache lines, a slab is
 * the same share of every group. Its rows tend to be near each other, so each line is read once. */
#ifndef FOLDGEN_HOST_GROUPS_H
#define FOLDGEN_HOST_GROUPS_H

#include "foldgen/host/counter.h"
#include "foldgen/host/reduce.h"
#include "foldgen/host/sorting.h"

enum {
    FG_GROUP_STRIP_BYTES = 2048, /* of accumulators, which leaves room for 34 in any workspace */
    FG_GROUP_AHEAD = 32,         /* the rows by which requests for memory lead */
    FG_NARROW_ROW_BYTES = 256,
    FG_SLAB_BYTES = 256 << 10,
    FG_MOST_SLAB_BYTES = 4 << 20, /* a larger one would not stay in the cache */
    FG_LEAST_PIECE = 64           /* the rows of a subtree that repay handing it back */
};

/* The CPU goes on by itself from the first few cache lines. */
FG_INLINE void fg_ask_for_row(const void *memory, size_t bytes)
{
    for (size_t at = 0; at < fg_least(bytes, 256); at += 64)
        __builtin_prefetch((const char *)memory + at);
    if (bytes & (bytes - 1)) /* Such rows may end in one more. */
        __builtin_prefetch((const char *)memory + fg_least(bytes, 256) - 1);
}

/* Some rows of one group, and some of their columns. */
typedef struct fg_host_rows_of {
    const void *args;
    const uint32_t *rows, *end; /* the first, and the end of all the groups' */
    size_t count;
    size_t width, column, columns;
} fg_host_rows_of;

typedef struct fg_host_groups {
    const fg_host_reduction *tree;
    /* Leaves a strip's trees at the start of `room`, which has space for one more strip of them
     * than they have levels. Unless `results` is null, it writes theirs there too. */
    void (*fold)(const fg_host_rows_of *strip, void *room, void *results);
} fg_host_groups;

typedef struct fg_host_groups_job {
    const fg_host_groups *unit;
    const fg_groups_call *grouped;
    size_t columns;        /* of a strip */
    size_t longest, batch; /* that one thread takes alone, and the keys in a task */
    /* For slabs: which groups and strip. Each group has a partial for each slab. */
    size_t first, keys, column, slabs;
    char *partials;
} fg_host_groups_job;

static inline fg_host_rows_of fg_host_group(const fg_host_groups_job *job, size_t key,
                                            size_t column)
{
    const fg_groups *groups = job->grouped->groups;
    const size_t width = job->grouped->width;
    const fg_host_rows_of strip = {job->grouped->call.args,
                                   groups->rows + groups->starts[key],
                                   groups->rows + groups->starts[groups->count],
                                   groups->starts[key + 1] - groups->starts[key],
                                   width,
                                   column,
                                   fg_least(job->columns, width - column)};
    return strip;
}

static inline char *fg_host_group_result(const fg_host_groups_job *job, size_t key, size_t column)
{
    const fg_array *results = &job->grouped->call.result;
    return (char *)results->start + (key * job->grouped->width + column) * results->size;
}

static inline void fg_host_short_groups(const void *opaque, size_t task, char *room)
{
    const fg_host_groups_job *job = (const fg_host_groups_job *)opaque;
    const size_t end = fg_least((task + 1) * job->batch, job->grouped->groups->count);
    for (size_t key = task * job->batch; key < end; key++) {
        for (size_t column = 0; column < job->grouped->width; column += job->columns) {
            const fg_host_rows_of strip = fg_host_group(job, key, column);
            if (strip.count > job->longest)
                break;
            job->unit->fold(&strip, room, fg_host_group_result(job, key, column));
        }
    }
}

/* A group is cut into subtrees of 2^shift rows, of which at most one starts in each slab. */
static inline unsigned fg_piece_shift(const fg_host_groups_job *job, size_t count)
{
    return fg_log2_up(FG_MAX(fg_divide_up(count, job->slabs), FG_LEAST_PIECE));
}

static inline char *fg_group_partial(const fg_host_groups_job *job, size_t key, size_t piece)
{
    const size_t place = (key - job->first) * job->slabs + piece;
    return job->partials + place * job->columns * job->unit->tree->size;
}

/* The rows of the subtree that starts in a slab, if any does, and where it is left. */
static inline fg_host_rows_of fg_host_piece(const fg_host_groups_job *job, size_t key, size_t slab,
                                            char **partial)
{
    fg_host_rows_of piece = fg_host_group(job, key, job->column);
    const unsigned shift = fg_piece_shift(job, piece.count), cuts = fg_log2_up(job->slabs);
    const size_t from = (size_t)((uint64_t)piece.count * slab >> cuts);
    const size_t number = from ? fg_shift_up(from, shift) : 0, start = number << shift;
    const bool starts = start < (uint64_t)piece.count * (slab + 1) >> cuts;
    *partial = fg_group_partial(job, key, number);
    piece.rows += starts ? start : 0;
    piece.count = starts ? fg_least(piece.count - start, (size_t)1 << shift) : 0;
    return piece;
}

static inline void fg_host_slab(const void *opaque, size_t slab, char *room)
{
    const fg_host_groups_job *job = (const fg_host_groups_job *)opaque;
    const size_t end = job->first + job->keys;
    for (size_t key = job->first; key < end; key++) {
        char *partial;
        fg_ask_for_row(fg_host_piece(job, fg_least(key + 4, end - 1), slab, &partial).rows, 256);
        const fg_host_rows_of piece = fg_host_piece(job, key, slab, &partial);
        if (piece.count == 0)
            continue;
        job->unit->fold(&piece, room, NULL);
        memcpy(partial, room, piece.columns * job->unit->tree->size);
    }
}

static inline void fg_host_join_slabs(const void *opaque, size_t task, char *room)
{
    const fg_host_groups_job *job = (const fg_host_groups_job *)opaque;
    const fg_host_reduction *tree = job->unit->tree;
    const size_t key = job->first + task;
    const fg_host_rows_of group = fg_host_group(job, key, job->column);
    char *results = fg_host_group_result(job, key, job->column);
    if (group.count == 0)
        job->unit->fold(&group, room, results);
    for (size_t k = 0; group.count > 0 && k < group.columns; k++) {
        char *first = fg_group_partial(job, key, 0) + k * tree->size;
        fg_host_join_all(tree, first, fg_shift_up(group.count, fg_piece_shift(job, group.count)),
                         job->columns * tree->size);
        tree->deliver(group.args, first, group.count, results + k * job->grouped->call.result.size);
    }
}

/* The most slabs, up to those `wanted`, for which so many groups have partials: a power of two. */
static inline size_t fg_slabs_for(const fg_policy *policy, const fg_host_groups_job *job,
                                  size_t keys, size_t wanted)
{
    const size_t room = fg_host_partials_bytes(policy) / (job->columns * job->unit->tree->size);
    return (size_t)1 << fg_top_bit(fg_least(wanted, room / keys) | 1);
}

static inline void fg_host_by_slabs(const fg_policy *policy, fg_host_groups_job job, size_t threads,
                                    size_t room_bytes)
{
    const fg_host_tasks slabs = {fg_host_slab, &job, job.slabs, room_bytes, true};
    const fg_host_tasks joins = {fg_host_join_slabs, &job, job.keys, room_bytes, false};
    for (job.column = 0; job.column < job.grouped->width; job.column += job.columns) {
        fg_host_for(policy, threads, slabs);
        fg_host_for(policy, fg_least(threads, job.keys), joins);
    }
}

static inline fg_status fg_run_groups(fg_policy *policy, const fg_groups_call *grouped,
                                      const fg_host_groups *unit, fg_launcher *launch)
{
    const fg_call *call = &grouped->call;
    FG_TRY(fg_check_policy(policy, call, launch));
    FG_TRY(fg_check_groups(policy, grouped));
    const fg_groups *groups = grouped->groups;
    if (groups->count == 0 || grouped->width == 0)
        return FG_OK;
    if (policy->options.system == FG_DEVICE)
        return launch(policy, call);

    const fg_host_reduction *tree = unit->tree;
    const size_t work = call->n + groups->count * grouped->width;
    const size_t threads = fg_host_threads(policy, work, tree->item_bytes),
                 tasks = threads * FG_TASKS_PER_THREAD;
    fg_host_groups_job job = {unit, grouped,       0, SIZE_MAX, 0,
                              0,    groups->count, 0, 0,        (char *)policy->workspace};
    job.columns = fg_least(grouped->width, FG_MAX(FG_GROUP_STRIP_BYTES / tree->size, 1));
    if (threads > 1)
        job.longest = FG_MAX(groups->n / tasks,
                             threads * FG_BYTES_PER_THREAD / tree->item_bytes / job.columns);
    job.batch = FG_MAX(groups->count / (16 * tasks), 1);
    const size_t room_bytes = job.columns * (fg_host_tree_bytes(tree, groups->n) + tree->size);
    const size_t row_bytes = grouped->width * tree->item_bytes;
    job.slabs = fg_slabs_for(policy, &job, job.keys,
                             fg_least(groups->n / fg_divide_up(FG_SLAB_BYTES, FG_MAX(row_bytes, 1)),
                                      groups->n / job.keys / (FG_LEAST_PIECE / 2)));
    if (row_bytes <= FG_NARROW_ROW_BYTES && job.slabs >= 4 * threads &&
        groups->n / job.slabs * row_bytes <= FG_MOST_SLAB_BYTES) {
        fg_host_by_slabs(policy, job, threads, room_bytes);
        return FG_OK;
    }
    const fg_host_tasks batches = {fg_host_short_groups, &job,
                                   fg_divide_up(groups->count, job.batch), room_bytes, true};
    fg_host_for(policy, threads, batches);
    job.keys = 1;
    job.slabs = fg_slabs_for(policy, &job, 1, tasks);
    for (; groups->n > job.longest && job.first < groups->count; job.first++)
        if (groups->starts[job.first + 1] - groups->starts[job.first] > job.longest)
            fg_host_by_slabs(policy, job, threads, room_bytes);
    return FG_OK;
}

#endif
