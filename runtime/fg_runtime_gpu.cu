/* The GPU's side of the public runtime functions, for CUDA and HIP. */
#include "foldgen/core/system.h"
#include "foldgen/gpu/driver.h"

#ifndef FG_WITH_GPU
#error "compile every foldgen source with -DFG_WITH_GPU when its .cu files are in the build"
#endif

typedef FG_VENDOR(Event_t) fg_vendor_event;

static const char creating[] = "fg_policy_create";

/* Never launched. Whether it loads tells whether this build has code for the GPU. */
FG_KERNEL(64) fg_probe(int args, int job)
{
    (void)args, (void)job;
}

/* A machine with no driver has no GPU. One with an old driver has, and other libraries may hand
 * the program its memory, which the CPU must not be left to read. */
static fg_status check_driver(fg_policy *policy)
{
    const int needed = FG_TOOLKIT_VERSION;
    int found = 0;
    if (FG_VENDOR(DriverGetVersion)(&found) != FG_VENDOR(Success) || found <= 0 || found >= needed)
        return FG_OK;
    return fg_fail(policy, FG_ERROR_UNSUPPORTED,
                   "the GPU driver supports CUDA %d.%d, and this build uses CUDA %d.%d: update the "
                   "driver, build with an older toolkit, or use FG_HOST",
                   found / 1000, found % 1000 / 10, needed / 1000, needed % 1000 / 10);
}

fg_status fg_gpu_find(fg_policy *policy)
{
    int count = 0;
    const fg_vendor_error error = FG_VENDOR(GetDeviceCount)(&count);
    if (error != FG_VENDOR(Success) || count == 0) {
        const fg_status driver =
            error == FG_VENDOR(ErrorInsufficientDriver) ? check_driver(policy) : FG_OK;
        (void)FG_VENDOR(GetLastError)();
        FG_TRY(driver);
        return fg_fail(policy, FG_ERROR_NO_DEVICE, "no GPU was found: %s",
                       FG_VENDOR(GetErrorString)(error));
    }
    if (policy->options.device > count)
        return fg_fail(policy, FG_ERROR_NO_DEVICE, "there is no GPU %d: this process sees %d",
                       policy->options.device - 1, count);
    policy->device = policy->options.device - 1;
    if (policy->device >= 0)
        return FG_OK;
    return fg_gpu_check(policy, creating, FG_VENDOR(GetDevice)(&policy->device));
}

bool fg_gpu_can_reach(const fg_policy *policy, const void *memory)
{
    int owner;
    if (policy->options.system != FG_DEVICE) {
        (void)fg_vendor_locate(memory, &owner);
        return owner < 0;
    }
    /* The answer for pinned memory depends on the current device. */
    int previous = policy->device;
    (void)FG_VENDOR(GetDevice)(&previous);
    const bool visits =
        previous != policy->device && fg_vendor_visit(policy->device) == FG_VENDOR(Success);
    const bool located = fg_vendor_locate(memory, &owner);
    if (visits)
        fg_vendor_return(previous);
    return owner >= 0 ? owner == policy->device : located || fg_vendor_reaches_host(policy->device);
}

/* ---- Steps that need the policy's device to be current ---- */

static fg_status allocate_here(fg_policy *policy, const char *what, void **memory, size_t bytes)
{
    if (policy->options.allocator.allocate)
        return fg_user_allocate(policy, what, memory, bytes);
    const fg_status status = fg_gpu_check(policy, what, FG_VENDOR(Malloc)(memory, bytes));
    if (status != FG_OK)
        *memory = NULL;
    return status;
}

static fg_status deallocate_here(fg_policy *policy, void *memory)
{
    const fg_allocator *allocator = &policy->options.allocator;
    if (!allocator->deallocate)
        return fg_gpu_check(policy, "fg_free", FG_VENDOR(Free)(memory));
    allocator->deallocate(allocator->context, memory);
    return FG_OK;
}

static fg_status describe_device(fg_policy *policy)
{
    const FG_ATTRIBUTE asked[] = {FG_ATTRIBUTES};
    int told[4];
    for (int k = 0; k < 4; k++)
        FG_TRY(fg_gpu_check(policy, creating,
                            FG_VENDOR(DeviceGetAttribute)(&told[k], asked[k], policy->device)));
    policy->architecture = FG_IS_AMD ? FG_GFX(told[0], told[1]) : FG_SM(told[0], told[1]);
    policy->processors = (unsigned)told[2];
    policy->warp = (unsigned)told[3];
    int registers;
    return fg_gpu_check(policy, creating, fg_vendor_inspect(FG_ENTRY(fg_probe), &registers));
}

static fg_status open_here(fg_policy *policy)
{
    FG_TRY(describe_device(policy));

    const size_t bytes = policy->options.workspace_bytes;
    FG_TRY(allocate_here(policy, "the workspace", &policy->workspace, bytes));
    if (!fg_gpu_can_reach(policy, policy->workspace))
        return fg_fail(policy, FG_ERROR_ARGUMENT,
                       "the allocator gave memory that the policy's GPU cannot reach");
    const size_t ticket_bytes = bytes / 16 / 256 * 256;
    policy->tickets = (uint32_t *)policy->workspace;
    policy->ticket_count = ticket_bytes / sizeof *policy->tickets - FG_COUNTER_WORDS;
    policy->scratch = (char *)policy->workspace + ticket_bytes;
    policy->scratch_bytes = bytes - ticket_bytes;

    void *mailbox = NULL;
    FG_TRY(fg_gpu_check(policy, creating, fg_vendor_pin(&mailbox, sizeof(fg_mailbox))));
    policy->mailbox = (fg_mailbox *)memset(mailbox, 0, sizeof(fg_mailbox));

    fg_vendor_event event;
    FG_TRY(fg_gpu_check(policy, creating,
                        FG_VENDOR(EventCreateWithFlags)(&event, FG_VENDOR(EventDisableTiming))));
    policy->event = event;

    FG_TRY(fg_gpu_check(
        policy, creating,
        FG_VENDOR(MemsetAsync)(policy->tickets, 0, ticket_bytes, fg_gpu_stream(policy))));
    return fg_gpu_wait(policy, creating);
}

/* Makes the work that `stream` gets from now on wait for the policy's. */
static fg_status order_after(fg_policy *policy, fg_vendor_stream stream)
{
    const char *what = "fg_policy_on";
    const fg_vendor_event event = (fg_vendor_event)policy->event;
    /* Any but the default can follow a captured stream, and none in a capture any other. */
    const fg_capture from = fg_gpu_capture(fg_gpu_stream(policy));
    const fg_capture to = fg_gpu_capture(stream);
    if (from == FG_CAPTURED ? !stream || to == FG_BARRED
                            : from == FG_BARRED || to != FG_UNCAPTURED) {
        if (policy->busy)
            return fg_fail(policy, FG_ERROR_ARGUMENT,
                           "%s: a capture cannot be ordered with work outside it: call fg_sync or "
                           "%s before the capture begins",
                           what, what);
        return FG_OK;
    }
    FG_TRY(fg_gpu_check(policy, what, FG_VENDOR(EventRecord)(event, fg_gpu_stream(policy))));
    return fg_gpu_check(policy, what, FG_VENDOR(StreamWaitEvent)(stream, event, 0));
}

/* ---- What fg_runtime.c calls ---- */

void fg_gpu_close(fg_policy *policy)
{
    if (!policy->workspace)
        return;
    fg_visit visit;
    const bool entered = fg_gpu_enter(policy, "fg_policy_destroy", &visit) == FG_OK;
    /* The whole device, since the stream may be gone and a graph may be running on another. */
    (void)FG_VENDOR(DeviceSynchronize)();
    if (policy->event)
        (void)FG_VENDOR(EventDestroy)((fg_vendor_event)policy->event);
    if (policy->mailbox)
        (void)fg_vendor_unpin(policy->mailbox);
    const fg_status status = deallocate_here(policy, policy->workspace);
    if (entered)
        (void)fg_gpu_leave(policy, &visit, status);
}

static fg_status serve_here(fg_policy *policy, const void *opaque)
{
    const fg_request *request = (const fg_request *)opaque;
    switch (request->service) {
    case FG_OPEN:
        return open_here(policy);
    case FG_ALLOCATE:
        return allocate_here(policy, request->what, (void **)request->target, request->bytes);
    case FG_FREE: /* a fault in earlier work is left for fg_sync to report */
        (void)FG_VENDOR(StreamSynchronize)(fg_gpu_stream(policy));
        return deallocate_here(policy, request->target);
    case FG_COPY:
        return fg_gpu_check(policy, request->what,
                            FG_VENDOR(MemcpyAsync)(request->target, request->source, request->bytes,
                                                   FG_VENDOR(MemcpyDefault),
                                                   fg_gpu_stream(policy)));
    case FG_SYNC:
        return fg_gpu_wait(policy, request->what);
    default:
        return order_after(policy, (fg_vendor_stream)request->target);
    }
}

fg_status fg_gpu_serve(fg_policy *policy, fg_request request)
{
    if (request.service == FG_COPY)
        return fg_gpu_submit(policy, request.what, serve_here, &request);
    /* The program's own allocator may be one that a capture allows. */
    const bool own = request.service == FG_ALLOCATE && policy->options.allocator.allocate;
    fg_visit visit;
    FG_TRY(fg_gpu_enter(policy, request.what, &visit));
    fg_status status = own || request.service == FG_MOVE
                           ? FG_OK
                           : fg_gpu_allow_waits(policy, request.what, &visit);
    if (status == FG_OK)
        status = serve_here(policy, &request);
    return fg_gpu_leave(policy, &visit, status);
}
