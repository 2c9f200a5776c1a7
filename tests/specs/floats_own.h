/* Helpers that a compiler could fuse once it has inlined them. */
#ifndef FLOATS_OWN_H
#define FLOATS_OWN_H

#include "foldgen/foldgen.h"

FG_FUNCTION double less(double x, double y, double z)
{
    return x * y - z;
}

FG_FUNCTION double more(double x, double y, double z)
{
    return x * y + z;
}

#endif
