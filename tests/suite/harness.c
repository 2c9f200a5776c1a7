#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 128, SKIPPED = 77 };

fg_system tested;
fg_policy *par;
const char *only = "";
bool small;

static struct {
    const char *name;
    void (*run)(void);
} tests[MOST_TESTS];
static size_t test_count;
static _Thread_local char context[640];
static uint64_t seed, state;
static struct {
    char *start;
    size_t bytes, used, users;
} pool;

void add_test(const char *name, void (*test)(void))
{
    CHECK(test_count < MOST_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void trying(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void fail(const char *file, int line, const char *what)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\n  trying: %s\n  last message: %s%s\n", file, line,
                  what, context, fg_policy_message(par), fg_policy_message(NULL));
    _Exit(1);
}

void skip(const char *why)
{
    (void)fprintf(stderr, "%s\n", why);
    _Exit(SKIPPED);
}

fg_policy *policy_with(fg_policy_options options)
{
    fg_policy *policy;
    options.system = tested;
    OK(fg_policy_create(&policy, &options));
    return policy;
}

void *host_memory(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    CHECK(memory);
    return memory;
}

void use_pool(size_t bytes)
{
    OK(fg_free(par, pool.start));
    OK(fg_malloc(par, (void **)&pool.start, bytes));
    pool.bytes = bytes;
}

static void *take_from_pool(size_t bytes)
{
    const size_t at = pool.users++ ? pool.used : 0;
    pool.used = at + (bytes / 256 + 1) * 256;
    CHECK(pool.used <= pool.bytes);
    return pool.start + at;
}

void *placed(const void *from, size_t bytes)
{
    void *memory = NULL;
    if (pool.start)
        memory = take_from_pool(bytes);
    else if (tested == FG_HOST)
        memory = host_memory(bytes);
    else
        OK(fg_malloc(par, &memory, bytes));
    if (from)
        OK(fg_copy(par, memory, from, bytes));
    return memory;
}

void release(void *memory)
{
    if (pool.start)
        pool.users -= memory != NULL;
    else if (tested == FG_HOST)
        free(memory);
    else
        OK(fg_free(par, memory));
}

void reseed(const char *name)
{
    for (state = seed; *name; name++)
        state = random_bits() + (unsigned char)*name;
}

uint64_t random_bits(void)
{
    uint64_t bits = state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
    return bits ^ (bits >> 32);
}

size_t random_below(size_t limit)
{
    return (size_t)(random_bits() % limit);
}

void random_bytes(void *to, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 8) {
        const uint64_t bits = random_bits();
        memcpy((char *)to + at, &bits, bytes - at < 8 ? bytes - at : 8);
    }
}

int main(int count, char **words)
{
    CHECK(count >= 3);
    const char *digits = getenv("SUITE_SEED");
    state = seed = digits ? strtoull(digits, NULL, 10) : 0;
    small = getenv("SUITE_SMALL") != NULL;
    only = count > 3 ? words[3] : "";
    tested = strcmp(words[1], "device") == 0 ? FG_DEVICE : FG_HOST;
    par = policy_with((fg_policy_options){0});
    for (size_t k = 0; k < test_count; k++) {
        if (strcmp(tests[k].name, words[2]) == 0) {
            tests[k].run();
            fg_policy_destroy(par);
            return 0;
        }
    }
    fail(__FILE__, __LINE__, "there is no such test");
}
