/* Summarises a file of raw floats, of any size, through one buffer on the GPU or the CPU.
 *
 *     foldgen generate summary.toml -o gen
 *     cc -std=c11 -O2 -Igen gen/summary.c gen/fg_runtime.c stream.c -lm -o stream
 *     ./stream FILE [ITEMS]
 *
 * For a GPU, compile with nvcc -O3 --fmad=false -DFG_WITH_GPU and add the .cu files in gen.
 * FILE may be - for standard input. ITEMS is the buffer's length, and changes no bit of the result:
 * each is what summary_of gives for the whole file in memory. */
#define _POSIX_C_SOURCE 200809L /* NOLINT: the name is POSIX's */
#define _FILE_OFFSET_BITS 64    /* NOLINT */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "summary.h"

enum { DEFAULT_ITEMS = 1 << 22, MOST_ITEMS = 1 << 30, MEBIBYTE = 1 << 20 };

typedef struct source {
    FILE *file;
    const char *name;
    uint64_t size; /* in bytes; 0 if it is not known */
    uint64_t done;
} source;

typedef struct buffers {
    size_t items;
    float *host;
    void *system; /* what the policy reads: the same buffer, unless it runs on a GPU */
} buffers;

static bool fail(const char *what, const char *why)
{
    (void)fprintf(stderr, "%s: error: %s\n", what, why);
    return false;
}

static void show_progress(const source *in)
{
    (void)fprintf(stderr, "\r%.0f MiB", (double)in->done / MEBIBYTE);
    if (in->size > 0)
        (void)fprintf(stderr, " of %.0f (%.0f%%)", (double)in->size / MEBIBYTE,
                      100 * (double)in->done / (double)in->size);
}

/* Extends `whole` by the next n items, which are in the host's buffer. */
static fg_status add_piece(fg_policy *policy, const buffers *buffer, size_t n,
                           summary_of_state *whole)
{
    summary_of_state piece;
    fg_status status = fg_copy(policy, buffer->system, buffer->host, n * sizeof(float));
    if (status == FG_OK)
        status = summary_of_piece(policy, whole->header.count, n, buffer->system, &piece);
    return status == FG_OK ? summary_of_merge(whole, &piece) : status;
}

static bool summarise(fg_policy *policy, source *in, const buffers *buffer)
{
    summary_of_state whole;
    fg_status status = summary_of_piece(policy, 0, 0, NULL, &whole);
    int read_error = 0;
    while (status == FG_OK && !read_error && !feof(in->file)) {
        const uint64_t before = in->done;
        const size_t bytes = fread(buffer->host, 1, buffer->items * sizeof(float), in->file);
        read_error = ferror(in->file) ? errno : 0;
        status = add_piece(policy, buffer, bytes / sizeof(float), &whole);
        in->done += bytes;
        if (in->done / MEBIBYTE != before / MEBIBYTE || feof(in->file))
            show_progress(in);
    }
    (void)fputc('\n', stderr);
    if (read_error)
        return fail(in->name, strerror(read_error));
    summary_of_values found;
    if (status != FG_OK || summary_of_result(&whole, &found) != FG_OK)
        return fail(in->name, fg_policy_message(policy));
    if (in->done % sizeof(float) != 0)
        return fail(in->name, "its size is not a whole number of 4-byte floats");
    (void)printf("system %s\ncount  %llu\nmin    %.17g\nmax    %.17g\nsum    %.17g\n",
                 fg_policy_system(policy) == FG_DEVICE ? "GPU" : "CPU",
                 (unsigned long long)whole.header.count, found.min, found.max, found.sum);
    return true;
}

static bool run(source *in, size_t items)
{
    fg_policy *policy = NULL;
    if (fg_policy_create(&policy, NULL) != FG_OK)
        return fail("stream", fg_policy_message(NULL));
    const bool on_gpu = fg_policy_system(policy) == FG_DEVICE;
    float *host = malloc(items * sizeof *host);
    buffers buffer = {items, host, on_gpu ? NULL : host};
    bool sound =
        host && (!on_gpu || fg_malloc(policy, &buffer.system, items * sizeof *host) == FG_OK);
    sound = sound ? summarise(policy, in, &buffer) : fail("stream", "no memory for the buffer");
    if (on_gpu)
        (void)fg_free(policy, buffer.system);
    free(host);
    fg_policy_destroy(policy);
    return sound;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const long items = argc == 3 ? strtol(argv[2], &end, 10) : DEFAULT_ITEMS;
    if (argc < 2 || argc > 3 || (end && *end) || items < 1 || items > MOST_ITEMS) {
        (void)fprintf(stderr, "usage: stream FILE [ITEMS], with 1 to %d items\n", MOST_ITEMS);
        return 2;
    }
    source in = {strcmp(argv[1], "-") == 0 ? stdin : fopen(argv[1], "rb"), argv[1], 0, 0};
    if (!in.file) {
        (void)fail(in.name, strerror(errno));
        return 1;
    }
    struct stat about;
    if (fstat(fileno(in.file), &about) == 0 && S_ISREG(about.st_mode))
        in.size = (uint64_t)about.st_size;
    const bool sound = run(&in, (size_t)items);
    (void)fclose(in.file);
    return sound ? 0 : 1;
}
