/* The CUDA platform. Its comments are the contract for the other GPU platforms too. */
#ifndef FOLDGEN_PLATFORM_CUDA_H
#define FOLDGEN_PLATFORM_CUDA_H

#include <cuda.h> /* for its types: the driver is not linked */
#include <cuda_runtime.h>
#include <stdio.h>

#include "foldgen/foldgen.h"

#if CUDART_VERSION < 11080
#error "foldgen needs CUDA 11.8 or later"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 500
#error "foldgen needs sm_50 or later: give nvcc an -arch"
#endif

/* ---- Kernels ---- */

#define FG_INLINE static __device__ __forceinline__

/* A function that is compiled once, however many places call it. */
#define FG_OUTLINE static __device__ __attribute__((noinline, unused))

/* For these, the compiler spills registers to gain occupancy unless told that one block will do. */
#if __CUDA_ARCH__ == 700 || (__CUDA_ARCH__ >= 800 && __CUDA_ARCH__ != 900)
#define FG_KERNEL(block) static __global__ void __launch_bounds__(block, 1)
#else
#define FG_KERNEL(block) static __global__ void __launch_bounds__(block)
#endif

/* For a kernel so simple that it should fit the 32 registers with which the most threads run. Left
 * alone, the compiler spends more on its rare paths. Only for sm_90 does it fit with no spill. */
#if __CUDA_ARCH__ == 900
#define FG_LIGHT_KERNEL(block) static __global__ void __launch_bounds__(block, 2048 / (block))
#elif __CUDA_ARCH__ < 900 && __CUDA_ARCH__ != 700
#define FG_LIGHT_KERNEL(block) static __global__ void __launch_bounds__(block)
#else
#define FG_LIGHT_KERNEL FG_KERNEL
#endif

#define FG_SHARED(type, name, count) __shared__ type name[count]
#define FG_UNROLL _Pragma("unroll")
#define FG_ROLLED _Pragma("unroll 1")

/* Lanes in a warp. Only device code may use it. */
#define FG_WARP 32U

/* A set of a warp's lanes, a bit for each. */
typedef uint32_t fg_lanes;

/* The thread's index in a block of one dimension, and in a block of any. */
#define fg_thread() (threadIdx.x)
#define fg_thread_rank() ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#define fg_block() (blockIdx.x)

#define fg_barrier() __syncthreads()

/* The lanes for which `test` holds. The whole warp must call it. */
#define fg_ballot(test) __ballot_sync(~0U, test)

/* The word of the lane whose index differs by the bit `distance`, and of a given lane. All of
 * `lanes` must make the same call; a lane outside them gives an unspecified word. */
#define fg_exchange_word(word, distance, lanes) __shfl_xor_sync(lanes, word, (int)(distance))
#define fg_fetch_word(word, lane, lanes) __shfl_sync(lanes, word, (int)(lane))

/* The same lane to fg_fetch_word, which takes it modulo the width, but one that seems to differ
 * between threads. Once ptxas 13.0 knows that a warp agrees on a word, it may keep it in a uniform
 * register, and then looks for its upper 16 bits in the next one. So any word that will be split
 * into members is fetched like this. */
#define fg_disguise(lane) ((lane) + FG_WARP * fg_thread())

/* A word that all lanes hold, in a form from which the compiler knows so. */
#define fg_uniform(word) __shfl_sync(~0U, word, 0)

/* Comes before a kernel's first read or write, as the one before it may still be running. */
FG_INLINE void fg_await_inputs(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* A hint that memory will soon be read. It fills only L2, which every write passes through, so it
 * may come before fg_await_inputs. */
FG_INLINE void fg_prefetch_l2(const void *memory)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(memory));
}

/* Counts one arrival of `expected`, and returns the count before it. The last leaves it at zero. */
#define fg_take_number(counter, expected) atomicInc(counter, (expected)-1)

/* The same, after it publishes this thread's writes to the whole GPU. */
FG_INLINE uint32_t fg_take_ticket(uint32_t *ticket, uint32_t expected)
{
#if __CUDA_ARCH__ < 700
    __threadfence();
    return fg_take_number(ticket, expected);
#else
    uint32_t before;
    asm volatile("atom.release.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(ticket), "r"(expected - 1)
                 : "memory");
    return before;
#endif
}

/* Orders each lane's earlier accesses before every lane's later ones, a ticket included. */
#define fg_sync_warp() __syncwarp()

/* After a lane took the last ticket, lets the whole warp read what the others published. */
FG_INLINE void fg_acquire_warp(void)
{
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12080
    asm volatile("fence.acquire.gpu;" ::: "memory");
#elif __CUDA_ARCH__ >= 700
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    __threadfence();
#endif
    __syncwarp();
}

/* Reads a word that another block published. */
#define fg_read_published(word) __ldcg(word)

/* Adds to a counter in device memory and returns its old value. Orders nothing. */
#define fg_count(counter, amount) atomicAdd((unsigned long long *)(counter), amount)

typedef uint4 fg_bytes16;
typedef uint2 fg_bytes8;

/* Reads 16 bytes that nothing will read again soon. */
#define fg_read_once(from) __ldcs(from)

/* These never fuse with a product, even in a user's kernel built without --fmad=false. */
#define fg_add_f32 __fadd_rn
#define fg_add_f64 __dadd_rn

/* ---- Host code ---- */

/* A name from the part of the runtime API that the vendors share. */
#define FG_VENDOR(name) cuda##name
#define FG_ARCHS_OPTION "nvidia_archs"
#define FG_IS_AMD 0

/* The toolkit's version, to compare with a driver's: 1000 * major + 10 * minor. */
#define FG_TOOLKIT_VERSION CUDART_VERSION

/* What fg_vendor_launch takes for a kernel. */
#define FG_ENTRY(kernel) ((const void *)(kernel))

/* The attributes that give a GPU's major and minor version, processors and lanes. */
#define FG_ATTRIBUTE cudaDeviceAttr
#define FG_ATTRIBUTES                                                     \
    cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor, \
        cudaDevAttrMultiProcessorCount, cudaDevAttrWarpSize

/* Host memory that every GPU can write, at the same address. */
#define fg_vendor_pin(memory, bytes) \
    cudaHostAlloc(memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable)
#define fg_vendor_unpin cudaFreeHost

/* Whether an error means that the library has no code for this GPU. */
static inline bool fg_vendor_lacks_code(cudaError_t error)
{
    return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
           error == cudaErrorUnsupportedPtxVersion || error == cudaErrorJitCompilerNotFound ||
           error == cudaErrorJitCompilationDisabled;
}

/* A GPU's architecture, as the build option spells it. */
static inline void fg_vendor_architecture(int device, char *name, size_t room)
{
    int version[2] = {0, 0};
    (void)cudaDeviceGetAttribute(&version[0], cudaDevAttrComputeCapabilityMajor, device);
    (void)cudaDeviceGetAttribute(&version[1], cudaDevAttrComputeCapabilityMinor, device);
    (void)snprintf(name, room, "sm_%d%d", version[0], version[1]);
}

/* A function of the driver, as CUDA 11.8 declares it, or null. */
static inline void *fg_driver_function(const char *name)
{
    void *found = NULL;
#if CUDART_VERSION >= 12050
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, &found, 11080, cudaEnableDefault);
#else
    const cudaError_t error = cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return found;
}

/* Calls a function of the driver, which numbers its errors as the runtime does. Each place that
 * does so looks the function up once. */
#define FG_DRIVER(function, ...)                                              \
    ([&]() -> cudaError_t {                                                   \
        static void *known;                                                   \
        void *entry = __atomic_load_n(&known, __ATOMIC_RELAXED);              \
        if (!entry) {                                                         \
            entry = fg_driver_function(#function);                            \
            __atomic_store_n(&known, entry, __ATOMIC_RELAXED);                \
        }                                                                     \
        return entry ? (cudaError_t)((decltype(&function))entry)(__VA_ARGS__) \
                     : cudaErrorInsufficientDriver;                           \
    }())

/* Makes a GPU current until fg_vendor_return, which restores the thread's own context or its lack
 * of one. cudaSetDevice would replace that context, and going back by it would make another. */
static inline cudaError_t fg_vendor_visit(int device)
{
    static uint64_t held; /* a bit for each GPU whose context is kept, as the runtime keeps it */
    const uint64_t bit = (uint64_t)1 << device % 64;
    CUdevice handle = 0;
    CUcontext context = NULL;
    cudaError_t error = FG_DRIVER(cuDeviceGet, &handle, device);
    if (error == cudaSuccess)
        error = FG_DRIVER(cuDevicePrimaryCtxRetain, &context, handle);
    if (error != cudaSuccess)
        return error;
    if (__atomic_fetch_or(&held, bit, __ATOMIC_RELAXED) & bit)
        (void)FG_DRIVER(cuDevicePrimaryCtxRelease, handle);
    return FG_DRIVER(cuCtxPushCurrent, context);
}

static inline void fg_vendor_return(int previous)
{
    CUcontext left;
    (void)previous;
    (void)FG_DRIVER(cuCtxPopCurrent, &left);
}

/* Whether the current GPU can reach `memory`, and which GPU it is private to: -1 if the host can
 * reach it. Unlike the runtime, the driver knows every context's, and makes none to answer. */
static inline bool fg_vendor_locate(const void *memory, int *owner)
{
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    unsigned type = 0;
    unsigned managed = 0;
    int device = -1;
    CUdeviceptr address = 0;
    void *answers[] = {&type, &managed, &device, &address};
    *owner = -1;
    if (FG_DRIVER(cuPointerGetAttributes, 4, questions, answers, (CUdeviceptr)memory) !=
        cudaSuccess)
        return false;
    if (type == CU_MEMORYTYPE_DEVICE && !managed)
        *owner = device;
    return address == (CUdeviceptr)memory || *owner >= 0;
}

/* Whether a GPU reaches all host memory, even where fg_vendor_locate does not say so. */
#define fg_vendor_reaches_host(device) false

/* Loads a kernel, and gives its registers if it may start early, or else 0. That depends on the
 * code, not the GPU: built for an older one and translated by the driver, fg_await_inputs does not
 * wait. */
static inline cudaError_t fg_vendor_inspect(const void *kernel, int *early_registers)
{
    struct cudaFuncAttributes found;
    const cudaError_t error = cudaFuncGetAttributes(&found, kernel);
    *early_registers = error == cudaSuccess && found.ptxVersion >= 90 ? found.numRegs : 0;
    return error;
}

static inline cudaError_t fg_vendor_launch(const void *kernel, unsigned blocks, unsigned threads,
                                           unsigned shared_bytes, void **arguments,
                                           cudaStream_t stream, bool starts_early)
{
    cudaLaunchAttribute early;
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(blocks), dim3(threads), shared_bytes,
                                       stream,       &early,        starts_early};
    return cudaLaunchKernelExC(&launch, kernel, arguments);
}

#endif
