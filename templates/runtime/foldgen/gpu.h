/* Host-side steps that every use of the GPU shares: errors, the current device, and waiting. */
#ifndef FOLDGEN_GPU_H
#define FOLDGEN_GPU_H

#include "foldgen/platform.h"
#include "foldgen/policy.h"

typedef FG_VENDOR(Error_t) fg_vendor_error;
typedef FG_VENDOR(Stream_t) fg_vendor_stream;

static inline fg_vendor_stream fg_gpu_stream(const fg_policy *policy)
{
    return (fg_vendor_stream)policy->options.stream;
}

/* Turns the vendor's answer into a status and a message. */
static inline fg_status fg_gpu_check(fg_policy *policy, const char *what, fg_vendor_error error)
{
    if (error == FG_VENDOR(Success))
        return FG_OK;
    (void)FG_VENDOR(GetLastError)(); /* or the program's own next check would find it */
    if (fg_vendor_lacks_code(error))
        return fg_fail(policy, FG_ERROR_UNSUPPORTED,
                       "%s: this build has no code for GPU %d, architecture %d.%d: add it to the "
                       "build option " FG_ARCHS_OPTION ", or set that to native",
                       what, policy->device, policy->architecture % 1000 / 10,
                       policy->architecture % 10);
    return fg_fail(policy,
                   error == FG_VENDOR(ErrorMemoryAllocation) ? FG_ERROR_MEMORY : FG_ERROR_DEVICE,
                   "%s: %s", what, FG_VENDOR(GetErrorString)(error));
}

/* Makes the policy's device current. fg_gpu_leave restores `previous` and passes a status on. */
static inline fg_status fg_gpu_enter(fg_policy *policy, const char *what, int *previous)
{
    FG_TRY(fg_gpu_check(policy, what, FG_VENDOR(GetDevice)(previous)));
    if (*previous == policy->device)
        return FG_OK;
    return fg_gpu_check(policy, what, FG_VENDOR(SetDevice)(policy->device));
}

static inline fg_status fg_gpu_leave(const fg_policy *policy, int previous, fg_status status)
{
    if (previous != policy->device)
        (void)FG_VENDOR(SetDevice)(previous);
    return status;
}

static inline bool fg_gpu_is_capturing(fg_vendor_stream stream)
{
    FG_VENDOR(StreamCaptureStatus) capture = FG_VENDOR(StreamCaptureStatusNone);
    if (FG_VENDOR(StreamIsCapturing)(stream, &capture) != FG_VENDOR(Success))
        (void)FG_VENDOR(GetLastError)();
    return capture != FG_VENDOR(StreamCaptureStatusNone);
}

/* Refuses to wait for a stream that is being captured, which would spoil the capture. */
static inline fg_status fg_gpu_can_wait(fg_policy *policy, const char *what)
{
    if (fg_gpu_is_capturing(fg_gpu_stream(policy)))
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "%s would wait for a stream that is being captured: a graph takes only the "
                       "units and copies of an FG_NOSYNC policy",
                       what);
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
    int previous;
    FG_TRY(fg_gpu_enter(policy, what, &previous));
    fg_status status = fg_gpu_waits(policy) ? fg_gpu_can_wait(policy, what) : FG_OK;
    if (status == FG_OK)
        status = enqueue(policy, work);
    if (status == FG_OK) {
        policy->busy = true;
        if (fg_gpu_waits(policy))
            status = fg_gpu_wait(policy, what);
    }
    return fg_gpu_leave(policy, previous, status);
}

#endif
