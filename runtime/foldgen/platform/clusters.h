/* The GPU primitives that only kernels for rows need: shared memory that a launch sizes, and
 * *clusters*, whose blocks run at once and can write each other's. */
#ifndef FOLDGEN_PLATFORM_CLUSTERS_H
#define FOLDGEN_PLATFORM_CLUSTERS_H

#include "foldgen/platform/platform.h"

#ifndef fg_launch_memory
/* The shared memory that the launch asked for. */
FG_INLINE fg_bytes16 *fg_launch_memory(void)
{
    extern __shared__ fg_bytes16 fg_sized_at_launch[];
    return fg_sized_at_launch;
}
#endif

/* The same word, though a compiler cannot tell. */
FG_INLINE unsigned fg_opaque_word(unsigned word)
{
#if defined(__CUDA_ARCH__)
    asm volatile("" : "+r"(word));
#elif defined(__HIP_DEVICE_COMPILE__)
    asm volatile("" : "+v"(word));
#endif
    return word;
}

/* In shared memory, it counts the bytes that a block is sent. Each is used once. */
typedef uint64_t fg_signal;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010

#define FG_SHARED_ADDRESS(memory) ((uint32_t)__cvta_generic_to_shared(memory))

/* One thread of each block calls this. */
FG_INLINE void fg_expect(fg_signal *signal, unsigned bytes)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;\n"
                 "fence.mbarrier_init.release.cluster;" ::"r"(FG_SHARED_ADDRESS(signal)),
                 "r"(bytes)
                 : "memory");
}

/* Then every thread says that it is ready, and waits until all are before it sends anything. */
#define fg_cluster_ready() asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory")
#define fg_await_cluster() asm volatile("barrier.cluster.wait;" ::: "memory")

/* Writes a word where one of the cluster's blocks has `cell`, and counts it on that one's signal.
 */
FG_INLINE void fg_send(uint32_t *cell, uint32_t word, fg_signal *signal, unsigned block)
{
    asm volatile("{.reg .b32 cell, signal;\n"
                 "mapa.shared::cluster.u32 cell, %0, %3;\n"
                 "mapa.shared::cluster.u32 signal, %2, %3;\n"
                 "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [cell], %1, "
                 "[signal];}" ::"r"(FG_SHARED_ADDRESS(cell)),
                 "r"(word), "r"(FG_SHARED_ADDRESS(signal)), "r"(block)
                 : "memory");
}

/* Returns once all the bytes that it expects have arrived, and can be read. */
FG_INLINE void fg_await_signal(fg_signal *signal)
{
    for (uint32_t done = 0; !done;)
        asm volatile("{.reg .pred done;\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0;\n"
                     "selp.u32 %0, 1, 0, done;}"
                     : "=r"(done)
                     : "r"(FG_SHARED_ADDRESS(signal))
                     : "memory");
}

#define FG_CLUSTERS true
#elif !defined(FG_CLUSTERS)
#define FG_CLUSTERS false
#define fg_expect(signal, bytes) ((void)(signal), (void)(bytes))
#define fg_cluster_ready() ((void)0)
#define fg_await_cluster() ((void)0)
#define fg_send(cell, word, signal, block) ((void)(cell), (void)(signal))
#define fg_await_signal(signal) ((void)(signal))
#endif

/* ---- Host code ---- */

#if defined(__CUDACC__) && !defined(__HIP__)

/* The most blocks in a kernel's clusters. Like starting early, that depends on its code. */
static inline unsigned fg_vendor_cluster_size(const void *kernel, unsigned threads,
                                              unsigned shared_bytes)
{
    const cudaLaunchConfig_t launch = {dim3(1), dim3(threads), shared_bytes, NULL, NULL, 0};
    int recent = 0;
    int size = 1;
    if (CUDART_VERSION < 12010 || fg_vendor_inspect(kernel, &recent) != cudaSuccess || !recent ||
        cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) !=
            cudaSuccess ||
        cudaOccupancyMaxPotentialClusterSize(&size, kernel, &launch) != cudaSuccess)
        return 1;
    return size > 1 ? (unsigned)size : 1;
}

static inline cudaError_t fg_vendor_launch_clusters(const void *kernel, unsigned blocks,
                                                    unsigned size, unsigned threads,
                                                    unsigned shared_bytes, void **arguments,
                                                    cudaStream_t stream, bool starts_early)
{
    cudaLaunchAttribute given[2];
    given[0].id = cudaLaunchAttributeClusterDimension;
    given[0].val.clusterDim = {size, 1, 1};
    given[1].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    given[1].val.programmaticStreamSerializationAllowed = starts_early;
    const cudaLaunchConfig_t launch = {dim3(blocks), dim3(threads), shared_bytes, stream, given, 2};
    return cudaLaunchKernelExC(&launch, kernel, arguments);
}

/* Lets a kernel's launches ask for all the shared memory that a block can have beside its own
 * variables, and says how much that is. */
static inline cudaError_t fg_vendor_allow_shared(const void *kernel, int device, int *bytes)
{
    struct cudaFuncAttributes found;
    cudaError_t error = cudaFuncGetAttributes(&found, kernel);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (error != cudaSuccess)
        return error;
    *bytes -= (int)found.sharedSizeBytes;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, *bytes);
}

#elif !defined(fg_vendor_cluster_size)

#define fg_vendor_cluster_size(kernel, threads, shared_bytes) 1U
#define fg_vendor_launch_clusters(kernel, blocks, size, ...) \
    fg_vendor_launch(kernel, blocks, __VA_ARGS__)

static inline hipError_t fg_vendor_allow_shared(const void *kernel, int device, int *bytes)
{
    hipFuncAttributes found;
    hipError_t error = hipFuncGetAttributes(&found, kernel);
    if (error == hipSuccess)
        error = hipDeviceGetAttribute(bytes, hipDeviceAttributeMaxSharedMemoryPerBlock, device);
    if (error == hipSuccess)
        *bytes -= (int)found.sharedSizeBytes;
    return error;
}

#endif

#endif
