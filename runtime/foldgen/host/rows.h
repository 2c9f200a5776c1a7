/* Units that go by rows, on the CPU. A row is swept once for each pass, and then once more, while
 * the cache holds it. Threads share out the rows or, if there are few long ones, all take each.
 * Short rows, and those that are columns in memory, are taken side by side. */
#ifndef FOLDGEN_HOST_ROWS_H
#define FOLDGEN_HOST_ROWS_H

#include "foldgen/core/view_checks.h"
#include "foldgen/host/counter.h"
#include "foldgen/host/cursor.h"
#include "foldgen/host/lanes.h"
#include "foldgen/host/reduce.h"
#include "foldgen/host/transform.h"

enum {
    FG_ROWS_ABREAST = 32, /* the most rows that are taken side by side */
    FG_FEWEST_ABREAST = 8,
    FG_SHORT_ROW = 128,    /* with fewer items that is quickest */
    FG_ROWS_IN_TURN = 4,   /* the most rows that take turns */
    FG_MIDDLING_ROW = 512, /* the items of those, which must share the L1 cache */
    FG_SMALL_ARGS = 1024   /* and the bytes of their args, which are on the stack */
};

typedef struct fg_host_sweeps {
    const fg_host_reduction *const *passes; /* ended by null */
    const fg_host_reduction *reduction;     /* the last sweep is one of these two */
    const fg_host_transform *transform;
} fg_host_sweeps;

typedef struct fg_host_rows {
    size_t args_bytes;
    size_t row, found; /* where the args have the row's number, and what its passes find */
    fg_host_sweeps plain;
    /* If sweeps repeat a costly call, `keep` makes it for a row's items before pass `keeps_for`,
     * and the `keeping` sweeps read the values. The args point to those at `kept`. */
    fg_host_sweeps keeping;
    void (*keep)(const void *args, size_t length);
    size_t keeps_for, kept, kept_size;
    /* All the sweeps of `width` rows from the args' own, in one level. It keeps what it can. */
    void (*abreast)(const void *args, size_t length, size_t width, void *room, void *results);
} fg_host_rows;

typedef struct fg_host_rows_job {
    const fg_host_rows *unit;
    const fg_view *view;
    const fg_policy *shared; /* if all the threads take each row */
    size_t batch;            /* rows in a task */
    size_t width;            /* and those that it takes at once */
    size_t trees, kept;      /* the bytes of room for each of them; all the trees come first */
    bool keeps, abreast;
} fg_host_rows_job;

FG_INLINE void fg_host_pass(const fg_host_rows_job *job, const fg_host_range *range, void *result,
                            char *room)
{
    if (job->shared) {
        (void)fg_host_reduce(job->shared, range, result);
        return;
    }
    if (range->count > 0)
        fg_host_tree(range, room);
    range->unit->deliver(range->args, room, range->count, result);
}

/* Rows take turns at each sweep, so that one is at work while the end of another's is awaited.
 * Each has its own args. */
static inline void fg_host_in_turn(const fg_host_rows_job *job, char *args, size_t row,
                                   size_t width, char *room)
{
    const fg_host_rows *unit = job->unit;
    const fg_host_sweeps *sweeps = job->keeps ? &unit->keeping : &unit->plain;
    const fg_array *results = &job->view->call.result;
    const size_t length = job->view->length, bytes = unit->args_bytes;
    for (size_t pass = 0; sweeps->passes[pass]; pass++) {
        for (size_t k = 0; job->keeps && pass == unit->keeps_for && k < width; k++)
            unit->keep(args + k * bytes, length);
        for (size_t k = 0; k < width; k++) {
            const fg_host_range range = {sweeps->passes[pass], args + k * bytes, row + k, 0,
                                         length};
            fg_host_pass(job, &range, args + k * bytes + unit->found, room);
        }
    }
    for (size_t k = 0; k < width; k++) {
        const fg_host_range range = {sweeps->reduction, args + k * bytes, row + k, 0, length};
        if (range.unit)
            fg_host_pass(job, &range, (char *)results->start + range.at * results->size, room);
        else if (job->shared)
            fg_host_sweep(job->shared, sweeps->transform, range.args, length, 0);
        else
            sweeps->transform->sweep(range.args, 0, length);
    }
}

static inline void fg_host_some_rows(const void *opaque, size_t task, char *room)
{
    const fg_host_rows_job *job = (const fg_host_rows_job *)opaque;
    const fg_host_rows *unit = job->unit;
    const fg_view *view = job->view;
    const size_t bytes = unit->args_bytes, copies = job->abreast ? 1 : job->width;
    FG_ALIGNAS(FG_ROOM_ALIGNMENT) char args[copies * bytes];
    for (size_t k = 0; k < copies; k++) {
        memcpy(args + k * bytes, view->call.args, bytes);
        if (job->keeps) {
            const void *kept = room + job->width * job->trees + k * job->kept;
            memcpy(args + k * bytes + unit->kept, &kept, sizeof kept);
        }
    }
    const size_t end = fg_least((task + 1) * job->batch, view->lines);
    for (size_t row = task * job->batch, width = 0; row < end; row += width) {
        width = fg_least(end - row, job->width);
        for (size_t own = row; own < row + copies; own++)
            memcpy(args + (own - row) * bytes + unit->row, &own, sizeof own);
        if (job->abreast) {
            const size_t level = view->levels[view->shape->inner].extent;
            width = fg_least(width, level - row % level);
            unit->abreast(args, view->length, width, room, (void *)view->call.result.start);
        } else {
            fg_host_in_turn(job, args, row, width, room);
        }
    }
}

/* Chooses the quickest way for which each thread's part of the workspace has room. */
static inline void fg_choose_rows(fg_host_rows_job *job, const fg_policy *policy, size_t threads)
{
    const fg_host_rows *unit = job->unit;
    const fg_view *view = job->view;
    const size_t part = (fg_host_partials_bytes(policy) - FG_ROOM_ALIGNMENT) / threads;
    const size_t most = part - part % FG_ROOM_SPACING;
    const size_t kept = fg_room_for(unit->kept_size * fg_least(view->length, most));
    const size_t fit = most / FG_MAX(job->trees + kept, 1);
    const bool suits = view->crosswise || (view->length > 0 && view->length < FG_SHORT_ROW);
    const bool turns = view->length <= FG_MIDDLING_ROW && unit->args_bytes <= FG_SMALL_ARGS;
    job->abreast = unit->abreast && suits && fit >= FG_ROWS_ABREAST &&
                   view->levels[view->shape->inner].extent >= FG_FEWEST_ABREAST;
    job->width = job->abreast                      ? FG_ROWS_ABREAST
                 : turns && fit >= FG_ROWS_IN_TURN ? FG_ROWS_IN_TURN
                                                   : 1;
    job->keeps = unit->keep && fit > 0;
    job->kept = job->keeps ? kept : 0;
}

static inline fg_status fg_check_rows(fg_policy *policy, fg_view *view, bool reduces,
                                      fg_launcher *launch)
{
    const fg_call *call = &view->call;
    if (!view->shape->flat) {
        FG_TRY(fg_check_view(policy, view, launch));
        return reduces ? fg_check_view_results(policy, view) : FG_OK;
    }
    view->lines = 1;
    FG_TRY(fg_check_policy(policy, call, launch));
    if (!reduces)
        return fg_check_transform(policy, call);
    FG_TRY(fg_check_fused(policy, call, launch));
    return fg_check_reduce(policy, call);
}

/* Lines stay in the unit's order, so that a row's number gives its indices and its result. */
static inline void fg_arrange_rows(fg_view *view)
{
    const fg_view_shape *shape = view->shape;
    const fg_order over = fg_order_of(view, shape->over, false);
    const fg_order kept = fg_order_of(view, ~shape->over, false);
    fg_set_line(view, &over, over.count);
    view->lines = fg_set_levels(view, true, &kept, 0, kept.count);
    view->crosswise = view->length > 1 && kept.count > 0 &&
                      fg_distance(view, shape->lead, kept.level[0].dim) <
                          fg_distance(view, shape->lead, over.level[0].dim);
}

static inline fg_status fg_run_rows(fg_policy *policy, fg_view *view, const fg_host_rows *unit,
                                    fg_launcher *launch)
{
    const fg_host_sweeps *plain = &unit->plain;
    FG_TRY(fg_check_rows(policy, view, plain->reduction, launch));
    if ((plain->reduction ? view->lines : view->call.n) == 0)
        return FG_OK;
    fg_arrange_rows(view);
    if (policy->options.system == FG_DEVICE)
        return launch(policy, &view->call);

    size_t bytes = plain->reduction ? plain->reduction->item_bytes : plain->transform->item_bytes;
    size_t room = plain->reduction ? fg_host_tree_bytes(plain->reduction, view->length) : 0;
    for (const fg_host_reduction *const *pass = plain->passes; *pass; pass++) {
        bytes += (*pass)->item_bytes;
        room = FG_MAX(room, fg_host_tree_bytes(*pass, view->length));
    }
    const size_t threads = fg_host_threads(policy, view->call.n + 16 * view->lines, bytes);
    fg_host_rows_job job = {unit, view, NULL, view->lines, 1, fg_room_for(room), 0, false, false};
    if (view->lines < 4 * threads && fg_host_threads(policy, view->length / 4, bytes) > 1) {
        job.shared = policy;
        fg_host_some_rows(&job, 0, NULL);
        return FG_OK;
    }
    fg_choose_rows(&job, policy, threads);
    job.batch = fg_divide_up(view->lines, threads);
    const fg_host_tasks tasks = {fg_host_some_rows, &job, fg_divide_up(view->lines, job.batch),
                                 job.width * (job.trees + job.kept), false};
    fg_host_for(policy, threads, tasks);
    return FG_OK;
}

#endif
