/* Units with dims against their reference, with each dim in turn empty, short and long. */
#include "units.h"

/* From half of `most` to all of it. Long ones are as often whole chunks as not. */
static size_t draw_extent(size_t most)
{
    const size_t extent = most - random_below(most / 2 + 1);
    const size_t step = (size_t)4 << random_below(5);
    return extent > step && random_below(2) ? extent / step * step : extent;
}

/* `dim` has this length, and the others share at most `room` items: evenly, or a few take all. */
static void try_length(const unit *u, size_t dim, size_t length, size_t room)
{
    static const size_t shorts[] = {1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 16, 17, 32, 33};
    size_t extents[MOST_DIMS] = {0}, order[MOST_DIMS] = {0}, left = u->rank - 1;
    const bool evenly = random_below(2);
    shuffle_dims(u->rank, order);
    for (size_t k = 0; k < u->rank; k++) {
        if (order[k] == dim)
            continue;
        const size_t most = room >> (--left * evenly);
        size_t extent = most ? draw_extent(most) : 1;
        if (left) {
            const size_t drawn = shorts[random_below(sizeof shorts / sizeof *shorts)];
            extent = drawn <= most ? drawn : most < 2 ? 1 : 2;
        }
        extents[order[k]] = extent;
        room /= extent;
    }
    extents[dim] = length;
    try_view(u, extents);
}

void try_views_along(const unit *u, size_t dim, size_t items)
{
    try_length(u, dim, 0, 1 + random_below(200));
    try_length(u, dim, 1 + random_below(5), 1 + random_below(64));
    const size_t lengths[] = {2 + random_below(8), draw_extent(20 + random_below(120)),
                              draw_extent(items / (1 + random_below(12)) + 1)};
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++)
        try_length(u, dim, lengths[k], items / lengths[k] + 1);
}

static bool views(const unit *u)
{
    if (!u->rank)
        return false;
    try_view(u, (size_t[MOST_DIMS]){0});
    try_size(u, 1);
    for (size_t dim = 0; dim < u->rank; dim++) {
        for (int round = 0; round < (small ? 1 : 8); round++)
            try_views_along(u, dim, affordable(u, 500 + random_below(8000)));
        try_views_along(u, dim, affordable(u, (small ? 60000 : 900000) / u->rank));
    }
    return true;
}

TEST(views)
{
    for_each_unit(views);
}
