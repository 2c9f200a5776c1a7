/* Prints the hashes of the samples. With -DEVERY it prints those of all floats, in some minutes. */
#include <stdio.h>

#include "hashes.h"

#define PRINT(function, count)                                      \
    {                                                               \
        uint64_t sum = 0;                                           \
        for (uint64_t k = 0; k < (count); k++)                      \
            sum += function(k);                                     \
        printf("%s %016llx\n", #function, (unsigned long long)sum); \
    }
#define PRINT_SAMPLES(name, ...) PRINT(sample_##name, SAMPLES) PRINT(sample_##name##f, SAMPLES)
#define PRINT_EVERY(name, ...) PRINT(every_##name##f, (uint64_t)1 << 32)

int main(void)
{
#ifdef EVERY
    EACH_UNARY(PRINT_EVERY)
#else
    EACH_UNARY(PRINT_SAMPLES)
    EACH_BINARY(PRINT_SAMPLES)
#endif
    return 0;
}
