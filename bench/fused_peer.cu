#include "fused_peer.cuh"

#include <algorithm>

namespace
{

__device__ void await_inputs()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ double warp_sum(double value)
{
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

// Thread 0 gets the sum. A barrier must come between two calls.
__device__ double block_sum(double value)
{
    __shared__ double warps[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x >= 32)
        return 0;
    return warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : 0);
}

// Without atomic additions, the block that ends last adds up the others' sums.
template <bool Atomic> __device__ void grid_sum(const Solver &s, double value, double *result)
{
    __shared__ bool last;
    value = block_sum(value);
    if (Atomic) {
        if (threadIdx.x == 0)
            atomicAdd(result, value);
        return;
    }
    if (threadIdx.x == 0) {
        s.partials[blockIdx.x] = value;
        unsigned before = 0;
        asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(s.ticket), "r"(gridDim.x - 1)
                     : "memory");
        last = before == gridDim.x - 1;
    }
    __syncthreads();
    if (!last)
        return;
    value = 0;
    for (unsigned k = threadIdx.x; k < gridDim.x; k += blockDim.x)
        value += __ldcg(s.partials + k);
    value = block_sum(value);
    if (threadIdx.x == 0)
        *result = value;
}

__device__ int first_item()
{
    return int(blockIdx.x * blockDim.x + threadIdx.x);
}

__device__ int all_threads()
{
    return int(gridDim.x * blockDim.x);
}

template <bool Atomic, int Batch>
__global__ void __launch_bounds__(1024) product(Solver s, int parity)
{
    await_inputs();
    if (Atomic && first_item() == 0)
        s.rr[1 - parity] = 0;
    double pq = 0;
    for (int row = first_item(); row < s.n; row += all_threads()) {
        const int end = __ldg(s.starts + row + 1);
        double q = 0;
        for (int k = __ldg(s.starts + row); k < end; k += Batch) {
            double values[Batch];
            int columns[Batch];
            for (int j = 0; j < Batch; j++) {
                const bool inside = j == 0 || k + j < end;
                values[j] = inside ? __ldg(s.values + k + j) : 0;
                columns[j] = inside ? __ldg(s.columns + k + j) : row;
            }
            for (int j = 0; j < Batch; j++)
                q += values[j] * s.p[columns[j]];
        }
        pq += s.p[row] * q;
        s.q[row] = q;
    }
    grid_sum<Atomic>(s, pq, s.pq);
}

template <bool Atomic> __global__ void __launch_bounds__(1024) step(Solver s, int parity)
{
    await_inputs();
    const double old = s.rr[parity];
    const double pq = *s.pq;
    double rr = 0;
    for (int k = first_item(); k < s.n / 2; k += all_threads()) {
        const double2 p = ((const double2 *)s.p)[k];
        const double2 q = ((const double2 *)s.q)[k];
        const double2 x = ((const double2 *)s.x)[k];
        double2 r = ((const double2 *)s.r)[k];
        const double alpha = old / pq;
        r = {r.x - alpha * q.x, r.y - alpha * q.y};
        ((double2 *)s.x)[k] = {x.x + alpha * p.x, x.y + alpha * p.y};
        ((double2 *)s.r)[k] = r;
        rr += r.x * r.x + r.y * r.y;
    }
    grid_sum<Atomic>(s, rr, s.rr + 1 - parity);
}

template <bool Atomic> __global__ void __launch_bounds__(1024) turn(Solver s, int parity)
{
    await_inputs();
    const double old = s.rr[parity];
    const double rr = s.rr[1 - parity];
    if (Atomic && first_item() == 0)
        *s.pq = 0;
    for (int k = first_item(); k < s.n / 2; k += all_threads()) {
        const double2 r = ((const double2 *)s.r)[k];
        const double2 p = ((const double2 *)s.p)[k];
        const double beta = rr / old;
        ((double2 *)s.p)[k] = {r.x + beta * p.x, r.y + beta * p.y};
    }
}

template <bool Atomic>
cudaError_t launch_all(const Solver &s, const Choices &choices, int parity, cudaStream_t stream)
{
    void (*const kernels[])(Solver, int) = {
        choices.batched ? product<Atomic, 8> : product<Atomic, 1>, step<Atomic>, turn<Atomic>};
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaError_t error = cudaSuccess;
    for (int k = 0; k < 3 && error == cudaSuccess; k++) {
        const Grid grid = choices.grids[k];
        const int items = k ? s.n / 2 : s.n;
        const int blocks = std::min(grid.blocks, (items + grid.threads - 1) / grid.threads);
        const cudaLaunchConfig_t launch = {dim3(blocks), dim3(grid.threads), 0, stream,
                                           &early,       choices.early};
        error = cudaLaunchKernelEx(&launch, kernels[k], s, parity);
    }
    return error;
}

} // namespace

cudaError_t peer_iteration(const Solver &s, const Choices &choices, int iteration,
                           cudaStream_t stream)
{
    return (choices.atomic ? launch_all<true> : launch_all<false>)(s, choices, iteration % 2,
                                                                   stream);
}
