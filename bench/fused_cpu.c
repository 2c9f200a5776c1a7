/* Times fused units on the CPU beside their separate calls, in and out of cache. The two must give
 * the same bits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cg.h"
#include "fused.h"
#include "poisson.h"
#include "separate.h"

enum { ROUNDS = 15, ITEMS_IN_A_TURN = 1 << 21, VECTORS = 4 };

typedef union results {
    double f64[4];
    float f32[4];
    fused_survey_f32_values survey_f32;
    fused_survey_f64_values survey_f64;
} results;

typedef struct operands {
    fg_policy *on;
    size_t n;
    int32_t *starts, *columns;
    double *values;
    uint8_t *bitmap;
    void *vectors[VECTORS]; /* each has room for n doubles */
    results found;
} operands;

/* Makes the fused call or the separate ones, and says whether any failed. */
typedef bool job(operands *o, bool fuse);

static bool product(operands *o, bool fuse)
{
    const int32_t *starts = o->starts;
    double *p = o->vectors[0], *q = o->vectors[1], *pq = o->found.f64;
    if (fuse)
        return cg_product(o->on, o->n, o->values, o->columns, p, starts, starts + 1, q, pq);
    return separate_multiply(o->on, o->n, o->values, o->columns, p, starts, starts + 1, q) ||
           separate_dot(o->on, o->n, p, q, pq);
}

static bool step(operands *o, bool fuse)
{
    const double rr = 3, pq = 4;
    double *p = o->vectors[0], *q = o->vectors[1], *x = o->vectors[2], *r = o->vectors[3];
    if (fuse)
        return cg_step(o->on, o->n, &rr, &pq, p, q, x, r, o->found.f64);
    return separate_axpy_f64(o->on, o->n, rr / pq, p, x) ||
           separate_axpy_f64(o->on, o->n, -rr / pq, q, r) ||
           separate_squares_f64(o->on, o->n, r, o->found.f64);
}

static bool axpy_squares(operands *o, bool fuse)
{
    float *x = o->vectors[0], *y = o->vectors[1];
    if (fuse)
        return fused_axpy_squares_f32(o->on, o->n, 0.75F, x, y, o->found.f32);
    return separate_axpy_f32(o->on, o->n, 0.75F, x, y) ||
           separate_squares_f32(o->on, o->n, y, o->found.f32);
}

static bool scale_squares(operands *o, bool fuse)
{
    const fg_bf16 a = fg_bf16_from_float(0.75F);
    fg_bf16 *x = o->vectors[0], *y = o->vectors[1];
    if (fuse)
        return fused_scale_squares_bf16(o->on, o->n, a, x, y, o->found.f32);
    return fused_by_param_bf16(o->on, o->n, a, x, y) ||
           separate_squares_bf16(o->on, o->n, y, o->found.f32);
}

static bool survey_f32(operands *o, bool fuse)
{
    const float *x = o->vectors[0];
    fused_survey_f32_values *found = &o->found.survey_f32;
    if (fuse)
        return fused_survey_f32(o->on, o->n, x, found);
    return fused_sum_f32(o->on, o->n, x, &found->total) ||
           separate_squares_f32(o->on, o->n, x, &found->squares) ||
           separate_min_f32(o->on, o->n, x, &found->least) ||
           separate_max_f32(o->on, o->n, x, &found->most);
}

static bool survey_f64(operands *o, bool fuse)
{
    const double *x = o->vectors[0];
    fused_survey_f64_values *found = &o->found.survey_f64;
    if (fuse)
        return fused_survey_f64(o->on, o->n, x, found);
    return fused_sum_f64(o->on, o->n, x, &found->total) ||
           separate_squares_f64(o->on, o->n, x, &found->squares) ||
           separate_min_f64(o->on, o->n, x, &found->least) ||
           separate_max_f64(o->on, o->n, x, &found->most);
}

static bool sum_valid(operands *o, bool fuse)
{
    float *x = o->vectors[0], *masked = o->vectors[1];
    if (fuse)
        return fused_sum_valid_f32(o->on, o->n, x, o->bitmap, 0, o->found.f32);
    return separate_mask(o->on, o->n, x, o->bitmap, 0, masked) ||
           fused_sum_f32(o->on, o->n, masked, o->found.f32);
}

static const struct cell {
    const char *name;
    job *run;
    size_t item_bytes;
    int vectors; /* that both ways use */
} cells[] = {
    {"A p and p.q, f64", product, 8, 2},       {"a CG step, f64", step, 8, 4},
    {"axpy and y.y, f32", axpy_squares, 4, 2}, {"a * x and y.y, bf16", scale_squares, 2, 2},
    {"four folds, f32", survey_f32, 4, 1},     {"four folds, f64", survey_f64, 8, 1},
    {"a sum where, f32", sum_valid, 4, 1},
};

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        (void)fprintf(stderr, "error: %s\n", complaint);
        exit(1);
    }
}

static void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
    require(memory != NULL, "out of memory");
    return memory;
}

static uint64_t mix(uint64_t bits)
{
    return (bits ^ (bits >> 29)) * 0x9e3779b97f4a7c15U + 1;
}

static void fill(operands *o, const struct cell *cell)
{
    uint64_t bits = 1;
    for (int v = 0; v < cell->vectors; v++) {
        for (size_t i = 0; i < o->n; i++) {
            bits = mix(bits);
            const double value = (double)(bits >> 11) * 0x1p-53;
            if (cell->item_bytes == 8)
                ((double *)o->vectors[v])[i] = value;
            else if (cell->item_bytes == 4)
                ((float *)o->vectors[v])[i] = (float)value;
            else
                ((fg_bf16 *)o->vectors[v])[i] = fg_bf16_from_float((float)value);
            o->bitmap[i / 8] = (uint8_t)(bits >> 32);
        }
    }
    memset(&o->found, 0, sizeof o->found);
}

static uint64_t digest(uint64_t bits, const void *memory, size_t bytes)
{
    for (size_t k = 0; k < bytes / 8; k++) {
        uint64_t word;
        memcpy(&word, (const char *)memory + 8 * k, 8);
        bits = mix(bits ^ word);
    }
    return bits;
}

/* A digest of all that one way leaves, from fresh operands. */
static uint64_t outcome(operands *o, const struct cell *cell, bool fuse)
{
    fill(o, cell);
    const bool failed = cell->run(o, fuse);
    require(!failed, fg_policy_message(o->on));
    uint64_t bits = digest(0, &o->found, sizeof o->found);
    for (int v = 0; v < cell->vectors; v++)
        bits = digest(bits, o->vectors[v], o->n * cell->item_bytes);
    return bits;
}

static double microseconds(void)
{
    struct timespec time;
    (void)timespec_get(&time, TIME_UTC);
    return 1e6 * (double)(time.tv_sec % 86400) + 1e-3 * (double)time.tv_nsec;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints the medians of turns that are interleaved. */
static void race(operands *o, const struct cell *cell)
{
    require(outcome(o, cell, true) == outcome(o, cell, false), "the two ways disagree");
    const size_t calls = 1 + ITEMS_IN_A_TURN / o->n;
    double times[2][ROUNDS];
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        const double start = microseconds();
        for (size_t k = 0; k < calls; k++)
            (void)cell->run(o, turn % 2);
        times[turn % 2][turn / 2] = (microseconds() - start) / (double)calls;
    }
    for (int way = 0; way < 2; way++)
        qsort(times[way], ROUNDS, sizeof(double), rising);
    const double apart = times[0][ROUNDS / 2], fused = times[1][ROUNDS / 2];
    (void)printf("  %-22s%10.2f us, separately%10.2f us: %.2f, target <= 1 %s\n", cell->name, fused,
                 apart, fused / apart, fused <= apart ? "ok" : "MISSED");
}

static void measure(int side, int threads)
{
    const size_t n = (size_t)side * side * side;
    operands o = {.n = n,
                  .starts = allocate((n + 1) * sizeof(int32_t)),
                  .columns = allocate(7 * n * sizeof(int32_t)),
                  .values = allocate(7 * n * sizeof(double)),
                  .bitmap = allocate(n / 8 + 1)};
    for (int v = 0; v < VECTORS; v++)
        o.vectors[v] = allocate(n * sizeof(double));
    poisson_matrix(side, o.starts, o.columns, o.values);
    const fg_policy_options options = {.system = FG_HOST, .threads = threads};
    require(fg_policy_create(&o.on, &options) == FG_OK, "could not make a policy");
    (void)printf("%zu items, %s\n", n, threads == 1 ? "one thread" : "all threads");
    for (size_t c = 0; c < sizeof cells / sizeof *cells; c++)
        race(&o, &cells[c]);
    fg_policy_destroy(o.on);
    for (int v = 0; v < VECTORS; v++)
        free(o.vectors[v]);
    free(o.starts);
    free(o.columns);
    free(o.values);
    free(o.bitmap);
}

int main(void)
{
    measure(10, 1);
    measure(24, 1);
    measure(256, 1);
    measure(256, 0);
    return 0;
}
