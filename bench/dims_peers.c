/* The CPU's peers for dims.toml: unordered nested loops, built with -march=native. Each takes its
 * unit's arguments, with a count of threads for the policy. A box's last stride must be 1. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { TILE = 32, STRETCH = 4096 };

typedef struct range {
    size_t begin, end;
} range;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Thread t's share of n if the threads split it, or else all of it. */
static range share(size_t n, bool split, int t, int threads)
{
    const size_t count = split ? (size_t)threads : 1, own = split ? (size_t)t : 0;
    return (range){n * own / count, n * (own + 1) / count};
}

static bool splits_evenly(size_t n, int threads)
{
    return n % (size_t)threads == 0 || n >= 16 * (size_t)threads;
}

void peer_bias_f32(int threads, size_t rows, size_t cols, const float *x, const float *b, float *y)
{
    const bool by_rows = splits_evenly(rows, threads);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        const range r = share(rows, by_rows, t, threads), c = share(cols, !by_rows, t, threads);
        for (size_t row = r.begin; row < r.end; row++) {
#pragma omp simd
            for (size_t col = c.begin; col < c.end; col++)
                y[row * cols + col] = x[row * cols + col] + b[col];
        }
    }
}

void peer_add_transposed_f32(int threads, size_t rows, size_t cols, const float *x, const float *y,
                             float *z)
{
#pragma omp parallel for collapse(2) num_threads(threads)
    for (size_t top = 0; top < rows; top += TILE)
        for (size_t left = 0; left < cols; left += TILE) {
            const size_t bottom = least(top + TILE, rows), right = least(left + TILE, cols);
            for (size_t row = top; row < bottom; row++) {
#pragma omp simd
                for (size_t col = left; col < right; col++)
                    z[row * cols + col] = x[row * cols + col] + y[col * rows + row];
            }
        }
}

/* ---- Boxes ---- */

#define PRAGMA(words) _Pragma(#words)
#define BOX(T, u) T *u, size_t u##_z, size_t u##_y, size_t u##_x

/* clang-format off */
#define BOX_PEERS(suffix, T)                                                                       \
    void peer_scale_box_##suffix(int threads, size_t nz, size_t ny, size_t nx, float a, BOX(T, u)) \
    {                                                                                              \
        (void)u_x;                                                                                 \
        PRAGMA(omp parallel for collapse(2) num_threads(threads))                                  \
        for (size_t z = 0; z < nz; z++)                                                            \
            for (size_t y = 0; y < ny; y++) {                                                      \
                PRAGMA(omp simd)                                                                   \
                for (size_t x = 0; x < nx; x++)                                                    \
                    u[z * u_z + y * u_y + x] *= a;                                                 \
            }                                                                                      \
    }                                                                                              \
    void peer_sum_box_##suffix(int threads, size_t nz, size_t ny, size_t nx, BOX(const T, u),      \
                               T *result)                                                          \
    {                                                                                              \
        T total = 0;                                                                               \
        (void)u_x;                                                                                 \
        PRAGMA(omp parallel for collapse(2) num_threads(threads) reduction(+ : total))             \
        for (size_t z = 0; z < nz; z++)                                                            \
            for (size_t y = 0; y < ny; y++) {                                                      \
                T sum = 0;                                                                         \
                PRAGMA(omp simd reduction(+ : sum))                                                \
                for (size_t x = 0; x < nx; x++)                                                    \
                    sum += u[z * u_z + y * u_y + x];                                               \
                total += sum;                                                                      \
            }                                                                                      \
        *result = total;                                                                           \
    }
/* clang-format on */

BOX_PEERS(f32, float)
BOX_PEERS(f64, double)

void peer_add_box_f32(int threads, size_t nz, size_t ny, size_t nx, BOX(const float, u),
                      BOX(const float, v), float *w)
{
    (void)u_x, (void)v_x;
#pragma omp parallel for collapse(2) num_threads(threads)
    for (size_t z = 0; z < nz; z++)
        for (size_t y = 0; y < ny; y++) {
#pragma omp simd
            for (size_t x = 0; x < nx; x++)
                w[(z * ny + y) * nx + x] = u[z * u_z + y * u_y + x] + v[z * v_z + y * v_y + x];
        }
}

/* ---- Axes ---- */

static float sum_of(const float *x, size_t n)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

/* The greatest of each stretch, and then a search of the best stretch. */
static size_t argmax_of(const float *x, size_t n)
{
    float best = -INFINITY;
    size_t where = 0;
    for (size_t start = 0; start < n; start += STRETCH) {
        const size_t end = least(start + STRETCH, n);
        float most = -INFINITY;
#pragma omp simd reduction(max : most)
        for (size_t i = start; i < end; i++)
            most = x[i] > most ? x[i] : most;
        where = most > best ? start : where;
        best = most > best ? most : best;
    }
    while (where + 1 < n && x[where] != best)
        where++;
    return where;
}

void peer_sum_channels_f32(int threads, size_t images, size_t channels, size_t rows, size_t cols,
                           const float *x, float *results)
{
    const size_t plane = rows * cols;
    const bool by_images = splits_evenly(images, threads);
    for (size_t c = 0; c < channels; c++)
        results[c] = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : results[:channels])
    for (int t = 0; t < threads; t++) {
        const range own = share(images, by_images, t, threads),
                    p = share(plane, !by_images, t, threads);
        for (size_t image = own.begin; image < own.end; image++)
            for (size_t c = 0; c < channels; c++)
                results[c] += sum_of(x + (image * channels + c) * plane + p.begin, p.end - p.begin);
    }
}

/* These two reduce the rows `l` of at most STRETCH columns, whose rows are `inner` apart. */

static void sum_columns(const float *x, range l, size_t inner, size_t cols, float *results)
{
    if (inner == 1) {
        *results = sum_of(x + l.begin, l.end - l.begin);
        return;
    }
    float sums[STRETCH];
#pragma omp simd
    for (size_t k = 0; k < cols; k++)
        sums[k] = x[l.begin * inner + k];
    for (size_t row = l.begin + 1; row < l.end; row++) {
#pragma omp simd
        for (size_t k = 0; k < cols; k++)
            sums[k] += x[row * inner + k];
    }
#pragma omp simd
    for (size_t k = 0; k < cols; k++)
        results[k] = sums[k];
}

static void argmax_columns(const float *x, range l, size_t inner, size_t cols, int64_t *results)
{
    if (inner == 1) {
        *results = (int64_t)(l.begin + argmax_of(x + l.begin, l.end - l.begin));
        return;
    }
    float best[STRETCH];
    int32_t where[STRETCH];
#pragma omp simd
    for (size_t k = 0; k < cols; k++) {
        best[k] = x[l.begin * inner + k];
        where[k] = (int32_t)l.begin;
    }
    for (size_t row = l.begin + 1; row < l.end; row++) {
#pragma omp simd
        for (size_t k = 0; k < cols; k++) {
            const float item = x[row * inner + k];
            where[k] = item > best[k] ? (int32_t)row : where[k];
            best[k] = item > best[k] ? item : best[k];
        }
    }
#pragma omp simd
    for (size_t k = 0; k < cols; k++)
        results[k] = where[k];
}

/* Threads split the outer dim if they can, or else a long inner one, or else the middle one. Then
 * each has partial results of its own. */
typedef enum split { OUTER, MIDDLE, INNER } split;

static split split_of(int threads, size_t outer, size_t length, size_t inner)
{
    if (splits_evenly(outer, threads))
        return OUTER;
    return inner >= 1024 * (size_t)threads || length < (size_t)threads ? INNER : MIDDLE;
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

void peer_sum_middle_f32(int threads, size_t outer, size_t length, size_t inner, const float *x,
                         float *results)
{
    const split by = split_of(threads, outer, length, inner);
    const size_t count = outer * inner, others = by == MIDDLE ? (size_t)threads - 1 : 0;
    float *partial = allocate(others * count, sizeof *partial);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        const range o = share(outer, by == OUTER, t, threads),
                    l = share(length, by == MIDDLE, t, threads);
        const range c = share(inner, by == INNER, t, threads);
        float *own = l.begin ? partial + (size_t)(t - 1) * count : results;
        for (size_t j = o.begin; j < o.end; j++)
            for (size_t k = c.begin; k < c.end; k += STRETCH)
                sum_columns(x + j * length * inner + k, l, inner, least(STRETCH, c.end - k),
                            own + j * inner + k);
    }
    for (size_t other = 0; other < others; other++)
        for (size_t r = 0; r < count; r++)
            results[r] += partial[other * count + r];
    free(partial);
}

void peer_argmax_middle_f32(int threads, size_t outer, size_t length, size_t inner, const float *x,
                            int64_t *results)
{
    const split by = split_of(threads, outer, length, inner);
    const size_t count = outer * inner, others = by == MIDDLE ? (size_t)threads - 1 : 0;
    int64_t *partial = allocate(others * count, sizeof *partial);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; t++) {
        const range o = share(outer, by == OUTER, t, threads),
                    l = share(length, by == MIDDLE, t, threads);
        const range c = share(inner, by == INNER, t, threads);
        int64_t *own = l.begin ? partial + (size_t)(t - 1) * count : results;
        for (size_t j = o.begin; j < o.end; j++)
            for (size_t k = c.begin; k < c.end; k += STRETCH)
                argmax_columns(x + j * length * inner + k, l, inner, least(STRETCH, c.end - k),
                               own + j * inner + k);
    }
    for (size_t other = 0; other < others; other++)
        for (size_t r = 0; r < count; r++) {
            const float *column = x + r / inner * length * inner + r % inner;
            const int64_t later = partial[other * count + r];
            if (column[(size_t)later * inner] > column[(size_t)results[r] * inner])
                results[r] = later;
        }
    free(partial);
}
