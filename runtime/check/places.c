/* Where the items of an operand that is being drawn lie in its memory. */
#include <stdlib.h>

#include "fg_check.h"
#include "foldgen/core/sizes.h"

static ptrdiff_t scattered(size_t k)
{
    static const ptrdiff_t strides[] = {2, -1, 1, -2, 3};
    return strides[k % FG_CHECK_COUNT(strides)];
}

/* The places that are left empty after a dim that spans this many. */
static size_t gap(fg_check_spacing spacing, size_t span)
{
    if (spacing == FG_CHECK_PADDED)
        return fg_least(span & (0 - span), 16);
    return spacing == FG_CHECK_HALO || spacing == FG_CHECK_BENT ? 3 : 0;
}

fg_check_places fg_check_packed(const fg_check_job *job, const char *dims)
{
    fg_check_places places = {.items = job->n, .dims = 1, .extents = {job->n}};
    if (dims) {
        places.items = 1;
        for (places.dims = 0; dims[places.dims]; places.dims++)
            places.items *= places.extents[places.dims] = job->extents[dims[places.dims] - '0'];
    }
    places.count = places.items;
    return places;
}

fg_check_places fg_check_strided(const fg_check_job *job, const char *dims, size_t operand,
                                 bool forwards)
{
    fg_check_places places = fg_check_packed(job, dims);
    const bool scatters = job->spacing == FG_CHECK_SCATTERED;
    const bool turns = job->spacing == FG_CHECK_TURNED && operand % 2 == 0;
    size_t turn = job->n + operand;
    size_t span = scatters ? (size_t)labs(scattered(turn)) : 1;
    /* From the fastest dim to the slowest, in two passes: the job's nearest come first. */
    for (unsigned k = 0; k < 2 * places.dims; k++) {
        const unsigned own = turns ? k % places.dims : places.dims - 1 - k % places.dims;
        const bool near = dims && job->nearest >> (dims[own] - '0') & 1;
        if (near != (k < places.dims))
            continue;
        const bool backwards = scatters && scattered(turn++) < 0 && !forwards;
        const size_t most = FG_MAX(places.extents[own], 1) - 1;
        places.strides[own] = backwards ? -(ptrdiff_t)span : (ptrdiff_t)span;
        places.start += backwards ? most * span : 0;
        span += most > 0 ? most * span + gap(job->spacing, (most + 1) * span) : 0;
    }
    places.start += !forwards && (job->spacing == FG_CHECK_HALO || job->spacing == FG_CHECK_BENT);
    places.count = span + 1;
    return places;
}

ptrdiff_t fg_check_place(const fg_check_places *places, size_t i)
{
    ptrdiff_t place = 0;
    for (unsigned dim = places->dims; dim-- > 0; i /= places->extents[dim])
        place += (ptrdiff_t)(i % places->extents[dim]) * places->strides[dim];
    return place;
}

/* The step is a prime above any n, so no place is taken twice. */
size_t fg_check_shuffle(size_t n, size_t operand, size_t i)
{
    return (i + operand + 1) * 2654435761U % n;
}
