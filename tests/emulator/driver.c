/* The emulated runtime. Work is done as it is enqueued, and memory comes from malloc, so
 * AddressSanitizer watches kernels' accesses. */
#include "emulator.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ALLOCATIONS = 512, POISON = 0x5a };

struct emu_event {
    emuStream_t recorded;
};

struct emu_machine emu = {.devices = 2, .allocations_left = -1};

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

static emuError_t allocate(void **memory, size_t bytes, int owner)
{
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
    return emuSuccess;
}

emuError_t emuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int values[] = {
        [EMU_MAJOR] = 9, [EMU_MINOR] = 0, [EMU_PROCESSORS] = 2, [EMU_LANES] = EMU_WARP};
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

emuError_t emuMemsetAsync(void *memory, int byte, size_t bytes, emuStream_t stream)
{
    (void)stream;
    memset(memory, byte, bytes);
    return emuSuccess;
}

emuError_t emuMemcpyAsync(void *to, const void *from, size_t bytes, int kind, emuStream_t stream)
{
    (void)kind, (void)stream;
    memcpy(to, from, bytes);
    return emuSuccess;
}

emuError_t emuStreamSynchronize(emuStream_t stream)
{
    emu.waits++;
    return named(stream)->capture == emuStreamCaptureStatusNone ? emuSuccess : emuErrorInvalidValue;
}

emuError_t emuDeviceSynchronize(void)
{
    return emuStreamSynchronize(NULL);
}

emuError_t emuStreamIsCapturing(emuStream_t stream, emuStreamCaptureStatus *status)
{
    *status = named(stream)->capture;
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
    event->recorded = named(stream);
    return emuSuccess;
}

emuError_t emuStreamWaitEvent(emuStream_t stream, emuEvent_t event, int flags)
{
    (void)flags;
    named(stream)->follows = event->recorded;
    return emuSuccess;
}
