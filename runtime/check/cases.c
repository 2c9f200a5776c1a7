/* The sizes at which each form is called: enough to reach each of its kernels and loops. */
#include <stdio.h>
#include <string.h>

#include "fg_check.h"
#include "foldgen/core/policy.h"
#include "foldgen/core/sizes.h"

enum { MOST_BYTES = 64 << 20, MANY = 0, ALIKE = 32, VALID_COUNTS = 7 };

/* Below, at and above a warp, a block and a group of blocks. One is a brief call. */
enum { BRIEF = 1501 };
static const size_t plain[] = {0, 1, 2, 3, 7, 32, 33, 255, 1024, BRIEF, 4099, 100003};

static const size_t pieces[] = {0, 7, 4099, 100003};

/* n, count and the longest. The mean, n / count, chooses the GPU's first kernel. */
static const size_t segments[][3] = {
    {0, 3, 0},           {3000, 40, 700}, /* for one lane, or a whole warp */
    {20011, MANY, 256},                   /* for teams of lanes, which need full batches */
    {9001, 150, 9001},                    /* for the queue, among short ones */
    {100003, 6, 100003},                  /* for a block each, or the queue */
    {70001, 1, 70001},                    /* for the largest of blocks */
};

typedef struct {
    size_t rows, columns, key_count;
    fg_check_keying keying;
    bool tight; /* crowded and cramped */
} keyed_sizes;

static const keyed_sizes keys[] = {
    {0, 1, 3, FG_CHECK_EVEN, false},
    {7, 1, 0, FG_CHECK_EVEN, false},
    {33, 1, 3, FG_CHECK_EVEN, false},
    {4099, 1, 1, FG_CHECK_EQUAL, false},
    {9001, 1, 1000, FG_CHECK_SORTED, false},
    {100003, 1, 256, FG_CHECK_EVEN, true},    /* for copies of a table in shared memory */
    {20011, 1, 33001, FG_CHECK_SKEWED, true}, /* for too few slots there, and several passes */
};

static const keyed_sizes groups[] = {
    {0, 2, 3, FG_CHECK_EVEN, false},
    {7, 1, 0, FG_CHECK_EVEN, false},
    {7, 0, 3, FG_CHECK_EVEN, false},
    {3001, 3, 700, FG_CHECK_EVEN, false},     /* for short groups, and keys of two digits */
    {70001, 1, 6, FG_CHECK_SKEWED, false},    /* for pieces that are joined at several levels */
    {1003, 64, 9, FG_CHECK_SORTED, true},     /* for chunks of columns */
    {41, 2051, 2, FG_CHECK_EQUAL, false},     /* for several strips on the CPU */
    {9001, 1, 66001, FG_CHECK_SKEWED, false}, /* for keys of three digits */
};

/* Groups are set with each of these in turn. */
static const fg_check_type group_keys[] = {{FG_CHECK_SIGNED, sizeof(int32_t), 0, NULL},
                                           {FG_CHECK_SIGNED, sizeof(int64_t), 0, NULL}};

/* Within a GPU's tile and beyond. The last is crowded, which makes tiles long. */
static const size_t prefixes[] = {0, 1, 7, 33, 1024, 4099, 70001, 100003};

/* Outer, length and inner are a dim each. */
static const fg_check_dims axis = {3, 2, {{1, 2, 4}, {1, 2, 4}}};

static const unsigned widths[] = {1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64};

size_t fg_check_fitting(const fg_check_unit *unit, size_t n)
{
    return fg_least(n, MOST_BYTES / unit->item_bytes);
}

static fg_check_job segments_case(const fg_check_unit *unit, const fg_policy *gpu,
                                  const size_t *sizes)
{
    /* A GPU fills its warps' batches only if that leaves work for every processor. */
    const size_t many = 520 * (size_t)(gpu ? FG_MAX(gpu->processors, 2) : 2);
    return (fg_check_job){.n = fg_check_fitting(unit, sizes[0]),
                          .count = fg_check_fitting(unit, sizes[1] == MANY ? many : sizes[1]),
                          .longest = fg_check_fitting(unit, sizes[2])};
}

static fg_check_job keyed_case(const fg_check_unit *unit, keyed_sizes sizes,
                               const fg_check_type *key_type)
{
    const size_t columns = fg_check_fitting(unit, sizes.columns);
    const size_t most = fg_check_fitting(unit, SIZE_MAX) / FG_MAX(columns, 1);
    const size_t rows = fg_least(sizes.rows, most);
    const size_t key_count = fg_least(sizes.key_count, most);
    return (fg_check_job){.n = rows * columns,
                          .count = key_count * columns,
                          .crowded = sizes.tight,
                          .cramped = sizes.tight,
                          .rows = rows,
                          .columns = columns,
                          .key_count = key_count,
                          .keying = sizes.keying,
                          .key_type = key_type};
}

/* One block of threads, in teams of `width`. Each thread has a result. */
static fg_check_job team_case(const fg_check_function *function, unsigned width, unsigned span,
                              size_t k)
{
    const int total = (int)(width * function->items);
    const int valid[VALID_COUNTS] = {total, total - 1, total / 2 + 1, 1, 0, -1, total + 5};
    return (fg_check_job){.n = (size_t)function->threads * function->items,
                          .count = (size_t)(function->threads / span) * width,
                          .threads = function->threads,
                          .width = width,
                          .span = span,
                          .partial = function->partial,
                          .valid = valid[k]};
}

bool fg_check_case(const fg_check_unit *unit, const fg_check_function *function,
                   const fg_policy *gpu, size_t k, fg_check_job *job)
{
    const size_t each = function->partial ? VALID_COUNTS : 1;
    switch (function->form) {
    case FG_CHECK_TRANSFORM:
    case FG_CHECK_REDUCE:
        if (unit->dims.count)
            return fg_check_box_case(unit, &unit->dims, k, job);
        if (k >= FG_CHECK_COUNT(plain))
            return fg_check_row_case(unit, k - FG_CHECK_COUNT(plain), job);
        *job = (fg_check_job){.n = fg_check_fitting(unit, plain[k]), .count = 1};
        job->brief = plain[k] == BRIEF;
        break;
    case FG_CHECK_PIECES:
    case FG_CHECK_PARTS:
        if (unit->dims.count)
            return fg_check_box_case(unit, &unit->dims, k, job);
        if (k >= FG_CHECK_COUNT(pieces))
            return false;
        *job = (fg_check_job){.n = fg_check_fitting(unit, pieces[k]), .count = 1};
        break;
    case FG_CHECK_SEGMENTS:
        if (k >= FG_CHECK_COUNT(segments))
            return false;
        *job = segments_case(unit, gpu, segments[k]);
        break;
    case FG_CHECK_AXIS:
        return fg_check_box_case(unit, &axis, k, job);
    case FG_CHECK_KEYS:
        if (k >= FG_CHECK_COUNT(keys))
            return false;
        *job = keyed_case(unit, keys[k], function->key_type);
        break;
    case FG_CHECK_GROUPS:
        if (k >= FG_CHECK_COUNT(groups))
            return false;
        *job = keyed_case(unit, groups[k], &group_keys[k % FG_CHECK_COUNT(group_keys)]);
        break;
    case FG_CHECK_PREFIXES:
    case FG_CHECK_PREFIXES_BEFORE:
        if (k >= FG_CHECK_COUNT(prefixes))
            return false;
        *job = (fg_check_job){.n = fg_check_fitting(unit, prefixes[k]),
                              .crowded = k + 1 == FG_CHECK_COUNT(prefixes)};
        job->count = job->n + (function->form == FG_CHECK_PREFIXES_BEFORE);
        break;
    case FG_CHECK_BLOCK:
        if (!gpu || k >= each)
            return false;
        *job = team_case(function, function->threads, function->threads, k);
        break;
    case FG_CHECK_WARP:
        if (!gpu || k / each >= FG_CHECK_COUNT(widths) || widths[k / each] > gpu->warp)
            return false;
        *job = team_case(function, widths[k / each], 1U << fg_log2_up(widths[k / each]), k % each);
        break;
    }
    return true;
}

/* Lengths halve down to nothing, and start again. Among many, neighbours are alike, so that teams
 * of each width form. Segments overlap, and the last of several is empty. */
static fg_check_range segment(const fg_check_job *job, size_t k)
{
    const size_t step = job->count > (size_t)ALIKE * ALIKE ? k / ALIKE : k;
    const size_t most = job->longest >> step % (fg_log2_up(job->longest) + 1);
    fg_check_seed(k);
    const size_t drawn = most - fg_check_bits() % (most / 2 + 1);
    const size_t length = k > 0 && k == job->count - 1 ? 0 : drawn;
    return (fg_check_range){fg_check_bits() % (job->n - length + 1), length};
}

fg_check_range fg_check_range_of(const fg_check_function *function, const fg_check_job *job,
                                 size_t result)
{
    if (job->dims)
        return (fg_check_range){fg_check_spread(job, ~job->over, result), job->n / job->count};
    switch (function->form) {
    case FG_CHECK_SEGMENTS:
        return segment(job, result);
    case FG_CHECK_BLOCK:
    case FG_CHECK_WARP:
        return (fg_check_range){
            result / job->width * job->span,
            fg_least((size_t)FG_MAX(job->valid, 0), (size_t)job->width * function->items)};
    default:
        return (fg_check_range){0, job->n};
    }
}

/* A stride is 0 only until it is drawn. */
static void name_sizes(const fg_check_arguments *arguments, char *text, size_t room)
{
    const fg_check_unit *unit = arguments->unit;
    text[0] = '\0';
    for (size_t k = 0; unit->sizes[k].name; k++) {
        ptrdiff_t size;
        memcpy(&size, (const char *)arguments->given + unit->sizes[k].offset, sizeof size);
        const size_t end = strlen(text);
        if (k < unit->dims.count || size != 0)
            (void)snprintf(text + end, room - end, "%s%s = %td", k ? ", " : "", unit->sizes[k].name,
                           size);
    }
}

const char *fg_check_sizes(const fg_check_arguments *arguments)
{
    static char text[4096];
    const fg_check_job *job = &arguments->job;
    const fg_check_form form = arguments->function ? arguments->function->form : FG_CHECK_REDUCE;
    if (arguments->unit->dims.count)
        name_sizes(arguments, text, sizeof text);
    else if (form == FG_CHECK_SEGMENTS || form == FG_CHECK_KEYS)
        (void)snprintf(text, sizeof text, "n = %zu, count = %zu", job->n, job->count);
    else if (form == FG_CHECK_GROUPS)
        (void)snprintf(text, sizeof text, "n = %zu, count = %zu, width = %zu", job->rows,
                       job->key_count, job->columns);
    else if (form == FG_CHECK_AXIS)
        (void)snprintf(text, sizeof text, "outer = %zu, length = %zu, inner = %zu", job->extents[0],
                       job->extents[1], job->extents[2]);
    else if (form == FG_CHECK_PIECES && job->count == 0)
        (void)snprintf(text, sizeof text, "first = %zu, n = %zu", job->before, job->n);
    else if (form == FG_CHECK_WARP)
        (void)snprintf(text, sizeof text, "width = %u, valid = %d", job->width, job->valid);
    else if (form == FG_CHECK_BLOCK)
        (void)snprintf(text, sizeof text, "valid = %d", job->valid);
    else
        (void)snprintf(text, sizeof text, "n = %zu", job->n);
    return text;
}
