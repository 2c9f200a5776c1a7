/* A user's kernel. A block reduction is compiled only where it is called. */
#include "small_device.h"

__global__ void own_kernel(const float *x, int valid, int64_t *found)
{
    __shared__ small_best_f32_100x3_storage ragged;
    __shared__ small_best_f32_1024_storage large;
    const unsigned thread = threadIdx.x;
    const small_indexed_f32 best = blockDim.x == 100
                                       ? small_best_f32_100x3_first(&ragged, x + 3 * thread, valid)
                                       : small_best_f32_1024(&large, x[thread]);
    found[thread] = best.index + small_best_f32_warp(x[thread], 6).index;
}
