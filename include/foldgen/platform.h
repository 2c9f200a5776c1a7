/* Picks the platform header for the compiler at hand.
 *
 * Every platform defines FG_INLINE and the arithmetic that has a faster or safer native form. GPU
 * platforms add the primitives that platform_cuda.h describes. */
#ifndef FOLDGEN_PLATFORM_H
#define FOLDGEN_PLATFORM_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "foldgen/extremes.h"
#include "foldgen/foldgen.h"

#if defined(FG_PLATFORM_HEADER) && defined(__cplusplus)
#include FG_PLATFORM_HEADER
#elif defined(__HIP__)
#include "foldgen/platform_hip.h"
#elif defined(__CUDACC__)
#include "foldgen/platform_cuda.h"
#else
#include "foldgen/platform_cpu.h"
#endif

#endif
