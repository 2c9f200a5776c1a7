/* A helper like a user's. In C it computes in double; with C++'s fabs it would in float. */
#ifndef FOLDGEN_CHECK_HELPERS_H
#define FOLDGEN_CHECK_HELPERS_H

#include <math.h>

#include "foldgen/foldgen.h"

FG_FUNCTION float fg_check_helper(float x, float y)
{
    return (float)(fabs(x) * y + x);
}

#endif
