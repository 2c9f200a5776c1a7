// What the CUB versions of drawn jobs share.
#pragma once

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/execution>
#include <cuda/functional>
#include <cuda/iterator>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

// In the place of foldgen's policy. It is also the memory resource that CUB's newer calls take.
struct Peer {
    void *scratch;
    size_t bytes;
    cudaStream_t stream;

    void *allocate_sync(size_t, size_t) const
    {
        return scratch;
    }
    void *allocate(cuda::stream_ref, size_t, size_t = 0) const
    {
        return scratch;
    }
    void deallocate_sync(void *, size_t, size_t) const
    {
    }
    void deallocate(cuda::stream_ref, void *, size_t, size_t = 0) const
    {
    }
    bool operator==(const Peer &) const
    {
        return true;
    }
    bool operator!=(const Peer &) const
    {
        return false;
    }
};

namespace determinism = cuda::execution::determinism;

template <class Mode> auto with(const Peer &peer, Mode mode)
{
    const auto memory = cuda::std::execution::prop{cuda::mr::get_memory_resource_t{}, peer};
    return cuda::std::execution::env{cuda::stream_ref{peer.stream}, memory,
                                     cuda::execution::require(mode)};
}

// Calls a function on the members of a zip iterator's tuple.
template <class Function> struct Unzip {
    Function function;
    template <class Tuple> __host__ __device__ auto operator()(Tuple items) const
    {
        return cuda::std::apply(function, items);
    }
};

template <class T> struct Strided {
    const T *at;
    int stride;
    __device__ T operator()(int i) const
    {
        return at[size_t(i) * stride];
    }
};

template <class T> auto strided(const T *at, ptrdiff_t stride)
{
    return cuda::transform_iterator{cuda::counting_iterator{0}, Strided<T>{at, int(stride)}};
}
