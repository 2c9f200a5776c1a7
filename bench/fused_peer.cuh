// A conjugate-gradient iteration in hand-written CUDA: three kernels, each one pass.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

// Everything is in GPU memory, and n is even.
struct Solver {
    int n;
    int32_t *starts, *columns;
    double *values, *b, *x, *r, *p, *q;
    double *pq, *rr;  // rr has two places, which take turns
    double *partials; // one for each block
    unsigned *ticket; // zero between kernels
};

struct Grid {
    int threads = 256;
    int blocks = 1024; // at most
};

struct Choices {
    bool atomic = false;  // blocks add to the result as they end, so its bits vary
    bool early = true;    // a kernel starts while the one before is ending
    bool batched = false; // a row's loads are issued eight at a time
    Grid grids[3];
};

// Before an atomic run's first iteration, *pq is zero.
cudaError_t peer_iteration(const Solver &s, const Choices &choices, int iteration,
                           cudaStream_t stream);
