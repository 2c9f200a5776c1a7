/* Transforms with dims on the CPU. Threads share out patches: some neighbouring items of some
 * neighbouring lines. */
#ifndef FOLDGEN_HOST_PATCHES_H
#define FOLDGEN_HOST_PATCHES_H

#include "foldgen/core/view_checks.h"
#include "foldgen/host/threads.h"

enum {
    FG_PATCH_ITEMS = 8192,
    FG_NARROW_PATCH = 8,    /* has too few items in a line to repay starting a vector loop */
    FG_CROSSWISE_WIDTH = 64 /* so that the cache keeps a transposed array's part of a patch */
};

typedef struct fg_host_patches {
    size_t item_bytes;
    /* Takes `width` items from `first` of each of some lines, all in the first outer level. */
    void (*patch)(const void *args, size_t line, size_t lines, size_t first, size_t width);
} fg_host_patches;

typedef struct fg_host_quilt {
    const fg_host_patches *unit;
    const fg_view *view;
    size_t width, height; /* of a patch */
    size_t across, down;  /* patches in a line, and in the first outer level */
} fg_host_quilt;

static inline void fg_host_patch(const void *job, size_t task, char *room)
{
    (void)room;
    const fg_host_quilt *quilt = (const fg_host_quilt *)job;
    const fg_view *view = quilt->view;
    const size_t lines = view->levels[view->shape->inner].extent, band = task / quilt->across;
    const size_t first = task % quilt->across * quilt->width;
    const size_t line = band % quilt->down * quilt->height;
    quilt->unit->patch(view->call.args, band / quilt->down * lines + line,
                       fg_least(quilt->height, lines - line), first,
                       fg_least(quilt->width, view->length - first));
}

static inline fg_status fg_run_patches(fg_policy *policy, fg_view *view,
                                       const fg_host_patches *unit, fg_launcher *launch)
{
    FG_TRY(fg_check_view(policy, view, launch));
    if (view->call.n == 0)
        return FG_OK;
    if (policy->options.system == FG_DEVICE)
        return launch(policy, &view->call);

    (void)fg_arrange_items(view);
    const size_t threads = fg_host_threads(policy, view->call.n, unit->item_bytes);
    const size_t items = fg_least(FG_PATCH_ITEMS, fg_divide_up(view->call.n, 4 * threads));
    const size_t lines = view->levels[view->shape->inner].extent;
    const size_t widest = view->crosswise ? FG_MAX(FG_CROSSWISE_WIDTH, items / lines) : items;
    const size_t width =
        fg_least(view->length, FG_CROSSWISE_WIDTH * fg_divide_up(widest, FG_CROSSWISE_WIDTH));
    const size_t height = fg_divide_up(items, width);
    const fg_host_quilt quilt = {
        unit, view, width, height, fg_divide_up(view->length, width), fg_divide_up(lines, height)};
    const fg_host_tasks tasks = {fg_host_patch, &quilt,
                                 view->lines / lines * quilt.down * quilt.across, 0, false};
    fg_host_for(policy, threads, tasks);
    return FG_OK;
}

#endif
