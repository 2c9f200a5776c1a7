/* Compares what a function gives on each system with its definition. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fg_check.h"
#include "foldgen/core/policy.h"

enum { PIECES = 5, SYSTEMS = 2, CRAMPED_BYTES = 256 << 10 };

/* One piece is empty, some start at odd items, and one at a multiple of 1024. */
static fg_check_range cut(size_t n, size_t piece)
{
    const size_t middle = n > 4096 ? n / 2048 * 1024 : n / 2;
    const size_t cuts[PIECES + 1] = {0, n / 7, n / 7, middle, n - n / 5, n};
    return (fg_check_range){cuts[piece], cuts[piece + 1] - cuts[piece]};
}

/* A box is cut across its longest dim. */
static void cut_box(fg_check_job *job, size_t piece)
{
    size_t *longest = job->extents;
    for (unsigned dim = 1; dim < job->dims; dim++)
        longest = job->extents[dim] > *longest ? &job->extents[dim] : longest;
    *longest = cut(*longest, piece).length;
    job->n = 1;
    for (unsigned dim = 0; dim < job->dims; dim++)
        job->n *= job->extents[dim];
}

/* Each piece or part has arrays of its own, as when it is read from a file. */
static fg_check_arguments draw_piece(const fg_check_arguments *whole, size_t piece)
{
    fg_check_job job = whole->job;
    const fg_check_range range = cut(job.n, piece);
    job.count = 0;
    job.n = range.length;
    if (job.dims)
        cut_box(&job, piece);
    if (whole->function->form == FG_CHECK_PARTS)
        job.part = piece;
    else
        job.before = range.at;
    job.after = whole->job.n - job.before - job.n;
    return fg_check_draw(whole->unit, whole->function, job);
}

static void announce(const fg_check_arguments *arguments)
{
    printf(FG_CHECK_EVENT "doing %zu in the definition of %s, with %s\n", arguments->job.n,
           arguments->function->name, fg_check_sizes(arguments));
}

static void define_pieces(const fg_check_arguments *whole, char *leaves)
{
    const fg_check_unit *unit = whole->unit;
    char *leaf = leaves;
    for (size_t k = 0; k < PIECES; k++) {
        fg_check_arguments piece = draw_piece(whole, k);
        announce(whole);
        for (size_t at = 0; at < piece.job.n; at++, leaf += unit->reduction.leaf_bytes)
            unit->reduction.leaf(piece.given, at, piece.job.before + at, leaf);
        fg_check_release(&piece);
    }
    unit->reduction.fold(whole->given, leaves, whole->job.n, whole->job.results, 0);
}

static void define_ranges(const fg_check_arguments *arguments, char *leaves)
{
    const fg_check_unit *unit = arguments->unit;
    const fg_check_job *job = &arguments->job;
    const size_t size = unit->result->size;
    for (size_t k = 0; k < job->count; k++) {
        char *result = (char *)job->results + k * size;
        if (job->width && k % job->width) {
            memcpy(result, result - size, size);
            continue;
        }
        const fg_check_range range = fg_check_range_of(arguments->function, job, k);
        fg_check_fold(arguments, &unit->reduction, range, leaves, job->results, k);
    }
}

static void define_prefixes(const fg_check_arguments *arguments, char *leaves)
{
    const fg_check_unit *unit = arguments->unit;
    const fg_check_job *job = &arguments->job;
    char *results = job->results;
    for (size_t i = 0; i < job->n; i++)
        unit->reduction.leaf(arguments->given, i, i, leaves + i * unit->reduction.leaf_bytes);
    if (arguments->function->form == FG_CHECK_PREFIXES_BEFORE) {
        unit->reduction.fold(arguments->given, leaves, 0, results, 0);
        results += unit->result->size;
    }
    unit->prefixes(arguments->given, leaves, job->n, results);
}

static void define(const fg_check_arguments *arguments)
{
    const fg_check_unit *unit = arguments->unit;
    char *leaves = fg_check_allocate(arguments->job.n * unit->reduction.leaf_bytes);
    const fg_check_form form = arguments->function->form;
    announce(arguments);
    if (form == FG_CHECK_TRANSFORM)
        for (size_t i = 0; i < arguments->job.n; i++)
            unit->apply(arguments->given, i);
    else if (arguments->function->state_bytes)
        define_pieces(arguments, leaves);
    else if (form == FG_CHECK_KEYS || form == FG_CHECK_GROUPS)
        fg_check_define_keys(arguments, leaves);
    else if (form == FG_CHECK_PREFIXES || form == FG_CHECK_PREFIXES_BEFORE)
        define_prefixes(arguments, leaves);
    else
        define_ranges(arguments, leaves);
    free(leaves);
}

/* Calls the function on the policy's system, and leaves what it wrote in host memory. */
static void call(fg_policy *policy, fg_check_arguments *arguments)
{
    const fg_check_function *function = arguments->function;
    const bool on_gpu = fg_policy_system(policy) == FG_DEVICE;
    fg_check_job job = on_gpu ? fg_check_mirror(policy, arguments) : arguments->job;
    printf(FG_CHECK_EVENT "doing %zu in %s on the %s, with %s\n", job.n, function->name,
           on_gpu ? "GPU" : "CPU", fg_check_sizes(arguments));
    const unsigned processors = policy->processors;
    size_t *room = on_gpu ? &policy->scratch_bytes : &policy->options.workspace_bytes;
    const size_t bytes = *room;
    policy->processors = on_gpu && job.crowded ? 1 : processors;
    *room = job.cramped ? CRAMPED_BYTES : bytes;
    policy->options.flags |= job.brief ? 0 : FG_NEVER_BRIEF;
    fg_check_as_linked(true);
    if (function->open)
        function->open(policy, &job);
    fg_check_must(policy, function->call(policy, arguments->given, &job));
    if (function->close)
        function->close(policy, &job);
    fg_check_as_linked(false);
    policy->processors = processors;
    *room = bytes;
    policy->options.flags &= ~(unsigned)FG_NEVER_BRIEF;
    for (fg_check_memory *memory = arguments->memories; on_gpu && memory; memory = memory->next) {
        if (memory->written)
            fg_check_must(policy,
                          fg_copy(policy, memory->start, memory->mirror, fg_check_bytes(memory)));
        fg_check_must(policy, fg_free(policy, memory->mirror));
    }
}

static void call_pieces(fg_policy *policy, const fg_check_arguments *whole)
{
    const fg_check_function *function = whole->function;
    fg_check_arguments pieces[PIECES];
    for (size_t k = 0; k < PIECES; k++) {
        pieces[k] = draw_piece(whole, k);
        call(policy, &pieces[k]);
    }
    printf(FG_CHECK_EVENT "doing %zu in merging the states of %s, with %s\n", whole->job.n,
           function->name, fg_check_sizes(whole));
    /* Both orders mix groupings, and end in the first. Only parts may skip or go backwards. */
    static const size_t neighbours[PIECES - 1][2] = {{2, 3}, {0, 1}, {2, 4}, {0, 2}};
    static const size_t shuffled[PIECES - 1][2] = {{4, 2}, {1, 3}, {4, 1}, {0, 4}};
    const size_t(*merges)[2] = function->form == FG_CHECK_PARTS ? shuffled : neighbours;
    fg_status status = FG_OK;
    fg_check_as_linked(true);
    for (size_t k = 0; status == FG_OK && k < PIECES - 1; k++)
        status =
            function->merge(pieces[merges[k][0]].job.results, pieces[merges[k][1]].job.results);
    if (status == FG_OK)
        status = function->result(pieces[0].job.results, whole->given, &whole->job);
    fg_check_as_linked(false);
    if (status != FG_OK) {
        printf(FG_CHECK_EVENT "fail 0 the states of %s were refused: %s\n", function->name,
               fg_status_string(status));
        exit(EXIT_FAILURE);
    }
    for (size_t k = 0; k < PIECES; k++)
        fg_check_release(&pieces[k]);
}

static bool memory_agrees(const fg_check_arguments *arguments, bool on_gpu,
                          const fg_check_memory *expected, const fg_check_memory *found)
{
    const fg_check_function *function = arguments->function;
    const fg_check_job *job = &arguments->job;
    const fg_check_type *type = expected->type;
    const fg_check_distance allowed =
        on_gpu && arguments->unit->approximate ? FG_CHECK_DOUBTFUL : FG_CHECK_SAME;
    const double scale = job->results ? (double)job->n : 1;
    for (size_t k = 0; k < expected->count && k < found->count; k++) {
        const size_t at = k * type->size;
        if (fg_check_compare(type, expected->start + at, found->start + at, scale) <= allowed)
            continue;
        printf(FG_CHECK_EVENT "differs %s %s\n", on_gpu ? "GPU" : "CPU", function->name);
        printf(FG_CHECK_EVENT "note %s, at %s[%zu]", fg_check_sizes(arguments), expected->name, k);
        if (function->form == FG_CHECK_SEGMENTS)
            printf(", a segment of %zu", fg_check_range_of(function, job, k).length);
        if (on_gpu && job->crowded)
            printf(", with the work shared out as for a GPU of one processor");
        if (job->cramped)
            printf(", in a small workspace");
        printf("\n");
        fg_check_note("expected", type, expected->start + at);
        fg_check_note("found", type, found->start + at);
        return false;
    }
    return true;
}

static bool system_agrees(fg_policy *policy, const fg_check_arguments *expected)
{
    fg_check_arguments found = fg_check_draw(expected->unit, expected->function, expected->job);
    if (found.function->state_bytes)
        call_pieces(policy, &found);
    else
        call(policy, &found);
    bool same = true;
    for (const fg_check_memory *left = expected->memories, *right = found.memories;
         same && left && right; left = left->next, right = right->next)
        same = !left->written ||
               memory_agrees(expected, fg_policy_system(policy) == FG_DEVICE, left, right);
    fg_check_release(&found);
    return same;
}

void fg_check_results_of(const fg_check_unit *unit, const fg_check_function *function,
                         fg_policy *cpu, fg_policy *gpu)
{
    fg_policy *agreeing[SYSTEMS] = {cpu, gpu};
    fg_check_job job;
    for (size_t k = 0; (agreeing[0] || agreeing[1]) && fg_check_case(unit, function, gpu, k, &job);
         k++) {
        fg_check_arguments expected = fg_check_draw(unit, function, job);
        fg_check_run_passes(&expected);
        define(&expected);
        for (size_t system = 0; system < SYSTEMS; system++)
            if (agreeing[system] && !system_agrees(agreeing[system], &expected))
                agreeing[system] = NULL;
        fg_check_release(&expected);
    }
}
