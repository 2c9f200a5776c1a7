/* The emulated runtime. Work is done as it is enqueued, and memory comes from malloc, so
 * AddressSanitizer watches kernels' accesses. Contexts and captures follow CUDA 12's documents. */
#include "emulator.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ALLOCATIONS = 512, POISON = 0x5a };

/* What a launch may ask for, and what it may once its kernel is allowed. That holds only part of
 * some rows that are too long for registers. */
enum { USUAL_SHARED = 48 << 10, MOST_SHARED = 72 << 10 };
static const void *allowed;

struct emu_event {
    emuStream_t recorded;
};

struct emu_machine emu = {.devices = 2, .driver = EMU_TOOLKIT, .allocations_left = -1};

static struct allocation {
    char *start;
    size_t bytes;
    int owner;
} allocations[MOST_ALLOCATIONS];

static struct emu_stream default_stream;

static emuStream_t named(emuStream_t stream)
{
    return stream ? stream : &default_stream;
}

static struct {
    bool full;
    int device;
    bool own_context;
} pushed;

/* Any call that works on the current device makes a context there. */
static void use_device(void)
{
    if (!emu.own_context)
        emu.contexts |= 1U << emu.current;
}

static emuError_t spoil(void)
{
    emu.spoilt = true;
    return emuErrorStreamCaptureUnsupported;
}

static bool is_barred(emuStream_t stream)
{
    return !stream && emu.captured && emu.captured->blocking;
}

/* Whether the thread may not make the calls that a capture regards as unsafe. */
static bool is_prohibited(void)
{
    return emu.captured && emu.mode != emuStreamCaptureModeRelaxed;
}

static emuError_t allocate(void **memory, size_t bytes, int owner)
{
    use_device();
    if (is_prohibited())
        return spoil();
    if (bytes > (size_t)1 << 33 || emu.allocations_left == 0)
        return emuErrorMemoryAllocation;
    emu.allocations_left -= emu.allocations_left > 0;
    for (size_t k = 0; k < MOST_ALLOCATIONS; k++) {
        if (!allocations[k].start) {
            *memory = malloc(bytes);
            if (!*memory)
                break;
            allocations[k] = (struct allocation){memset(*memory, POISON, bytes), bytes, owner};
            emu.live++;
            return emuSuccess;
        }
    }
    return emuErrorMemoryAllocation;
}

emuError_t emuMalloc(void **memory, size_t bytes)
{
    return allocate(memory, bytes, emu.current);
}

emuError_t emuPin(void **memory, size_t bytes)
{
    return allocate(memory, bytes, -1);
}

emuError_t emuFree(void *memory)
{
    if (is_prohibited())
        return spoil();
    for (size_t k = 0; k < MOST_ALLOCATIONS; k++) {
        if (allocations[k].start == memory) {
            free(memory);
            allocations[k] = (struct allocation){0};
            emu.live--;
            return emuSuccess;
        }
    }
    return emuErrorInvalidValue;
}

bool emuLocate(const void *memory, int *owner)
{
    *owner = -1;
    for (size_t k = 0; k < MOST_ALLOCATIONS; k++) {
        if ((uintptr_t)memory - (uintptr_t)allocations[k].start < allocations[k].bytes) {
            *owner = allocations[k].owner;
            return true;
        }
    }
    return false;
}

emuError_t emuGetDeviceCount(int *count)
{
    *count = emu.devices;
    return emu.driver / 1000 < EMU_TOOLKIT / 1000 ? emuErrorInsufficientDriver : emuSuccess;
}

emuError_t emuDriverGetVersion(int *version)
{
    *version = emu.driver;
    return emuSuccess;
}

emuError_t emuGetDevice(int *device)
{
    *device = emu.current;
    return emuSuccess;
}

emuError_t emuSetDevice(int device)
{
    if (device < 0 || device >= emu.devices)
        return emuErrorInvalidValue;
    emu.current = device;
    emu.own_context = false;
    use_device();
    return emuSuccess;
}

emuError_t emuPushContext(int device)
{
    if (pushed.full)
        abort();
    pushed.full = true;
    pushed.device = emu.current;
    pushed.own_context = emu.own_context;
    return emuSetDevice(device);
}

void emuPopContext(void)
{
    if (!pushed.full)
        abort();
    pushed.full = false;
    emu.current = pushed.device;
    emu.own_context = pushed.own_context;
}

emuError_t emuThreadExchangeStreamCaptureMode(emuStreamCaptureMode *mode)
{
    const emuStreamCaptureMode before = emu.mode;
    emu.mode = *mode;
    *mode = before;
    return emuSuccess;
}

emuError_t emuDeviceGetAttribute(int *value, int attribute, int device)
{
    const char *processors = getenv("EMU_PROCESSORS");
    const int values[] = {[EMU_MAJOR] = 9,
                          [EMU_MINOR] = 0,
                          [EMU_PROCESSORS] = processors ? (int)strtol(processors, NULL, 10) : 2,
                          [EMU_LANES] = EMU_WARP,
                          [EMU_REACHES_HOST] = emu.reaches_host,
                          [EMU_SHARED_BYTES] = USUAL_SHARED};
    *value = values[attribute];
    return device < emu.devices ? emuSuccess : emuErrorInvalidValue;
}

emuError_t emuGetLastError(void)
{
    return emuSuccess;
}

const char *emuGetErrorString(emuError_t error)
{
    return error == emuErrorMemoryAllocation ? "out of memory" : "emulated error";
}

emuError_t emuAllowShared(const void *kernel, int device, int *bytes)
{
    allowed = kernel;
    *bytes = MOST_SHARED;
    return device == emu.current ? emuSuccess : emuErrorInvalidValue;
}

emuError_t emuLaunch(const void *kernel, emu_grid grid, void **arguments, emuStream_t stream)
{
    use_device();
    if (is_barred(stream))
        return spoil();
    if (grid.shared_bytes > (kernel == allowed ? MOST_SHARED : USUAL_SHARED))
        return emuErrorInvalidValue;
    emu.last_launch_device = emu.current;
    emu.last_launch_stream = stream;
    emu_run((emu_kernel *)(uintptr_t)kernel, grid, arguments);
    return emuSuccess;
}

emuError_t emuMemsetAsync(void *memory, int byte, size_t bytes, emuStream_t stream)
{
    if (is_barred(stream))
        return spoil();
    memset(memory, byte, bytes);
    return emuSuccess;
}

emuError_t emuMemcpyAsync(void *to, const void *from, size_t bytes, int kind, emuStream_t stream)
{
    (void)kind;
    if (is_barred(stream))
        return spoil();
    memcpy(to, from, bytes);
    return emuSuccess;
}

emuError_t emuStreamSynchronize(emuStream_t stream)
{
    emu.waits++;
    use_device();
    return is_prohibited() || is_barred(stream) || named(stream) == emu.captured ? spoil()
                                                                                 : emuSuccess;
}

emuError_t emuDeviceSynchronize(void)
{
    return emu.captured ? spoil() : emuStreamSynchronize(NULL);
}

emuError_t emuStreamIsCapturing(emuStream_t stream, emuStreamCaptureStatus *status)
{
    use_device();
    if (is_barred(stream))
        return emuErrorStreamCaptureImplicit;
    *status =
        named(stream) == emu.captured ? emuStreamCaptureStatusActive : emuStreamCaptureStatusNone;
    return emuSuccess;
}

emuError_t emuEventCreateWithFlags(emuEvent_t *event, int flags)
{
    (void)flags;
    return allocate((void **)event, sizeof **event, -1);
}

emuError_t emuEventDestroy(emuEvent_t event)
{
    return emuFree(event);
}

emuError_t emuEventRecord(emuEvent_t event, emuStream_t stream)
{
    if (is_barred(stream))
        return spoil();
    event->recorded = named(stream);
    return emuSuccess;
}

emuError_t emuStreamWaitEvent(emuStream_t stream, emuEvent_t event, int flags)
{
    (void)flags;
    if (event->recorded == emu.captured ? !stream
                                        : is_barred(stream) || named(stream) == emu.captured)
        return spoil();
    named(stream)->follows = event->recorded;
    return emuSuccess;
}

emuError_t emuStreamCreateWithFlags(emuStream_t *stream, int flags)
{
    const emuError_t error = allocate((void **)stream, sizeof **stream, -1);
    if (error == emuSuccess)
        **stream = (struct emu_stream){.blocking = flags != emuStreamNonBlocking};
    return error;
}

emuError_t emuStreamBeginCapture(emuStream_t stream, emuStreamCaptureMode mode)
{
    if (!stream || emu.captured || mode != emuStreamCaptureModeGlobal)
        return emuErrorInvalidValue;
    emu.captured = stream;
    emu.spoilt = false;
    return emuSuccess;
}

/* A graph is empty, since its work was done as it was captured. */
emuError_t emuStreamEndCapture(emuStream_t stream, emuGraph_t *graph)
{
    const bool whole = stream && stream == emu.captured && !emu.spoilt;
    emu.captured = NULL;
    return whole ? allocate((void **)graph, 1, -1) : emuErrorInvalidValue;
}

emuError_t emuGraphInstantiateWithFlags(emuGraphExec_t *ready, emuGraph_t graph, int flags)
{
    int owner;
    return emuLocate(graph, &owner) && !flags ? allocate((void **)ready, 1, -1)
                                              : emuErrorInvalidValue;
}

emuError_t emuGraphLaunch(emuGraphExec_t ready, emuStream_t stream)
{
    int owner;
    if (is_barred(stream))
        return spoil();
    return emuLocate(ready, &owner) ? emuSuccess : emuErrorInvalidValue;
}
