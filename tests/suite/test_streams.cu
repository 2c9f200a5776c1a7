/* Streams, graphs, contexts and host threads, on a real GPU. */
#include <pthread.h>

#include "foldgen/gpu/driver.h"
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

/* While a new stream with these flags is captured, every call that waits or allocates must give
 * `status`, on that stream or else the default one. The graph must still run. */
static void during_a_capture(unsigned stream_flags, bool on_that_stream, fg_status status)
{
    trying("stream flags %u, on that stream %d", stream_flags, on_that_stream);
    fg_vendor_stream stream;
    VENDOR(StreamCreateWithFlags(&stream, stream_flags));
    fg_policy_options options = {};
    options.stream = stream;
    options.flags = FG_NOSYNC;
    fg_policy *recording = policy_with(options);
    options.system = FG_DEVICE;
    options.stream = on_that_stream ? stream : NULL;
    options.flags = 0;
    fg_policy *policy = policy_with(options);
    float *x = (float *)placed(NULL, 2 * sizeof *x);
    void *spare = placed(NULL, 4);
    float sum = 0;
    OK(fg_fill_f32(par, 2, 1, x));

    fg_policy *another;
    void *memory;
    FG_VENDOR(Graph_t) graph;
    FG_VENDOR(GraphExec_t) replay;
    VENDOR(StreamBeginCapture(stream, FG_VENDOR(StreamCaptureModeGlobal)));
    OK(fg_fill_f32(recording, 1, 7, x));
    CHECK(fg_malloc(policy, &memory, 4) == status);
    CHECK(fg_sum_f32(policy, 1, x + 1, &sum) == status);
    CHECK(fg_copy(policy, &sum, x + 1, sizeof sum) == status);
    CHECK(fg_sync(policy) == status);
    CHECK(fg_free(policy, spare) == status);
    CHECK(fg_policy_create(&another, &options) == status);
    VENDOR(StreamEndCapture(stream, &graph));
    VENDOR(GetLastError());

    VENDOR(GraphInstantiateWithFlags(&replay, graph, 0));
    VENDOR(GraphLaunch(replay, stream));
    VENDOR(StreamSynchronize(stream));
    OK(fg_sum_f32(policy, 2, x, &sum));
    CHECK(sum == 8);
    release(status == FG_OK ? memory : spare);
    release(x);
    fg_policy_destroy(another);
    fg_policy_destroy(policy);
    fg_policy_destroy(recording);
}

TEST(refusals_keep_a_capture_whole)
{
    during_a_capture(FG_VENDOR(StreamNonBlocking), true, FG_ERROR_ARGUMENT);
    during_a_capture(FG_VENDOR(StreamDefault), false, FG_ERROR_ARGUMENT);
}

TEST(work_beside_a_capture_keeps_it_whole)
{
    during_a_capture(FG_VENDOR(StreamNonBlocking), false, FG_OK);
}

TEST(each_kind_of_memory_is_told_apart)
{
    fg_policy_options options = {};
    options.flags = FG_CHECK_POINTERS;
    fg_policy *policy = policy_with(options);
    fg_policy *host;
    options.system = FG_HOST;
    OK(fg_policy_create(&host, &options));
    void *kinds[3] = {placed(NULL, 12)};
    CHECK(fg_vendor_pin(&kinds[1], 12) == FG_VENDOR(Success));
    VENDOR(MallocManaged(&kinds[2], 12));
    for (int k = 0; k < 3; k++) {
        trying("memory of kind %d", k);
        float *x = (float *)kinds[k];
        float sum = 0;
        OK(fg_fill_f32(policy, 2, 3, x));
        OK(fg_sum_f32(policy, 2, x, x + 2));
        OK(fg_sum_f32(policy, 3, x, &sum));
        CHECK(sum == 12);
        CHECK(fg_sum_f32(host, 3, x, &sum) == (k == 0 ? FG_ERROR_ARGUMENT : FG_OK));
    }
    fg_policy_destroy(host);
    fg_policy_destroy(policy);
}

#if !FG_IS_AMD
static CUcontext current_context(void)
{
    CUcontext context = NULL;
    CHECK(FG_DRIVER(cuCtxGetCurrent, &context) == cudaSuccess);
    return context;
}

/* Goes as a call does to a GPU that is not current. With one GPU, no call would. */
static void visit_and_return(CUcontext primary)
{
    const CUcontext own = current_context();
    float sum = 0;
    CHECK(fg_vendor_visit(0) == cudaSuccess && current_context() == primary);
    float *x = (float *)placed(NULL, 8);
    OK(fg_fill_f32(par, 2, 3, x));
    OK(fg_sum_f32(par, 2, x, &sum));
    release(x);
    fg_vendor_return(0);
    CHECK(sum == 6 && current_context() == own);
}

static void *start_with_no_context(void *primary)
{
    const float one = 1;
    float sum = 0;
    fg_policy *host;
    fg_policy_options options = {};
    options.system = FG_HOST;
    options.flags = FG_CHECK_POINTERS;
    OK(fg_policy_create(&host, &options));
    OK(fg_sum_f32(host, 1, &one, &sum));
    fg_policy_destroy(host);
    int device;
    VENDOR(GetDevice(&device));
    CHECK(current_context() == NULL);
    visit_and_return((CUcontext)primary);
    visit_and_return((CUcontext)primary);
    return NULL;
}
#endif

TEST(a_thread_with_no_context_is_left_with_none)
{
#if FG_IS_AMD
    skip("HIP has no contexts");
#else
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, start_with_no_context, current_context()) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
#endif
}

TEST(the_callers_own_context_stays_current)
{
#if FG_IS_AMD
    skip("HIP has no contexts");
#else
    /* As CUDA 11.8 declares it. */
    typedef CUresult create(CUcontext *, CUexecAffinityParam *, int, unsigned, CUdevice);
    const CUcontext primary = current_context();
    CUcontext own;
    CHECK(((create *)fg_driver_function("cuCtxCreate"))(&own, NULL, 0, 0, 0) == CUDA_SUCCESS);

    fg_policy_options options = {};
    options.flags = FG_CHECK_POINTERS;
    fg_policy *policy = policy_with(options);
    CHECK(current_context() == own);
    void *x;
    float sum = 0;
    OK(fg_malloc(policy, &x, 12));
    OK(fg_fill_f32(policy, 2, 3, (float *)x));
    OK(fg_sum_f32(policy, 2, (float *)x, (float *)x + 2));
    OK(fg_sum_f32(policy, 3, (float *)x, &sum));
    OK(fg_free(policy, x));
    fg_policy_destroy(policy);
    CHECK(sum == 12 && current_context() == own);

    visit_and_return(primary);
    CHECK(FG_DRIVER(cuCtxDestroy, own) == cudaSuccess && current_context() == primary);
#endif
}

TEST(failed_creation_leaks_no_gpu_memory)
{
    if (fg_vendor_reaches_host(0))
        skip("this GPU can use a workspace in host memory");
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
