/* Draws a call's arguments, and takes them to the GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fg_check.h"
#include "foldgen/core/sizes.h"

enum { ALIGNMENT = 4096, UNWRITTEN = 0xa5 };

static const fg_check_type byte = {FG_CHECK_UNSIGNED, 1, 0, NULL};

/* Where the list of the arguments being drawn ends. */
static fg_check_memory **last;
/* That of their job. */
static size_t period;

void fg_check_must(const fg_policy *policy, fg_status status)
{
    if (status != FG_OK) {
        printf(FG_CHECK_EVENT "fail 0 %s: %s\n", fg_status_string(status),
               fg_policy_message(policy));
        exit(EXIT_FAILURE);
    }
}

void *fg_check_allocate(size_t bytes)
{
    const size_t whole = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    void *memory = whole > bytes ? aligned_alloc(ALIGNMENT, whole) : NULL;
    if (!memory) {
        printf(FG_CHECK_EVENT "fail 0 there is no memory for %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memset(memory, 0, whole);
}

void *fg_check_provide(const char *name, const fg_check_type *type, size_t count, bool written)
{
    const size_t bytes = count <= SIZE_MAX / type->size ? count * type->size : SIZE_MAX;
    fg_check_memory *memory = *last = fg_check_allocate(sizeof *memory);
    *memory = (fg_check_memory){name, type, count, written, fg_check_allocate(bytes), NULL, NULL};
    last = &memory->next;
    return memory->start;
}

size_t fg_check_fresh(size_t count)
{
    return period ? fg_least(period, count) : count;
}

void fg_check_repeat(const void *values, size_t size, size_t fresh, size_t count)
{
    for (size_t done = fresh; fresh > 0 && done < count; done += fresh)
        memcpy((char *)values + done * size, values, fg_least(fresh, count - done) * size);
}

void fg_check_set_integer(void *integers, size_t bytes, size_t k, uint64_t value)
{
    if (bytes == sizeof(uint8_t))
        ((uint8_t *)integers)[k] = (uint8_t)value;
    else if (bytes == sizeof(uint16_t))
        ((uint16_t *)integers)[k] = (uint16_t)value;
    else if (bytes == sizeof(uint32_t))
        ((uint32_t *)integers)[k] = (uint32_t)value;
    else
        ((uint64_t *)integers)[k] = value;
}

/* Segment k of some that lie end to end, and have up to twice the mean length. */
static fg_check_range segment_after(const fg_check_job *job, size_t k, fg_check_range before)
{
    const size_t at = before.at + before.length;
    const double mean = (double)job->n / (double)job->count;
    const size_t end = (size_t)(mean * ((double)k + fg_check_uniform(0.5, 1.5)));
    return (fg_check_range){at, (k + 1 < job->count ? end : job->n) - at};
}

static void draw_offsets(const fg_check_function *function, fg_check_job *job)
{
    const size_t bytes = function->offset_bytes;
    void *begins = fg_check_provide("begins", &byte, job->count * bytes, false);
    void *ends = fg_check_provide("ends", &byte, job->count * bytes, false);
    fg_check_range range = {0, 0};
    for (size_t k = 0; k < job->count; k++) {
        range = job->period ? segment_after(job, k, range) : fg_check_range_of(function, job, k);
        fg_check_set_integer(begins, bytes, k, range.at);
        fg_check_set_integer(ends, bytes, k, range.at + range.length);
    }
    job->begins = begins;
    job->ends = ends;
}

/* Not zeros, which a function that writes nothing could pass for. */
static void *provide_results(const char *name, const fg_check_type *type, size_t count)
{
    return memset(fg_check_provide(name, type, count, true), UNWRITTEN, count * type->size);
}

fg_check_arguments fg_check_draw(const fg_check_unit *unit, const fg_check_function *function,
                                 fg_check_job job)
{
    fg_check_arguments drawn = {.unit = unit,
                                .function = function,
                                .job = job,
                                .given = fg_check_allocate(unit->given_bytes)};
    for (unsigned dim = 0; dim < unit->dims.count; dim++)
        memcpy((char *)drawn.given + unit->sizes[dim].offset, &job.extents[dim], sizeof(size_t));
    printf(FG_CHECK_EVENT "doing %zu in a 'draw', with %s\n", job.n,
           fg_check_sizes(&(fg_check_arguments){.unit = unit, .job = job, .given = drawn.given}));
    last = &drawn.memories;
    period = job.period;
    fg_check_seed(job.before + job.n + job.after);
    unit->draw(drawn.given, &job);
    if (function && function->form == FG_CHECK_SEGMENTS)
        draw_offsets(function, &drawn.job);
    if (job.key_type)
        fg_check_draw_keys(&drawn.job);
    if (function && function->state_bytes && job.count == 0)
        drawn.job.results = provide_results("state", &byte, function->state_bytes);
    else if (function && unit->result)
        drawn.job.results = provide_results("result", unit->result, job.count);
    last = NULL;
    return drawn;
}

void fg_check_release(fg_check_arguments *arguments)
{
    while (arguments->memories) {
        fg_check_memory *memory = arguments->memories;
        arguments->memories = memory->next;
        free(memory->start);
        free(memory);
    }
    free(arguments->found);
    free(arguments->given);
}

size_t fg_check_bytes(const fg_check_memory *memory)
{
    return memory->count * memory->type->size;
}

/* Makes the pointers among some bytes point at the mirrors. Only the user knows where a reference
 * keeps them. But a pointer, unlike a number, is the same place in each draw's own memory. */
static void redirect(void *bytes, const void *twin_bytes, size_t size,
                     const fg_check_memory *memories, const fg_check_memory *twins)
{
    if (memcmp(bytes, twin_bytes, size) == 0)
        return;
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word;
        uintptr_t twin_word;
        memcpy(&word, (char *)bytes + at, sizeof word);
        memcpy(&twin_word, (const char *)twin_bytes + at, sizeof word);
        const fg_check_memory *memory = word == twin_word ? NULL : memories;
        for (const fg_check_memory *twin = twins; memory && twin;
             memory = memory->next, twin = twin->next) {
            const uintptr_t offset = word - (uintptr_t)memory->start;
            if (offset <= fg_check_bytes(memory) && offset == twin_word - (uintptr_t)twin->start) {
                const uintptr_t moved = (uintptr_t)memory->mirror + offset;
                memcpy((char *)bytes + at, &moved, sizeof moved);
            }
        }
    }
}

fg_check_job fg_check_mirror(fg_policy *gpu, fg_check_arguments *arguments)
{
    fg_check_arguments twin = fg_check_draw(arguments->unit, arguments->function, arguments->job);
    fg_check_memory *memories = arguments->memories;
    for (fg_check_memory *memory = memories; memory; memory = memory->next)
        fg_check_must(gpu, fg_malloc(gpu, &memory->mirror, fg_check_bytes(memory)));
    for (const fg_check_memory *memory = memories, *other = twin.memories; memory && other;
         memory = memory->next, other = other->next) {
        const size_t bytes = fg_check_bytes(memory);
        redirect(memory->start, other->start,
                 bytes < fg_check_bytes(other) ? bytes : fg_check_bytes(other), memories,
                 twin.memories);
        fg_check_must(gpu, fg_copy(gpu, memory->mirror, memory->start, bytes));
    }
    fg_check_job job = arguments->job;
    redirect(&job, &twin.job, sizeof job, memories, twin.memories);
    redirect(arguments->given, twin.given, arguments->unit->given_bytes, memories, twin.memories);
    fg_check_release(&twin);
    return job;
}
