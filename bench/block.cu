// One row-softmax kernel, on foldgen's block reductions and on cub::BlockReduce with a broadcast.
#include "harness.cuh"

#include <cub/block/block_reduce.cuh>

#include "cells_device.h"

namespace
{

template <int threads> struct WithCub {
    using Reduce = cub::BlockReduce<float, threads>;
    struct Storage {
        typename Reduce::TempStorage reduce;
        float greatest, total;
    };
    __device__ static float max(Storage *storage, float value)
    {
        value = Reduce(storage->reduce).Reduce(value, cuda::maximum<>{});
        if (threadIdx.x == 0)
            storage->greatest = value;
        __syncthreads();
        return storage->greatest;
    }
    __device__ static float sum(Storage *storage, float value)
    {
        value = Reduce(storage->reduce).Sum(value);
        if (threadIdx.x == 0)
            storage->total = value;
        __syncthreads();
        return storage->total;
    }
};

template <int threads> struct WithFoldgen;

#define WITH_FOLDGEN(threads)                                         \
    template <> struct WithFoldgen<threads> {                         \
        struct Storage {                                              \
            cells_row_max_f32_##threads##_storage max;                \
            cells_row_sum_f32_##threads##_storage sum;                \
        };                                                            \
        __device__ static float max(Storage *storage, float value)    \
        {                                                             \
            return cells_row_max_f32_##threads(&storage->max, value); \
        }                                                             \
        __device__ static float sum(Storage *storage, float value)    \
        {                                                             \
            return cells_row_sum_f32_##threads(&storage->sum, value); \
        }                                                             \
    }
WITH_FOLDGEN(128);
WITH_FOLDGEN(256);
WITH_FOLDGEN(1024);

// A block takes a row of `threads * items`.
template <class Block, int threads, int items>
__global__ void __launch_bounds__(threads) softmax(const float *x, float *y)
{
    __shared__ typename Block::Storage storage;
    const size_t first = size_t{blockIdx.x} * threads * items + threadIdx.x;
    float own[items];
    float greatest = -INFINITY;
    float total = 0;
    for (int k = 0; k < items; k++) {
        own[k] = x[first + k * threads];
        greatest = fmaxf(greatest, own[k]);
    }
    greatest = Block::max(&storage, greatest);
    for (int k = 0; k < items; k++) {
        own[k] = expf(own[k] - greatest);
        total += own[k];
    }
    const float scale = 1 / Block::sum(&storage, total);
    for (int k = 0; k < items; k++)
        y[first + k * threads] = own[k] * scale;
}

template <int threads, int items> void rows()
{
    constexpr size_t n = 1 << 26;
    constexpr unsigned count = n / (threads * items);
    score({"block",
           "softmax, " + std::to_string(threads) + " threads of " + std::to_string(items),
           n,
           {{"x", Kind::f32, n}, {"y", Kind::f32, n, Use::output}},
           {{"foldgen",
             [](Places p) {
                 softmax<WithFoldgen<threads>, threads, items>
                     <<<count, threads, 0, stream>>>(p[0], p[1]);
             }},
            {"CUB", [](Places p) {
                 softmax<WithCub<threads>, threads, items>
                     <<<count, threads, 0, stream>>>(p[0], p[1]);
             }}}});
}

} // namespace

void block_cells()
{
    rows<128, 4>();
    rows<256, 1>();
    rows<256, 4>();
    rows<256, 16>();
    rows<1024, 4>();
}
