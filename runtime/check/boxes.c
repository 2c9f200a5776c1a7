/* The extents at which a unit with dims or rows, or an axis, is called. A case has three sizes, and
 * each is shared out among a group of the dims. */
#include "fg_check.h"
#include "foldgen/core/sizes.h"

typedef struct {
    size_t sizes[3];
    fg_check_spacing spacing;
    bool crowded;
} box;

/* If a dim is kept: outer, length and inner. */
static const box lines[] = {
    {{1, 1, 1}, FG_CHECK_PACKED, false},
    {{5, 1, 3}, FG_CHECK_SCATTERED, false},
    /* Rows for teams of lanes, */
    {{300, 3, 1}, FG_CHECK_PACKED, false},
    {{70, 29, 1}, FG_CHECK_SCATTERED, false},
    {{42, 32, 1}, FG_CHECK_PADDED, false},
    {{30, 45, 1}, FG_CHECK_BENT, false},
    /* for warps, */
    {{9, 50, 1}, FG_CHECK_TURNED, false},
    {{6, 192, 1}, FG_CHECK_PADDED, false},
    {{4, 375, 1}, FG_CHECK_BENT, false},
    /* and for blocks. */
    {{3, 1500, 1}, FG_CHECK_HALO, false},
    {{4, 4096, 1}, FG_CHECK_PACKED, false},
    {{2, 16384, 1}, FG_CHECK_PADDED, false},
    {{3, 20025, 1}, FG_CHECK_HALO, false},
    /* Columns of one group, */
    {{1, 7, 2}, FG_CHECK_SCATTERED, false},
    {{42, 2, 3}, FG_CHECK_PACKED, false},
    {{2, 3, 64}, FG_CHECK_PADDED, false},
    {{1, 21, 2100}, FG_CHECK_PACKED, true},
    /* of several groups, with slots along the outer dim, down the columns and across them, */
    {{36, 30, 3}, FG_CHECK_HALO, false},
    {{2, 95, 3}, FG_CHECK_PACKED, false},
    {{3, 37, 70}, FG_CHECK_SCATTERED, false},
    {{6, 45, 48}, FG_CHECK_BENT, false},
    /* for several blocks, and for blocks that take several steps. */
    {{1, 1035, 64}, FG_CHECK_HALO, false},
    {{1, 1035, 136}, FG_CHECK_PACKED, false},
    {{1, 600, 520}, FG_CHECK_PACKED, true},
    /* Narrow columns: several teams in a block, several blocks, and several steps. */
    {{5, 401, 3}, FG_CHECK_PACKED, false},
    {{1, 5005, 5}, FG_CHECK_PACKED, false},
    {{1, 2100, 70}, FG_CHECK_PACKED, true},
};

/* If none is: planes, lines in a plane, and items in a line. */
static const box patches[] = {
    {{1, 1, 1}, FG_CHECK_PACKED, false},
    {{6, 1, 5}, FG_CHECK_SCATTERED, false},
    {{3, 7, 1}, FG_CHECK_HALO, false},
    {{4, 6, 33}, FG_CHECK_SCATTERED, false},
    /* Aligned lines, */
    {{6, 5, 64}, FG_CHECK_PACKED, false},
    {{6, 5, 64}, FG_CHECK_PADDED, false},
    /* misaligned ones, */
    {{6, 9, 96}, FG_CHECK_HALO, false},
    {{2, 7, 131}, FG_CHECK_PACKED, false},
    /* short ones, round which a chunk bends, */
    {{24, 37, 3}, FG_CHECK_HALO, false},
    {{36, 11, 7}, FG_CHECK_PACKED, false},
    /* transposed ones, */
    {{1, 64, 128}, FG_CHECK_TURNED, false},
    {{5, 70, 67}, FG_CHECK_TURNED, false},
    {{48, 3, 32}, FG_CHECK_TURNED, false},
    /* and enough for many blocks. */
    {{3, 130, 129}, FG_CHECK_HALO, false},
    {{1, 1, 100003}, FG_CHECK_PACKED, false},
};

/* Brief calls: of lines, the last of which has several parts, and of patches. */
static const box brief_lines[] = {
    {{9, 50, 1}, FG_CHECK_TURNED, false},
    {{3, 37, 14}, FG_CHECK_SCATTERED, false},
    {{1, 801, 5}, FG_CHECK_HALO, false},
};
static const box brief_patches[] = {{{4, 6, 33}, FG_CHECK_SCATTERED, false}};

/* For a unit that goes by rows, besides those. With no dim kept, there is one of each length. */
static const box rows[] = {
    /* Several chunks for each thread, aligned or not: short rows, and rows for a block. */
    {{42, 256, 1}, FG_CHECK_PACKED, true},
    {{45, 203, 1}, FG_CHECK_PACKED, true},
    {{6, 2048, 1}, FG_CHECK_PADDED, true},
    {{3, 5005, 1}, FG_CHECK_HALO, true},
    /* Long rows, for a cluster, or for a block that loops and keeps some in shared memory. */
    {{2, 12285, 1}, FG_CHECK_PACKED, true},
    {{2, 49152, 1}, FG_CHECK_PACKED, true},
    {{2, 40005, 1}, FG_CHECK_PACKED, true},
    /* A row that no cluster holds, for one block and for several. */
    {{1, 600003, 1}, FG_CHECK_PACKED, true},
    {{1, 1100007, 1}, FG_CHECK_PACKED, false},
};

enum { HALO = 2 };

/* The product of some extents, each with `more` added. */
static size_t volume(const fg_check_job *job, unsigned dims, size_t more)
{
    size_t product = 1;
    for (unsigned dim = 0; dim < job->dims; dim++)
        product *= dims >> dim & 1 ? job->extents[dim] + more : 1;
    return product;
}

/* Each of some dims takes a small factor of a size, but for the fastest, which takes the rest. If
 * the job is bent, the slowest does. */
static void share(fg_check_job *job, unsigned dims, size_t size)
{
    for (unsigned k = 0; k < job->dims; k++) {
        const unsigned dim = job->spacing == FG_CHECK_BENT ? job->dims - 1 - k : k;
        if (!(dims >> dim & 1))
            continue;
        size_t factor = 2;
        while (factor < size && size % factor != 0)
            factor++;
        dims &= ~(1U << dim);
        job->extents[dim] = !dims ? size : factor < size ? factor : 1;
        size /= FG_MAX(job->extents[dim], 1);
    }
}

/* Halves the longest dim until the items fit, in an array param too. With dims that may have a
 * halo. */
static fg_check_job fitted(const fg_check_unit *unit, fg_check_job job)
{
    const size_t halos = unit->dims.count ? 2 * HALO : 0;
    for (;;) {
        job.n = volume(&job, ~0U, 0);
        job.count = volume(&job, ~job.over, 0);
        size_t *longest = job.extents;
        for (unsigned dim = 1; dim < job.dims; dim++)
            longest = job.extents[dim] > *longest ? &job.extents[dim] : longest;
        const bool held = !unit->table || volume(&job, ~0U, halos) <= unit->table;
        if (*longest <= 1 || (held && fg_check_fitting(unit, job.n) == job.n))
            return job;
        *longest = (*longest + 1) / 2;
    }
}

static bool keeps(const fg_check_dims *dims)
{
    return dims->over != (1U << dims->count) - 1;
}

static fg_check_job ones(const fg_check_dims *dims)
{
    fg_check_job job = {.dims = dims->count, .over = dims->over};
    for (unsigned dim = 0; dim < dims->count; dim++)
        job.extents[dim] = 1;
    return job;
}

static fg_check_job filled(const fg_check_unit *unit, const fg_check_dims *dims, const box *own)
{
    fg_check_job job = ones(dims);
    const bool columns = own->sizes[2] > 1;
    job.spacing = own->spacing;
    job.crowded = own->crowded;
    job.nearest = keeps(dims) ? dims->groups[columns][1 + columns] : 0;
    for (unsigned group = 0; group < 3; group++)
        share(&job, dims->groups[columns][group], own->sizes[group]);
    return fitted(unit, job);
}

bool fg_check_row_case(const fg_check_unit *unit, size_t k, fg_check_job *job)
{
    if (!unit->by_rows || k >= FG_CHECK_COUNT(rows))
        return false;
    const box *own = &rows[k];
    const fg_check_dims *dims = &unit->dims;
    if (dims->count) {
        const fg_check_dims whole = {dims->count, dims->over, {{0, dims->over, 0}}};
        *job = filled(unit, keeps(dims) ? dims : &whole, own);
        return true;
    }
    *job = fg_check_items(unit, fg_least(own->sizes[1], unit->table ? unit->table : SIZE_MAX));
    job->spacing = own->spacing;
    job->crowded = own->crowded;
    return true;
}

bool fg_check_box_case(const fg_check_unit *unit, const fg_check_dims *dims, size_t k,
                       fg_check_job *job)
{
    *job = ones(dims);
    if (k < dims->count) { /* each dim in turn is empty */
        for (unsigned dim = 0; dim < dims->count; dim++)
            job->extents[dim] = dim == k ? 0 : 2 + dim % 2;
        *job = fitted(unit, *job);
        return true;
    }
    k -= dims->count;
    const size_t count = keeps(dims) ? FG_CHECK_COUNT(lines) : FG_CHECK_COUNT(patches);
    if (k < count) {
        *job = filled(unit, dims, keeps(dims) ? &lines[k] : &patches[k]);
        return true;
    }
    k -= count;
    if (unit->by_rows)
        return fg_check_row_case(unit, k, job);
    if (k >= (keeps(dims) ? FG_CHECK_COUNT(brief_lines) : FG_CHECK_COUNT(brief_patches)))
        return false;
    *job = filled(unit, dims, keeps(dims) ? &brief_lines[k] : &brief_patches[k]);
    job->brief = true;
    return true;
}

fg_check_job fg_check_items(const fg_check_unit *unit, size_t n)
{
    if (!unit->dims.count)
        return (fg_check_job){.n = fg_check_fitting(unit, n), .count = 1};
    fg_check_job job = ones(&unit->dims);
    /* Nearly a cube, so that each index takes many values. */
    for (unsigned dim = 0; volume(&job, ~0U, 0) < n; dim = (dim + 1) % job.dims)
        job.extents[dim]++;
    return fitted(unit, job);
}

size_t fg_check_spread(const fg_check_job *job, unsigned dims, size_t number)
{
    size_t item = job->dims ? 0 : number;
    size_t step = 1;
    for (unsigned dim = job->dims; dim-- > 0 && number > 0; step *= job->extents[dim]) {
        if (dims >> dim & 1) {
            item += number % job->extents[dim] * step;
            number /= job->extents[dim];
        }
    }
    return item;
}
