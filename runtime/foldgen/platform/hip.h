/* The HIP platform, for AMD GPUs. cuda.h describes each primitive. Device code uses compiler
 * builtins alone, so it builds with hipcc and plain clang, under any device libraries. */
#ifndef FOLDGEN_PLATFORM_HIP_H
#define FOLDGEN_PLATFORM_HIP_H

#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

#include "foldgen/foldgen.h"

/* ---- Kernels ---- */

#define FG_INLINE static __device__ inline __attribute__((always_inline))
#define FG_OUTLINE static __device__ __attribute__((noinline, unused))
#define FG_KERNEL(block) static __global__ void __launch_bounds__(block)
#define FG_LIGHT_KERNEL FG_KERNEL
#define FG_SHARED(type, name, count) __shared__ type name[count]
#define FG_UNROLL _Pragma("unroll")
#define FG_ROLLED _Pragma("unroll 1")

/* Each architecture has its own device pass, so one binary holds both widths. */
#if defined(__GFX8__) || defined(__GFX9__)
#define FG_WARP 64U
typedef uint64_t fg_lanes;
#else
#define FG_WARP 32U
typedef uint32_t fg_lanes;
#endif

/* Old compilers have no ballot builtins. New ones have no macro for the width, but offer the
 * narrow ballot only to narrow waves. */
#if defined(__clang__) && __clang_major__ < 17
#define FG_HIP_BALLOT(test) __builtin_amdgcn_uicmp((unsigned)(test), 0U, 33 /* not equal */)
#define FG_WAVES_ARE_NARROW (__AMDGCN_WAVEFRONT_SIZE == 32)
#elif FG_WARP == 64
#define FG_HIP_BALLOT __builtin_amdgcn_ballot_w64
#else
#define FG_HIP_BALLOT __builtin_amdgcn_ballot_w32
#define FG_WAVES_ARE_NARROW __has_builtin(__builtin_amdgcn_ballot_w32)
#endif

#if defined(__HIP_DEVICE_COMPILE__) && FG_WARP == 32 && !FG_WAVES_ARE_NARROW
#error "foldgen does not support -mwavefrontsize64"
#endif

#define fg_thread() ((unsigned)__builtin_amdgcn_workitem_id_x())
#define fg_thread_rank()                                                                  \
    ((unsigned)((__builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y() + \
                 __builtin_amdgcn_workitem_id_y()) *                                      \
                    __builtin_amdgcn_workgroup_size_x() +                                 \
                __builtin_amdgcn_workitem_id_x()))
#define fg_block() ((unsigned)__builtin_amdgcn_workgroup_id_x())

FG_INLINE void fg_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#define fg_ballot(test) ((fg_lanes)FG_HIP_BALLOT((bool)(test)))

FG_INLINE uint32_t fg_fetch_word(uint32_t word, unsigned lane, fg_lanes lanes)
{
    (void)lanes;
    return (uint32_t)__builtin_amdgcn_ds_bpermute((int)(lane * 4), (int)word);
}

#define fg_disguise(lane) (lane)
#define fg_uniform(word) ((uint32_t)__builtin_amdgcn_readfirstlane((int)(word)))

/* DPP moves words within a row of 16 lanes as part of an ordinary instruction. Bit k of `banks`
 * lets lanes 4k to 4k+3 of each row take the word; the others keep `old`. */
#define FG_DPP(old, word, control, banks) \
    ((uint32_t)__builtin_amdgcn_update_dpp((int)(old), (int)(word), control, 0xf, banks, true))

/* Each word goes straight to its partner, since the lanes between them may be inactive. */
FG_INLINE uint32_t fg_exchange_word(uint32_t word, unsigned distance, fg_lanes lanes)
{
    switch (distance) {
    case 1:
        return FG_DPP(0, word, 0xb1, 0xf); /* quad_perm:[1,0,3,2] */
    case 2:
        return FG_DPP(0, word, 0x4e, 0xf); /* quad_perm:[2,3,0,1] */
    case 4:
#if FG_WARP == 32
        return FG_DPP(0, word, 0x164, 0xf); /* row_xmask:4 */
#else
        /* Even banks read from four lanes up (row_shl:4), odd banks from four down (row_shr:4). */
        return FG_DPP(FG_DPP(word, word, 0x104, 0x5), word, 0x114, 0xa);
#endif
    case 8:
        return FG_DPP(0, word, 0x128, 0xf); /* row_ror:8 */
    case 16:
        return (uint32_t)__builtin_amdgcn_ds_swizzle((int)word, 0x401f); /* xor 16, and 31 */
    default: {
        const unsigned lane = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
        return fg_fetch_word(word, lane ^ distance, lanes);
    }
    }
}

#define fg_await_inputs() ((void)0)
#define fg_prefetch_l2(memory) ((void)(memory))

FG_INLINE uint32_t fg_take_number(uint32_t *counter, uint32_t expected)
{
    const uint32_t before =
        __hip_atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    if (before == expected - 1)
        __hip_atomic_store(counter, 0U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return before;
}

/* The scope is the agent, the whole GPU. On gfx942, whose dies each have an L2 cache, the release
 * writes that cache back and the acquire invalidates it; workgroup scope would do neither. */
FG_INLINE uint32_t fg_take_ticket(uint32_t *ticket, uint32_t expected)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
#if defined(__gfx942__) || defined(__gfx950__)
    /* LLVM drops the fence's own wait for that write-back if nothing else is outstanding. */
    __asm__ volatile("s_waitcnt vmcnt(0)" ::: "memory");
#endif
    return fg_take_number(ticket, expected);
}

FG_INLINE void fg_sync_warp(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

FG_INLINE void fg_acquire_warp(void)
{
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    fg_sync_warp();
}

#define fg_read_published(word) __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define fg_count(counter, amount) \
    __hip_atomic_fetch_add(counter, amount, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

typedef uint32_t fg_bytes16 __attribute__((ext_vector_type(4), may_alias));
typedef uint32_t fg_bytes8 __attribute__((ext_vector_type(2), may_alias));

#if defined(__gfx942__) || defined(__gfx950__)
#define fg_read_once(from) __builtin_nontemporal_load(from)
#else
#define fg_read_once(from) (*(from))
#endif

FG_INLINE float fg_add_f32(float a, float b)
{
#pragma clang fp contract(off)
    return a + b;
}

FG_INLINE double fg_add_f64(double a, double b)
{
#pragma clang fp contract(off)
    return a + b;
}

/* ---- Host code ---- */

#define FG_VENDOR(name) hip##name
#define FG_ARCHS_OPTION "hip_archs"
#define FG_IS_AMD 1
#define FG_TOOLKIT_VERSION 0 /* HIP reports no version for its driver */
#define FG_ENTRY(kernel) ((const void *)(kernel))
#define FG_ATTRIBUTE hipDeviceAttribute_t
#define FG_ATTRIBUTES                                                                   \
    hipDeviceAttributeComputeCapabilityMajor, hipDeviceAttributeComputeCapabilityMinor, \
        hipDeviceAttributeMultiprocessorCount, hipDeviceAttributeWarpSize

#define fg_vendor_pin(memory, bytes) \
    hipHostMalloc(memory, bytes,     \
                  hipHostMallocMapped | hipHostMallocPortable | hipHostMallocCoherent)
#define fg_vendor_unpin hipHostFree

static inline bool fg_vendor_lacks_code(hipError_t error)
{
    return error == hipErrorNoBinaryForGpu || error == hipErrorInvalidDeviceFunction ||
           error == hipErrorSharedObjectInitFailed || error == hipErrorInvalidImage ||
           error == hipErrorInvalidKernelFile;
}

/* Features may follow the name, as in gfx90a:xnack-. */
static inline void fg_vendor_architecture(int device, char *name, size_t room)
{
    hipDeviceProp_t found;
    const char *full =
        hipGetDeviceProperties(&found, device) == hipSuccess ? found.gcnArchName : "unknown";
    (void)snprintf(name, room, "%.*s", (int)strcspn(full, ":"), full);
}

/* HIP has no contexts, and choosing a device allocates nothing. */
#define fg_vendor_visit hipSetDevice
#define fg_vendor_return(previous) ((void)hipSetDevice(previous))

static inline bool fg_vendor_locate(const void *memory, int *owner)
{
    hipPointerAttribute_t found;
    *owner = -1;
    if (hipPointerGetAttributes(&found, memory) != hipSuccess) {
        (void)hipGetLastError();
        return false;
    }
#if HIP_VERSION_MAJOR >= 6
    const hipMemoryType type = found.type;
#else
    const hipMemoryType type = found.memoryType;
#endif
    if (type == hipMemoryTypeDevice && !found.isManaged)
        *owner = found.device;
    return found.devicePointer != NULL;
}

/* An MI300A does, for one. */
static inline bool fg_vendor_reaches_host(int device)
{
    int reaches = 0;
    if (hipDeviceGetAttribute(&reaches, hipDeviceAttributePageableMemoryAccess, device) !=
        hipSuccess)
        (void)hipGetLastError();
    return reaches != 0;
}

static inline hipError_t fg_vendor_inspect(const void *kernel, int *early_registers)
{
    hipFuncAttributes found;
    *early_registers = 0;
    return hipFuncGetAttributes(&found, kernel);
}

static inline hipError_t fg_vendor_launch(const void *kernel, unsigned blocks, unsigned threads,
                                          unsigned shared_bytes, void **arguments,
                                          hipStream_t stream, bool starts_early)
{
    (void)starts_early;
    return hipLaunchKernel(kernel, dim3(blocks), dim3(threads), arguments, shared_bytes, stream);
}

#endif
