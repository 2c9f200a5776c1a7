/* The softmax of each row of a matrix, in a CUDA or HIP kernel that calls block reductions.
 *
 *     foldgen generate row.toml -o gen
 *     nvcc -O3 -DFG_WITH_GPU -Igen gen/fg_runtime.c gen/fg_runtime_gpu.cu softmax.cu -o softmax
 *
 * For AMD, compile gen/fg_runtime.c with cc -DFG_WITH_GPU, and the .cu files with hipcc. The kernel
 * needs row_device.h alone; the runtime serves main's memory and copies. */
#include <stdio.h>

#include "row_device.h"

enum { THREADS = 256, ROWS = 8, LENGTH = 1000 };

/* A block takes a row of any length. */
static __global__ void __launch_bounds__(THREADS) softmax(size_t length, const float *x, float *y)
{
    __shared__ row_max_f32_256_storage for_max;
    __shared__ row_sum_f32_256_storage for_sum;
    x += blockIdx.x * length;
    y += blockIdx.x * length;

    float greatest = -INFINITY;
    for (size_t k = threadIdx.x; k < length; k += THREADS)
        greatest = fmaxf(greatest, x[k]);
    greatest = row_max_f32_256(&for_max, greatest); /* every thread gets the result */

    float total = 0;
    for (size_t k = threadIdx.x; k < length; k += THREADS)
        total += expf(x[k] - greatest);
    total = row_sum_f32_256(&for_sum, total);

    for (size_t k = threadIdx.x; k < length; k += THREADS)
        y[k] = expf(x[k] - greatest) / total;
}

/* Replaces a matrix in host memory with its rows' softmax. */
static fg_status run(fg_policy *policy, float *matrix)
{
    const size_t bytes = sizeof(float) * ROWS * LENGTH;
    void *memory = NULL;
    fg_status status = fg_malloc(policy, &memory, bytes);
    if (status == FG_OK)
        status = fg_copy(policy, memory, matrix, bytes);
    if (status == FG_OK) {
        softmax<<<ROWS, THREADS>>>(LENGTH, (const float *)memory, (float *)memory);
        status = fg_copy(policy, matrix, memory, bytes);
    }
    (void)fg_free(policy, memory);
    return status;
}

int main(void)
{
    /* The later rows would overflow expf if their greatest value were not taken off first. */
    static float matrix[ROWS * LENGTH];
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < LENGTH; k++)
            matrix[row * LENGTH + k] = (float)(100 * row) + (float)((37 * k + row) % 101) / 8;

    fg_policy_options options = {};
    options.system = FG_DEVICE;
    fg_policy *policy = NULL;
    const bool done = fg_policy_create(&policy, &options) == FG_OK && run(policy, matrix) == FG_OK;
    if (!done)
        (void)fprintf(stderr, "error: %s\n", fg_policy_message(policy));
    for (int k = 0; done && k < ROWS * LENGTH; k++)
        (void)printf("%.9g%c", (double)matrix[k], (k + 1) % LENGTH ? ' ' : '\n');
    fg_policy_destroy(policy);
    return done ? 0 : 1;
}
