/* The timer's streams and graphs, for CUDA and HIP. */
#include "fg_tune.h"
#include "foldgen/gpu/driver.h"

#define VENDOR_CALL(name, ...) fg_gpu_check(policy, #name, FG_VENDOR(name)(__VA_ARGS__))

fg_status fg_tune_create_stream(fg_policy *policy, void **stream)
{
    fg_vendor_stream made = NULL;
    FG_TRY(VENDOR_CALL(StreamCreateWithFlags, &made, FG_VENDOR(StreamNonBlocking)));
    *stream = made;
    return FG_OK;
}

fg_status fg_tune_destroy_stream(fg_policy *policy, void *stream)
{
    return VENDOR_CALL(StreamDestroy, (fg_vendor_stream)stream);
}

fg_status fg_tune_begin_graph(fg_policy *policy)
{
    return VENDOR_CALL(StreamBeginCapture, fg_gpu_stream(policy),
                       FG_VENDOR(StreamCaptureModeGlobal));
}

fg_status fg_tune_end_graph(fg_policy *policy, void **graph)
{
    FG_VENDOR(Graph_t) captured = NULL;
    FG_VENDOR(GraphExec_t) ready = NULL;
    FG_TRY(VENDOR_CALL(StreamEndCapture, fg_gpu_stream(policy), &captured));
    FG_TRY(VENDOR_CALL(GraphInstantiateWithFlags, &ready, captured, 0));
    *graph = ready;
    return VENDOR_CALL(GraphDestroy, captured);
}

fg_status fg_tune_replay(fg_policy *policy, void *graph)
{
    return VENDOR_CALL(GraphLaunch, (FG_VENDOR(GraphExec_t))graph, fg_gpu_stream(policy));
}

fg_status fg_tune_destroy_graph(fg_policy *policy, void *graph)
{
    return VENDOR_CALL(GraphExecDestroy, (FG_VENDOR(GraphExec_t))graph);
}
