/* Sharing a call's work among the CPU's threads. The first half of the workspace takes the values
 * that tasks hand back. The second has each thread's waiting subtrees, to spare its stack. */
#ifndef FOLDGEN_HOST_THREADS_H
#define FOLDGEN_HOST_THREADS_H

#ifdef _OPENMP
#include <omp.h>
#endif

#include "foldgen/core/policy.h"
#include "foldgen/core/sizes.h"
#include "foldgen/host/floats.h"
#include "foldgen/host/fork.h"
#include "foldgen/platform/platform.h"

enum {
    FG_BYTES_PER_THREAD = 128 * 1024, /* less work than this does not repay waking a thread */
    FG_STARTING_COST = 8,             /* of a new thread, over waking one */
    FG_TASKS_PER_THREAD = 16,         /* so that power-of-two tasks share out evenly */
    FG_ROOM_ALIGNMENT = 64,
    FG_ROOM_SPACING = 4096 /* so that no core prefetches another's room */
};

typedef struct fg_host_tasks {
    void (*run)(const void *job, size_t task, char *room);
    const void *job;
    size_t count;
    size_t room_bytes;
    bool uneven; /* each thread takes the next when it is free, and not a consecutive share */
} fg_host_tasks;

/* How many threads n items deserve. */
static inline size_t fg_host_threads(const fg_policy *policy, size_t n, size_t item_bytes)
{
#ifdef _OPENMP
    const size_t deserved = n / (FG_BYTES_PER_THREAD / FG_MIN(item_bytes, FG_BYTES_PER_THREAD)) /
                            (fg_pool_is_lost ? FG_STARTING_COST : 1);
    if (deserved > 1)
        return fg_least(deserved, (size_t)(policy->options.threads ? policy->options.threads
                                                                   : omp_get_max_threads()));
#endif
    (void)policy, (void)n, (void)item_bytes;
    return 1;
}

static inline size_t fg_host_partials_bytes(const fg_policy *policy)
{
    return policy->options.workspace_bytes / 2;
}

/* The calling thread's room. The least workspace has enough for any tree. */
static inline char *fg_host_room(const fg_policy *policy)
{
    char *half = (char *)policy->workspace + fg_host_partials_bytes(policy);
    return half + (0 - (uintptr_t)half) % FG_ROOM_ALIGNMENT;
}

#ifdef _OPENMP
/* One thread's part. If the workspace has no room left for it, its stack serves. */
static inline void fg_host_worker(const fg_policy *policy, const fg_host_tasks *tasks)
{
    const size_t place = (size_t)omp_get_thread_num() * FG_ROOM_SPACING *
                         fg_divide_up(tasks->room_bytes, FG_ROOM_SPACING);
    const bool fits =
        place + tasks->room_bytes + FG_ROOM_ALIGNMENT <= fg_host_partials_bytes(policy);
    FG_ALIGNAS(FG_ROOM_ALIGNMENT) char spare[fits ? 1 : tasks->room_bytes];
    char *room = fits ? fg_host_room(policy) + place : spare;

    const fg_float_mode own = fg_begin_floats(tasks);
    if (tasks->uneven) {
#pragma omp for schedule(dynamic) nowait
        for (size_t k = 0; k < tasks->count; k++)
            tasks->run(tasks->job, k, room);
    } else {
#pragma omp for schedule(static) nowait
        for (size_t k = 0; k < tasks->count; k++)
            tasks->run(tasks->job, k, room);
    }
    fg_end_floats(own);
}

static inline void fg_host_team(const fg_policy *policy, size_t threads, fg_host_tasks tasks)
{
    if (fg_pool_is_lost) {
        /* A nested team has new threads of its own. */
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads((int)threads)
        fg_host_worker(policy, &tasks);
    } else {
#pragma omp parallel num_threads((int)threads)
        fg_host_worker(policy, &tasks);
    }
}
#endif

/* Runs the tasks. Call it in the program's own floating-point mode: new threads inherit that, and
 * go on to serve the program's own parallel regions. */
FG_INLINE void fg_host_for(const fg_policy *policy, size_t threads, fg_host_tasks tasks)
{
#ifdef _OPENMP
    if (threads > 1) {
        fg_host_team(policy, threads, tasks);
        return;
    }
#endif
    (void)threads;
    const fg_float_mode own = fg_begin_floats(tasks.job);
    for (size_t k = 0; k < tasks.count; k++)
        tasks.run(tasks.job, k, fg_host_room(policy));
    fg_end_floats(own);
}

#endif
