/* Prints all the hashes as a GPU finds them, and then each float function's worst error at any
 * argument. The vendor's double functions stand for the exact values. */
#include <float.h>
#include <stdio.h>

#include "foldgen/platform/platform.h"
#include "hashes.h"

#ifdef __HIP__
#define cudaMemcpyFromSymbol hipMemcpyFromSymbol
#define cudaSuccess hipSuccess
#endif

enum { BLOCKS = 2048, BLOCK = 256, THREADS = BLOCKS * BLOCK };

static __device__ unsigned long long each[THREADS];

/* In millionths of an ulp, rounded up. A wrong sign or kind of value is the most that there is. */
static __device__ uint64_t error_of(float got, double exact)
{
    if (got != got || exact != exact)
        return got != got && exact != exact ? 0 : UINT64_MAX;
    if (fg_sign_of(got) != fg_sign_of(exact))
        return UINT64_MAX;
    const double beyond = ldexp(1.0, FLT_MAX_EXP), wanted = fmin(fabs(exact), beyond);
    const int exponent = ilogb(fmin(fmax(wanted, (double)FLT_MIN), (double)FLT_MAX));
    const double ulps = ldexp(fabs(fmin(fabs((double)got), beyond) - wanted), 23 - exponent);
    return (uint64_t)fmin(ceil(1e6 * ulps), 1e18);
}

template <class Value> __global__ void visit(Value value, uint64_t count, bool greatest)
{
    const unsigned thread = blockIdx.x * BLOCK + threadIdx.x;
    uint64_t total = 0;
    for (uint64_t k = thread; k < count; k += THREADS) {
        const uint64_t own = value(k);
        total = !greatest ? total + own : own > total ? own : total;
    }
    each[thread] = total;
}

template <class Value> static unsigned long long total(Value value, uint64_t count, bool greatest)
{
    static unsigned long long found[THREADS];
    visit<<<BLOCKS, BLOCK>>>(value, count, greatest);
    if (cudaMemcpyFromSymbol(found, each, sizeof found) != cudaSuccess)
        abort();
    unsigned long long total = 0;
    for (const unsigned long long own : found)
        total = !greatest ? total + own : own > total ? own : total;
    return total;
}

#define OBJECT(name, value)                        \
    struct name {                                  \
        __device__ uint64_t operator()(uint64_t k) \
        {                                          \
            return value;                          \
        }                                          \
    };
#define OF_SAMPLES(name, ...) \
    OBJECT(of_sample_##name, sample_##name(k)) OBJECT(of_sample_##name##f, sample_##name##f(k))
#define OF_EVERY(name, ...)                                                  \
    OBJECT(of_every_##name##f, every_##name##f(k))                           \
    OBJECT(of_error_##name, error_of(fg_##name##f(fg_real_off((uint32_t)k)), \
                                     name((double)fg_real_off((uint32_t)k))))
EACH_UNARY(OF_SAMPLES)
EACH_BINARY(OF_SAMPLES)
EACH_UNARY(OF_EVERY)

#define PRINT(name, count) printf("%s %016llx\n", #name, total(of_##name(), count, false));
#define PRINT_SAMPLES(name, ...) PRINT(sample_##name, SAMPLES) PRINT(sample_##name##f, SAMPLES)
#define PRINT_EVERY(name, ...) PRINT(every_##name##f, floats)
#define PRINT_ERROR(name, ...) \
    printf("error_%sf %f\n", #name, 1e-6 * (double)total(of_error_##name(), floats, true));

int main()
{
    const uint64_t floats = (uint64_t)1 << 32;
    EACH_UNARY(PRINT_SAMPLES)
    EACH_BINARY(PRINT_SAMPLES)
    EACH_UNARY(PRINT_EVERY)
    EACH_UNARY(PRINT_ERROR)
    return 0;
}
