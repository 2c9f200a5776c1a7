/* A GPU on the CPU, for tests: a SIMT scheduler, and as much of a vendor's runtime as foldgen
 * calls. EMU_WARP is the warp width. One host thread may use it at a time. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Kernels: simt.c ---- */

typedef void emu_kernel(void **arguments);

#define EMU_MOST_CLUSTER (EMU_WARP == 32 ? 8U : 1U)

typedef struct emu_grid {
    unsigned blocks, cluster; /* the blocks of a cluster run at once */
    unsigned threads, shared_bytes;
} emu_grid;

/* Blocks, warps and lanes run in an order drawn from $EMU_SEED. A barrier or a warp operation that
 * not all its threads reach ends the process with a message, as does a wait that can never end. */
void emu_run(emu_kernel *kernel, emu_grid grid, void **arguments);

unsigned emu_thread(void);
unsigned emu_block(void);
void emu_barrier(int site);

/* Every one of `lanes` must arrive with the same operation and lanes. */
enum emu_operation {
    EMU_FETCH = -1,
    EMU_BALLOT = -2,
    EMU_UNIFORM = -3,
    EMU_SYNC = -4
}; /* or a distance, or an AMD instruction's control */
uint64_t emu_collective(int operation, uint32_t word, unsigned source, uint64_t lanes);

/* Lets other warps and blocks run. */
void emu_yield(void);

/* Waits until a word is not zero. Only two blocks run at once, so a wait for one that has not
 * started soon ends the process with a message. */
void emu_await_word(const uint64_t *word);

/* The block's copy of a shared variable, poisoned when the block starts. */
void *emu_shared(const void *variable, size_t bytes);
void *emu_launch_memory(void);

/* As in platform/clusters.h. The block that a word is sent to must be running, and expect it. */
void emu_expect(uint64_t *signal, unsigned bytes);
void emu_cluster_ready(void);
void emu_await_cluster(void);
void emu_send(uint32_t *cell, uint32_t word, uint64_t *signal, unsigned to);
void emu_await_signal(const uint64_t *signal);

/* ---- The runtime: driver.c ---- */

typedef enum {
    emuSuccess,
    emuErrorMemoryAllocation,
    emuErrorInvalidValue,
    emuErrorNoCode,
    emuErrorInsufficientDriver,
    emuErrorStreamCaptureImplicit,
    emuErrorStreamCaptureUnsupported,
    emuErrorNeverGiven
} emuError_t;
typedef enum { emuStreamCaptureStatusNone, emuStreamCaptureStatusActive } emuStreamCaptureStatus;
typedef enum { emuStreamCaptureModeGlobal, emuStreamCaptureModeRelaxed } emuStreamCaptureMode;
enum { emuEventDisableTiming, emuMemcpyDefault, emuStreamNonBlocking };
enum { EMU_MAJOR, EMU_MINOR, EMU_PROCESSORS, EMU_LANES, EMU_REACHES_HOST, EMU_SHARED_BYTES };
enum { EMU_TOOLKIT = 13000 };
typedef struct emu_stream {
    bool blocking;                    /* it synchronises with the default stream */
    const struct emu_stream *follows; /* the stream that it was last told to wait for */
} * emuStream_t;
typedef struct emu_event *emuEvent_t;
typedef struct emu_graph *emuGraph_t, *emuGraphExec_t;

/* What a test can set and read. */
extern struct emu_machine {
    int devices, current;
    int driver;        /* its version, or 0 for none */
    unsigned contexts; /* a bit for each device that has been given its primary context */
    bool own_context;  /* the current one is the program's own, and not the primary */
    bool lacks_code, reaches_host;
    int allocations_left; /* before one fails; negative for no limit */
    int live;             /* allocations and events */
    int last_launch_device;
    emuStream_t last_launch_stream;
    unsigned waits;
    emuStream_t captured;      /* in the global mode, which is the strictest */
    bool spoilt;               /* a call has invalidated that capture */
    emuStreamCaptureMode mode; /* the thread's */
} emu;

emuError_t emuDriverGetVersion(int *version);
emuError_t emuPushContext(int device);
void emuPopContext(void);
emuError_t emuThreadExchangeStreamCaptureMode(emuStreamCaptureMode *mode);
emuError_t emuGetDeviceCount(int *count);
emuError_t emuGetDevice(int *device);
emuError_t emuSetDevice(int device);
emuError_t emuDeviceGetAttribute(int *value, int attribute, int device);
emuError_t emuGetLastError(void);
const char *emuGetErrorString(emuError_t error);
emuError_t emuMalloc(void **memory, size_t bytes);
emuError_t emuPin(void **memory, size_t bytes);
emuError_t emuFree(void *memory);
bool emuLocate(const void *memory, int *owner);
emuError_t emuAllowShared(const void *kernel, int device, int *bytes);
emuError_t emuLaunch(const void *kernel, emu_grid grid, void **arguments, emuStream_t stream);
emuError_t emuMemsetAsync(void *memory, int byte, size_t bytes, emuStream_t stream);
emuError_t emuMemcpyAsync(void *to, const void *from, size_t bytes, int kind, emuStream_t stream);
emuError_t emuStreamSynchronize(emuStream_t stream);
emuError_t emuDeviceSynchronize(void);
emuError_t emuStreamIsCapturing(emuStream_t stream, emuStreamCaptureStatus *status);
emuError_t emuEventCreateWithFlags(emuEvent_t *event, int flags);
emuError_t emuEventDestroy(emuEvent_t event);
emuError_t emuEventRecord(emuEvent_t event, emuStream_t stream);
emuError_t emuStreamWaitEvent(emuStream_t stream, emuEvent_t event, int flags);
emuError_t emuStreamCreateWithFlags(emuStream_t *stream, int flags);
emuError_t emuStreamBeginCapture(emuStream_t stream, emuStreamCaptureMode mode);
emuError_t emuStreamEndCapture(emuStream_t stream, emuGraph_t *graph);
emuError_t emuGraphInstantiateWithFlags(emuGraphExec_t *ready, emuGraph_t graph, int flags);
emuError_t emuGraphLaunch(emuGraphExec_t ready, emuStream_t stream);
#define emuGraphDestroy emuFree
#define emuGraphExecDestroy emuFree
#define emuStreamDestroy emuFree

#ifdef __cplusplus
}
#endif

#endif
