/* Units that go by rows, on the GPU. A row is held in the registers of some lanes, a block or a
 * cluster. A block loops over a longer one, and keeps what it can in shared memory. */
#ifndef FOLDGEN_GPU_ROWS_H
#define FOLDGEN_GPU_ROWS_H

#include "foldgen/core/view.h"
#include "foldgen/gpu/squads.h"

/* What the kernels are compiled for. */
typedef struct fg_holding {
    unsigned slots, loads, loose_loads;
    unsigned sweeps;
    unsigned cells, fan; /* the most squads that meet in a block, and for each lane of one */
    size_t partial_words, ticket_words, found_bytes, stashed_bytes;
    bool rereads;      /* some stream is read again for each row, from the cache */
    bool deals;        /* some stream can be dealt */
    const int *likely; /* the step of each track in the aligned kernel, or -1 for any */
} fg_holding;

typedef struct fg_rows_plan {
    const fg_tuning *tunings;
    const fg_holding *holding;
    /* A thread loops; or holds one chunk, of any row or of one of a few aligned rows; or holds
     * several, which are aligned or not. */
    const fg_kernel *looping, *shallow, *brief, *aligned, *loose;
} fg_rows_plan;

enum {
    FG_ROWS_BLOCK = 128,    /* the threads of a block of short rows */
    FG_CLUSTER_BLOCK = 256, /* and the most that each of a cluster's should have */
    FG_ROWS_AHEAD = 4 << 20 /* bytes */
};

/* A launch that is being planned. */
typedef struct fg_rows_launch {
    fg_policy *policy;
    const fg_view *view;
    const fg_holding *unit;
    bool aligned;
    fg_kernel kernel; /* whose threads are the most until they are chosen */
    unsigned loads, shared_bytes;
    fg_rows_job job;
} fg_rows_launch;

static inline bool fg_steps_are_likely(const fg_view *view, const fg_holding *unit)
{
    bool likely = !view->crosswise;
    for (unsigned track = 0; track < view->shape->tracks; track++)
        likely &= unit->likely[track] < 0 || view->steps[track] == (size_t)unit->likely[track];
    return likely;
}

/* Whether every chunk is whole, and is aligned in every array that is consecutive along it. */
static inline bool fg_rows_are_aligned(const fg_view *view, const fg_holding *unit)
{
    const fg_view_shape *shape = view->shape;
    fg_mark_regular(view, 0, unit->slots);
    bool aligned = view->length > 0 && view->levels->regular && fg_steps_are_likely(view, unit);
    aligned &= view->levels->extent % unit->slots == 0;
    for (size_t k = 0; k < view->call.array_count; k++) {
        const fg_array *array = &view->call.arrays[k];
        const int track = shape->track_of[k];
        if (track == FG_NO_TRACK ? shape->flat && !(array->use & (FG_SCATTERED | FG_ONCE))
                                 : view->steps[track] == 1)
            aligned &= (uintptr_t)array->start % FG_GRAIN(unit->slots * array->size) == 0;
    }
    return aligned;
}

/* The width of the squads for a row that needs so many lanes. Narrower ones leave fewer idle, and
 * wider ones meet sooner. Columns take the narrowest, so that neighbouring lanes have neighbours.
 */
static inline size_t fg_squad_width(const fg_rows_launch *launch, size_t lanes, size_t least)
{
    const size_t warp = launch->policy->warp;
    size_t best = fg_least((size_t)1 << fg_log2_up(FG_MAX(lanes, least)), warp);
    for (size_t width = best / 2; width >= least; width /= 2) {
        const size_t squads = fg_divide_up(lanes, width);
        const bool suits =
            launch->view->crosswise
                ? squads <= width * launch->unit->fan && squads * warp <= launch->kernel.threads
                : squads <= width && 8 * squads * width <= 7 * fg_divide_up(lanes, best) * best;
        if (suits && squads * (warp / width) <= launch->unit->cells)
            best = width;
    }
    return best;
}

/* Shares the rows out, `loads` chunks for each thread. False if one is too long for that. A squad
 * of aligned rows has at least `aligned_width` lanes. */
static inline bool fg_hold_rows(fg_rows_launch *launch, unsigned loads, size_t aligned_width)
{
    const fg_view *view = launch->view;
    const fg_policy *policy = launch->policy;
    const size_t warp = policy->warp, most = launch->kernel.threads, cells = launch->unit->cells;
    const size_t lanes = FG_MAX(fg_divide_up(view->length, (size_t)loads * launch->unit->slots), 1);
    /* Misaligned items are stored by neighbouring lanes, which should fill sectors. */
    const size_t loose_width =
        fg_least((size_t)1 << fg_log2_up(lanes), loads > 1 ? warp : launch->unit->slots);
    const size_t narrowest = launch->aligned ? aligned_width : view->crosswise ? 1 : loose_width;
    const size_t width = fg_squad_width(launch, lanes, narrowest);
    size_t squads = fg_divide_up(lanes, width);
    size_t blocks =
        width < warp ? 1 : fg_divide_up(squads * width, fg_least(most, FG_CLUSTER_BLOCK));
    if (blocks > 1)
        blocks = fg_least(blocks, fg_vendor_cluster_size(launch->kernel.entry, (unsigned)most,
                                                         (unsigned)(most * sizeof(fg_bytes16))));
    squads = fg_divide_up(squads, blocks);
    blocks = fg_divide_up(lanes, squads * width);
    if (squads * width > most || squads * blocks > fg_least(cells, width * launch->unit->fan))
        return false;

    fg_rows_job *job = &launch->job;
    launch->loads = loads;
    job->side_bits = view->crosswise ? fg_log2_up(fg_least(warp / width, view->lines)) : 0;
    const size_t each = squads * width << job->side_bits;
    const size_t spread = (view->lines >> job->side_bits) / policy->processors;
    size_t groups = fg_least(fg_least(FG_ROWS_BLOCK, most) / each, FG_MAX(spread, warp / each));
    groups = squads > 1 ? fg_least(groups, (cells >> job->side_bits) / squads) : groups;
    groups = blocks > 1 ? 1 : FG_MAX(groups, 1);
    job->rows = (unsigned)groups << job->side_bits;
    job->width_bits = fg_log2_up(width);
    job->valid = (unsigned)fg_divide_up(lanes, width);
    job->fans = job->valid > width;
    job->distances = (unsigned)(width - 1) << job->side_bits;
    job->meets =
        (1U << fg_log2_up(fg_divide_up(job->valid, job->fans ? launch->unit->fan : 1))) - 1;
    job->meets <<= job->side_bits;
    job->squads = fg_level_of(squads, most);
    job->blocks = fg_level_of(blocks, FG_MAX_BLOCKS);
    launch->kernel.threads = (unsigned)(fg_divide_up(groups * each, warp) * warp);
    return true;
}

static inline fg_status fg_launch_held(fg_rows_launch *launch)
{
    fg_policy *policy = launch->policy;
    const fg_view *view = launch->view;
    fg_rows_job *job = &launch->job;
    const size_t size = job->blocks.extent, most = FG_MAX_BLOCKS / size * job->rows;
    /* A lone chunk of a few items is sooner stored as it is. */
    job->deals &= launch->loads > 1 || launch->unit->slots > 4;
    launch->shared_bytes = job->deals ? launch->kernel.threads * (unsigned)sizeof(fg_bytes16) : 0;
    /* Large blocks spend long with no load in flight, so they ask for a later row. That would
     * crowd what a cluster rereads out of the cache, and its threads ask for enough if they hold
     * 128 bytes. */
    const fg_holding *unit = launch->unit;
    const bool crowds = size > 1 && unit->rereads && launch->loads * unit->stashed_bytes >= 128;
    if (launch->kernel.threads > FG_ROWS_BLOCK && !crowds && view->shape->outer > 0 &&
        view->levels[view->shape->inner].last)
        job->ahead = FG_ROWS_AHEAD / FG_MAX(view->length * unit->stashed_bytes / unit->slots, 1);
    for (; job->first < view->lines; job->first = job->end) {
        job->end = job->first + fg_least(most, view->lines - job->first);
        const size_t blocks = fg_divide_up(job->end - job->first, job->rows) * size;
        if (size == 1) {
            FG_TRY(
                fg_launch(policy, &view->call, &launch->kernel, blocks, launch->shared_bytes, job));
            continue;
        }
        const bool early = job->deals || !policy->ballasted;
        policy->ballasted = job->deals;
        void *arguments[] = {(void *)view->call.args, job};
        FG_TRY(fg_gpu_check(policy, view->call.name,
                            fg_vendor_launch_clusters(launch->kernel.entry, (unsigned)blocks,
                                                      (unsigned)size, launch->kernel.threads,
                                                      launch->shared_bytes, arguments,
                                                      fg_gpu_stream(policy), early)));
    }
    return FG_OK;
}

/* One block takes each row, and stashes its warps' first runs if at least half of them fit. */
static inline fg_status fg_stash_rows(fg_rows_launch *launch, size_t warps)
{
    fg_policy *policy = launch->policy;
    const fg_holding *unit = launch->unit;
    int room = 0;
    FG_TRY(fg_gpu_check(policy, launch->view->call.name,
                        fg_vendor_allow_shared(launch->kernel.entry, policy->device, &room)));
    const size_t run =
        warps * policy->warp * unit->loose_loads * FG_PARTS(unit->stashed_bytes) * 16;
    const size_t fitting = ((size_t)room - fg_least((size_t)room, launch->shared_bytes)) / run;
    if (2 * fitting >= launch->job.runs && unit->sweeps > 1)
        launch->job.stashed = (unsigned)fg_least(fitting, launch->job.runs);
    launch->shared_bytes += (unsigned)(launch->job.stashed * run);
    return FG_OK;
}

static inline fg_status fg_loop_rows(fg_rows_launch *launch)
{
    fg_policy *policy = launch->policy;
    const fg_view *view = launch->view;
    const fg_holding *unit = launch->unit;
    fg_rows_job *job = &launch->job;
    const size_t run = (size_t)unit->loose_loads * unit->slots * policy->warp;
    const size_t runs = FG_MAX(fg_divide_up(view->length, run), 1);
    /* The second half of the scratch memory has what the passes find, if they are apart. */
    const size_t half = policy->scratch_bytes / 2 / 256 * 256;
    job->found = (char *)policy->scratch + half;
    size_t warps = fg_least(launch->kernel.threads / policy->warp, unit->cells);
    size_t blocks = 1;
    size_t batch = FG_MAX_BLOCKS;
    if (view->lines >= policy->processors || runs <= 2 * warps) {
        job->runs = 1U << fg_log2_up(fg_divide_up(runs, warps));
        warps = fg_divide_up(runs, job->runs);
    } else {
        const size_t tickets = policy->ticket_count / unit->ticket_words * 2;
        const size_t room = fg_least(fg_least(half / (8 * unit->partial_words), FG_MAX_BLOCKS),
                                     fg_least(tickets, (size_t)policy->processors * 64));
        warps = fg_least(warps, 8);
        batch = fg_least(view->lines, room / 2);
        job->runs = 1U << fg_log2_up(fg_divide_up(runs, FG_MAX(room / batch * warps, 1)));
        blocks = fg_divide_up(runs, job->runs * warps);
    }
    job->apart = blocks > 1 || unit->ticket_words > 1;
    batch = job->apart ? fg_least(batch, half / unit->found_bytes) : batch;
    launch->kernel.threads = (unsigned)warps * policy->warp;
    launch->shared_bytes = job->deals ? launch->kernel.threads * (unsigned)sizeof(fg_bytes16) : 0;
    job->valid = (unsigned)fg_divide_up(runs, job->runs);
    job->squads = fg_level_of(warps, warps);
    job->blocks = fg_level_of(blocks, FG_MAX_BLOCKS);
    if (!job->apart)
        FG_TRY(fg_stash_rows(launch, warps));
    for (; job->first < view->lines; job->first = job->end) {
        job->end = job->first + fg_least(batch, view->lines - job->first);
        for (job->sweep = 0; job->sweep < (job->apart ? unit->sweeps : 1); job->sweep++)
            FG_TRY(fg_launch(policy, &view->call, &launch->kernel, (job->end - job->first) * blocks,
                             launch->shared_bytes, job));
    }
    return FG_OK;
}

static inline fg_status fg_take_kernel(fg_rows_launch *launch, const fg_rows_plan *plan,
                                       const fg_kernel *kernels)
{
    const fg_kernel *kernel;
    FG_TRY(fg_choose_kernel(launch->policy, &launch->view->call, plan->tunings, kernels, &kernel));
    launch->kernel = *kernel;
    return FG_OK;
}

static inline fg_status fg_enqueue_rows(fg_policy *policy, const void *opaque)
{
    const fg_work *work = (const fg_work *)opaque;
    const fg_rows_plan *plan = (const fg_rows_plan *)work->plan;
    const fg_view *view = (const fg_view *)work->call;
    const fg_holding *unit = plan->holding;
    const bool aligned = fg_rows_are_aligned(view, unit);
    fg_rows_launch launch = {policy, view, unit, aligned, FG_ZERO, 0, 0, FG_ZERO};
    launch.job.length = view->length;
    launch.job.results = work->result;
    launch.job.meeting = fg_policy_meeting(policy);
    launch.job.straight = view->levels->last && fg_steps_are_likely(view, unit);
    launch.job.deals = unit->deals && !aligned && launch.job.straight;

    /* One chunk for each thread suits very short rows, and too few to keep the GPU busy. Misaligned
     * chunks are slow to take one after another. */
    const size_t chunks = fg_divide_up(view->length, unit->slots);
    const bool is_short = chunks <= (view->crosswise ? 1
                                     : aligned       ? unit->loads
                                                     : 4 * unit->loose_loads);
    const size_t threads = aligned || !fg_allows_brief(policy) ? 512 : chunks <= 256 ? 8192 : 2048;
    const bool is_few = view->lines * chunks <= policy->processors * threads && chunks <= 8192;
    if (plan->shallow && (is_short || is_few || !plan->loose)) {
        const bool is_brief = aligned && is_few && view->lines <= 8 * (size_t)policy->processors;
        FG_TRY(fg_take_kernel(&launch, plan, is_brief ? plan->brief : plan->shallow));
        if (fg_hold_rows(&launch, 1, is_brief ? policy->warp : 1))
            return fg_launch_held(&launch);
    }
    if (plan->loose) {
        FG_TRY(fg_take_kernel(&launch, plan, aligned ? plan->aligned : plan->loose));
        const size_t width = unit->loads > 1 ? 1 << FG_QUAD_BITS : policy->warp;
        if (fg_hold_rows(&launch, aligned ? unit->loads : unit->loose_loads, width))
            return fg_launch_held(&launch);
    }
    FG_TRY(fg_take_kernel(&launch, plan, plan->looping));
    return fg_loop_rows(&launch);
}

static inline fg_status fg_launch_rows(fg_policy *policy, const fg_call *call,
                                       const fg_rows_plan *plan)
{
    const bool single = call->result.start && ((const fg_view *)call)->shape->outer == 0;
    return single ? fg_submit_for_result(policy, call, plan, fg_enqueue_rows)
                  : fg_submit(policy, call, plan, fg_enqueue_rows);
}

#endif
