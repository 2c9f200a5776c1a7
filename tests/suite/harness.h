/* The C suite's harness. One program serves the CPU, the emulator and a real GPU:
 *
 *     suite host|device TEST [PART-OF-A-UNIT'S-NAME] */
#ifndef HARNESS_H
#define HARNESS_H

#include "foldgen/foldgen.h"

#ifdef __cplusplus
extern "C" {
#endif

extern fg_system tested; /* FG_HOST or FG_DEVICE */
extern fg_policy *par;   /* on that system, with default options */
extern const char *only; /* runs just the units whose names have this */
extern bool small;       /* $SUITE_SMALL: the back end is slow, so keep inputs short */

void add_test(const char *name, void (*test)(void));

#define TEST(name)                                            \
    static void test_##name(void);                            \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        add_test(#name, test_##name);                         \
    }                                                         \
    static void test_##name(void)

/* Says what is being tried, for a failure's message. */
FG_PRINTF(1, 2) void trying(const char *format, ...);
__attribute__((noreturn)) void fail(const char *file, int line, const char *what);
__attribute__((noreturn)) void skip(const char *why);

#define CHECK(truth) ((truth) ? (void)0 : fail(__FILE__, __LINE__, #truth))
#define OK(call) CHECK((call) == FG_OK)

/* A policy on the tested system. */
fg_policy *policy_with(fg_policy_options options);

/* Memory of exactly this size, so that a sanitizer sees any access past it. */
void *host_memory(size_t bytes);
void *placed(const void *from, size_t bytes); /* on the tested system; `from` may be null */
void release(void *memory);

/* Makes `placed` share out one allocation, which spares a GPU many waits. Zero bytes end that. */
void use_pool(size_t bytes);

/* Seeded by $SUITE_SEED, and by the name last given to `reseed`. */
void reseed(const char *name);
uint64_t random_bits(void);
size_t random_below(size_t limit);
void random_bytes(void *to, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
