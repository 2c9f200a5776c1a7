/* Times the cases that the command line gives. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../check/fg_check.h"
#include "fg_tune.h"
#include "foldgen/core/policy.h"

/* A batch is so long that starting it and waiting for it count for little. */
enum { BATCH_MICROSECONDS = 4000, MOST_CALLS = 1000, ROUNDS = 7, MOST_BLOCKS = 5 };

static const fg_check_type group_key = {FG_CHECK_SIGNED, sizeof(int32_t), 0, NULL};

typedef struct {
    fg_policy *gpu; /* waits for each call, on the stream that all use */
    size_t blocks;
    bool restores;
    fg_check_arguments drawn;
    fg_check_job job; /* as the GPU has it */
} timed_case;

/* The calls at one block size. */
typedef struct {
    fg_policy *policy;
    void *graph;
    unsigned calls;
    double best;
} batch;

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (1e6 * (double)time.tv_sec) + (1e-3 * (double)time.tv_nsec);
}

static fg_check_arguments find_function(const char *name, size_t length)
{
    for (const fg_check_unit *const *unit = fg_check_units; *unit; unit++)
        for (const fg_check_function *each = (*unit)->functions; each->name; each++)
            if (strlen(each->name) == length && memcmp(each->name, name, length) == 0)
                return (fg_check_arguments){.unit = *unit, .function = each};
    printf(FG_CHECK_EVENT "fail 0 the timer has no such function\n");
    exit(EXIT_FAILURE);
}

static timed_case draw_case(fg_policy *gpu, char *text)
{
    timed_case timed = {.gpu = gpu};
    const size_t length = strcspn(text, " ");
    const fg_check_arguments found = find_function(text, length);
    text += length;
    timed.blocks = strtoull(text, &text, 10);
    timed.restores = strtoull(text, &text, 10);
    fg_check_job job = {.spacing = FG_CHECK_PACKED, .keying = FG_CHECK_EVEN};
    size_t *const sizes[] = {&job.period, &job.reach,   &job.n,        &job.count,
                             &job.rows,   &job.columns, &job.key_count};
    for (size_t k = 0; k < FG_CHECK_COUNT(sizes); k++)
        *sizes[k] = strtoull(text, &text, 10);
    while (*text && job.dims < FG_CHECK_DIMS)
        job.extents[job.dims++] = strtoull(text, &text, 10);
    job.key_type = found.function->form == FG_CHECK_GROUPS ? &group_key : found.function->key_type;
    timed.drawn = fg_check_draw(found.unit, found.function, job);
    timed.job = fg_check_mirror(gpu, &timed.drawn);
    return timed;
}

/* Gives what calls have overwritten its drawn values again. */
static void restore(const timed_case *timed)
{
    for (const fg_check_memory *each = timed->drawn.memories; each; each = each->next)
        if (timed->restores && each->written)
            fg_check_must(timed->gpu,
                          fg_copy(timed->gpu, each->mirror, each->start, fg_check_bytes(each)));
}

static void call(const timed_case *timed, fg_policy *policy)
{
    fg_check_must(policy, timed->drawn.function->call(policy, timed->drawn.given, &timed->job));
}

static double time_one_call(const timed_case *timed, fg_policy *policy)
{
    const double start = now();
    call(timed, policy);
    fg_check_must(policy, fg_sync(policy));
    return now() - start;
}

static batch capture(const timed_case *timed, size_t block)
{
    const fg_policy_options options = {.system = FG_DEVICE,
                                       .stream = timed->gpu->options.stream,
                                       .flags = FG_NOSYNC,
                                       .block_size = (int)block};
    batch made = {.best = INFINITY};
    fg_check_must(NULL, fg_policy_create(&made.policy, &options));
    /* The first call loads the kernels. */
    const double first = time_one_call(timed, made.policy);
    const double each = fmin(first, time_one_call(timed, made.policy));
    made.calls = (unsigned)fmin(ceil(BATCH_MICROSECONDS / each), MOST_CALLS);
    fg_check_must(made.policy, fg_tune_begin_graph(made.policy));
    for (unsigned k = 0; k < made.calls; k++)
        call(timed, made.policy);
    fg_check_must(made.policy, fg_tune_end_graph(made.policy, &made.graph));
    return made;
}

static void replay(batch *own)
{
    const double start = now();
    fg_check_must(own->policy, fg_tune_replay(own->policy, own->graph));
    fg_check_must(own->policy, fg_sync(own->policy));
    own->best = fmin(own->best, (now() - start) / own->calls);
}

/* Block sizes take turns, so that a change in the GPU's clock favours none. */
static void time_blocks(const timed_case *timed)
{
    batch batches[MOST_BLOCKS];
    size_t count = 0;
    for (size_t left = timed->blocks; count == 0 || (left && count < MOST_BLOCKS); left &= left - 1)
        batches[count++] = capture(timed, left & (0 - left));
    for (size_t turn = 0; turn < ROUNDS * count; turn++) {
        restore(timed);
        replay(&batches[turn % count]);
    }
    for (const batch *own = batches; own < batches + count; own++) {
        printf(FG_CHECK_EVENT "time %d %g\n", own->policy->options.block_size, own->best);
        fg_check_must(own->policy, fg_tune_destroy_graph(own->policy, own->graph));
        fg_policy_destroy(own->policy);
    }
}

static void time_case(fg_policy *gpu, char *text)
{
    timed_case timed = draw_case(gpu, text);
    const fg_check_function *function = timed.drawn.function;
    if (function->open)
        function->open(gpu, &timed.job);
    time_blocks(&timed);
    if (function->close)
        function->close(gpu, &timed.job);
    for (const fg_check_memory *each = timed.drawn.memories; each; each = each->next)
        fg_check_must(gpu, fg_free(gpu, each->mirror));
    fg_check_release(&timed.drawn);
    printf(FG_CHECK_EVENT "end\n");
}

int main(int count, char **words)
{
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    fg_policy *gpu = NULL;
    void *stream = NULL;
    fg_check_must(NULL, fg_policy_create(&gpu, &(fg_policy_options){.system = FG_DEVICE}));
    fg_check_must(gpu, fg_tune_create_stream(gpu, &stream));
    fg_check_must(gpu, fg_policy_on(gpu, stream));
    printf(FG_CHECK_EVENT "gpu %d\n", gpu->architecture);
    for (int k = 1; k < count; k++)
        time_case(gpu, words[k]);
    fg_check_must(gpu, fg_tune_destroy_stream(gpu, stream));
    fg_policy_destroy(gpu);
    return EXIT_SUCCESS;
}
