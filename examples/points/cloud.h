/* Where the demo's points come from. */
#ifndef CLOUD_H
#define CLOUD_H

#include "points.h"

typedef struct point_cloud {
    points_point *points; /* the caller frees it, whether or not it was filled */
    size_t count;
} point_cloud;

/* Each fills an empty cloud with at least one point, or prints why it cannot and returns false. */

/* A few million points on a spiral. */
bool cloud_invent(point_cloud *cloud);

/* A text file with x, y and z on each line, parted by blanks, commas or semicolons. Empty rows,
 * comments (# or //) and, above the first point, lines with no number in them are skipped. If one
 * of those names the columns x, y and z, they may be in any order and among others. */
bool cloud_read(point_cloud *cloud, const char *path);

#endif
