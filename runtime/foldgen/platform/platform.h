/* Picks the platform header for the compiler at hand. Each defines FG_INLINE, and additions that
 * never fuse. A GPU's adds FG_WARP and the other primitives that cuda.h describes. */
#ifndef FOLDGEN_PLATFORM_H
#define FOLDGEN_PLATFORM_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "foldgen/foldgen.h"

#if defined(FG_PLATFORM_HEADER) && defined(__cplusplus)
#include FG_PLATFORM_HEADER
#elif defined(__HIP__)
#include "foldgen/platform/hip.h"
#elif defined(__CUDACC__)
#include "foldgen/platform/cuda.h"
#else
#include "foldgen/platform/cpu.h"
#endif

#endif
