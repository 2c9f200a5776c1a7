/* The seven-point Laplacian of a cube, in compressed sparse rows. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* The arrays have room for side^3 + 1 starts, and for seven entries in each row. */
static inline void poisson_matrix(int side, int32_t *starts, int32_t *columns, double *values)
{
    const int steps[] = {-side * side, -side, -1, 0, 1, side, side * side};
    int32_t entries = starts[0] = 0;
    for (int row = 0; row < side * side * side; row++) {
        for (int k = 0; k < 7; k++) {
            const int step = steps[k];
            if (step && row / abs(step) % side == (step < 0 ? 0 : side - 1))
                continue;
            columns[entries] = row + step;
            values[entries++] = step ? -1 : 6;
        }
        starts[row + 1] = entries;
    }
}
