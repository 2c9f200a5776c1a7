#ifndef GATHER_H
#define GATHER_H

#include <stdint.h>

/* A vector as a matrix's stored entries see it: entry i meets vector[columns[i]]. */
struct gather {
    const double *vector;
    const int32_t *columns;
};

#endif
