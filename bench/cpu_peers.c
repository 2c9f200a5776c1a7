/* The CPU's peers: unordered loops, built with -march=native. `threads` is never 0. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void peer_sum(int threads, size_t n, const float *x, float *result)
{
    float sum = 0;
#pragma omp parallel for simd num_threads(threads) reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += x[i];
    *result = sum;
}

void peer_dot(int threads, size_t n, const float *x, const float *y, float *result)
{
    float sum = 0;
#pragma omp parallel for simd num_threads(threads) reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    *result = sum;
}

void peer_max(int threads, size_t n, const float *x, float *result)
{
    float most = -INFINITY;
#pragma omp parallel for simd num_threads(threads) reduction(max : most)
    for (size_t i = 0; i < n; i++)
        most = x[i] > most ? x[i] : most;
    *result = most;
}

/* One pass over memory: the greatest of each stretch, and then a search of the best stretch. */
void peer_argmax(int threads, size_t n, const float *x, int64_t *result)
{
    enum { STRETCH = 4096 };
    float best = -INFINITY;
    size_t where = 0;
#pragma omp parallel num_threads(threads)
    {
        float own = -INFINITY;
        size_t own_start = 0;
#pragma omp for nowait
        for (size_t start = 0; start < n; start += STRETCH) {
            const size_t end = start + STRETCH < n ? start + STRETCH : n;
            float most = -INFINITY;
#pragma omp simd reduction(max : most)
            for (size_t i = start; i < end; i++)
                most = x[i] > most ? x[i] : most;
            own_start = most > own ? start : own_start;
            own = most > own ? most : own;
        }
#pragma omp critical
        if (own > best || (own == best && own_start < where)) {
            best = own;
            where = own_start;
        }
    }
    while (where < n && x[where] != best)
        where++;
    *result = (int64_t)where;
}

void peer_axpy(int threads, size_t n, float a, const float *x, float *y)
{
#pragma omp parallel for simd num_threads(threads)
    for (size_t i = 0; i < n; i++)
        y[i] = a * x[i] + y[i];
}
