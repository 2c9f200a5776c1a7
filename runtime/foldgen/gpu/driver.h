/* Host-side steps that every use of the GPU shares: errors, the current device, and waiting. */
#ifndef FOLDGEN_GPU_H
#define FOLDGEN_GPU_H

#include "foldgen/core/policy.h"
#include "foldgen/platform/platform.h"

typedef FG_VENDOR(Error_t) fg_vendor_error;
typedef FG_VENDOR(Stream_t) fg_vendor_stream;

static inline fg_vendor_stream fg_gpu_stream(const fg_policy *policy)
{
    return (fg_vendor_stream)policy->options.stream;
}

static inline fg_status fg_gpu_fail(fg_policy *policy, const char *what, fg_vendor_error error)
{
    (void)FG_VENDOR(GetLastError)(); /* or the program's own next check would find it */
    if (!fg_vendor_lacks_code(error))
        return fg_fail(
            policy, error == FG_VENDOR(ErrorMemoryAllocation) ? FG_ERROR_MEMORY : FG_ERROR_DEVICE,
            "%s: %s", what, FG_VENDOR(GetErrorString)(error));
    char architecture[32];
    fg_vendor_architecture(policy->device, architecture, sizeof architecture);
    return fg_fail(policy, FG_ERROR_UNSUPPORTED,
                   "%s: this build has no code for GPU %d, architecture %s: add it to the "
                   "build option " FG_ARCHS_OPTION ", or set that to native",
                   what, policy->device, architecture);
}

/* Turns the vendor's answer into a status and a message. */
static inline fg_status fg_gpu_check(fg_policy *policy, const char *what, fg_vendor_error error)
{
    return error == FG_VENDOR(Success) ? FG_OK : fg_gpu_fail(policy, what, error);
}

typedef enum fg_capture {
    FG_UNCAPTURED,
    FG_CAPTURED,
    FG_BARRED /* the default stream, while one that synchronises with it is captured */
} fg_capture;

static inline fg_capture fg_gpu_capture(fg_vendor_stream stream)
{
    FG_VENDOR(StreamCaptureStatus) capture = FG_VENDOR(StreamCaptureStatusNone);
    const fg_vendor_error error = FG_VENDOR(StreamIsCapturing)(stream, &capture);
    if (error == FG_VENDOR(Success))
        return capture == FG_VENDOR(StreamCaptureStatusNone) ? FG_UNCAPTURED : FG_CAPTURED;
    (void)FG_VENDOR(GetLastError)();
    return error == FG_VENDOR(ErrorStreamCaptureImplicit) ? FG_BARRED : FG_UNCAPTURED;
}

/* What a call has changed of its thread's state. */
typedef struct fg_visit {
    int previous; /* device */
    bool relaxed;
    FG_VENDOR(StreamCaptureMode) mode; /* the thread's own, if it is relaxed */
} fg_visit;

/* Makes the policy's device current. If it already is, the thread's context stays. */
static inline fg_status fg_gpu_enter(fg_policy *policy, const char *what, fg_visit *visit)
{
    visit->relaxed = false;
    visit->mode = FG_VENDOR(StreamCaptureModeRelaxed);
    FG_TRY(fg_gpu_check(policy, what, FG_VENDOR(GetDevice)(&visit->previous)));
    if (visit->previous == policy->device)
        return FG_OK;
    return fg_gpu_check(policy, what, fg_vendor_visit(policy->device));
}

/* Undoes what succeeded of fg_gpu_enter and fg_gpu_allow_waits, and passes a status on. */
static inline fg_status fg_gpu_leave(const fg_policy *policy, fg_visit *visit, fg_status status)
{
    if (visit->relaxed)
        (void)FG_VENDOR(ThreadExchangeStreamCaptureMode)(&visit->mode);
    if (visit->previous != policy->device)
        fg_vendor_return(visit->previous);
    return status;
}

/* Comes before waiting, allocating or freeing, which can spoil a capture. One that involves the
 * policy's stream is a reason to refuse. Others cannot be seen, and relaxing keeps them whole. */
static inline fg_status fg_gpu_allow_waits(fg_policy *policy, const char *what, fg_visit *visit)
{
    if (fg_gpu_capture(fg_gpu_stream(policy)) != FG_UNCAPTURED)
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "%s would wait for a stream that is being captured: a graph takes only the "
                       "units and copies of an FG_NOSYNC policy",
                       what);
    FG_TRY(fg_gpu_check(policy, what, FG_VENDOR(ThreadExchangeStreamCaptureMode)(&visit->mode)));
    visit->relaxed = true;
    return FG_OK;
}

/* Waits for the stream, and reports what its kernels found wrong. */
static inline fg_status fg_gpu_wait(fg_policy *policy, const char *what)
{
    policy->busy = false;
    FG_TRY(fg_gpu_check(policy, what, FG_VENDOR(StreamSynchronize)(fg_gpu_stream(policy))));
    const unsigned long long bad = policy->mailbox->bad_segment;
    if (bad == 0)
        return FG_OK;
    policy->mailbox->bad_segment = 0;
    return fg_fail(policy, FG_ERROR_ARGUMENT,
                   "%s: the offsets of segment %llu are negative, reversed or past n", what,
                   bad - 1);
}

static inline bool fg_gpu_waits(const fg_policy *policy)
{
    return !(policy->options.flags & FG_NOSYNC);
}

/* Runs `enqueue` on the policy's device, and waits unless the policy says not to. */
static inline fg_status fg_gpu_submit(fg_policy *policy, const char *what,
                                      fg_status (*enqueue)(fg_policy *, const void *),
                                      const void *work)
{
    fg_visit visit;
    FG_TRY(fg_gpu_enter(policy, what, &visit));
    fg_status status = fg_gpu_waits(policy) ? fg_gpu_allow_waits(policy, what, &visit) : FG_OK;
    if (status == FG_OK)
        status = enqueue(policy, work);
    if (status == FG_OK) {
        policy->busy = true;
        if (fg_gpu_waits(policy))
            status = fg_gpu_wait(policy, what);
    }
    return fg_gpu_leave(policy, &visit, status);
}

#endif
