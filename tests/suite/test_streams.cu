/* Streams, graphs and host threads, on a real GPU. */
#include <pthread.h>

#include "foldgen/gpu.h"
#include "harness.h"
#include "stock.h"

#define VENDOR(call) CHECK(FG_VENDOR(call) == FG_VENDOR(Success))

static fg_policy *policy_on_new_stream(unsigned flags, fg_vendor_stream *stream)
{
    fg_policy_options options = {};
    VENDOR(StreamCreateWithFlags(stream, FG_VENDOR(StreamNonBlocking)));
    options.stream = *stream;
    options.flags = flags;
    return policy_with(options);
}

/* Runs until the host opens the gate, or so long that the test has failed. */
static __global__ void hold(const volatile int *gate)
{
    for (int polls = 0; !*gate && polls < 5000000; polls++) {
    }
}

TEST(nosync_returns_before_earlier_work_ends)
{
    fg_vendor_stream streams[2];
    fg_policy *policy = policy_on_new_stream(FG_NOSYNC, &streams[0]);
    VENDOR(StreamCreateWithFlags(&streams[1], FG_VENDOR(StreamNonBlocking)));
    void *pinned;
    CHECK(fg_vendor_pin(&pinned, 8) == FG_VENDOR(Success));
    volatile int *gate = (int *)pinned;
    float *sum = (float *)pinned + 1;
    float *x = (float *)placed(NULL, 4000);
    /* The first launch of a kernel loads it, and the driver may wait for that. */
    OK(fg_fill_f32(policy, 1000, 1, x));
    OK(fg_sum_f32(policy, 1000, x, sum));
    OK(fg_sync(policy));

    *gate = 0;
    hold<<<1, 1, 0, streams[0]>>>(gate);
    OK(fg_fill_f32(policy, 1000, 2, x));
    OK(fg_policy_on(policy, streams[1]));
    OK(fg_sum_f32(policy, 1000, x, sum));
    for (int polls = 0; polls < 1000; polls++)
        CHECK(FG_VENDOR(StreamQuery)(streams[1]) == FG_VENDOR(ErrorNotReady));
    CHECK(*sum == 1000);
    *gate = 1;
    OK(fg_sync(policy));
    CHECK(*sum == 2000);
    fg_policy_destroy(policy);
}

/* Each kernel may start, and prefetch, while the one before is still writing its input. The shift
 * makes a block read what others wrote. All the sums are exact. */
TEST(queued_transforms_see_the_one_before)
{
    enum { N = 1 << 20, SHIFT = 1 << 14, LENGTH = N + SHIFT, STEPS = 40 };
    const size_t bytes = 2 * LENGTH * sizeof(double);
    double *want = (double *)host_memory(bytes);
    double *got = (double *)host_memory(bytes);
    for (size_t i = 0; i < 2 * LENGTH; i++)
        want[i] = (double)random_below(1000);
    double *both = (double *)placed(want, bytes);
    fg_vendor_stream stream;
    fg_policy *policy = policy_on_new_stream(FG_NOSYNC, &stream);
    for (size_t step = 0; step < STEPS; step++)
        OK(fg_axpy_f64(policy, N, 1, both + step % 2 * LENGTH + SHIFT,
                       both + (1 - step % 2) * LENGTH));
    OK(fg_copy(policy, got, both, bytes));
    OK(fg_sync(policy));

    for (size_t step = 0; step < STEPS; step++)
        for (size_t i = 0; i < N; i++)
            want[(1 - step % 2) * LENGTH + i] += want[step % 2 * LENGTH + SHIFT + i];
    for (size_t i = 0; i < 2 * LENGTH; i++)
        CHECK(got[i] == want[i]);
    fg_policy_destroy(policy);
    release(both);
    free(got);
    free(want);
}

TEST(a_graph_replays_every_shape)
{
    enum { N = 3000000 };
    fg_vendor_stream stream;
    fg_policy *policy = policy_on_new_stream(FG_NOSYNC, &stream);
    fg_policy_options options = {};
    options.stream = stream;
    fg_policy *waiting = policy_with(options);
    const int64_t ends[] = {0, 5, N};
    const int64_t *offsets = (const int64_t *)placed(ends, sizeof ends);
    double *x = (double *)placed(NULL, N * sizeof *x);
    double *sums = (double *)placed(NULL, 6 * sizeof *sums);
    OK(fg_fill_f64(par, N, 1, x));

    FG_VENDOR(Graph_t) graph;
    FG_VENDOR(GraphExec_t) replay;
    VENDOR(StreamBeginCapture(stream, FG_VENDOR(StreamCaptureModeGlobal)));
    OK(fg_scale_f64(policy, N, 2, x));
    OK(fg_sum_f64(policy, N, x, sums));
    CHECK(fg_sum_f64(waiting, N, x, sums) == FG_ERROR_ARGUMENT);
    OK(fg_sum_f64_segments(policy, N, 2, offsets, offsets + 1, x, sums + 1));
    OK(fg_sum_f64_axis(policy, 1, N / 3, 3, x, sums + 3));
    VENDOR(StreamEndCapture(stream, &graph));
    VENDOR(GraphInstantiateWithFlags(&replay, graph, 0));
    for (int each = 2; each <= 32; each *= 2) {
        double got[6];
        VENDOR(GraphLaunch(replay, stream));
        OK(fg_copy(waiting, got, sums, sizeof got));
        CHECK(got[0] == each * N && got[1] == each * 5 && got[2] == each * (N - 5));
        CHECK(got[3] == each * (N / 3.0) && got[5] == got[3]);
    }
    fg_policy_destroy(policy);
    fg_policy_destroy(waiting);
}

TEST(failed_creation_leaks_no_gpu_memory)
{
    /* Each attempt gets its workspace from the host, which is found out only afterwards. */
    static int live;
    fg_policy_options options = {};
    options.system = FG_DEVICE;
    options.allocator.allocate = [](void *, size_t bytes) { return live++, host_memory(bytes); };
    options.allocator.deallocate = [](void *, void *memory) { live--, free(memory); };
    fg_policy *policy;
    CHECK(fg_policy_create(&policy, &options) == FG_ERROR_ARGUMENT && live == 0);
    options.allocator = fg_allocator{};
    options.workspace_bytes = (size_t)1 << 45;
    CHECK(fg_policy_create(&policy, &options) == FG_ERROR_MEMORY);
    VENDOR(GetLastError());
}

enum { THREADS = 8, CALLS = 100000 / THREADS, SIZES = 50, LONGEST = 3000000 };
static const float *shared_items;
static size_t lengths[SIZES];
static float wanted[SIZES];

/* Half the threads wait for each call. The others enqueue a round of calls, the last of which reads
 * what the others wrote. */
static void *call_often(void *which)
{
    const bool waits = (uintptr_t)which % 2;
    fg_vendor_stream stream;
    fg_policy *policy = policy_on_new_stream(waits ? 0 : FG_NOSYNC, &stream);
    void *sums;
    OK(fg_malloc(policy, &sums, SIZES * sizeof(float)));
    for (int round = 0; round < CALLS / SIZES; round++) {
        float got[SIZES] = {0};
        OK(fg_fill_f32(policy, SIZES, 0, (float *)sums));
        for (int k = 0; k < SIZES; k++)
            OK(fg_sum_f32(policy, lengths[k], shared_items + k, (waits ? got : (float *)sums) + k));
        OK(fg_scale_f32(policy, SIZES, -1, (float *)sums));
        OK(fg_copy(policy, got, sums, waits ? 0 : sizeof got));
        OK(fg_sync(policy));
        for (int k = 0; k < SIZES; k++)
            CHECK(got[k] == (waits ? wanted[k] : -wanted[k]));
    }
    OK(fg_free(policy, sums));
    fg_policy_destroy(policy);
    return NULL;
}

TEST(eight_threads_make_100000_calls)
{
    float *values = (float *)host_memory((LONGEST + SIZES) * sizeof *values);
    for (size_t i = 0; i < LONGEST + SIZES; i++)
        values[i] = (float)(random_bits() >> 40) / 1000;
    shared_items = (const float *)placed(values, (LONGEST + SIZES) * sizeof *values);
    fg_policy_options options = {};
    options.system = FG_HOST;
    fg_policy *host;
    OK(fg_policy_create(&host, &options));
    for (int k = 0; k < SIZES; k++) {
        lengths[k] = random_below(LONGEST) >> (k % 3 * 5);
        OK(fg_sum_f32(host, lengths[k], values + k, &wanted[k]));
    }
    pthread_t threads[THREADS];
    for (uintptr_t k = 0; k < THREADS; k++)
        CHECK(pthread_create(&threads[k], NULL, call_often, (void *)k) == 0);
    for (int k = 0; k < THREADS; k++)
        CHECK(pthread_join(threads[k], NULL) == 0);
}
